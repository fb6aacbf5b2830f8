"""What a host asks of the hook, and what it is answered, in terms that all hosts share."""

import json
from enum import Enum, auto
from pathlib import Path
from typing import Any, BinaryIO, Literal

from msgspec import Struct

from deltacore_cli.core import regex
from deltacore_cli.core.errors import DeltaCoreError
from deltacore_cli.readers.transcripts.steps import Call

_MOST_BYTES = 64 << 20
_SURROGATE = regex.lazy("[\ud800-\udfff]")  # JavaScript leaves one where it cuts a text within an emoji


class Moment(Enum):
    SESSION_START = auto()
    PROMPT = auto()
    BEFORE_CALL = auto()
    AFTER_CALL = auto()
    TURN_END = auto()
    BEFORE_COMPACTION = auto()
    AFTER_COMPACTION = auto()
    SESSION_END = auto()


class Request(Struct, frozen=True, kw_only=True):
    event: str  # the host's name for the moment
    moment: Moment
    session: str | None
    folder: str | None
    repo: str | None
    branch: str | None
    transcript: Path | None  # if there is one to read
    text: str = ""  # the user's words at a prompt, or the answer at the end of a turn
    call: Call | None = None  # its `event_id` is the one that its transcript gives it, if that is known
    gist: str = ""  # what the call is known by, where a transcript gives it no id
    compacted: float | None = None  # when the session last was, if only its transcript tells; in seconds
    resumed: bool = False  # whether a session starts with the context that it had before
    can_ask: bool = True
    unattended: bool = False  # whether the user would rather not be asked

    @property
    def recall_scope(self) -> str | None:
        """The repository to keep to. A folder of none stands for itself, and so matches only events of none."""
        return self.repo or self.folder


class Reply(Struct, frozen=True):
    context: str  # for the model
    decision: Literal["deny", "ask"] | None = None
    question: str | None = None  # for the user, with "ask"


def read_payload(stream: BinaryIO) -> dict[str, Any]:
    content = stream.read(_MOST_BYTES + 1)
    if len(content) > _MOST_BYTES:
        raise DeltaCoreError(f"the hook's input is over {_MOST_BYTES >> 20} MiB, and was passed over")
    try:
        payload = json.loads(content.decode("utf-8-sig", errors="replace"), parse_constant=str)
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict) or "hook_event_name" not in payload:
        raise DeltaCoreError("stdin is not a request from a coding agent; `deltacore setup` adds the hook to one")
    return payload


def well_formed(text: str) -> str:
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
