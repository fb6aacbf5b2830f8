"""Episodes at intake: opening one for events that name none, and finding the one that a reward is for."""

from functools import cache
from itertools import chain

import numpy as np

from deltacore_cli.intake.records import RefusedError
from deltacore_cli.scope import Scope
from deltacore_cli.view import View
from store_format import arrays
from store_format.arrays import Array
from store_format.events import Event
from store_format.hashing import key, keys
from store_format.journal import Note
from store_format.snapshot import Snapshot


class Episodes:
    """The episodes of a snapshot, with the events and rewards of one batch laid over them."""

    def __init__(self, snapshot: Snapshot, idle: int) -> None:
        self._snapshot = snapshot
        self._idle = idle
        self._stream_key = cache(lambda *stream: key(f"stream {stream!r}"))
        self._view = cache(lambda scope: View(snapshot, scope))
        self._open: dict[int, tuple[str, int, Scope] | None] = {}  # by stream: episode, last time and scope
        self._batch: list[Event] = []
        self._stepped: set[tuple[str, str]] = set()  # episodes with an event in the batch, after any reward there
        self._owners: dict[str, set[tuple[str, str | None]]] = {}  # of each episode's events in the batch
        self._rewards: dict[str, list[Note]] = {}  # by episode, once asked for

    def assign(self, event: Event, id: str, ts: int) -> tuple[str, int]:
        """The episode of an event that names none, and the key of its stream."""
        stream = self._stream_key(event.project, event.agent, event.source)
        current = self._open[stream] if stream in self._open else self._stored_open(stream)
        if current and abs(ts - current[1]) <= self._idle:
            episode, _, scope = current
        else:
            episode, scope = f"ep-{key(f'{stream} {id}') >> 16:012x}", Scope(event.project, event.agent)
        self._open[stream] = (episode, ts, scope)
        return episode, stream

    def add(self, event: Event) -> None:
        self._batch.append(event)
        self._stepped.add((event.project, event.episode))
        self._owners.setdefault(event.episode, set()).add((event.project, event.agent))

    def latest_unrewarded(self, scope: Scope) -> str:
        for event in reversed(self._batch):
            if scope.sees(event.project, event.agent) and not self._last_reward(event.episode, scope):
                return event.episode
        view = self._view(scope)
        notes = chain(view.notes("reward"), *self._rewards.values())
        rewarded = keys(note.target for note in notes if scope.sees(note.project, note.agent))
        rows = view.rows[~arrays.among(self._snapshot.column("episode")[view.rows], rewarded)]
        if not len(rows):
            raise RefusedError("there is no unrewarded episode here; name the episode")
        times = self._snapshot.column("ts")[rows]
        return self._snapshot.events(rows[times == times.max()][-1:])[0].episode

    def exists(self, episode: str, scope: Scope) -> bool:
        fresh = any(scope.sees(*owner) for owner in self._owners.get(episode, ()))
        return fresh or bool(len(self._rows(episode, scope)))

    def has_unrewarded_steps(self, note: Note) -> bool:
        """Whether events have joined a reward's episode since its last one."""
        scope = Scope(note.project, note.agent)
        last = self._last_reward(note.target, scope)
        if last is None or (note.project, note.target) in self._stepped:
            return True
        return bool(last.seq and (self._snapshot.column("seq")[self._rows(note.target, scope)] > last.seq).any())

    def reward(self, note: Note) -> None:
        self._stepped.discard((note.project, note.target))
        scope = Scope(note.project, note.agent)
        self._rewards_of(note.target).append(note)
        for stream, current in self._open.items():
            if current and current[0] == note.target and scope.sees(current[2].project, current[2].agent):
                self._open[stream] = None

    def _rows(self, episode: str, scope: Scope) -> Array:
        view = self._view(scope)
        return np.flatnonzero(view.kept & view.named("episode", episode))

    def _stored_open(self, stream: int) -> tuple[str, int, Scope] | None:
        rows = self._snapshot.lookup({stream}).get(stream)
        if rows is None:
            return None
        (last,) = self._snapshot.events(rows[-1:])
        scope = Scope(last.project, last.agent)
        return None if self._last_reward(last.episode, scope) else (last.episode, last.ts, scope)

    def _last_reward(self, episode: str, scope: Scope) -> Note | None:
        notes = self._rewards_of(episode)
        return next((note for note in reversed(notes) if scope.sees(note.project, note.agent)), None)

    def _rewards_of(self, episode: str) -> list[Note]:
        if episode not in self._rewards:
            about = self._snapshot.notes_with("target", episode)
            self._rewards[episode] = [note for note in about if note.kind == "reward"]
        return self._rewards[episode]
