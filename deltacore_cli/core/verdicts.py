"""What `validate` has said of memories. The latest verdict holds, except that superseded is final."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from deltacore_cli.core import references
from deltacore_cli.core.scope import Scope
from store_format import details
from store_format.arrays import Array
from store_format.events import Event
from store_format.journal import Note
from store_format.knowledge import Schema
from store_format.snapshot import Snapshot

VALIDATED = "validated"
DISPUTED = "disputed"
OUTDATED = "outdated"
SUPERSEDED = "superseded"
UNREVIEWED = "unreviewed"


def status_of(verdict: Note) -> str:
    return verdict.says(details.Validation).status


class Verdicts:
    """Those that one reader sees. A verdict is about a memory that its giver sees, and that has its giver's user.

    A user's verdict on a shared memory holds as well, but for that user alone.
    """

    def __init__(self, snapshot: Snapshot, notes: Sequence[Note], user: str | None) -> None:
        self._snapshot, self._notes, self._user = snapshot, notes, user

    @property
    def ids(self) -> list[str]:
        """Of the memories that have any."""
        return list(self._by_id)

    def on(self, memory: Event | Schema) -> Note | None:
        holding = None
        for note in self._by_id.get(memory.id, ()):
            if Scope(*note.owner).sees(memory.owner) and (self._user or note.user == memory.user):
                holding = note
                if status_of(note) == SUPERSEDED:
                    break
        return holding

    def status(self, memory: Event | Schema) -> str:
        return status_of(note) if (note := self.on(memory)) else UNREVIEWED

    def rows_with(self, status: str) -> Array:
        return self._rows_by_status.get(status, np.zeros(0, np.int64))

    @cached_property
    def _by_id(self) -> dict[str, list[Note]]:
        by_id = defaultdict(list)
        for note in self._notes:
            by_id[note.target].append(note)
        return dict(by_id)

    @cached_property
    def _rows_by_status(self) -> dict[str, Array]:
        targets = references.resolve(self._snapshot, [(note.owner, note.target) for note in self._notes])
        holds = targets.same_user | (self._user is not None)
        statuses: dict[int, str] = {}
        for position, row in zip(targets.references[holds].tolist(), targets.rows[holds].tolist(), strict=True):
            if statuses.get(row) != SUPERSEDED:
                statuses[row] = status_of(self._notes[position])
        return {
            status: np.array([row for row in statuses if statuses[row] == status]) for status in set(statuses.values())
        }
