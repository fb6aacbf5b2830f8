"""Writing a segment again without some of its events. Only a fresh file is clean."""

from contextlib import suppress

import numpy as np

from store_format import index
from store_format.arrays import Array
from store_format.errors import DamagedStoreError
from store_format.segment import Draft, Encoded, Segment


def without(segment: Segment, rows: Array) -> Encoded | None:
    """The new segment, if any event is left. Its features are gone, as they may hold the events' words."""
    kept = np.delete(np.arange(segment.ref.rows), rows)
    if not len(kept):
        return None
    # `take` copies the values, and the columns are plain: a dictionary or a view would keep the removed ones.
    table = segment.table().take(kept)
    vectors = {}
    for side in segment.ref.vectors:
        with suppress(DamagedStoreError):  # sleep embeds them again
            if stored := segment.vectors(side.model, verify=True):
                vectors[side.model] = stored.take(kept, np.arange(len(kept)))
    remaining = index.subset(segment.verified_index(), kept, index.Identities.of(table))
    return Draft(table, remaining, vectors).encode(segment.ref.tier)
