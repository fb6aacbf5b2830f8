"""What is a subject's: the events and notes that surely are, and those that only may be."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from deltacore_cli.core import references
from deltacore_cli.core.errors import UsageError, quote
from deltacore_cli.erasure import mentions, mixed_episodes, remainders
from deltacore_cli.erasure.matching import Match, Matcher, Place, best
from deltacore_cli.erasure.mentions import Field, Search
from deltacore_cli.erasure.remainders import Left
from deltacore_cli.erasure.target import Target
from deltacore_cli.trust.passages import origin_of
from store_format import arrays, details
from store_format.arrays import Array
from store_format.events import Concern
from store_format.hashing import key, keys
from store_format.journal import Note
from store_format.owners import Owner
from store_format.snapshot import Snapshot

ON_EVENTS = ("validate", "review", "vote")  # kinds of note whose target is an event's id
ON_SOURCES = ("withdrawal", "outcome")


class Alias(NamedTuple):
    """Other names of the subject. They hold only for whoever said so, so nobody can aim an erasure at another."""

    owner: Owner
    names: tuple[str, ...]
    matcher: Matcher

    def holds_for(self, owner: Owner) -> bool:
        return all(part in (None, other) for part, other in zip(self.owner, owner, strict=True))

    def reach(self, snapshot: Snapshot) -> Array:
        parts = [column.names(name) for column, name in zip(snapshot.owner_columns, self.owner, strict=True) if name]
        mask: Array = np.all(parts, axis=0)
        return mask


class Subject(Struct, frozen=True):
    """A target, with the names that the store's own aliases lead to."""

    target: Target
    aliases: list[Alias]

    @classmethod
    def of(cls, snapshot: Snapshot, target: Target) -> "Subject":
        target = replace(target, owners=frozenset(name for name in target.names if _is_owner(snapshot, target, name)))
        return cls(target, list(_aliases(snapshot, target)))

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.target.names, *(name for alias in self.aliases for name in alias.names)]))

    def match(self, owner: Owner, fields: Iterable[Field]) -> Match | None:
        matchers = [self.target.matcher, *(alias.matcher for alias in self.aliases if alias.holds_for(owner))]
        said = list(fields)
        return best(matcher.find(*field) for matcher in filter(None, matchers) for field in said)

    def is_in(self, owner: Owner, fields: Iterable[Field]) -> bool:
        match = self.match(owner, fields)
        return bool(match and match.sure)

    def is_owner(self, owner: Owner) -> bool:
        if self.target.whole_user:
            return owner.user == self.target.scope.user
        return self.is_in(owner, mentions.of_owner(owner))

    def matches(self, snapshot: Snapshot, search: Search) -> dict[int, Match]:
        """The matches of its names and aliases, by row, in any scope."""
        matches = search.matches(snapshot, self.target.matcher) if self.target.matcher else {}
        for alias in self.aliases:
            holds = alias.reach(snapshot)
            for row, match in search.matches(snapshot, alias.matcher).items():
                if holds[row]:
                    matches[row] = best([matches.get(row), match]) or match
        return matches


class Belongings(Struct, frozen=True):
    rows: Array
    named: Array  # those of them that name the subject
    notes: list[Note]
    doubtful: dict[int, Match]  # by row
    doubtful_notes: list[tuple[Note, Match]]


def find(snapshot: Snapshot, subject: Subject, search: Search) -> Belongings:
    """The subject's belongings within the target's reach, held events included."""
    target = subject.target
    reach = search.reach(snapshot, target)
    matches = {row: match for row, match in subject.matches(snapshot, search).items() if reach[row]}
    named = np.array(sorted(row for row, match in matches.items() if match.sure), np.int64)
    theirs = reach.copy() if target.whole_user else np.zeros(len(snapshot), bool)
    for rows in (named, _by_id(snapshot, target, reach), _by_episode(snapshot, target, reach)):
        theirs[rows] = True
    if target.until is not None:
        theirs |= reach & (snapshot.columns.ts.whole <= target.until)
    theirs[withheld_from(snapshot, np.flatnonzero(theirs), reach)] = True
    notes = [(note, match) for note in _notes(snapshot, target) if (match := _in_note(snapshot, subject, note))]
    return Belongings(
        rows=np.flatnonzero(theirs),
        named=named,
        notes=[note for note, match in notes if match.sure],
        doubtful={row: match for row, match in matches.items() if not theirs[row]},
        doubtful_notes=[(note, match) for note, match in notes if not match.sure],
    )


def withheld_from(snapshot: Snapshot, rows: Array, reach: Array) -> Array:
    """The rows of the passages that were taken out of these events' results, to be held for review."""
    held = np.flatnonzero(snapshot.columns.concerns.whole & Concern.INJECTION)
    held = held[reach[held] & arrays.among(snapshot.episodes(held), snapshot.episodes(rows))]
    events = zip(held.tolist(), snapshot.events(held), strict=True)
    passages = [(row, (event.owner, origin)) for row, event in events if (origin := origin_of(event))]
    origins = references.resolve(snapshot, [reference for _, reference in passages])
    is_erased = origins.same_user & arrays.among(origins.rows, rows)
    return np.array([passages[position][0] for position in origins.references[is_erased].tolist()], np.int64)


def projects_in(snapshot: Snapshot, reach: Array, most: int | None = None) -> list[str]:
    rows = np.flatnonzero(reach)
    _, firsts = np.unique(snapshot.columns.project[rows], return_index=True)
    return [event.project for event in snapshot.events(rows[firsts[:most]])]


def _is_owner(snapshot: Snapshot, target: Target, name: str) -> bool:
    """Whether a project, agent or user is called by just this word or number, or was until it was erased."""
    if not (name.isalpha() or name.isdigit()):
        return False
    reach = target.reach(snapshot)
    if any((reach & column.names(name.lower())).any() for column in snapshot.owner_columns):
        return True
    return bool(len(remainders.rows(snapshot, remainders.of_subject(snapshot, [name]), reach, [Left.DOUBTFUL])))


def _aliases(snapshot: Snapshot, target: Target) -> Iterator[Alias]:
    if not target.matcher:
        return
    pairs = defaultdict(list)
    for part in snapshot.journal:
        for note in part.notes_with("kind", "alias"):
            if target.scope.is_operator or target.scope.sees(note.owner):
                pairs[note.owner].append((note.target, note.says(details.Alias).alias))
    for owner in pairs:
        links = [link for holder in (owner, *owner.wider()) for link in pairs.get(holder, ())]
        given = {name.casefold() for link in links for name in link if target.matcher.found_in(name, Place.OWNER)}
        if names := tuple(name for name in _linked_to(given, links) if any(map(str.isalnum, name))):
            yield Alias(owner, names, Matcher(names))


def _linked_to(given: set[str], links: list[tuple[str, str]]) -> list[str]:
    """The other names that chains of links lead to. `given` are folded to one case."""
    known, names = set(given), list[str]()
    while True:
        touching = (link for link in links if not known.isdisjoint(map(str.casefold, link)))
        new = {name.casefold(): name for link in touching for name in link if name.casefold() not in known}
        if not new:
            return names
        known.update(new)
        names += new.values()


def _by_id(snapshot: Snapshot, target: Target, reach: Array) -> Array:
    """Where a shared event has an id that users have too, the shared one is meant."""
    chosen: list[int] = []
    if target.ids:
        for project in [target.project] if target.project else projects_in(snapshot, reach):
            rows = references.rows_by_id(snapshot, project, target.ids)
            rows = rows[reach[rows]]
            for _, positions in arrays.groups(snapshot.columns.id[rows]):
                alike = rows[positions]
                meant = alike if len(alike) == 1 else alike[snapshot.columns.user[alike] == 0]
                if not len(meant):
                    id = snapshot.ids(alike[:1])[0]
                    raise UsageError(f"several users have an event with the id {quote(id)}; say whose with --user")
                chosen += meant.tolist()
    return np.array(chosen, np.int64)


def _by_episode(snapshot: Snapshot, target: Target, reach: Array) -> Array:
    """Where an episode has events without a user, those are meant."""
    if not target.episodes:
        return np.zeros(0, np.int64)
    rows = np.flatnonzero(reach & arrays.among(snapshot.columns.episode.whole, keys(target.episodes)))
    names, is_shared = mixed_episodes.episode_names(snapshot)[rows], snapshot.columns.user[rows] == key(None)
    meant: Array = rows[is_shared | ~arrays.among(names, names[is_shared])]
    for _, positions in arrays.groups(snapshot.columns.episode[meant]):
        if len(set(snapshot.columns.user[meant[positions]].tolist()) - {key(None)}) > 1:
            name = snapshot.event(int(meant[positions[0]])).episode
            raise UsageError(f"several users have an episode named {quote(name)}; say whose with --user")
    return meant


def _notes(snapshot: Snapshot, target: Target) -> Iterator[Note]:
    """The notes within reach, also if they are being erased. What the operator said of a source concerns all agents."""
    if target.until is not None:
        return  # a note on an event goes with it, and what was written on purpose does not expire
    for part in snapshot.journal:
        for note in part.notes:
            if target.covers(note.owner) and (target.scope.is_operator or note.kind not in ON_SOURCES):
                yield note


def _in_note(snapshot: Snapshot, subject: Subject, note: Note) -> Match | None:
    target = subject.target
    by_id = note.kind in ("schema", "rule") and note.target in target.ids and target.scope.may_change(note.owner)
    if by_id or target.whole_user:
        return Match(None, note.target)
    match = subject.match(note.owner, mentions.of_note(note))
    if match and note.kind in ON_EVENTS and len(references.rows_by_id(snapshot, note.project, [note.target])):
        # It goes with its event, which may be beyond the scope. Till then its target is that event's word.
        return subject.match(note.owner, (*mentions.of_owner(note.owner), *mentions.of_details(note)))
    return match
