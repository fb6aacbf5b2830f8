"""What fixed a failure."""

from functools import cached_property, partial

import numpy as np

from store_format import arrays
from store_format.arrays import Array
from store_format.hashing import paired
from store_format.snapshot import Snapshot

_REACH = 30  # later events that are looked at
_MAX_STEPS = 10


class Timeline:
    """Sorted rows, arranged so that what follows one in its episode, or for its entity, is at hand."""

    def __init__(self, snapshot: Snapshot, rows: Array) -> None:
        self._rows = rows
        self._snapshot = snapshot
        events = snapshot.at(rows)
        self._times, self._signs, self._entities = events.ts, events.sign, events.entity
        self._actions, self._attempts = events.action, events.attempt

    @classmethod
    def about(cls, snapshot: Snapshot, visible: Array, failures: Array) -> "Timeline":
        """Only as much as it takes to resolve these failures."""
        near = snapshot.columns.episode.test(partial(arrays.among, wanted=snapshot.columns.episode[failures]))
        if (entities := snapshot.columns.entity[failures]).any():
            near |= snapshot.columns.entity.test(partial(arrays.among, wanted=entities[entities != 0]))
        return cls(snapshot, np.flatnonzero(visible & near))

    def resolution(self, row: int, kinds: Array | None = None) -> Array:
        """The steps from a failure up to the next success, in its episode or else for its entity.

        If it was tried again, only a retry that succeeded is that success: a passing `ls` mends nothing.
        `kinds` says for each row what kind of thing was done; by default, its action.
        """
        failure = int(np.searchsorted(self._rows, row))
        kinds = self._actions if kinds is None else kinds
        steps = self._up_to_success(failure, self._by_episode.after(failure), kinds)
        if not len(steps) and self._entities[failure]:
            steps = self._up_to_success(failure, self._by_entity.after(failure), kinds)
        resolution: Array = self._rows[steps[self._signs[steps] >= 0][-_MAX_STEPS:]]
        return resolution

    def _up_to_success(self, failure: int, later: Array, kinds: Array) -> Array:
        """The later steps up to a successful retry, or else a success of the same kind, or else any success."""
        alike = (kinds[later] == kinds[failure]) & (kinds[failure] != 0)
        other_work = alike & (self._entities[later] != self._entities[failure])
        later, alike = later[~other_work], alike[~other_work]
        succeeded, failed = self._signs[later] > 0, self._signs[later] < 0
        retried = self._attempts[later] == self._attempts[failure]
        # Whatever came before a retry that failed has not helped.
        may_have_helped = succeeded.copy()
        may_have_helped[: np.flatnonzero(retried & failed).max(initial=0)] = False
        endings = (succeeded & retried, may_have_helped & alike, may_have_helped)
        length = next((ends.argmax() + 1 for ends in endings if ends.any()), 0)
        steps: Array = later[:length]
        return steps

    @cached_property
    def _by_episode(self) -> "_Followers":
        return _Followers(self._snapshot.episodes(self._rows), self._times)

    @cached_property
    def _by_entity(self) -> "_Followers":
        return _Followers(paired(self._entities, self._snapshot.columns.user[self._rows]), self._times)


class _Followers:
    """For each event, the next few in time that have the same label."""

    def __init__(self, labels: Array, times: Array) -> None:
        self._labels = labels
        self._order = np.lexsort((times, labels))
        self._places = np.argsort(self._order)

    def after(self, position: int) -> Array:
        later = self._order[self._places[position] + 1 :][:_REACH]
        same: Array = later[self._labels[later] == self._labels[position]]
        return same
