"""Telling a duplicate, which adds nothing, from a recurrence, which is evidence."""

from collections.abc import Sequence

import numpy as np

from deltacore_cli.core.errors import quote
from deltacore_cli.core.identities import RANDOM_ID
from deltacore_cli.core.times import DAY
from deltacore_cli.intake.normalise import Proposal
from deltacore_cli.intake.replays import Position, Replays, Twin
from deltacore_cli.readers.records import RefusedError
from store_format.events import Event
from store_format.hashing import id_key, key
from store_format.journal import Note
from store_format.snapshot import Snapshot


class Duplicates:
    """Judges the proposals of one batch, in order, against one snapshot."""

    def __init__(self, snapshot: Snapshot, proposals: Sequence[Proposal], window: range, position: Position) -> None:
        self._snapshot, self._proposals = snapshot, proposals
        self._stored = snapshot.lookup({known for proposal in proposals for known in _keys(proposal) if known})
        self._replays = Replays(snapshot, [proposal.event for proposal in proposals], self._stored, window, position)
        self._by_id: dict[tuple[str, str | None, str], Event] = {}

    @property
    def position(self) -> Position:
        return self._replays.position

    def twin(self, number: int) -> Twin | None:
        """What a proposal repeats, if anything. Raises RefusedError if its id belongs to other content."""
        proposal = self._proposals[number]
        if proposal.event.id:
            twin = self._twin_by_id(proposal)
        else:
            twin = self._replays.twin(number, timed=proposal.timed) or self._undated_twin(proposal)
        self._replays.met(proposal.event, is_new=twin is None)
        return twin

    def new_id(self, event: Event, ts: int) -> str:
        """An id that depends on nothing but the event and how many like it came before."""
        return f"{key(f'{event.content_key} {ts} {self._replays.count(event)}'):016x}"

    def admit(self, event: Event) -> None:
        self._by_id[event.project, event.user, event.id] = event
        self._replays.admit(event)

    def _undated_twin(self, proposal: Proposal) -> Twin | None:
        """The same line of the same file, which format 1 dated by its arrival. A day allows for its zone."""
        rows = self._stored.get(_undated_key(proposal) or 0)
        if rows is None:
            return None
        is_newer = proposal.event.ts > self._snapshot.columns.recorded_at.item(int(rows[-1])) + DAY
        return None if is_newer else Twin(row=int(rows[-1]))

    def _twin_by_id(self, proposal: Proposal) -> Twin | None:
        event = proposal.event
        if earlier := self._by_id.get((event.project, event.user, event.id)):
            twin, digest, ts, episode = Twin(event=earlier), earlier.digest, earlier.ts, key(earlier.episode)
        elif (row := self._own_row(event, id_key(event.project, event.id))) is not None:
            twin = Twin(row=row)
            columns = self._snapshot.columns
            digest, ts, episode = columns.digest.item(row), columns.ts.item(row), columns.episode.item(row)
        else:
            others = (self._own_row(event, known) for known in _other_keys(proposal))
            return next((Twin(row=row) for row in others if row is not None), None)
        # A step of a transcript is known by its id alone: a hook or another export tells of it in other words.
        is_forked = proposal.timed and event.ts == ts
        if proposal.transcribed and (len(event.id) >= RANDOM_ID or key(event.episode) == episode or is_forked):
            return twin
        # A time or episode that is left out now agrees with whichever the event was given then.
        if event.digest != digest:
            differs = "other content"
        elif proposal.timed and event.ts != ts and not proposal.uninferred:
            differs = "another ts"
        elif event.episode and key(event.episode) != episode:
            differs = "another episode"
        else:
            return twin
        raise RefusedError(f"the id {quote(event.id)} is already stored with {differs}; give this event a new id")

    def _own_row(self, event: Event, known: int) -> int | None:
        """Each user has ids of their own, so that none can take another's, or learn of it."""
        if (rows := self._stored.get(known)) is None:
            return None
        of_user = rows[self._snapshot.columns.user[rows] == np.uint64(key(event.user))]
        return int(of_user[0]) if len(of_user) else None


def _keys(proposal: Proposal) -> Sequence[int | None]:
    """Under which it may be stored."""
    event = proposal.event
    if event.id:
        return [id_key(event.project, event.id), *_other_keys(proposal)]
    return event.content_key, event.origin_key, event.place_key, _undated_key(proposal)


def _undated_key(proposal: Proposal) -> int | None:
    return proposal.uninferred.origin_key if proposal.timed and proposal.uninferred else None


def _other_keys(proposal: Proposal) -> list[int]:
    """Under which a step of a transcript may be stored, if not under its id."""
    if not proposal.transcribed:
        return []
    alias = id_key(proposal.event.project, proposal.alias) if proposal.alias else None
    return [known for known in (proposal.former_key, alias) if known]


class NoteDuplicates:
    """A note is a duplicate if it changes nothing, or is known by its given time or its place in a file.

    So replaying an old log does not undo a later correction.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._targets: set[str] = set()  # whose stored notes have been read
        self._latest: dict[tuple[str, str, str], Note] = {}
        self._stored: set[Note] = set()
        self._origins: set[int | None] = set()  # of the notes that were admitted here

    def admit(self, note: Note, *, new_steps: bool) -> bool:
        """An equal reward for an episode with `new_steps` is kept: it must outlive an erasure of the earlier ones."""
        self._read(note.target)
        latest = None if new_steps else self._latest.get((note.kind, note.project, note.target))
        if latest and (latest.owner, latest.value, latest.detail) == (note.owner, note.value, note.detail):
            return False
        if note._replace(origin_key=None) in self._stored or self._has_origin(note.origin_key):
            return False
        self._latest[note.kind, note.project, note.target] = note
        self._origins.add(note.origin_key)
        return True

    def _read(self, target: str) -> None:
        if target not in self._targets:
            self._targets.add(target)
            for note in self._snapshot.notes_with("target", target):
                self._latest[note.kind, note.project, target] = note
                self._stored.add(note._replace(seq=0, origin_key=None))

    def _has_origin(self, origin: int | None) -> bool:
        return bool(origin and (origin in self._origins or self._snapshot.notes_with("origin_key", origin)))
