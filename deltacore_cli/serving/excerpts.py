"""Answers cut to fit a model's context."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypedDict

from msgspec.structs import replace

from deltacore_cli.episodes.records import in_line

if TYPE_CHECKING:
    from deltacore_cli.checking.judgement import Judgement
    from deltacore_cli.recall.packet import Memory

_GAP = " […] "
_LABEL, _STEP, _REASON = 200, 300, 600  # characters


class Step(TypedDict):
    id: str
    text: str


def excerpt(text: str, room: int) -> str:
    """Both ends of a long text: a command's output says what it did at the start, and how it went at the end."""
    if len(text) <= room:
        return text
    half = max(room - len(_GAP), 0) // 2
    return text[:half] + _GAP + text[len(text) - half :]


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def of_memory(memory: Memory, room: int) -> Memory:
    """Its text, its result and the steps that resolved it get `room` characters each."""
    return replace(
        memory,
        text=excerpt(memory.text, room),
        outcome=memory.outcome and excerpt(memory.outcome, _LABEL),
        result=None if memory.result is None else excerpt(as_text(memory.result), room),
        resolved_by=of_steps(memory.resolved_by, room // max(len(memory.resolved_by), 1)),
    )


def of_steps(steps: Iterable[Mapping[str, Any]], room: int = _STEP) -> list[Step]:
    return [
        {"id": step["id"], "text": step["text"] if len(step["text"]) <= room else in_line(step, room)} for step in steps
    ]


def of_reason(judgement: Judgement) -> str:
    return excerpt(judgement.reason, _REASON)
