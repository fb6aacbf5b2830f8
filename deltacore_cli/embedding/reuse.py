"""Embedding each distinct text once: in a batch, and over the life of a store."""

from collections.abc import Sequence

import numpy as np

from deltacore_cli.embedding.embedder import Embedder
from store_format.hashing import key
from store_format.snapshot import Snapshot
from store_format.vectors import Vectors


class Embedded:
    """The vectors of some passages. Those that the snapshot already holds are copied."""

    def __init__(self, passages: Sequence[str], embedder: Embedder, snapshot: Snapshot) -> None:
        self.model = embedder.model
        self._numbers = {passage: number for number, passage in enumerate(dict.fromkeys(passages))}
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
            new = embedder.embed([passage for passage, number in self._numbers.items() if missing[number]])
            parts.append(new.take(np.arange(missing.sum()), np.flatnonzero(missing)))
        self._vectors = Vectors.combine(parts)

    def of(self, passages: Sequence[str]) -> Vectors:
        """Their vectors, numbered by position. A passage that was not embedded has none."""
        numbers = np.array([self._numbers.get(passage, -1) for passage in passages])
        return self._vectors.take(numbers, np.arange(len(passages)))
