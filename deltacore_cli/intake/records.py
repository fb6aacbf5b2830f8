"""What every format's reader yields."""

from collections.abc import Iterator
from typing import NamedTuple, TextIO


class RefusedError(ValueError):
    """One record cannot be stored. Its neighbours can."""


class Record(NamedTuple):
    line: int
    value: object  # a RefusedError, if the line could not be read
    size: int = 0


class Piece(NamedTuple):
    """A line, or as much of one as may be held in memory."""

    line: int
    text: str
    starts: bool
    ends: bool


def pieces(stream: TextIO, limit: int) -> Iterator[Piece]:
    line, starts = 1, True
    while text := stream.readline(limit + 1):
        ends = text[-1] == "\n" or len(text) <= limit
        # Files joined by `cat` have a byte order mark at each seam.
        yield Piece(line, text.lstrip("\ufeff") if starts else text, starts, ends)
        line, starts = line + ends, ends


def check_text(text: str, limit: int) -> None:
    """Refuse the text of a record if it is too large, or held bytes that did not decode."""
    try:
        size = len(text) if text.isascii() else len(text.encode())
    except UnicodeEncodeError:
        raise RefusedError("it is not valid text; save the input as UTF-8, or give --encoding") from None
    if size - text.endswith("\n") > limit:
        raise too_large(limit)


def too_large(limit: int) -> RefusedError:
    return RefusedError(f"it is larger than {limit:,} bytes; split it, or raise ingest.max_line_bytes")
