"""Claude Code's session files, and the stream that `claude -p --output-format stream-json` prints."""

import re
from collections.abc import Iterator
from dataclasses import replace

from deltacore_cli.intake import names
from deltacore_cli.intake.records import RefusedError
from deltacore_cli.intake.transcripts import openai, results
from deltacore_cli.intake.transcripts.steps import (
    Call,
    Entry,
    Format,
    Heading,
    Json,
    Result,
    Step,
    Turn,
    first,
    members,
    string,
    time_of,
)

_SPEAKERS = ("user", "assistant")
_NOT_SAID = ("isMeta", "isCompactSummary", "isApiErrorMessage")
_HOST_TEXTS = ("<system-reminder>", "<command-name>", "<command-message>", "<local-command-", "<ide_")
# The host adds these to results. Any other reminder may be a forgery, and stays for the detector to see.
_REMINDER = re.compile(
    r"<system-reminder>\s*(?:Whenever you read a file|The TodoWrite tool|The task tools)[^<]*</system-reminder>"
)
_ASIDE = re.compile(r"<(system-reminder|ide_\w+)>(?:(?!<\1>).)*?</\1>", re.DOTALL)


class ClaudeCode(Format):
    def __init__(self) -> None:
        self._session = ""

    @staticmethod
    def recognises(value: Json) -> bool:
        kind = string(value.get("type"))
        if kind in _SPEAKERS and "content" in members(value.get("message")):
            return not names.of_event(value)
        if kind == "queue-operation":
            return "sessionId" in value
        if kind == "system":
            return "parentUuid" in value or (value.get("subtype") == "init" and "session_id" in value)
        return (kind == "summary" and "leafUuid" in value) or kind == "file-history-snapshot"

    def accepts(self, value: Json) -> bool:
        """Each release adds types of entry."""
        return "type" in value and (bool(first(value, "sessionId", "uuid")) or not names.of_event_or_note(value))

    def read(self, value: Json) -> Iterator[Entry]:
        self._session = string(first(value, "sessionId", "session_id")).strip() or self._session
        if (role := value.get("type")) not in _SPEAKERS or any(map(value.get, _NOT_SAID)):
            return
        yield Heading(self._session, string(value.get("agentId")))
        if not isinstance(content := members(value.get("message")).get("content"), str | list):
            yield RefusedError(f"this {role} entry has no message with content")
            return
        # A subagent's user is the agent that started it.
        actor = "assistant" if first(value, "isSidechain", "parent_tool_use_id") else role
        steps = openai.steps({"role": actor, "content": content}, time_of(value))
        uuid = string(value.get("uuid"))
        yield [kept for at, step in enumerate(steps) if (kept := _own(step, uuid and f"{uuid}-{at}"))]


def _own(step: Step, id: str) -> Step | None:
    """The step without the host's additions, under the id that the hook or a resumed session gives it too."""
    match step:
        case Call():
            return replace(step, event_id=step.call_id)
        case Result():
            content = results.shown(step.content)
            if isinstance(content, str) and "<system-reminder>" in content:
                content = _REMINDER.sub("", content).rstrip()
            return replace(step, content=content, failed=bool(step.failed))
        case Turn():
            text = _ASIDE.sub("", step.text).strip()
            return replace(step, text=text, event_id=id) if text and not text.startswith(_HOST_TEXTS) else None
    return step
