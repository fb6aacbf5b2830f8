"""Nearness in meaning: a first pass over sketches, then cosines of the stored vectors."""

import numpy as np

from deltacore_cli.recall import selection
from store_format import arrays
from store_format.arrays import Array
from store_format.snapshot import Snapshot

_BLOCK = 4096


def cosines(snapshot: Snapshot, query: Array, rows: Array) -> Array:
    """For each row, the cosine of its nearest chunk; NaN if it has no vector."""
    found = np.full(len(rows), np.nan)
    for segment, at, local in snapshot.split(rows):
        if (stored := segment.vectors(snapshot.manifest.model)) is not None:
            for start in range(0, len(at), _BLOCK):
                block = stored.take(local[start : start + _BLOCK], at[start : start + _BLOCK])
                np.fmax.at(found, block.rows, block.cosines(query))
    return found


def estimates(snapshot: Snapshot, query: Array) -> Array:
    """A rough cosine for every row; minus infinity if it has no vector."""
    rough = np.full(len(snapshot), -np.inf, np.float32)
    for segment, offset in zip(snapshot.segments, snapshot.offsets, strict=False):
        if (stored := segment.vectors(snapshot.manifest.model)) is not None:
            part, chunks = rough[offset : offset + segment.ref.rows], stored.estimates(query)
            if len(chunks) == segment.ref.rows == segment.ref.embedded(snapshot.manifest.model):
                part[:] = chunks
            else:
                starts = arrays.run_starts(stored.rows)
                part[stored.rows[starts]] = np.maximum.reduceat(chunks, starts)
    return rough


def shortlist(rough: Array, rows: Array, passages: Array, count: int, distinct: int) -> Array:
    """Those of `rows` that are worth an exact look."""
    chosen: Array = rows[selection.best_varied(rough[rows], passages[rows], count, distinct)]
    return chosen
