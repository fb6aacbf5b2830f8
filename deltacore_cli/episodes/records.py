"""How an episode's events are shown to a caller."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypedDict

from deltacore_cli.core import display

if TYPE_CHECKING:
    from collections.abc import Mapping

    from store_format.events import Event

_DIFFS = ("edit ", "run it with this change\n")


class Delta(TypedDict):
    """What an event changed, what led to it, and what it earned."""

    trigger: str
    state_before: Any
    state_after: Any
    result: Any
    ancestors: list[str]  # nearest first, up to three hops
    broken_links: list[str]  # the causes that it claims, and that were cut to break a cycle
    credit: float | None
    utility: float
    status: str
    superseded_by: str | None


class Step(TypedDict):
    """One of the steps that resolved a failure."""

    id: str
    text: str
    action: str | None
    outcome: str | None


def as_step(event: Event) -> Step:
    return Step(id=event.id, text=event.text, action=event.action, outcome=event.outcome)


def in_line(step: Mapping[str, Any], limit: int) -> str:
    """On one line. A diff or a remark is cut to fit. A call is not: part of a command is another command."""
    line: str = step["text"].replace("\n", " ⏎ ")
    if step["text"].startswith(_DIFFS) or not step.get("action"):
        return display.brief(line, limit)
    return line if len(line) <= limit else too_long(step["id"])


def too_long(id: str) -> str:
    return f"a call that is too long to quote (event {id})"
