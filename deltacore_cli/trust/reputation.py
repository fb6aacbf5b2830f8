"""How far each source is believed. It follows from held injections, reviews and recorded outcomes, in their order."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from deltacore_cli import standing
from deltacore_cli.settings import Trust
from store_format.events import Concern
from store_format.hashing import key
from store_format.snapshot import Snapshot

_GOOD, _BAD = 0.1, -0.2
_READERS_FLOOR = 0.6  # so that what an agent has read never silences it

Speaker = tuple[int, int, int]  # the keys of a project, an agent and a source


class _Change(NamedTuple):
    seq: int
    project: int
    source: int
    agent: int | None  # None for all
    size: float
    floor: float = 0


class Reputations:
    """Each agent's use of a source's name has its own, so that no agent can spoil another's."""

    def __init__(self, snapshot: Snapshot, settings: Trust) -> None:
        self._settings = settings
        self._known: dict[Speaker, float] = {}
        self._history: dict[tuple[int, int], list[_Change]] = {}
        for change in sorted(self._changes(snapshot)):
            self._history.setdefault((change.project, change.source), []).append(change)

    def of(self, speaker: Speaker) -> float:
        if speaker not in self._known:
            project, agent, source = speaker
            score = self._settings.first_reputation
            for change in self._history.get((project, source), ()):
                score = _moved(score, change.size, change.floor) if change.agent in (None, agent) else score
            self._known[speaker] = score
        return self._known[speaker]

    def charge(self, speaker: Speaker, concerns: Concern) -> None:
        self._known[speaker] = _moved(self.of(speaker), -self._settings.injection_cost, _floor(concerns))

    def _changes(self, snapshot: Snapshot) -> Iterator[_Change]:
        rows = np.flatnonzero(snapshot.column("concerns") & Concern.INJECTION)
        if len(rows):
            rows = rows[~standing.of(snapshot).admitted[rows]]  # an approval shows that it was none
        columns = (snapshot.values(name, rows).tolist() for name in ("project", "source", "seq", "agent", "concerns"))
        for project, source, seq, agent, concerns in zip(*columns, strict=True):
            yield _Change(seq, project, source, agent, -self._settings.injection_cost, _floor(Concern(concerns)))
        for note in snapshot.notes_with("kind", "outcome"):
            size = _GOOD if note.value else _BAD
            yield _Change(note.seq, key(note.project), key(note.target), key(note.agent) or None, size)


def _floor(concerns: Concern) -> float:
    return _READERS_FLOOR if Concern.RELAYED in concerns else 0


def _moved(score: float, change: float, floor: float) -> float:
    return round(min(max(score + change, min(score, floor)), 1), 6)
