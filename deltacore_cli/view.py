"""What one reader may see of a snapshot. Every read starts from this mask."""

import json
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache, cached_property
from typing import Any, TypeVar

import numpy as np

from deltacore_cli import standing
from deltacore_cli.documents import NOTE_TARGETS
from deltacore_cli.errors import NotFoundError, quote
from deltacore_cli.scope import Scope
from store_format.arrays import Array
from store_format.events import Admission
from store_format.hashing import id_key, key
from store_format.journal import Note
from store_format.shelf import Shelf
from store_format.snapshot import Snapshot

Derived = TypeVar("Derived")

SUPERSEDED = "superseded"
_MOST_DERIVED = 10_000


class View:
    """`shelf` stands in for the published knowledge, so that a sleep can try its own before it publishes."""

    def __init__(
        self,
        snapshot: Snapshot,
        scope: Scope,
        as_of: int | None = None,
        *,
        superseded: bool = False,
        tainted: bool = False,
        shelf: Shelf | None = None,
    ) -> None:
        self.snapshot = snapshot
        self.scope = scope
        self.as_of = as_of
        self.superseded = superseded
        self.tainted = tainted
        self.standing = standing.of(snapshot)
        self.shelf = snapshot.shelf if shelf is None else shelf
        self._derived: dict[tuple[Hashable, tuple[Hashable, ...]], Any] = {}

    def derived(self, build: Callable[..., Derived], *arguments: Hashable) -> Derived:
        """`build(view, *arguments)`, computed once."""
        if (build, arguments) not in self._derived:
            if len(self._derived) > _MOST_DERIVED:
                self._derived = {known: value for known, value in self._derived.items() if not known[1]}
            self._derived[build, arguments] = build(self, *arguments)
        result: Derived = self._derived[build, arguments]
        return result

    def owns(self, projects: Array, agents: Array) -> Array:
        """For keys of projects and agents, whether each pair is within the scope."""
        mask: Array = projects == np.uint64(key(self.scope.project))
        if self.scope.agent is not None:
            mask &= (agents == np.uint64(key(self.scope.agent))) | (agents == 0)
        return mask

    @cached_property
    def in_scope(self) -> Array:
        """For each row, whether it belongs to the reader, whatever its state."""
        mask = self.named("project", self.scope.project)
        if self.scope.agent is not None:
            mask &= self.named("agent", self.scope.agent) | self.named("agent", None)
        return mask

    @cached_property
    def kept(self) -> Array:
        """For each row, whether it may be shown by its id, or exported."""
        mask: Array = self.in_scope & self.standing.admitted
        if self.tainted:
            mask |= self.in_scope & self.standing.rejected & self._once_admitted
        if self.as_of is not None:
            mask &= self.snapshot.column("ts") <= self.as_of
        return mask

    @property
    def _once_admitted(self) -> Array:
        """What was held and then rejected is never recalled, even on request."""
        mask: Array = self.snapshot.column("admission") < Admission.QUARANTINED
        return mask

    @cached_property
    def tainting(self) -> Array:
        """The reader's rows that the published knowledge has learned from, and that have since been rejected."""
        return np.flatnonzero(self.standing.tainting & self.in_scope)

    @cached_property
    def visible(self) -> Array:
        """For each row, whether it may be recalled."""
        mask = self.kept.copy()
        mask[self.rows_with(SUPERSEDED)] &= self.superseded
        return mask

    @cached_property
    def teaching(self) -> Array:
        """For each row, whether anything may be concluded from it."""
        mask: Array = self.visible & self.standing.admitted
        mask[unlearned(self.snapshot)] = False
        return mask

    @cached_property
    def rows(self) -> Array:
        return np.flatnonzero(self.visible)

    def notes(self, kind: str | None = None) -> list[Note]:
        return self.derived(_notes, kind)

    def own_notes(self) -> list[Note]:
        """Those that may be shown. An operator's reward can be for an episode that only other agents were in."""
        episodes = set(self.snapshot.column("episode")[self.kept].tolist())
        shown = (note for note in self.notes() if note.kind in NOTE_TARGETS)
        return [self.shown(note) for note in shown if note.kind != "reward" or key(note.target) in episodes]

    def shown(self, note: Note) -> Note:
        """A note of the operator's may name memories that this reader cannot see. Those are left out."""
        if self.scope.agent in (None, note.agent) or not note.detail:
            return note
        schemas = self.shelf.columns["id"][self.owns(self.shelf.columns["project"], self.shelf.columns["agent"])]

        def seen(id: str) -> bool:
            return self.find(id) is not None or np.uint64(key(id)) in schemas

        detail = {name: value for name, value in note.details.items() if name != "by" or seen(value)}
        detail |= {name: list(filter(seen, detail[name])) for name in ("causal", "memory") if name in detail}
        return note._replace(detail=json.dumps(detail, ensure_ascii=False))

    @cached_property
    def statuses(self) -> dict[str, Note]:
        return statuses(self.notes("validate"))

    def status(self, id: str) -> str:
        return str(self.statuses[id].details["status"]) if id in self.statuses else "unreviewed"

    def rows_with(self, status: str) -> Array:
        return self.derived(_rows_with, status)

    def rows_of(self, seqs: Sequence[int] | Array) -> Array:
        """The rows of those sequence numbers that are events which may be recalled."""
        rows = self.snapshot.rows_of(np.asarray(seqs, np.int64))
        visible: Array = rows[self.visible[rows]]
        return visible

    def named(self, column: str, name: str | None) -> Array:
        """For each row, visible or not, whether a column holds this name."""
        return self.snapshot.where(column, key(name))

    def find(self, id: str) -> int | None:
        """The row of the event with this id."""
        return next((int(row) for row in rows_by_id(self.snapshot, self.scope.project, [id]) if self.kept[row]), None)

    def row(self, id: str) -> int:
        if (row := self.find(id)) is None:
            raise unknown(id)
        return row


def unknown(id: str) -> NotFoundError:
    return NotFoundError(f"no memory has the id {quote(id)} here; `deltacore query` lists ids")


def unlearned(snapshot: Snapshot) -> Array:
    """The rows from which nothing may be derived, by an erasure of schemas only."""
    rows = [np.zeros(0, np.int64)]
    for note in snapshot.notes_with("kind", "unlearn"):
        found = rows_by_id(snapshot, note.project, note.details["ids"])
        rows.append(found[snapshot.values("agent", found) == np.uint64(key(note.agent))])
    return np.concatenate(rows)


def statuses(notes: Iterable[Note]) -> dict[str, Note]:
    """The note that holds for each id: the latest, except that superseded is final."""
    holding: dict[str, Note] = {}
    for note in notes:
        if note.target not in holding or holding[note.target].details["status"] != SUPERSEDED:
            holding[note.target] = note
    return holding


def rows_by_id(snapshot: Snapshot, project: str, ids: Iterable[str]) -> Array:
    keys = {id_key(project, id) for id in ids}
    return np.concatenate([np.zeros(0, np.int64), *(snapshot.lookup(keys).values() if keys else ())])


def _notes(view: View, kind: str | None) -> list[Note]:
    notes = view.snapshot.notes_with("kind", kind) if kind else view.snapshot.notes
    sees = cache(view.scope.sees)
    return [note for note in notes if sees(note.project, note.agent) and (view.as_of is None or note.at <= view.as_of)]


def _rows_with(view: View, status: str) -> Array:
    return rows_by_id(view.snapshot, view.scope.project, (id for id in view.statuses if view.status(id) == status))
