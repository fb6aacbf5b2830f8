"""Cursor's agent transcripts. They hold no results of calls, and only their paths name the session and the folder."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from deltacore_cli.core import regex
from deltacore_cli.readers import names
from deltacore_cli.readers.transcripts import openai
from deltacore_cli.readers.transcripts.prompts import PromptIds, element
from deltacore_cli.readers.transcripts.steps import (
    Call,
    Entry,
    Format,
    Heading,
    Json,
    Location,
    Step,
    Turn,
    decoded,
    first,
    members,
    string,
)

_FOLDER = "agent-transcripts"
_WITHHELD_THOUGHT = "[REDACTED]"
_HOST_ELEMENTS = regex.lazy(r"(?:<([a-z]++_\w++|timestamp|rules)[^<>]*+>(?:(?!</\1>).)*+</\1>\s*+)*+", re.DOTALL)
_TIME = regex.lazy(r"<timestamp>\w++, (\w{3})\w*+ (\d++, \d{4}, \d++:\d\d [AP]M) \(UTC(?:([+-]\d\d?)(?::(\d\d))?)?\)")
_SEPARATORS = regex.lazy(r"[^A-Za-z0-9]+")


class Cursor(Format):
    def __init__(self, path: Path | None = None) -> None:
        super().__init__(path)
        self._heading = _heading(path)
        self._prompt_ids, self._answer_ids, self._call_ids = PromptIds(), PromptIds("answer"), PromptIds("call")

    @staticmethod
    def recognises(value: Json) -> bool:
        is_message = value.get("role") in ("user", "assistant") and "content" in members(value.get("message"))
        return is_message and "type" not in value and not names.of_event(value)

    def accepts(self, value: Json) -> bool:
        return (isinstance(value.get("message"), dict) and "role" in value) or value.get("type") == "turn_ended"

    def read(self, value: Json) -> Iterator[Entry]:
        if "role" in value:
            message = {"role": value["role"], "content": members(value.get("message")).get("content")}
            yield self._heading
            yield [kept for step in openai.steps(message) if (kept := self._step(step))]
            yield from openai.unread(message)

    def _step(self, step: Step) -> Step | None:
        if isinstance(step, Call):
            alias = self._alias(self._call_ids, gist(step))
            return replace(step, awaited=bool(step.call_id), event_id=step.call_id, alias=alias)
        if not isinstance(step, Turn):
            return step
        if step.actor != "user":
            text = step.text.strip().removesuffix(_WITHHELD_THOUGHT).strip()
            return replace(step, text=text, alias=self._alias(self._answer_ids, text)) if text else None
        if not (words := typed(step.text)):
            return None
        if self._heading.thread:  # a subagent's user is the agent that started it
            return Turn("assistant", words, _time(step.text))
        return Turn("user", words, _time(step.text), alias=self._alias(self._prompt_ids, words))

    def _alias(self, ids: PromptIds, words: str) -> str:
        session = self._heading.episode
        return ids.next(session, words) if session and not self._heading.thread else ""


def gist(call: Call) -> str:
    """What a call is known by. The hook is told other names of tools, and other arguments beside the main one."""
    return string(first(members(decoded(call.args)), "command", "pattern", "path", "file_path")) or call.name


def typed(prompt: str) -> str:
    """The user's words in a prompt, without the rules, files and time that the host puts around them."""
    query = element(prompt, "user_query")
    return _HOST_ELEMENTS.sub("", prompt.strip(), count=1) if query is None else query


def _time(prompt: str) -> str | None:
    """From `Saturday, May 23, 2026, 10:15 AM (UTC+2)`."""
    if stated := _TIME.search(prompt):
        month, rest, hours, minutes = stated.groups()
        zone = f"{hours[0]}{hours[1:]:0>2}{minutes or '00'}" if hours else "+0000"
        with suppress(ValueError):
            return datetime.strptime(f"{month} {rest} {zone}", "%b %d, %Y, %I:%M %p %z").isoformat()
    return None


def _heading(path: Path | None) -> Heading:
    """From `PROJECT/agent-transcripts/SESSION/SESSION.jsonl`, or `SESSION/subagents/NAME.jsonl` there."""
    folder = next((parent for parent in path.parents[:3] if parent.name == _FOLDER), None) if path else None
    if not (path and folder):
        return Heading()
    session, *rest = (part.partition(".")[0] for part in path.relative_to(folder).parts)
    workspace = _folder_named(Path(path.anchor), _slug(folder.parent.name))
    location = Location(string(workspace), label=folder.parent.name)
    return Heading(session, rest[-1] if "subagents" in rest else "", location=location)


def _folder_named(parent: Path, slug: str) -> str | None:
    """A project is named for its path, with a dash for every separator. Only the disk can say which were slashes."""
    if not slug:
        return str(parent)
    with suppress(OSError):
        for child in sorted(parent.iterdir()):
            name = _slug(child.name)
            if name and f"{slug}-".startswith(f"{name}-") and (folder := _folder_named(child, slug[len(name) + 1 :])):
                return folder
    return None


def _slug(name: str) -> str:
    return _SEPARATORS.sub("-", name).strip("-")
