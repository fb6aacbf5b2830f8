"""What every format's reader yields."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

TICK_SECONDS = 0.1
HOLD_TICKS = 5  # how long a record that does not end may hold up whole ones on a live pipe


class RefusedError(ValueError):
    """One record cannot be stored. Its neighbours can."""


class ScopeError(RefusedError):
    """It claims another scope than the one that the call is bound to."""


class Record(NamedTuple):
    line: int
    value: object  # a RefusedError, if the line could not be read
    size: int = 0


class Piece(NamedTuple):
    """A line, or as much of one as may be held in memory.

    One without text is a tick: a live pipe has been waited on for TICK_SECONDS more, and is between lines.
    """

    line: int
    text: str
    starts: bool
    ends: bool


def pieces(chunks: Iterable[str], limit: int) -> Iterator[Piece]:
    """Cut text into lines. An empty chunk is a tick."""
    line, starts = 1, True
    held: list[str] = []  # a line whose end has not come
    size = 0
    for chunk in chunks:
        # A writer that pauses within a line is only buffering, and will go on.
        if not chunk and starts and not size:
            yield Piece(line, "", False, False)
        at = 0
        while at < len(chunk):
            room = at + limit + 1 - size
            end = chunk.find("\n", at, room) + 1 or room
            text, at = chunk[at:end], end
            if end > len(chunk):
                held.append(text)
                size += len(text)
                break
            if size:
                text, held, size = "".join(held) + text, [], 0
            ends = text[-1] == "\n"
            # Files joined by `cat` have a byte order mark at each seam.
            yield Piece(line, text.lstrip("\ufeff") if starts else text, starts, ends)
            line, starts = line + ends, ends
    if text := "".join(held).lstrip("\ufeff" if starts else ""):
        yield Piece(line, text, starts, True)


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
