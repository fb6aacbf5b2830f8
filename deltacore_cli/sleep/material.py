"""What the second stage of sleep works from: the events of one project and one agent, or the shared ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from deltacore_cli import standing, view
from deltacore_cli.learning import credit
from deltacore_cli.learning.causes import Causes
from deltacore_cli.settings import Settings
from deltacore_cli.sleep.traits import Traits
from store_format import arrays
from store_format.arrays import Array
from store_format.hashing import key, paired
from store_format.journal import Note
from store_format.snapshot import Snapshot


@dataclass(frozen=True)
class Material:
    """Its events are addressed by position in `rows`."""

    snapshot: Snapshot
    traits: Traits
    settings: Settings
    project: str
    agent: str | None
    rows: Array
    notes: list[Note]  # its owner's and the operator's

    def column(self, name: str) -> Array:
        if name not in self._columns:
            self._columns[name] = self.snapshot.column(name)[self.rows]
        return self._columns[name]

    @cached_property
    def credits(self) -> credit.Credits:
        rewards = [note for note in self.notes if note.kind == "reward"]
        return credit.assign(self.snapshot, self.rows, rewards, self.settings.credit)

    @cached_property
    def causes(self) -> Causes:
        return Causes(self.snapshot, self.rows)

    @cached_property
    def turns(self) -> Array:
        """For each event, whether it is only something said."""
        mask: Array = (self.column("actor") != 0) & (self.column("action") == 0) & (self.column("sign") == 0)
        return mask

    @cached_property
    def _columns(self) -> dict[str, Array]:
        return {}


def teaching(snapshot: Snapshot) -> Array:
    """For each row of every scope, whether it may be learned from."""
    mask = standing.of(snapshot).trusted.copy()
    mask[view.unlearned(snapshot)] = False
    for note in snapshot.notes_with("kind", "validate"):
        if note.details["status"] == view.SUPERSEDED:
            rows = view.rows_by_id(snapshot, note.project, [note.target])
            # An agent's word on a shared event holds for that agent alone.
            mask[rows] &= note.agent is not None and snapshot.values("agent", rows) != np.uint64(key(note.agent))
    return mask


def by_owner(snapshot: Snapshot, traits: Traits, settings: Settings) -> Iterator[Material]:
    notes: dict[tuple[str, str | None], list[Note]] = {}
    for note in snapshot.notes:
        notes.setdefault((note.project, note.agent), []).append(note)
    rows = np.flatnonzero(traits.templates)
    owners = paired(snapshot.column("project")[rows], snapshot.column("agent")[rows])
    groups = [rows[at] for _, at in arrays.groups(owners)]
    for own, first in zip(groups, snapshot.events(np.array([own[0] for own in groups], np.int64)), strict=True):
        seen = sorted(note for agent in {None, first.agent} for note in notes.get((first.project, agent), ()))
        yield Material(snapshot, traits, settings, first.project, first.agent, own, seen)
