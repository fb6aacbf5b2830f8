"""What the dialects have in common, which is Claude Code's way of speaking: the others are modelled on it."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from msgspec.structs import replace

from deltacore_cli.core import repositories
from deltacore_cli.core.errors import DeltaCoreError
from deltacore_cli.readers.transcripts.steps import Call, Json, members
from deltacore_cli.serving.hook.request import Moment, Reply, Request, well_formed

_TAIL = 4 << 20  # bytes at the end of a transcript in which a call that has just ended is looked for


class Dialect(ABC):
    host: ClassVar[str]
    moments: ClassVar[dict[str, Moment]]
    takes_context: ClassVar[frozenset[Moment]] = frozenset(Moment)
    writes_late: ClassVar[bool] = False  # whether an answer may not be in the transcript yet when its turn ends
    doubtful_openings: ClassVar[tuple[str, ...]] = ()  # of prompts that the host, and not the user, may have written
    can_ask: ClassVar[bool] = True  # the user, whether to let a call run

    def request(self, payload: Json) -> Request | None:
        """None for an event that is no concern of ours."""
        if (moment := self.moment(payload)) is None:
            return None
        folder = self.folder(payload)
        branch = repositories.branch(folder) if folder else None
        request = Request(
            event=text(payload, "hook_event_name"),
            moment=moment,
            session=self.session(payload).strip() or None,
            folder=folder or None,
            repo=repositories.containing(folder, branch),
            branch=branch,
            transcript=self.transcript(payload),
            can_ask=self.can_ask,
            unattended=self.is_unattended(payload),
        )
        match moment:
            case Moment.SESSION_START:
                return replace(request, resumed=payload.get("source") in ("resume", "fork"))
            case Moment.PROMPT:
                return replace(request, text=self.typed(payload))
            case Moment.TURN_END:
                return replace(request, text=self.answer(payload))
            case Moment.BEFORE_CALL:
                return replace(request, call=self.proposed(payload))
            case Moment.AFTER_CALL:
                return replace(request, call=self.ended(payload, request))
        return request

    def moment(self, payload: Json) -> Moment | None:
        moment = self.moments.get(text(payload, "hook_event_name"))
        is_compacted = moment is Moment.SESSION_START and payload.get("source") == "compact"
        return Moment.AFTER_COMPACTION if is_compacted else moment

    def session(self, payload: Json) -> str:
        return text(payload, "session_id")

    def folder(self, payload: Json) -> str:
        return text(payload, "cwd")

    def transcript(self, payload: Json) -> Path | None:
        """A subagent's events name its own beside its parent's."""
        path = Path(text(payload, "agent_transcript_path") or text(payload, "transcript_path"))
        return path.absolute() if os.path.isfile(path) else None  # noqa: PTH113 - it raises for no path

    def is_unattended(self, payload: Json) -> bool:
        return text(payload, "permission_mode") in ("bypassPermissions", "dontAsk")

    def typed(self, payload: Json) -> str:
        """The user's words in a prompt. A notification has none."""
        return text(payload, "prompt")

    def answer(self, payload: Json) -> str:
        return text(payload, "last_assistant_message")

    def proposed(self, payload: Json) -> Call:
        """The call, under the name by which it will be stored."""
        if not (tool := text(payload, "tool_name")).strip():
            raise DeltaCoreError(f"the {payload['hook_event_name']} request has no tool_name, and was passed over")
        return Call("", tool, payload.get("tool_input"), event_id=text(payload, "tool_use_id"))

    @abstractmethod
    def ended(self, payload: Json, request: Request) -> Call:
        """The call with its result."""

    def response(self, request: Request, reply: Reply | None) -> Json | None:
        """What to print. It is never `allow`, which would skip the user's own permissions."""
        if reply is None:
            return None
        is_denial = reply.decision == "deny"
        fields = {
            "hookEventName": request.event,
            "permissionDecision": reply.decision,
            "permissionDecisionReason": reply.context if is_denial else reply.question,
            "additionalContext": None if is_denial else reply.context,
        }
        return {"hookSpecificOutput": {name: value for name, value in fields.items() if value}}


def text(payload: Json, name: str) -> str:
    return well_formed(value) if isinstance(value := payload.get(name), str) else ""


def latest_lines(transcript: Path | None, holding: str) -> Iterator[Json]:
    """The lines near the end that hold a text, newest first."""
    if transcript is None:
        return
    with transcript.open("rb") as file:
        file.seek(max(transcript.stat().st_size - _TAIL, 0))
        lines = file.read().split(b"\n")
    wanted = holding.encode()
    for line in reversed(lines):
        if wanted in line:
            with suppress(ValueError, RecursionError):  # the first is cut, and the last may be half written
                yield members(json.loads(line))
