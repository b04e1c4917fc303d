"""Reading NEXUS alignments, and what they share with NEXUS trees."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from mpimutsel.errors import InputError


def is_nexus(text: str) -> bool:
    return re.match(r"\s*#nexus", text, re.IGNORECASE) is not None


@contextmanager
def library_errors(expected: str) -> Iterator[None]:
    """Parser libraries meet damaged text with exceptions of any type."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        detail = " ".join(str(getattr(error, "message", error)).split())[:200]
        raise InputError(f"cannot be read as {expected}: {detail or 'it ends too early'}") from None


def parse_nexus(text: str) -> list[tuple[str, str]]:
    import dendropy

    with library_errors("a NEXUS alignment"):
        matrices = dendropy.DataSet.get(
            data=text, schema="nexus", exclude_trees=True, preserve_underscores=True
        ).char_matrices
    if not matrices:
        raise InputError("this NEXUS file holds no alignment. Is it a tree?")
    return [(taxon.label, row.symbols_as_string()) for taxon, row in matrices[0].items()]
