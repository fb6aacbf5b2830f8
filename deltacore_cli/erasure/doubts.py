"""Doubtful matches, gathered by what they may mean, each with the command that shows just them, and asks."""

import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from deltacore_cli.core import admissions
from deltacore_cli.erasure import conversations
from deltacore_cli.erasure.matching import PARTS, Doubt, Match
from deltacore_cli.erasure.personal import Users
from deltacore_cli.erasure.report import Doubtful
from deltacore_cli.erasure.target import Target
from store_format.journal import Note
from store_format.owners import Owner
from store_format.snapshot import Snapshot

_EXAMPLE = 200  # characters


class _Meaning(NamedTuple):
    match: Match
    owner: Owner


def listed(
    snapshot: Snapshot, target: Target, events: Mapping[int, Match], notes: Sequence[tuple[Note, Match]], users: Users
) -> list[Doubtful]:
    """What is held is for the operator's eyes only, and its text for `review` to show."""
    admitted = admissions.of(snapshot).admitted
    others = _of_other_people(snapshot, target, events, users)
    rows = [row for row in sorted(events.keys() - others) if admitted[row] or target.scope.is_operator]
    ids: dict[_Meaning, list[str | None]] = defaultdict(list)
    examples: dict[_Meaning, str] = {}
    for row, event in zip(rows, snapshot.events(np.array(rows, np.int64)), strict=True):
        meaning = _Meaning(events[row], event.owner)
        ids[meaning].append(event.id)
        if admitted[row]:
            examples.setdefault(meaning, _around(event.passage, events[row].spelling))
    for note, match in notes:
        if match.doubt is Doubt.ANOTHERS:
            continue
        meaning = _Meaning(match, note.owner)
        if note.kind in ("schema", "rule"):
            ids[meaning].append(note.target)
        elif meaning not in ids:
            ids[meaning].append(None)
    return [
        Doubtful(
            spelling=meaning.match.spelling,
            reason=str(meaning.match.doubt),
            project=meaning.owner.project,
            count=len(ids[meaning]),
            example=examples.get(meaning),
            command=_command(target, meaning.match, meaning.owner, ids[meaning]),
        )
        for meaning in sorted(ids, key=lambda meaning: meaning.match.rank)
    ]


def _of_other_people(snapshot: Snapshot, target: Target, events: Mapping[int, Match], users: Users) -> set[int]:
    """The rows in which a part of the name belongs to another full name, or to another person's conversation."""
    parts = np.array(sorted(row for row, match in events.items() if match.doubt in PARTS), np.int64)
    if not (len(parts) and target.matcher):
        return set()
    rows = dict(zip(snapshot.columns.seq[parts].tolist(), parts.tolist(), strict=True))
    others = {row for row in rows.values() if events[row].doubt is Doubt.ANOTHERS}
    for conversation in conversations.around(snapshot, target.reach(snapshot), parts, target.matcher):
        inside = {rows[event.seq] for event in conversation.mentions}
        has_a_namesake = bool(conversation.unnamed_turns and inside & others)
        if has_a_namesake or conversation.has_another_speaker or not users.may_include(conversation.owner):
            others |= inside
    return others


def _command(target: Target, match: Match, owner: Owner, ids: Sequence[str | None]) -> str:
    if match.spelling == owner.user:
        what = []
    elif match.spelling in (owner.project, owner.agent) or None in ids:
        what = [match.spelling]
    else:
        what = [f"--id={id}" for id in dict.fromkeys(ids)]
    scope = {"project": owner.project, "agent": target.scope.agent, "user": owner.user}
    options = [word for name, value in scope.items() if value for word in (f"--{name}", value)]
    return shlex.join(["deltacore", "forget", *what, *options])


def for_export(meaning: Doubtful) -> Doubtful:
    """With the command that exports just what its own would erase."""
    _, _, first, *rest = shlex.split(meaning.command)
    target = first if first.startswith("--") else f"--subject={first}"
    return replace(meaning, command=shlex.join(["deltacore", "export", target, *rest]))


def _around(text: str, spelling: str) -> str:
    start = max(text.find(spelling) - _EXAMPLE // 4, 0)
    return text[start : start + _EXAMPLE]
