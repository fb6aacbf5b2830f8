"""What a host's tools do. Their names are known here, so that what learns from events needs none."""

import re
from collections.abc import Iterator
from enum import Enum
from functools import lru_cache

from deltacore_cli.core import regex
from deltacore_cli.readers import patches
from deltacore_cli.readers.patches import Edit
from deltacore_cli.readers.shell import edits
from deltacore_cli.readers.shell.edits import Work
from deltacore_cli.readers.transcripts import shells
from deltacore_cli.readers.transcripts.steps import Json, members, objects, string
from store_format.events import Event
from store_format.observations import decoded

__all__ = ["Edit", "Effect", "arguments_of", "edits_of", "effect_of", "path_of", "script_of", "work_of"]

_WORD = regex.lazy(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LOOKING = regex.lazy(
    r"read|get|list|ls|search|find|grep|rg|glob|view|show|fetch|lookup|describe|inspect|lsp|query|calculat\w++|compute"
)
_LOOKING_LAST = regex.lazy(r"search|fetch|lookup|output|read|get|list|view")  # as in `WebSearch` or `orders.get`
_CHANGING = regex.lazy(r"create|add|update|set|delete|remove|send|cancel|modify|book|mark|save|run|execute|replace")
_PLANNING = regex.lazy(r"todos?|think(?:ing)?|sequentialthinking|skills?")
_PLANNING_TOOL = regex.lazy(
    r"Task(?:Create|Update|Stop)?|Agent|Kill(?:Shell|Bash)|E(?:nter|xit)PlanMode|Ask(?:User)?Question|SlashCommand"
    r"|CreatePlan|SwitchMode|update_plan|(?:enter|exit)_plan_mode|ask_user|request_user_input|save_memory|update_topic"
    r"|(?:spawn|wait|close)_agent|task_tracker|finish|submit|response|call_subordinate|notify_user|wait"
)
_EDITING_TOOL = regex.lazy(r"edit|write|replace|patch|(?:create|delete)_?file|^delete$", re.IGNORECASE)
_PATHS = ("file_path", "filePath", "path", "absolute_path", "notebook_path", "target_file", "target_notebook")
_BEFORE = ("old_string", "oldString", "old_str", "old_text", "oldText")
_AFTER = ("new_string", "newString", "new_str", "new_text", "newText", "new_source", "code_edit")
_CONTENT = ("content", "contents", "file_text")
_PATCHES = ("patch", "patch_text", "patchText", "unified_diff", "diff", "input", "command")


class Effect(Enum):
    SAYS = "says"  # it is no call
    PLANS = "plans"  # the agent's own bookkeeping
    LOOKS = "looks"
    EDITS = "edits"
    ACTS = "acts"  # a command that does more than look and edit, or any other tool


def effect_of(event: Event) -> Effect:
    if not event.action:
        return Effect.SAYS
    work = work_of(event)
    if work.commands:
        return Effect.ACTS
    if work.edits:
        return Effect.EDITS
    is_editor = _EDITING_TOOL.search(event.action) and _first(arguments_of(event), ("command", "action"))
    if script_of(event) is not None or is_editor in ("view", "read"):
        return Effect.LOOKS
    effect = _effect_by_name(event.action)
    # No host gives a call a text. A caller's own `wait` or `submit` is a step of its work.
    return Effect.ACTS if effect == Effect.PLANS and event.raw_text else effect


def work_of(event: Event) -> Work:
    """Its edits, and the commands of its script that do more than look and edit."""
    if (text := script_of(event)) is not None:
        return edits.work_of(text)
    is_editor = event.action and _EDITING_TOOL.search(event.action)
    return Work(list(_edits(event.action or "", arguments_of(event))) if is_editor else [], [])


def edits_of(event: Event) -> list[Edit]:
    """The changes that it asked for, whether or not they were made."""
    return work_of(event).edits


def script_of(event: Event) -> str | None:
    """What it ran, if its tool is a shell."""
    return shells.command(event.action, arguments_of(event)) if event.action else None


def is_shell(tool: str) -> bool:
    return shells.command(tool, {"command": "true"}) is not None


def path_of(event: Event) -> str | None:
    """The file or folder that a tool was pointed at."""
    return _first(arguments_of(event), _PATHS) or None


def arguments_of(event: Event) -> Json:
    return members(decoded(event.args or ""))


def _edits(tool: str, arguments: Json) -> Iterator[Edit]:
    path = _first(arguments, _PATHS)
    if changes := arguments.get("changes"):
        yield from _changes(changes)
    elif patched := patches.edits(_patch(arguments), path or None):
        yield from patched
    elif path and "delete" in tool.lower():
        yield Edit(path, whole=True)
    elif path and (parts := objects(arguments.get("edits"))):
        yield from (Edit(path, _first(part, _BEFORE), _first(part, _AFTER + _CONTENT)) for part in parts)
    elif path and (_first(arguments, _BEFORE) or _first(arguments, _AFTER)):
        yield Edit(path, _first(arguments, _BEFORE), _first(arguments, _AFTER))
    elif path and any(isinstance(arguments.get(name), str) for name in _CONTENT):
        yield Edit(path, after=_first(arguments, _CONTENT), whole=True)


def _patch(arguments: Json) -> str:
    words = arguments.get("command")
    return string(words[-1]) if isinstance(words, list) and words else _first(arguments, _PATCHES)


def _changes(changes: object) -> Iterator[Edit]:
    """Codex's: by path in a rollout, and as a list in a stream, which may leave out the text."""
    by_path = members(changes) or {string(change.get("path")): change for change in objects(changes)}
    for path, change in by_path.items():
        content = _first(members(change), _CONTENT) if members(change).get("type") != "delete" else ""
        yield from patches.edits(_patch(members(change)), path) or [Edit(path, after=content, whole=bool(content))]


@lru_cache(maxsize=1024)
def _effect_by_name(tool: str) -> Effect:
    words = [word.lower() for word in _WORD.findall(tool.rpartition("__")[2])]
    if _PLANNING_TOOL.fullmatch(tool) or any(map(_PLANNING.fullmatch, words)):
        return Effect.PLANS
    if words and _LOOKING.fullmatch(words[0]):
        return Effect.LOOKS
    if any(map(_CHANGING.fullmatch, words)):
        return Effect.ACTS
    return Effect.LOOKS if any(map(_LOOKING_LAST.fullmatch, words[1:])) else Effect.ACTS


def _first(arguments: Json, names: tuple[str, ...]) -> str:
    return next((arguments[name] for name in names if isinstance(arguments.get(name), str)), "")
