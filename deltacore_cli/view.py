"""What one reader may see of a snapshot. Every read of events starts from this mask."""

from functools import cached_property

import numpy as np

from deltacore_cli.errors import NotFoundError, quote
from deltacore_cli.scope import Scope
from store_format.arrays import Array
from store_format.events import Admission
from store_format.hashing import id_key, key
from store_format.journal import Note
from store_format.snapshot import Snapshot


class View:
    def __init__(self, snapshot: Snapshot, scope: Scope, as_of: int | None = None) -> None:
        self.snapshot = snapshot
        self.scope = scope
        self.as_of = as_of

    @cached_property
    def in_scope(self) -> Array:
        """For each row, whether it belongs to the reader, whatever its state."""
        mask = self.named("project", self.scope.project)
        if self.scope.agent is not None:
            mask &= self.named("agent", self.scope.agent) | self.named("agent", None)
        return mask

    @cached_property
    def visible(self) -> Array:
        """For each row, whether it may be recalled."""
        mask: Array = self.in_scope & (self.snapshot.column("admission") < Admission.QUARANTINED)
        if self.as_of is not None:
            mask &= self.snapshot.column("ts") <= self.as_of
        return mask

    @cached_property
    def rows(self) -> Array:
        return np.flatnonzero(self.visible)

    @cached_property
    def notes(self) -> list[Note]:
        return [note for note in self.snapshot.notes if self.scope.sees(note.project, note.agent)]

    def named(self, column: str, name: str | None) -> Array:
        """For each row, visible or not, whether a column holds this name."""
        mask: Array = self.snapshot.column(column) == np.uint64(key(name))
        return mask

    def find(self, id: str) -> int | None:
        """The row of the event with this id."""
        found = self.snapshot.lookup({id_key(self.scope.project, id)})
        return next((int(row) for rows in found.values() for row in rows if self.visible[row]), None)

    def row(self, id: str) -> int:
        if (row := self.find(id)) is None:
            raise NotFoundError(f"no memory has the id {quote(id)} here; `deltacore query` lists ids")
        return row
