"""What every format's reader takes, and what it yields."""

from collections.abc import Callable
from datetime import date
from enum import Enum, auto
from typing import Any, NamedTuple

from deltacore_cli.core.errors import quote

TICK_SECONDS = 0.1
HOLD_TICKS = 5  # how long a record that does not end may hold up whole ones on a live pipe


class RefusedError(ValueError):
    """One record cannot be stored. Its neighbours can."""


class ScopeError(RefusedError):
    """It claims another scope than the one that the call is bound to."""


class TooLargeError(RefusedError):
    """It is over the limit, and was not read."""


class Transcribed(NamedTuple):
    """The value of a record that was made from a step of a transcript, or of a hook. No JSON can pose as one."""

    event: dict[str, Any]
    prompt: bool = False  # a system prompt, which gives orders by right
    as_read: dict[str, Any] | None = None  # its line, if a shorter input would have stored that as a plain event
    alias: str = ""  # another id, under which the same step may be stored


class Inferred(NamedTuple):
    """An event whose time and level its reader has made out: an entry of a log, or a section of a note."""

    event: dict[str, Any]
    time: object = None
    level: str | None = None
    is_log: bool = False  # and so tells of what others sent


class Echo(NamedTuple):
    """DeltaCore's own output, sent back in. It is no new evidence."""

    id: str | None
    private: bool = False  # instead, it is a record of which nothing was left but private parts


class Record(NamedTuple):
    line: int
    value: dict[str, Any] | Transcribed | Inferred | Echo | RefusedError
    size: int = 0


class Dating(NamedTuple):
    """What it takes to date a line of a log that leaves something open."""

    latest: date = date.max
    date_order: str = "unknown"
    warn: Callable[[str], None] = lambda _: None


class Part(NamedTuple):
    """A large document with some of its elements. The next part, or record, goes on with it."""

    line: int
    value: dict[str, Any]


class Mark(Enum):
    """What the reader of transcripts is told between records."""

    PAUSE = auto()  # a live pipe has been waited on
    LIST = auto()  # an array opens


class Piece(NamedTuple):
    """A line, or as much of one as may be held in memory.

    One without text is a tick: a live pipe has been waited on for TICK_SECONDS more, and is between lines.
    """

    line: int
    text: str
    starts: bool
    ends: bool


def check_text(text: str, limit: int) -> None:
    """Refuse the text of a record if it is too large, or held bytes that did not decode."""
    try:
        size = len(text) if text.isascii() else len(text.encode())
    except UnicodeEncodeError:
        raise RefusedError("it is not valid text; save the input as UTF-8, or give --encoding") from None
    if size - text.endswith("\n") > limit:
        raise too_large(limit)


def not_an_object(value: object) -> RefusedError:
    return RefusedError(f"it is not an object, but {quote(value)}")


def too_large(limit: int) -> RefusedError:
    return TooLargeError(f"it is larger than {limit:,} bytes; split it, or raise ingest.max_line_bytes")
