"""What becomes of the journal when events are erased: it is as if they had never been given."""

import json
from collections.abc import Sequence, Set

import numpy as np

from deltacore_cli.view import rows_by_id
from store_format.arrays import Array
from store_format.events import Event
from store_format.hashing import key
from store_format.journal import Note
from store_format.snapshot import Snapshot

_ID_LISTS = ("causal", "memory", "ids")


class Scrubber:
    """`named` are the notes that name the subject, and `sources` the templates of the events."""

    def __init__(
        self, snapshot: Snapshot, rows: Array, events: Sequence[Event], named: Set[int], sources: Set[int]
    ) -> None:
        self._snapshot, self._named, self._sources = snapshot, named, {f"{each:016x}" for each in sources}
        self._kept = np.ones(len(snapshot), bool)
        self._kept[rows] = False
        self._ids = {(event.project, event.id) for event in events}
        self._episodes = {(event.project, event.episode) for event in events}

    def __call__(self, note: Note) -> Note | None:
        """The note, what is left of it, or nothing."""
        detail, named = note.details, note.seq in self._named
        if note.kind == "reward":
            if (named or (note.project, note.target) in self._episodes) and not self._had_steps(note, named):
                return None
        elif (named and note.kind != "unlearn") or (note.project, note.target) in self._ids:
            return None
        if self._sources.intersection(detail.get("sources", ())):
            return None
        left = {name: value for name, value in detail.items() if not (name == "meta" and named)}
        if (note.project, left.get("by")) in self._ids:
            del left["by"]
        for name in (name for name in _ID_LISTS if name in detail):
            left[name] = [
                id
                for id in detail[name]
                if (note.project, id) not in self._ids and (not named or self._survives(note, id))
            ]
        if left == detail:
            return note
        left = {name: value for name, value in left.items() if value != []}
        if note.kind == "unlearn" and not left:
            return None
        return note._replace(
            detail=json.dumps(left, ensure_ascii=False, sort_keys=True, separators=(",", ":")) if left else None
        )

    def _had_steps(self, reward: Note, named: bool) -> bool:
        """Whether the episode would have been there to reward."""
        column = self._snapshot.column
        steps = self._kept & (column("episode") == np.uint64(key(reward.target))) & (column("seq") < reward.seq)
        steps &= column("project") == np.uint64(key(reward.project))
        if reward.agent is not None:
            # A giver that is itself the subject has no events left.
            steps &= (column("agent") == np.uint64(key(reward.agent))) | ((column("agent") == 0) & (not named))
        return bool(steps.any())

    def _survives(self, note: Note, id: str) -> bool:
        return bool(self._kept[rows_by_id(self._snapshot, note.project, [id])].any())
