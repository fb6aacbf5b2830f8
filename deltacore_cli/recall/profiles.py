"""Questions that no one event answers, and a profile does: "What tools have I been using lately?"."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deltacore_cli.core import display, regex
from deltacore_cli.core.times import DAY, iso
from deltacore_cli.facts import current
from deltacore_cli.facts.records import Fact
from deltacore_cli.facts.speech import Speech
from deltacore_cli.readers.shell import names
from deltacore_cli.recall import filters
from deltacore_cli.recall.context import QueryContext
from deltacore_cli.recall.packet import Memory
from store_format import arrays, index
from store_format.arrays import Array

_RECENTLY = r"(?: (?:lately|recently|these days|nowadays|(?:the )?most(?: often)?|this \w+|at the moment|now))*"
_WHO = r"(?P<who>\w+(?: \w+)??)"
_PARTS = {
    "tools": regex.lazy(
        r"(?:what|which) (?:tools|commands|apps|programs|software) (?:have|has|do|does|am|is|are|did) "
        rf"{_WHO}(?: been| usually| mostly| recently| currently)* (?:using|used?|running|run){_RECENTLY}"
    ),
    "preferences": regex.lazy(
        r"what (?:are (?P<whose>\w+(?: \w+)??)(?: s)? (?:preferences|likes(?: and dislikes)?)|"
        rf"(?:do|does) {_WHO} (?:like|prefer|enjoy)){_RECENTLY}"
    ),
    "facts": regex.lazy(rf"(?:what do you (?:know|remember)|tell me(?: what you know)?) about {_WHO}|who am i"),
}
_ONESELF = (None, "i", "me", "my", "we", "us", "our", "myself", "the user")
_USING = regex.lazy(r"\b(?:us(?:e|ing)|switched|migrated|(?:editor|tool|app|ide|browser|shell)s? (?:is|are))\b", re.I)
_LONGEST_QUESTION = 120  # characters
_LATELY = 30 * DAY  # before the last call
_CALLS_READ, _SHOWN = 1000, 12


class _Part(NamedTuple):
    text: str
    evidence: list[str]
    ts: str


def answer(context: QueryContext) -> list[Memory]:
    """Nothing, unless the question asks for a part of one person's profile."""
    asked = " ".join(re.findall(r"\w+", context.asked.text[:_LONGEST_QUESTION].lower()))
    for name, wording in _PARTS.items():
        if match := wording.fullmatch(asked):
            rows = _rows_of(context, match.groupdict().get("whose") or match["who"])
            parts = _parts(context, name, rows) if len(rows) else []
            return [_memory(context, name, parts, rows)] if parts else []
    return []


def _rows_of(context: QueryContext, who: str | None) -> Array:
    """Those of one person. The operator of a store with several users is none of them."""
    columns = context.view.columns
    rows = np.flatnonzero(filters.by_label(context) & context.view.teaching)
    if who not in _ONESELF:
        rows = rows[columns.actor[rows] == np.uint64(index.actor_key(who))]
    users = arrays.distinct(columns.user[rows])
    own: Array = rows[columns.user[rows] == (users[-1] if np.count_nonzero(users) == 1 else 0)]
    return own


def _parts(context: QueryContext, name: str, rows: Array) -> list[_Part]:
    speech = context.view.derived(Speech)
    turns = speech.turns(rows)
    speakers = speech.speakers(turns)
    # Among several speakers, "I" is the one who has no name.
    facts = current.stated_in(
        context.view, turns if len(arrays.distinct(speakers)) <= 1 else turns[speech.is_the_user(turns)]
    )
    if name == "tools":
        return [*_stated([fact for fact in facts if _USING.search(fact.text)]), *_calls(context, rows)]
    return _stated([fact for fact in facts if name == "facts" or fact.kind == "preference"])


def _stated(facts: Sequence[Fact]) -> list[_Part]:
    return [_Part(f"{fact.text} ({fact.ts[:10]})", fact.evidence[-1:], fact.ts) for fact in facts[:_SHOWN]]


def _calls(context: QueryContext, rows: Array) -> list[_Part]:
    """The tools that were called most of late, and for a shell, the commands."""
    from deltacore_cli.readers import tools  # few questions are of this kind

    columns = context.view.columns
    if not len(rows := rows[columns.action[rows] != 0]):
        return []
    times = columns.ts[rows]
    latest = np.argsort(times, kind="stable")[-_CALLS_READ:]
    rows = rows[latest[times[latest] >= times.max() - _LATELY]]
    events = context.view.snapshot.partial_events(rows, ("id", "ts", "action", "args"))
    uses, last_use = Counter[str](), {}
    for event in events:
        script = tools.script_of(event)
        for tool in [event.action or ""] if script is None else names.of_script(script):
            uses[tool] += 1
            last_use[tool] = event
    return [
        _Part(f"{tool} ({display.count(count, 'time')})", [last_use[tool].id], iso(last_use[tool].ts))
        for tool, count in uses.most_common(_SHOWN)
    ]


def _memory(context: QueryContext, name: str, parts: Sequence[_Part], rows: Array) -> Memory:
    text = f"{name.capitalize()}: {'; '.join(part.text for part in parts)}"
    return Memory(
        id=f"profile:{name}",
        kind="profile",
        text=text,
        ts=max(part.ts for part in parts),
        trust_score=round(float(context.view.columns.trust[rows].mean()), 4),
        provenance=list(dict.fromkeys(id for part in parts for id in part.evidence)),
        user=context.view.snapshot.partial_events(rows[-1:], ("user",))[0].user,
    )
