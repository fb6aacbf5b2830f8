"""What holds now of the people whom a reader sees."""

import re

import numpy as np

from deltacore_cli.core.times import iso
from deltacore_cli.core.view import View
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.facts.records import Fact
from deltacore_cli.trust import authors

_SENTENCE = re.compile(r"(?:^|(?<=[.!?] ))(?:I|My)\b[^.!?\n]{4,200}+(?!\?)")
_PREFERENCE = re.compile(r"\b(?:prefer|like|love|hate|favou?rite)\b")


def facts(workspace: Workspace, view: View) -> list[Fact]:
    """Facts and preferences, newest first. It may run the model on a few sentences."""
    return view.derived(_stated)


def ever_stated(view: View) -> list[Fact]:
    """The outdated ones too, however old, newest first. It runs no model."""
    return view.derived(_stated)


def preferences(view: View) -> list[Fact]:
    """Newest first. It runs no model, and is computed once for a view."""
    return [fact for fact in view.derived(_stated) if fact.kind == "preference"]


def _stated(view: View) -> list[Fact]:
    events = view.snapshot.events(np.flatnonzero(view.teaching & view.columns.action.holds(0))[-500:])
    return [
        Fact(
            text=sentence,
            kind="preference" if _PREFERENCE.search(sentence) else "fact",
            ts=iso(event.ts),
            evidence=[event.id],
            confidence=event.trust / 2,
            actor=event.actor,
            user=event.user,
        )
        for event in reversed(events)
        if authors.of_text(event) == "own"
        for sentence in _SENTENCE.findall(event.raw_text or "")
    ]
