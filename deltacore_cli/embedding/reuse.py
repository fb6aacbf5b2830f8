"""Embedding each distinct text once: in a batch, and over the life of a store."""

from collections.abc import Callable, Sequence

import numpy as np

from deltacore_cli.cluster.pool import Pool
from deltacore_cli.embedding import templates
from deltacore_cli.embedding.embedder import Embedder
from store_format import arrays
from store_format.arrays import Array
from store_format.events import Event
from store_format.hashing import key
from store_format.snapshot import Snapshot
from store_format.vectors import Vectors

Told = Callable[[float], None]  # the share of the work that is done

_PIECE_CHARACTERS = 24_000  # about half a second of one core


def embed(passages: Sequence[str], embedder: Embedder, pool: Pool, told: Told = lambda _: None) -> Vectors:
    """As `embedder.embed`, a piece at a time."""
    pieces, parts = _cut(passages), []
    results = pool.map(embedder.embed, ([passages[at] for at in piece] for piece in pieces))
    for piece, vectors in zip(pieces, results, strict=True):
        parts.append(vectors.take(np.arange(len(piece)), piece))
        told(len(parts) / len(pieces))
    return Vectors.combine(parts)


def _cut(passages: Sequence[str]) -> list[Array]:
    """Positions, in pieces of equal work. Like lengths go together, as they need the least padding.

    Vectors depend a little on their batch, so the cut depends on the passages alone, and never on the pool.
    """
    lengths = np.array([min(len(passage), _PIECE_CHARACTERS) + 1 for passage in passages])
    order, total = np.argsort(-lengths, kind="stable"), int(lengths.sum())
    before = np.cumsum(lengths[order]) - lengths[order]
    numbers = before * -(-total // _PIECE_CHARACTERS) // total
    return np.split(order, arrays.run_starts(numbers)[1:])


class Embedded:
    """The vectors of some events. Those that the snapshot already holds are copied."""

    def __init__(
        self, events: Sequence[Event], embedder: Embedder, snapshot: Snapshot, pool: Pool, told: Told = lambda _: None
    ) -> None:
        self.model = embedder.model
        self._templates = templates.shared(events) if embedder.shares_templates else {}
        self._numbers = {text: number for number, text in enumerate(dict.fromkeys(map(self._text, events)))}
        keys = list(map(key, self._numbers))
        stored = snapshot.lookup(set(keys))
        missing = np.ones(len(keys), bool)
        parts = []
        # The latest copy may be a deferred one, so the earliest gets a turn too.
        for copy in (-1, 0):
            numbers = np.array([at for at, known in enumerate(keys) if missing[at] and known in stored], np.int64)
            rows = np.array([stored[keys[at]][copy] for at in numbers], np.int64)
            if found := snapshot.vectors(self.model, rows):
                parts.append(found.take(np.arange(len(numbers)), numbers))
                missing[parts[-1].rows] = False
        if missing.any():
            new = embed([passage for passage, at in self._numbers.items() if missing[at]], embedder, pool, told)
            parts.append(new.take(np.arange(missing.sum()), np.flatnonzero(missing)))
        self._vectors = Vectors.combine(parts)

    def of(self, events: Sequence[Event]) -> Vectors:
        """Their vectors, numbered by position. An event that was not embedded has none."""
        numbers = np.array([self._numbers.get(self._text(event), -1) for event in events])
        return self._vectors.take(numbers, np.arange(len(events)))

    def _text(self, event: Event) -> str:
        return self._templates.get(passage := event.passage, passage)
