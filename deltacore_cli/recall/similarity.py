"""Nearness in meaning: the cosines of the stored vectors."""

import numpy as np

from store_format.arrays import Array
from store_format.snapshot import Snapshot
from store_format.vectors import Vectors

_BLOCK = 4096


def cosines(snapshot: Snapshot, query: Array | None, rows: Array) -> Array:
    """For each row, the cosine of its nearest chunk; NaN if it or the query has no vector."""
    if query is None:
        return np.full(len(rows), np.nan)
    blocks = (rows[start : start + _BLOCK] for start in range(0, len(rows), _BLOCK))
    parts = (nearest(snapshot.vectors(snapshot.manifest.model, block), query, len(block)) for block in blocks)
    return np.concatenate([np.zeros(0), *parts])


def nearest(vectors: Vectors | None, query: Array | None, count: int) -> Array:
    """As `cosines`, for the vectors of `count` rows."""
    highest = np.full(count, np.nan)
    if vectors and query is not None:
        np.fmax.at(highest, vectors.rows, vectors.cosines(query).astype(np.float64))
    return highest
