"""What becomes of the journal when events are erased: it is as if they had never been given."""

from collections.abc import Sequence, Set
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from deltacore_cli.core import references
from deltacore_cli.erasure import remainders
from deltacore_cli.erasure.belongings import ON_EVENTS
from store_format import arrays, details
from store_format.arrays import Array
from store_format.events import Event
from store_format.hashing import key, keys
from store_format.journal import Note
from store_format.snapshot import Snapshot

_NO_ROWS = np.zeros(0, np.int64)


class Scrubber:
    """`named` are the notes that name the subject, and `sources` the templates of the events, if known."""

    def __init__(
        self, snapshot: Snapshot, rows: Array, events: Sequence[Event], named: Set[int], sources: Set[int] | None
    ) -> None:
        self._snapshot, self._named = snapshot, named
        self._sources = None if sources is None else {f"{source:016x}" for source in sources}
        self._seqs = {event.seq for event in events}
        self._kept = np.ones(len(snapshot), bool)
        self._kept[rows] = False
        self._ids = {(event.project, event.id) for event in events}
        self._episodes = {(event.project, event.episode) for event in events}

    def __call__(self, note: Note) -> Note | None:
        """The note, what is left of it, or nothing."""
        scrubs = {
            "reward": self._reward,
            "unlearn": self._unlearn,
            "schema": self._schema,
            remainders.KIND: self._remainder,
        }
        return scrubs.get(note.kind, self._other)(note)

    def _reward(self, note: Note) -> Note | None:
        """It stays while its episode does, without its references to what is gone."""
        named = note.seq in self._named
        if (named or (note.project, note.target) in self._episodes) and not self._had_steps(note):
            return None
        reward = note.says(details.Reward)
        causal, memory = self._ids_left(note, reward.causal), self._ids_left(note, reward.memory)
        return _saying(note, replace(reward, causal=causal, memory=memory, meta=None if named else reward.meta))

    def _unlearn(self, note: Note) -> Note | None:
        if note.seq in self._named and self._owner_is_gone(note):
            return None
        ids = self._ids_left(note, note.says(details.Unlearning).ids)
        return _saying(note, details.Unlearning(ids=ids)) if ids else None

    def _remainder(self, note: Note) -> Note | None:
        """Once what is left has been accepted, the subject's name no longer leads to it."""
        remainder = note.says(details.Remainder)
        seqs = [seq for seq in remainder.seqs if seq not in self._seqs]
        subject = [] if note.seq in self._named else remainder.subject
        return _saying(note, replace(remainder, seqs=seqs, subject=subject)) if seqs else None

    def _schema(self, note: Note) -> Note | None:
        """A rollback may hold the events' words. It still undoes what was written before it, and pins nothing."""
        change = note.says(details.SchemaChange)
        rests_on_them = change.sources and (self._sources is None or not self._sources.isdisjoint(change.sources))
        if rests_on_them or (note.seq in self._named and change.summary):
            return None if self._owner_is_gone(note) else _saying(note, details.SchemaChange(until_support=0))
        return self._other(note)

    def _other(self, note: Note) -> Note | None:
        if note.seq in self._named or (note.kind in ON_EVENTS and self._is_erased(note, note.target)):
            return None
        fields = note.fields()
        if "by" in fields and self._is_erased(note, fields.pop("by")):
            return note._replace(detail=details.encode(fields))
        return note

    def _is_erased(self, note: Note, id: str) -> bool:
        """Whether what the note means by an id is erased. Of several users' events, it means its own user's."""
        if (note.project, id) not in self._ids:
            return False
        resolved = references.resolve(self._snapshot, [(note.owner, id)])
        meant = resolved.rows[resolved.same_user] if resolved.same_user.any() else resolved.rows
        return bool(len(meant)) and not self._kept[meant].any()

    def _had_steps(self, reward: Note) -> bool:
        """Whether the episode would have been there to reward."""
        rows = self._kept_by_episode.get(key(reward.target), _NO_ROWS)
        earlier = rows[self._snapshot.columns.seq[rows] < reward.seq]
        return self._has_own(reward, earlier, shared=reward.seq not in self._named)

    @cached_property
    def _kept_by_episode(self) -> dict[int, Array]:
        """The surviving rows of the episodes that have rewards, by the keys of their names."""
        rewarded = keys(note.target for part in self._snapshot.journal for note in part.notes_with("kind", "reward"))
        episodes = self._snapshot.columns.episode.whole
        rows = np.flatnonzero(self._kept & arrays.among(episodes, rewarded))
        return {episode: rows[positions] for episode, positions in arrays.groups(episodes[rows])}

    def _owner_is_gone(self, note: Note) -> bool:
        return not self._has_own(note, np.flatnonzero(self._kept), shared=False)

    def _has_own(self, note: Note, rows: Array, *, shared: bool) -> bool:
        """Whether any row is of a note's scope. An agent or user that is the subject has none but the shared."""
        owners = self._snapshot.owners(rows)
        mask = owners.project == np.uint64(key(note.project))
        for column, name in ((owners.agent, note.agent), (owners.user, note.user)):
            if name is not None:
                mask &= (column == np.uint64(key(name))) | ((column == 0) & shared)
        return bool(mask.any())

    def _ids_left(self, note: Note, ids: list[str]) -> list[str]:
        """In a note that names the subject, any id may be the one that does, unless it is a surviving event's."""
        if note.seq in self._named:
            return [id for id in ids if self._kept[references.resolve(self._snapshot, [(note.owner, id)]).rows].any()]
        return [id for id in ids if not self._is_erased(note, id)]


def _saying(note: Note, detail: details.Detail) -> Note:
    return note if detail.fields() == note.fields() else note._replace(detail=detail.encode())
