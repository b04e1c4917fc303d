"""A small copy of matplotlib's font.

Each PDF embeds the letters that it uses, and picking them out of the whole font takes longer than the drawing does.
"""

import string
import tempfile
from functools import cache
from typing import IO

from fontTools import subset
from matplotlib import font_manager

_WHOLE, _SMALL = "DejaVu Sans", "mpimutsel"
_LETTERS = string.printable + "≤≥φω₀…\N{MINUS SIGN}"


def font_families() -> list[str]:
    """Other letters, such as those of a taxon's name, come from the whole font."""
    _small_font()
    return [_SMALL, "sans-serif"]


@cache
def _small_font() -> IO[bytes]:
    """The cache keeps the file open, and so on disk, until the program ends."""
    options = subset.Options(hinting=False)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH", "kern"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(text=_LETTERS)
    file = tempfile.NamedTemporaryFile(suffix=".ttf")  # noqa: SIM115
    with subset.load_font(font_manager.findfont(_WHOLE), options) as font:
        subsetter.subset(font)
        font.save(file.name)
    font_manager.fontManager.ttflist.append(font_manager.FontEntry(fname=file.name, name=_SMALL, size="scalable"))
    return file
