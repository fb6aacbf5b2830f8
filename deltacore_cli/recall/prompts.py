"""Memories as a block for a model's context."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from deltacore_cli.core import display, fence
from deltacore_cli.episodes.records import in_line
from deltacore_cli.recall import snippets

if TYPE_CHECKING:
    from deltacore_cli.recall.packet import Memory

_SHORT_LINE = 120  # tokens
_LEAST_CHARACTERS = 20
_PASSAGE, _RESULT, _CALL, _LABEL = 1000, 400, 160, 80  # characters
_STEP = 1200  # characters
_HISTORY = 3  # earlier statements


def block(memories: Sequence[Memory], budget: int | None, opening: str = fence.OPENING) -> str:
    """Within about `budget` tokens. It is empty if no memory fits."""
    room = math.inf if budget is None else budget - tokens(opening + fence.CLOSING) - 1
    lines = []
    memories = unrepeated(memories)
    for number, memory in enumerate(memories, 1):
        # One long memory must not crowd out all the rest.
        share = max(room / 2, min(room, _SHORT_LINE))
        line = _line(memory, room if number == len(memories) else share)
        if line is None:
            break
        lines.append(line)
        room -= tokens(line) + 1
    return "\n".join([opening, *lines, fence.CLOSING]) if lines else ""


def unrepeated(memories: Sequence[Memory]) -> list[Memory]:
    """Without those that an earlier one quotes as its history or its answer, and with no exchange told twice."""
    quoted: set[tuple[str | None, str]] = set()
    kept: dict[tuple[str | None, str], Memory] = {}
    for memory in memories:
        if (memory.user, memory.id) in quoted:
            continue
        is_told = memory.answer and (memory.user, memory.answer.id) in kept
        untold = [said for said in memory.history if (memory.user, said.id) not in kept]
        kept[memory.user, memory.id] = replace(memory, answer=None if is_told else memory.answer, history=untold)
        quotes = filter(None, (*memory.history[:_HISTORY], memory.answer))
        quoted.update((memory.user, said.id) for said in quotes)
    return list(kept.values())


def tokens(text: str) -> int:
    """On the high side for common tokenisers: a token for three bytes of UTF-8."""
    return math.ceil(len(text.encode()) / 3)


def _line(memory: Memory, room: float) -> str | None:
    """What surrounds the passage gives way first, and then the end of the line."""
    attributes, width = _attributes(memory), _PASSAGE
    text = _said(memory, width)
    while tokens(line := fence.line(memory.id, text, attributes)) > room and width > len(memory.snippet or ""):
        width = max(width * 3 // 4, len(memory.snippet or ""))
        text = _said(memory, width)
    if tokens(line) > room and memory.resolved_by:  # part of a remedy may do harm
        return _line(replace(memory, resolved_by=[]), room)
    kept = len(text)
    while tokens(line) > room:
        kept = min(kept * 9 // 10, int(4 * room))
        if kept < _LEAST_CHARACTERS:
            return None
        line = fence.line(memory.id, text[:kept] + snippets.CUT, attributes)
    return line


def _attributes(memory: Memory) -> dict[str, str | None]:
    labels = {"user": memory.user, "repo": memory.repo, "actor": memory.actor, "outcome": memory.outcome}
    return {
        "kind": None if memory.kind == "event" else memory.kind,
        "time": memory.ts[:16] + "Z",
        "source": memory.source and memory.source[:_LABEL],
        "trust": f"{memory.trust_score:.2f}",
        **{name: label and label[:_LABEL] for name, label in labels.items()},
        "count": str(memory.count) if memory.count > 1 else None,
        "flags": " ".join(memory.flags),
        "updated_by": memory.updated_by,
        "later": None if memory.updated_by else " ".join(memory.later[:_HISTORY]),
        "advice": memory.advice,
    }


def _said(memory: Memory, width: int) -> str:
    parts = [_passage(memory, width)]
    if memory.resolved_by:
        parts.append("resolved by: " + "; ".join(in_line(step, _STEP) for step in memory.resolved_by))
    parts += [f"earlier ({said.ts[:10]}): {said.text}" for said in memory.history[:_HISTORY]]
    if memory.answer:
        parts.append(f"answer: {memory.answer.text}")
    if memory.question:
        parts.append(f"in answer to: {memory.question.text}")
    return " | ".join(parts)


def _passage(memory: Memory, width: int) -> str:
    """What matched, with about `width` characters in all. A match in a result follows the call that gave it."""
    if memory.snippet is None:
        passage = memory.text
    elif (widened := snippets.widened(memory.text, memory.snippet, width)) is None:
        return f"{display.brief(memory.text, _CALL)} -> {memory.snippet}"
    else:
        passage = widened
    return passage if memory.result is None else f"{passage} -> {str(memory.result)[:_RESULT]}"
