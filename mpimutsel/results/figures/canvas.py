"""The figures' common look, and the grid that they are drawn on."""

import string
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator

from mpimutsel.results.figures.font import font_families

WIDTH = 7.2
"""Inches: two columns of a journal."""
# The palette of Okabe and Ito, which colour-blind readers can tell apart.
COLOURS = BLUE, VERMILION, *_ = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"
PALE_BLUE, GREY, PALE_GREY = "#b3d5e8", "#666666", "#cccccc"

_STYLE: dict[Any, Any] = {
    "font.size": 7.5,
    "font.sans-serif": ["DejaVu Sans"],
    "axes.titlesize": 7.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.titlepad": 4,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "lines.linewidth": 0.9,
    "lines.markersize": 3,
    "legend.frameon": False,
    **{
        f"{axis}tick.{key}": x
        for axis in "xy"
        for key, x in (("labelsize", 6.5), ("major.width", 0.6), ("major.size", 2.5))
    },
    # A taxon may have dollar signs in its name.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "mpimutsel",
    # Journals refuse the default, Type 3 fonts.
    "pdf.fonttype": 42,
}


class Plot(NamedTuple):
    pages: list[Figure]
    table: pd.DataFrame
    is_dense: bool = False
    """Too many shapes for a browser, so the report shows pixels. The PDF is always drawn with vectors."""


@contextmanager
def house_style() -> Iterator[None]:
    """Draw and save inside this. A user's own matplotlibrc has no say."""
    defaults: dict[Any, Any] = {key: value for key, value in mpl.rcParamsDefault.items() if key != "backend"}
    with mpl.rc_context(defaults | _STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        mpl.rcParams["font.family"] = font_families()
        yield


class Grid:
    """Panels at fixed places. A layout engine would draw each figure once more, and drawing is the slow part."""

    _LEFT, _RIGHT, _ABOVE = 0.58, 0.1, 0.22

    def __init__(
        self, rows: int, columns: int, height: float, below: float = 0.4, width: float = WIDTH, legend: bool = False
    ) -> None:
        """`height` is that of a panel's axes, and `below` the room under each row but the last, in inches."""
        self._columns, self._height, self._pitch = columns, height, self._ABOVE + height + below
        self._top, self._has_letters = 0.25 * legend, 1 < rows * columns <= len(string.ascii_lowercase)
        self.figure = Figure((width, self._top + rows * self._pitch - below + 0.42))

    def panel(self, place: int, title: str = "", x: str = "", y: str = "") -> Axes:
        row, column = divmod(place, self._columns)
        width, height = self.figure.get_size_inches()
        cell = width / self._columns
        own_width = cell - self._LEFT - self._RIGHT
        bottom = height - self._top - row * self._pitch - self._ABOVE - self._height
        axes = self.figure.add_axes(
            ((column * cell + self._LEFT) / width, bottom / height, own_width / width, self._height / height)
        )
        axes.set_title(f"({string.ascii_lowercase[place]}) {title}" if self._has_letters else title)
        axes.set_xlabel(x)
        axes.set_ylabel(y)
        axes.xaxis.set_label_coords(0.5, -0.23 / self._height)
        axes.yaxis.set_label_coords(-0.42 / own_width, 0.5)
        axes.xaxis.set_major_locator(MaxNLocator(max(3, int(own_width * 1.6)), steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_locator(MaxNLocator(max(4, int(self._height * 2.5)), steps=[1, 2, 5, 10]))
        return axes

    def legend(self, axes: Axes) -> None:
        """The labelled artists of one panel, in a row above all."""
        handles, labels = axes.get_legend_handles_labels()
        legend = self.figure.legend(handles, labels, loc="upper center", ncols=min(len(labels), 7), borderaxespad=0.2)
        for line in legend.get_lines():
            line.set(linewidth=1.2, alpha=1)


def draw_diagonal(axes: Axes, top: float) -> None:
    """Equal limits from 0, and the line on which the two axes agree."""
    axes.plot([0, top], [0, top], color=PALE_GREY, zorder=1)
    axes.set(xlim=(0, top), ylim=(0, top))
