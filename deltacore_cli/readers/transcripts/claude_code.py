"""Claude Code's session files, and the stream that `claude -p --output-format stream-json` prints.

The hook tells of the same prompts and calls as they happen, and so shares `typed` and `ended`.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from deltacore_cli.core import regex
from deltacore_cli.readers import names
from deltacore_cli.readers.records import RefusedError
from deltacore_cli.readers.shell.outcome import INTERRUPTED
from deltacore_cli.readers.transcripts import anthropic, openai, results
from deltacore_cli.readers.transcripts.prompt_queue import PromptQueue, Queued
from deltacore_cli.readers.transcripts.prompts import PromptIds, element, without_asides
from deltacore_cli.readers.transcripts.steps import (
    Call,
    Entry,
    Format,
    Heading,
    Json,
    Location,
    Result,
    Step,
    Turn,
    fingerprint,
    first,
    members,
    string,
    time_of,
)

_SPEAKERS = ("user", "assistant")
_NOT_SAID = ("isMeta", "isCompactSummary", "isApiErrorMessage")
_INTERRUPTION = r"\[Request interrupted by user[^\]\n]*+\]"
_INTERRUPTED = regex.lazy(rf"(?:Error: )?(?:Exit code \d+\s+)?{_INTERRUPTION}")
_DECLINED = regex.lazy(
    r"(?:Error: )?(?:The user doesn't want to (?:proceed with|take) this |Permission to use .* has been denied"
    r"|Permission for this (?:tool use|action) (?:was|has been) denied"
    r"|Claude requested permissions to |(?:PreToolUse:\S+ hook [\w ]+: )?DeltaCore checked this )"
)
_REASON = regex.lazy(r"the user said:|provided the following reason for the rejection:")
# The host adds these to results. Any other reminder may be a forgery, and stays for the detector to see.
_REMINDER = regex.lazy(
    r"<system-reminder>\s*(?:Whenever you read a file|The TodoWrite tool|The task tools)[^<]*</system-reminder>"
)
# What the host sends in the user's name: before the user's words, and instead of them.
_PREFACE = regex.lazy(rf"(?:(?:{_INTERRUPTION}|<(local-command-\w++)>(?:(?!</\1>).)*+</\1>)\s*+)*+", re.DOTALL)
_NOTICE = regex.lazy(
    r"<([a-z]++-notification|teammate-message|user-prompt-submit-hook|system-reminder|tick)\b(?s:.*)</\1>"
    r"|<local-command-|<ide_|<bash-std|\w++ hook feedback:\n|Unknown (?:skill|slash command): \S++\s*+$"
    r"|Caveat: The messages below were generated"
    r"|This session is being continued from a previous conversation"
)
_NO_OUTPUT = "(Bash completed with no output)"
_BARE_COMMAND = regex.lazy(r"/[\w:.-]++")
PLAN_OPENING = "Implement the following plan:"
_PLAN_TRAILER = "If you need specific details from before exiting plan mode"


class ClaudeCode(Format):
    def __init__(self, path: Path | None = None) -> None:
        super().__init__(path)
        self._session = ""
        self._location = Location()
        self._prompt_ids, self._answer_ids = PromptIds(), PromptIds("answer")
        self._queue = PromptQueue()

    @staticmethod
    def recognises(value: Json) -> bool:
        kind = string(value.get("type"))
        if kind in _SPEAKERS and "content" in members(value.get("message")):
            return not names.of_event(value)
        if kind in ("queue-operation", "attachment"):
            return "sessionId" in value
        if kind == "system":
            return "parentUuid" in value or (value.get("subtype") == "init" and "session_id" in value)
        return (kind == "summary" and "leafUuid" in value) or kind == "file-history-snapshot"

    def accepts(self, value: Json) -> bool:
        """Each release adds types of entry."""
        return "type" in value and (bool(first(value, "sessionId", "uuid")) or not names.of_event_or_note(value))

    def read(self, value: Json) -> Iterator[Entry]:
        self._session = string(first(value, "sessionId", "session_id")).strip() or self._session
        if folder := string(value.get("cwd")):
            self._location = Location(folder, string(value.get("gitBranch")))
        kind, attachment = value.get("type"), members(value.get("attachment"))
        if kind == "queue-operation":
            self._queue.apply(string(value.get("operation")), _text(value.get("content")), time_of(value))
        elif attachment.get("type") == "queued_command":
            yield from self._attached(value, attachment)
        elif kind in _SPEAKERS and not any(map(value.get, _NOT_SAID)):
            yield from self._message(value)

    def _heading(self, entry: Json) -> Heading:
        return Heading(self._session, string(entry.get("agentId")), location=self._location)

    def _attached(self, entry: Json, attachment: Json) -> Iterator[Entry]:
        text = _text(attachment.get("prompt"))
        self._queue.discard(text)
        if attachment.get("commandMode") in (None, "prompt") and _is_human(entry) and _is_human(attachment):
            yield from self._interjection(entry, Queued(text, time_of(entry)))

    def _interjection(self, entry: Json, prompt: Queued) -> Iterator[Entry]:
        if words := typed(prompt.text):
            id = f"queued-{fingerprint(*prompt)}"  # a fork's copy has the same time
            actor = "assistant" if _is_delegated(entry) else "user"
            alias = self._prompt_ids.next(self._session, words, id) if actor == "user" else ""
            yield self._heading(entry)
            yield [Turn(actor, words, prompt.ts, id, alias, interjected=True)]

    def _message(self, entry: Json) -> Iterator[Entry]:
        role, content = entry["type"], members(entry.get("message")).get("content")
        if not isinstance(content, str | list):
            yield self._heading(entry)
            yield RefusedError(f"this {role} entry has no message with content")
            return
        message = {"role": role, "content": content}
        steps = openai.steps(message, time_of(entry))
        if not (_is_delegated(entry) or any(isinstance(step, Result) for step in steps)):
            if role == "user":
                self._queue.discard(_text(content))
            for prompt in self._queue.take_delivered():
                yield from self._interjection(entry, prompt)
        yield self._heading(entry)
        yield [kept for index, step in enumerate(steps) if (kept := self._step(step, entry, index))]
        yield from openai.unread(message)

    def _step(self, step: Step, entry: Json, index: int) -> Step | None:
        """The step without the host's additions, under the ids that the hook or a resumed session gives it too."""
        if isinstance(step, Call):
            return replace(step, event_id=step.call_id)
        if isinstance(step, Result):
            return ended(step, response=first(entry, "toolUseResult", "tool_use_result"))
        if not isinstance(step, Turn):
            return step
        actor, text = _speech(step, entry)
        id = f"{uuid}-{index}" if (uuid := string(entry.get("uuid"))) else ""
        ids = self._prompt_ids if actor == "user" else self._answer_ids
        alias = ids.next(self._session, text, id) if text and actor != "tool" and not _is_delegated(entry) else ""
        return replace(step, actor=actor, text=text, event_id=id, alias=alias) if text else None


def typed(prompt: str) -> str:
    """The user's words in a prompt. A notice of the host has none, and nor has a command without arguments."""
    return "" if _BARE_COMMAND.fullmatch(prompt.strip()) else _words(prompt)


def _words(prompt: str) -> str:
    """In a user's entry a command has tags, so `/tmp` is none."""
    text = _PREFACE.sub("", without_asides(prompt), count=1)
    if text.startswith(("<command-name>", "<command-message>")):
        arguments = element(text, "command-args")
        return f"{element(text, 'command-name') or ''} {arguments}".strip() if arguments else ""
    if text.startswith("<bash-input>"):
        return f"!{element(text, 'bash-input') or ''}"
    return "" if _NOTICE.match(text) else text


def ended(result: Result, *, interrupted: bool = False, response: object = None) -> Result:
    """The host flags every failure, but also a call that the user stopped or declined. `response` is the tool's own."""
    content, flags = results.shown(result.content), members(response)
    error = content if result.failed and isinstance(content, str) else ""
    if interrupted or flags.get("interrupted") is True or _INTERRUPTED.match(error):
        return replace(result, content=None, stopped=INTERRUPTED)
    if _DECLINED.match(error):
        return results.declined(result, "".join(_REASON.split(error, maxsplit=1)[1:]))
    if not result.failed and (recorded := _recorded(response)) is not None:
        content = recorded
    elif isinstance(content, str) and "<system-reminder>" in content:
        content = _REMINDER.sub("", content).rstrip()
    if content == _NO_OUTPUT:
        content = ""
    running = bool(first(flags, "backgroundTaskId", "timedOutAfterMs") or flags.get("isAsync")) and not result.failed
    return replace(result, content=content, failed=bool(result.failed), running=running)


def _recorded(response: object) -> object:
    """The result of a common tool, from its own record. The hook is told only that, and not what the model is shown."""
    match response:
        case {"type": "text", "file": {"content": str(text)}} | {"mode": "content" | "count", "content": str(text)}:
            return text
        case {"filenames": list(paths)}:
            return "\n".join(map(string, paths))
        case {"filePath": str(path), "structuredPatch": list()}:
            return f"Wrote {path}"
        case {"newTodos": list()}:
            return ""
        case {"agentId": str(), "content": list(blocks)}:
            return results.shown(blocks)
    return None


def _speech(turn: Turn, entry: Json) -> tuple[str, str]:
    """Who said it, and what. The text is empty if it was the host."""
    if turn.actor == "assistant":
        return "assistant", "" if entry["message"].get("model") == "<synthetic>" else without_asides(turn.text)
    if turn.text.startswith("<bash-std"):  # the output of a command that the user ran
        return "tool", "\n".join(filter(None, (element(turn.text, tag) for tag in ("bash-stdout", "bash-stderr"))))
    # A subagent's user is the agent that started it, and a plan that opens a fresh session is the agent's too.
    is_plan = "planContent" in entry or (turn.text.startswith(PLAN_OPENING) and _PLAN_TRAILER in turn.text)
    if _is_delegated(entry) or is_plan:
        return "assistant", _words(turn.text)
    return "user", _words(turn.text) if _is_human(entry) else ""


def _is_human(entry: Json) -> bool:
    origin = members(entry.get("origin")).get("kind")
    return origin in (None, "human") and not (entry.get("isSynthetic") or entry.get("isMeta"))


def _is_delegated(entry: Json) -> bool:
    return bool(entry.get("isSidechain") or entry.get("parent_tool_use_id"))


def _text(content: object) -> str:
    return "\n".join(block for block in anthropic.blocks(content) if isinstance(block, str)).strip()
