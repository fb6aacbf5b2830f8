"""Telling a replay from a recurrence, for events that have no id.

Equal content alone is no duplicate: a value that returns after another is news. An event repeats a stored one if it
lies in its old place in a file, if the input goes over stored events again in their order, or if nothing has come
between the two.
"""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from deltacore_cli.core.times import MINUTE
from store_format import arrays
from store_format.arrays import Array
from store_format.events import Event
from store_format.hashing import id_key, paired
from store_format.snapshot import Snapshot

_NONE = np.zeros(0, np.int64)
_UNMISTAKABLE = 4  # different events; so many do not come again in their old order by chance
_LOOKAHEAD = 100  # events
_JITTER = MINUTE  # by which a log's lines may be out of order, as several threads write it
_MOST_COUNTED = 8192  # different lines


class Twin(NamedTuple):
    """The event that a duplicate repeats: a stored row, or an earlier event of the same input."""

    row: int | None = None
    event: Event | None = None


class Written:
    """The sequence numbers that were written here, and so are no sign of a replay."""

    def __init__(self) -> None:
        self._bounds: list[int] = []

    def add(self, seqs: range) -> None:
        if seqs and self._bounds and self._bounds[-1] == seqs.start:
            self._bounds[-1] = seqs.stop
        elif seqs:
            self._bounds += [seqs.start, seqs.stop]

    def holds(self, seqs: Array) -> Array:
        mask: Array = np.searchsorted(self._bounds, seqs, side="right") % 2 == 1
        return mask


class Position(Struct):
    """How far an input has come. Each batch works on a copy, as it may be judged twice."""

    keep_repeats: bool = False
    written: Written = field(default_factory=Written)
    has_places: bool = False  # whether it is a stored file, which is no other input's replay
    replayed: int = 0  # the sequence number of the last stored event that it went over again
    rewritten: int = 0  # its file was last begun afresh at this sequence number, and older events are of another
    has_news: bool = False
    last_content: int | None = None  # the key of its last event
    instant: int | None = None  # the time of that, if it gave one
    returns: Counter[int] = field(default_factory=Counter)  # how often each content has come at about that time

    def copy(self) -> "Position":
        return replace(self, returns=self.returns.copy())


class Replays:
    """For one batch. `stored` has the rows of its keys, and `window` the times at which an event is recent."""

    def __init__(
        self,
        snapshot: Snapshot,
        events: Sequence[Event],
        stored: Mapping[int, Array],
        window: range,
        position: Position,
    ) -> None:
        self.position = position.copy()
        self._snapshot, self._events, self._stored, self._window = snapshot, events, stored, window
        self._admitted: dict[int, list[Event]] = {}  # by content
        self._latest: dict[Hashable, int] = {}  # the content of the last event of each stream, and about each entity
        self._candidates: dict[int, tuple[Array, Array]] = {}

    def twin(self, number: int, *, timed: bool) -> Twin | None:
        """What the batch's event of this number repeats. It is asked for each in order."""
        event = self._events[number]
        twin = self._timed_twin(event) if timed else self._untimed_twin(number, event)
        self.position.last_content = event.content_key
        return twin

    def met(self, event: Event, *, is_new: bool) -> None:
        """The input has told of an event."""
        self.position.has_news |= is_new
        self._latest[_stream(event)] = event.content_key
        if event.entity:
            self._latest[event.project, event.user, event.entity] = event.content_key

    def admit(self, event: Event) -> None:
        self._admitted.setdefault(event.content_key, []).append(event)

    def count(self, event: Event) -> int:
        """How many equal events there are."""
        return len(self._stored.get(event.content_key, _NONE)) + len(self._admitted.get(event.content_key, ()))

    def _timed_twin(self, event: Event) -> Twin | None:
        """A clock may be too coarse to tell two events apart, so those of one instant are counted."""
        position = self.position
        jitter = _JITTER if position.keep_repeats else 0
        if position.instant is None or abs(position.instant - event.ts) > jitter:
            position.returns = Counter()
        elif len(position.returns) > 2 * _MOST_COUNTED:
            position.returns = Counter(dict(list(position.returns.items())[-_MOST_COUNTED:]))
        position.instant = event.ts
        is_value = event.state or (event.actor and not event.action)
        if position.keep_repeats or (is_value and not self._follows_its_equal(event)):
            position.returns[event.content_key] += 1
        nth = max(position.returns[event.content_key] - 1, 0)
        rows, admitted = self._stored.get(event.content_key, _NONE), self._admitted.get(event.content_key, [])
        if nth < len(rows):
            return Twin(row=int(rows[nth]))
        return Twin(event=admitted[-1]) if nth < len(rows) + len(admitted) else None

    def _untimed_twin(self, number: int, event: Event) -> Twin | None:
        if (row := self._in_its_place(event)) is not None:
            return Twin(row=row)
        if not self.count(event):
            return None
        if not self.position.keep_repeats and self._follows_its_equal(event):
            admitted = self._admitted.get(event.content_key)
            return Twin(event=admitted[-1]) if admitted else Twin(row=int(self._stored[event.content_key][-1]))
        if (row := self._sent_again(number, event)) is not None:
            self.position.replayed = self._snapshot.columns.seq.item(row)
            return Twin(row=row)
        return None

    def _in_its_place(self, event: Event) -> int | None:
        """A place that holds nothing is new, or was mended. One that holds another event shows a rewritten file."""
        if (rows := self._stored.get(event.place_key or 0)) is None:
            return None
        position, snapshot, row = self.position, self._snapshot, int(rows[-1])
        seq = snapshot.columns.seq.item(row)
        position.has_places = True
        if seq < position.rewritten:
            return None
        if snapshot.columns.digest.item(row) != event.digest:
            position.rewritten = snapshot.manifest.next_seq
            return None
        if len(rows) > 1:
            position.rewritten = seq
        return row

    def _follows_its_equal(self, event: Event) -> bool:
        """Whether the input's last word in this stream, and about this entity, was the same."""
        content = event.content_key
        about = self._latest.get((event.project, event.user, event.entity), content)
        before = self._latest.get(_stream(event)) if self._latest else self.position.last_content
        return before == content == about

    def _sent_again(self, number: int, event: Event) -> int | None:
        position = self.position
        rows, seqs = self._replayable(event)
        if position.has_places or not len(rows):
            return None
        if position.replayed:
            following = int(np.searchsorted(seqs, position.replayed, side="right"))
            return int(rows[following]) if following < len(rows) else None
        run, from_its_file = self._run(number), event.origin_key in self._stored
        if len(run) > 1 and (from_its_file or self._is_replay(run)):
            return int(rows[0])
        if position.has_news or not (from_its_file or self._is_last_word(int(rows[-1]))):
            return None
        return int(rows[0 if position.keep_repeats or from_its_file else -1])

    def _run(self, number: int) -> list[Event]:
        """The events from this one on, for as long as they go over stored ones in their order."""
        run: list[Event] = []
        reached = 0
        for event in self._events[number : number + _LOOKAHEAD]:
            if run and event.content_key == run[-1].content_key:
                continue
            seqs = self._replayable(event)[1]
            if (following := int(np.searchsorted(seqs, reached, side="right"))) == len(seqs):
                break
            reached = int(seqs[following])
            run.append(event)
        return run

    def _is_replay(self, run: Sequence[Event]) -> bool:
        """A retry ends on the last word. "Yes" and "Noted" that do not are said again, and so is a poll of states."""
        if len(run) > _LOOKAHEAD // 2:  # its end may be out of sight
            return True
        rows = [int(self._replayable(event)[0][-1]) for event in run]
        states = {(event.user, event.entity): row for event, row in zip(run, rows, strict=True) if event.state}
        if not all(map(self._is_last_about_entity, states.values())):
            return False
        is_retry = not self.position.has_news and self._is_last_word(rows[-1])
        return is_retry or len({event.content_key for event in run}) >= _UNMISTAKABLE

    def _replayable(self, event: Event) -> tuple[Array, Array]:
        """The rows and sequence numbers of equal events that others stored lately, or that came from its file."""
        known = id_key(event.project, event.id) if event.id else event.content_key
        if known not in self._candidates:
            rows = self._stored.get(known, _NONE)
            recorded, seqs = self._snapshot.columns.recorded_at[rows], self._snapshot.columns.seq[rows]
            recent = (recorded >= self._window.start) & (recorded < self._window.stop)
            of_its_file = arrays.among(rows, self._stored.get(event.origin_key or 0, _NONE))
            chosen = (recent | of_its_file) & ~self.position.written.holds(seqs)
            self._candidates[known] = rows[chosen], seqs[chosen]
        return self._candidates[known]

    def _is_last_word(self, row: int) -> bool:
        """Whether no later event is of its episode, or about its entity."""
        episodes = self._snapshot.episodes(np.arange(row, len(self._snapshot)))
        return not (episodes[1:] == episodes[0]).any() and self._is_last_about_entity(row)

    def _is_last_about_entity(self, row: int) -> bool:
        since = np.arange(row, len(self._snapshot))
        entities, (projects, _, users) = self._snapshot.columns.entity[since], self._snapshot.owners(since)
        things = paired(entities, paired(projects, users))
        return not (entities[0] and (things[1:] == things[0]).any())


def _stream(event: Event) -> Hashable:
    return event.project, event.agent, event.user, event.source, event.episode
