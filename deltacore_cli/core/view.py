"""What one reader may see of a snapshot. Every read starts from this mask."""

import weakref
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial
from itertools import compress
from typing import Any, TypeVar, cast

import numpy as np

from deltacore_cli.core import admissions, references
from deltacore_cli.core.documents import NOTE_TARGETS
from deltacore_cli.core.errors import NotFoundError, UsageError, quote
from deltacore_cli.core.scope import Scope
from deltacore_cli.core.verdicts import SUPERSEDED, Verdicts
from store_format import details, journal, narrowing
from store_format.arrays import Array
from store_format.events import Admission
from store_format.hashing import key
from store_format.journal import Note
from store_format.knowledge_index import KnowledgeIndex
from store_format.owner_keys import OwnerKeys
from store_format.owners import Owner
from store_format.snapshot import Snapshot

Derived = TypeVar("Derived")

_MOST_DERIVED = 10_000


class View:
    """`knowledge_index` stands in for the published knowledge, so that a sleep can try its own before it publishes."""

    def __init__(
        self,
        snapshot: Snapshot,
        scope: Scope,
        as_of: int | None = None,
        *,
        superseded: bool = False,
        tainted: bool = False,
        knowledge_index: KnowledgeIndex | None = None,
    ) -> None:
        self.snapshot = snapshot
        self.columns = snapshot.columns
        self.scope = scope
        self.as_of = as_of
        self.superseded = superseded
        self.tainted = tainted
        self.admissions = admissions.of(snapshot)
        self.knowledge_index = snapshot.knowledge_index if knowledge_index is None else knowledge_index
        self._derived: dict[tuple[Hashable, tuple[Hashable, ...]], Any] = {}
        reopen = partial(
            View, snapshot, scope, as_of, superseded=superseded, tainted=tainted, knowledge_index=knowledge_index
        )
        self._lent = cast(View, _LentView(self, reopen))

    def derived(self, build: Callable[..., Derived], *arguments: Hashable) -> Derived:
        """`build(view, *arguments)`, computed once."""
        derived = self._derived
        if (build, arguments) not in derived:
            if len(derived) > _MOST_DERIVED:
                # Only what takes arguments can grow without bound. Another thread may be adding to the old table.
                plain = {(builder, given): value for (builder, given), value in derived.copy().items() if not given}
                derived = self._derived = plain
            derived[build, arguments] = build(self._lent, *arguments)
        result: Derived = derived[build, arguments]
        return result

    def owns(self, owners: OwnerKeys) -> Array:
        """For each owner, whether it is within the scope."""
        return self._within(lambda part, name: getattr(owners, part) == np.uint64(key(name)))

    @cached_property
    def in_scope(self) -> Array:
        """For each row, whether it belongs to the reader, whatever its state."""
        return self._within(lambda part, name: getattr(self.columns, part).names(name))

    def _within(self, named: Callable[[str, str | None], Array]) -> Array:
        """`Scope.sees`, for columns."""
        scope = self.scope
        mask = named("project", scope.project)
        if scope.agent is not None:
            mask &= named("agent", scope.agent) | named("agent", None)
        if not scope.is_operator:
            mask &= named("user", scope.user) | named("user", None)
        return mask

    @cached_property
    def kept(self) -> Array:
        """For each row, whether it may be shown by its id, or exported."""
        mask: Array = self.in_scope & self.admissions.admitted
        if self.tainted:
            mask |= self.in_scope & self.admissions.rejected & self._once_admitted
        if self.as_of is not None:
            mask &= self.columns.ts.whole <= self.as_of
        return mask

    @property
    def _once_admitted(self) -> Array:
        """What was held and then rejected is never recalled, even on request."""
        mask: Array = self.columns.admission.whole < Admission.QUARANTINED
        return mask

    @cached_property
    def tainting(self) -> Array:
        """The reader's rows that the published knowledge has learned from, and that have since been rejected."""
        return np.flatnonzero(self.admissions.tainting & self.in_scope)

    @cached_property
    def tainting_rules(self) -> Array:
        """Likewise, but of any user: rules and risk are learned across users."""
        rows = np.flatnonzero(self.admissions.tainting)
        tainting: Array = rows[self.owns(self.snapshot.owners(rows).without_user())]
        return tainting

    @cached_property
    def visible(self) -> Array:
        """For each row, whether it may be recalled."""
        mask = self.kept.copy()
        if not self.superseded:
            mask[self.verdicts.rows_with(SUPERSEDED)] = False
        return mask

    @cached_property
    def teaching(self) -> Array:
        """For each row, whether anything may be concluded from it."""
        mask: Array = self.visible & self.admissions.admitted
        mask[unlearned(self.snapshot)] = False
        return mask

    @cached_property
    def rows(self) -> Array:
        return np.flatnonzero(self.visible)

    @cached_property
    def verdicts(self) -> Verdicts:
        return Verdicts(self.snapshot, self.notes("validate"), self.scope.user)

    def notes(self, kind: str | None = None) -> list[Note]:
        return self.derived(_notes, kind)

    def own_notes(self) -> list[Note]:
        """Those that may be shown. An operator's note can be about what only other agents or users see."""
        episodes = set(self.columns.episode.whole[self.kept].tolist())

        def concerns_reader(note: Note) -> bool:
            if note.kind == "reward":
                return key(note.target) in episodes
            about_a_memory = note.kind == "validate" or (
                note.kind == "schema" and note.says(details.SchemaChange).is_rollback
            )
            return self.scope.is_operator or not about_a_memory or self._has(note.target)

        return [self.shown(note) for note in self.notes() if note.kind in NOTE_TARGETS and concerns_reader(note)]

    def shown(self, note: Note) -> Note:
        """A note from a wider scope may name memories that this reader cannot see. Those are left out."""
        if self.scope.is_operator or not note.detail:
            return note
        detail = {name: value for name, value in note.fields().items() if name != "by" or self._has(value)}
        detail |= {
            name: list(filter(self._has, detail[name])) for name in ("causal", "memory", "ids") if name in detail
        }
        return note._replace(detail=details.encode(detail))

    def _has(self, id: str) -> bool:
        return key(id) in self._schema_ids or self.find(id) is not None

    @cached_property
    def _schema_ids(self) -> set[int]:
        published = self.knowledge_index.schemas.id[self.owns(self.knowledge_index.schema_owners)]
        written = (note.target for note in self.notes("schema") if not note.says(details.SchemaChange).is_rollback)
        return {*published.tolist(), *map(key, written)}

    def rows_of(self, seqs: Sequence[int] | Array) -> Array:
        """The rows of those sequence numbers that are events which may be recalled."""
        rows = self.snapshot.rows_of(np.asarray(seqs, np.int64))
        visible: Array = rows[self.visible[rows]]
        return visible

    def find(self, id: str) -> int | None:
        """The row of the event with this id. Where several users have one, the reader's own."""
        rows = references.rows_by_id(self.snapshot, self.scope.project, [id])
        rows = rows[self.kept[rows]]
        if len(rows) > 1:
            rows = rows[self.columns.user[rows] == np.uint64(key(self.scope.user))]
            if not len(rows):
                raise UsageError(f"several users have an event with the id {quote(id)}; say whose with --user")
        return int(rows[0]) if len(rows) else None

    def row(self, id: str) -> int:
        if (row := self.find(id)) is None:
            raise unknown(id)
        return row


class _LentView:
    """A view, as it is given to what derives from it.

    The view keeps what is derived. If that kept the view too, the cycle would hold the store's files open until the
    collector came by. So this refers to it weakly, and what outlives its view gets an equal one of its own.
    """

    def __init__(self, view: View, reopen: Callable[[], View]) -> None:
        self._original, self._reopen = weakref.ref(view), reopen

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original() or self._reopened, name)

    @cached_property
    def _reopened(self) -> View:
        return self._reopen()


def part_for(snapshot: Snapshot, scope: Scope) -> Snapshot:
    """As much of a snapshot as it takes to answer this reader, with rows of its own. A view of either says the same."""
    if scope.is_operator or _has_new_rejections(snapshot):  # rules are learned across users, and so tainted by any
        return snapshot
    return narrowing.narrowed(snapshot, scope.user)


def _has_new_rejections(snapshot: Snapshot) -> bool:
    """Since the last sleep. Unlike `Admissions.tainting`, it reads no column."""
    if (knowledge := snapshot.manifest.knowledge) is None:
        return False
    verdicts = snapshot.notes_with("kind", "review", "withdrawal")
    return any(note.seq > knowledge.through_seq and not note.value for note in verdicts)


def unknown(id: str) -> NotFoundError:
    return NotFoundError(f"no memory has the id {quote(id)} here; `deltacore query` lists ids")


def unlearned(snapshot: Snapshot) -> Array:
    """The rows from which nothing may be derived, by an erasure of schemas only."""
    notes = snapshot.notes_with("kind", "unlearn")
    resolved = references.resolve(
        snapshot, [(note.owner, id) for note in notes for id in note.says(details.Unlearning).ids]
    )
    rows: Array = resolved.rows[resolved.same_agent]
    return rows


def _notes(view: View, kind: str | None) -> list[Note]:
    notes = view.snapshot.notes_with("kind", kind) if kind else view.snapshot.notes
    if (as_of := view.as_of) is not None:
        notes = [note for note in notes if note.at <= as_of]
    owners = list(map(journal.owner_fields, notes))
    seen = {owner for owner in set(owners) if view.scope.sees(Owner(*owner))}
    return list(compress(notes, map(seen.__contains__, owners)))
