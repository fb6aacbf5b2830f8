"""What a host's tools do. Their names are known here, so that what learns from events needs none."""

import re
from enum import Enum
from functools import cache
from typing import Any, NamedTuple

from deltacore_cli.readers.shell import programs, script
from deltacore_cli.readers.transcripts import calls
from store_format.events import Event
from store_format.observations import decoded

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LOOKING_WORD = re.compile(r"read|get|list|ls|search|find|grep|glob|view|show|fetch|lookup|describe|inspect|lsp|output")
_PLANNING_WORD = re.compile(r"todos?|think(?:ing)?|ask|skill")
_PLANNING_TOOL = re.compile(r"Task(?:Create|Update|Stop)?|Agent|KillShell|E(?:nter|xit)PlanMode|update_plan")
_PATHS = ("file_path", "filePath", "path", "notebook_path", "target_file", "filename")
_BEFORE = ("old_string", "oldString", "old_str", "old_text")
_AFTER = ("new_string", "newString", "new_str", "new_text", "content", "contents", "file_text", "new_source")
_EDITING_TOOL = re.compile(r"edit|write|replace|patch|create_?file", re.IGNORECASE)
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.MULTILINE)


class Effect(Enum):
    SAYS = "says"  # it is no call
    PLANS = "plans"  # the agent's own bookkeeping
    LOOKS = "looks"
    EDITS = "edits"
    ACTS = "acts"  # a command that does more than look, or any other tool


class Edit(NamedTuple):
    path: str
    before: str = ""
    after: str = ""


def effect_of(event: Event) -> Effect:
    if not event.action:
        return Effect.SAYS
    if edits_of(event):
        return Effect.EDITS
    if (text := script_of(event)) is not None:
        return Effect.LOOKS if all(map(programs.looks, script.commands(text))) else Effect.ACTS
    return _effect_by_name(event.action)


def script_of(event: Event) -> str | None:
    """What it ran, if its tool is a shell."""
    return calls.command(event.action, _arguments(event)) if event.action else None


def edits_of(event: Event) -> list[Edit]:
    """The changes that it asked for, whether or not they were made."""
    if not event.action or not _EDITING_TOOL.search(event.action):
        return []
    arguments = _arguments(event)
    if path := _first(arguments, _PATHS):
        parts = arguments["edits"] if isinstance(arguments.get("edits"), list) else [arguments]
        edits = [Edit(path, _first(part, _BEFORE), _first(part, _AFTER)) for part in parts if isinstance(part, dict)]
        return [edit for edit in edits if edit.before or edit.after]
    return _patched(_first(arguments, ("input", "patch", "command")))


def _patched(patch: str) -> list[Edit]:
    _, *sections = _PATCHED_FILE.split(patch)
    return [
        Edit(path, _lines_marked("-", hunks), _lines_marked("+", hunks))
        for path, hunks in zip(sections[::2], sections[1::2], strict=True)
    ]


def _lines_marked(mark: str, hunks: str) -> str:
    return "\n".join(line[1:] for line in hunks.splitlines() if line.startswith(mark))


@cache
def _effect_by_name(tool: str) -> Effect:
    words = [word.lower() for word in _WORD.findall(tool.rpartition("__")[2])]
    if _PLANNING_TOOL.fullmatch(tool) or any(map(_PLANNING_WORD.fullmatch, words)):
        return Effect.PLANS
    return Effect.LOOKS if any(map(_LOOKING_WORD.fullmatch, words[:1] + words[-1:])) else Effect.ACTS


def _arguments(event: Event) -> dict[str, Any]:
    arguments = decoded(event.args or "")
    return arguments if isinstance(arguments, dict) else {}


def _first(arguments: dict[str, Any], names: tuple[str, ...]) -> str:
    return next((arguments[name] for name in names if isinstance(arguments.get(name), str)), "")
