"""What the server answers, in a form that can pass between processes."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from traceback import extract_tb

from msgspec import Struct


class Reply(Struct, frozen=True):
    status: int
    body: bytes
    media_type: str = "application/json"
    headers: Mapping[str, str] = {}
    note: str | None = None  # for the operator alone; it never holds a user's text

    @classmethod
    def of(cls, document: object, status: int = 200) -> "Reply":
        return cls(status, _encoded(document))

    @classmethod
    def of_lines(cls, documents: Iterable[object]) -> "Reply":
        return cls(200, b"".join(map(_encoded, documents)), "application/x-ndjson")

    @classmethod
    def error(
        cls, status: int, message: str, headers: Mapping[str, str] | None = None, note: str | None = None
    ) -> "Reply":
        return cls(status, _encoded({"error": message}), headers=headers or {}, note=note)


class RefusalError(Exception):
    """A request that goes no further."""

    def __init__(self, status: int, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.reply = Reply.error(status, message, headers)


def unavailable(cause: Exception) -> Reply:
    """The cause names the server's files, so only the operator is told it."""
    return Reply.error(503, "the store cannot be used just now; the server's output says why", note=f"error: {cause}")


def fault(error: Exception) -> Reply:
    """An unforeseen error's message may quote a memory, so it is known by its type and place."""
    frame = extract_tb(error.__traceback__)[-1]
    note = f"error: unexpected {type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
    return Reply.error(500, "the server failed; its operator can run `deltacore audit check`", note=note)


def _encoded(document: object) -> bytes:
    """In ASCII, so that nothing stored can act on the terminal that shows it."""
    return json.dumps(document).encode() + b"\n"
