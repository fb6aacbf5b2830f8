"""Telling a duplicate, which adds nothing, from a recurrence, which is evidence."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deltacore_cli.errors import quote
from deltacore_cli.identities import RANDOM_ID
from deltacore_cli.intake.normalise import Proposal
from deltacore_cli.intake.records import RefusedError
from store_format.arrays import Array
from store_format.events import Event
from store_format.hashing import id_key, key
from store_format.journal import Note
from store_format.snapshot import Snapshot

_NONE = np.zeros(0, np.int64)


class Twin(NamedTuple):
    """The event that a duplicate repeats: a stored row, or an earlier event of the same batch."""

    row: int | None = None
    event: Event | None = None


class Repeats:
    """What one call has done so far, for inputs whose equal lines all count.

    Its n-th equal line is a duplicate only if others had stored n. The counts lie in an array by sequence
    number, whose pages exist only where a replay touches them.
    """

    def __init__(self) -> None:
        self._own: list[int] = []  # the bounds of the ranges of sequence numbers that this call wrote
        self._matched = np.zeros(0, np.uint32)

    def foreign(self, seqs: Array) -> Array:
        mask: Array = np.searchsorted(self._own, seqs, side="right") % 2 == 0
        return mask

    def matched(self, seq: int) -> int:
        return int(self._matched[seq]) if seq < len(self._matched) else 0

    def commit(self, written: range, matched: Counter[int]) -> None:
        if written and self._own and self._own[-1] == written.start:
            self._own[-1] = written.stop
        elif written:
            self._own += [written.start, written.stop]
        if matched:
            if max(matched) >= len(self._matched):
                grown = np.zeros(2 * max(matched) + 1, np.uint32)
                grown[: len(self._matched)] = self._matched
                self._matched = grown
            self._matched[list(matched)] += np.array(list(matched.values()), np.uint32)


class Duplicates:
    """Judges the proposals of one batch, in order, against one snapshot."""

    def __init__(
        self, snapshot: Snapshot, proposals: Sequence[Proposal], window: range, repeats: Repeats | None
    ) -> None:
        self._snapshot = snapshot
        self._window = window  # the recording times within which untimed content is a duplicate
        self._repeats = repeats
        wanted = {
            wanted_key
            for each in proposals
            for wanted_key in (
                (id_key(each.event.project, each.event.id), *_other_keys(each))
                if each.event.id
                else (each.event.content_key, each.event.origin_key)
            )
            if wanted_key
        }
        self._stored = snapshot.lookup(wanted)
        self._by_id: dict[tuple[str, str], Event] = {}
        self._by_content: dict[int, Event] = {}
        self._admitted: Counter[int] = Counter()
        self._twins: dict[int, Array] = {}
        self.matched: Counter[int] = Counter()

    def twin(self, proposal: Proposal) -> Twin | None:
        """What the proposal repeats, if anything. Raises RefusedError if its id belongs to other content."""
        event = proposal.event
        if event.id:
            return self._twin_by_id(proposal)
        rows = self._stored_twins(proposal)
        if self._repeats is None:
            if len(rows):
                return Twin(row=int(rows[-1]))
            earlier = self._by_content.get(event.content_key)
            return earlier and Twin(event=earlier)
        if len(rows):
            first = int(self._snapshot.value("seq", rows[0]))
            if (used := self._repeats.matched(first) + self.matched[first]) < len(rows):
                self.matched[first] += 1
                return Twin(row=int(rows[used]))
        return None

    def new_id(self, event: Event, ts: int) -> str:
        """An id that depends on nothing but the event and how many like it came before."""
        before = len(self._stored.get(event.content_key, _NONE)) + self._admitted[event.content_key]
        return f"{key(f'{event.content_key} {ts} {before}'):016x}"

    def admit(self, event: Event) -> None:
        self._by_id[event.project, event.id] = self._by_content[event.content_key] = event
        self._admitted[event.content_key] += 1

    def _twin_by_id(self, proposal: Proposal) -> Twin | None:
        event = proposal.event
        if earlier := self._by_id.get((event.project, event.id)):
            twin, held = Twin(event=earlier), (earlier.digest, earlier.ts, key(earlier.episode))
        elif self._stored and (rows := self._stored.get(id_key(event.project, event.id))) is not None:
            digest, ts, episode = (int(self._snapshot.value(name, rows[0])) for name in ("digest", "ts", "episode"))
            twin, held = Twin(row=int(rows[0])), (digest, ts, episode)
        else:
            others = (self._stored[other] for other in _other_keys(proposal) if other in self._stored)
            return next((Twin(row=int(found[0])) for found in others), None)
        # A step of a transcript is known by its id alone: a hook or another export tells of it in other words.
        if proposal.transcribed and (len(event.id) >= RANDOM_ID or key(event.episode) == held[2]):
            return twin
        # A time or episode that is left out now agrees with whichever the event was given then.
        sent = (
            event.digest,
            event.ts if proposal.timed else held[1],
            key(event.episode) if event.episode else held[2],
        )
        if sent != held:
            differs = (
                "other content" if sent[0] != held[0] else "another ts" if sent[1] != held[1] else "another episode"
            )
            raise RefusedError(f"the id {quote(event.id)} is already stored with {differs}; give this event a new id")
        return twin

    def _stored_twins(self, proposal: Proposal) -> Array:
        event = proposal.event
        rows = self._stored.get(event.content_key)
        if rows is None:
            return _NONE
        if event.content_key not in self._twins:
            if not proposal.timed:
                recorded = self._snapshot.values("recorded_at", rows)
                recent = (recorded >= self._window.start) & (recorded < self._window.stop)
                rows = rows[recent | np.isin(rows, self._stored.get(event.origin_key or 0, _NONE))]
            if self._repeats:
                rows = rows[self._repeats.foreign(self._snapshot.values("seq", rows))]
            self._twins[event.content_key] = rows
        return self._twins[event.content_key]


def _other_keys(proposal: Proposal) -> list[int]:
    """Under which a step of a transcript may be stored, if not under its id."""
    if not proposal.transcribed:
        return []
    alias = id_key(proposal.event.project, proposal.alias) if proposal.alias else None
    return [each for each in (proposal.former_key, alias) if each]


class NoteDuplicates:
    """A note is a duplicate if it changes nothing, or is known by its given time or its place in a file.

    So replaying an old log does not undo a later correction.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self._latest: dict[tuple[str, str, str], Note] = {}
        self._seen: set[object] = set()
        for note in snapshot.notes:
            self._remember(note)
            self._seen.add(note._replace(seq=0, origin_key=None))

    def admit(self, note: Note, *, new_steps: bool) -> bool:
        """An equal reward for an episode with `new_steps` is kept: it must outlive an erasure of the earlier ones."""
        latest = None if new_steps else self._latest.get((note.kind, note.project, note.target))
        if latest and (latest.agent, latest.value, latest.detail) == (note.agent, note.value, note.detail):
            return False
        if note._replace(origin_key=None) in self._seen or (note.origin_key and note.origin_key in self._seen):
            return False
        self._remember(note)
        return True

    def _remember(self, note: Note) -> None:
        self._latest[note.kind, note.project, note.target] = note
        self._seen.add(note.origin_key)
