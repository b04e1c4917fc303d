"""Opening the text files that users give."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mpimutsel.data.limits import require_memory
from mpimutsel.errors import InputError

GZIP_MARK = b"\x1f\x8b"
PIECE = 1 << 24
MEMORY_PER_CHARACTER = 6


@contextmanager
def about_file(path: Path | str) -> Iterator[None]:
    """Put the file's name before any complaint raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


@contextmanager
def library_errors(expected: str) -> Iterator[None]:
    """Parser libraries meet damaged text with exceptions of any type."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        detail = " ".join(str(getattr(error, "message", error)).split())[:200].rstrip(".")
        raise InputError(f"cannot be read as {expected}: {detail or 'it is damaged or cut short'}.") from None


def read_text(path: Path) -> str:
    """The text of a plain or gzipped file, with Unix line ends. Never blank."""
    pieces = []
    try:
        with open(path, "rb") as file:
            unzipped = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(GZIP_MARK) else file
            with io.TextIOWrapper(unzipped, encoding="utf-8-sig") as stream:
                # In pieces, because a gzipped file does not tell its size.
                while piece := stream.read(PIECE):
                    pieces.append(piece)
                    require_memory(sum(map(len, pieces)) * MEMORY_PER_CHARACTER, "reading it")
    except UnicodeDecodeError:
        raise InputError("this is not UTF-8 text. Save it as plain text in UTF-8, gzipped or not.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError("the gzip data are damaged or cut short.") from None
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror}).") from None
    text = "".join(pieces)
    if not text or text.isspace():
        raise InputError("the file is empty.")
    return text
