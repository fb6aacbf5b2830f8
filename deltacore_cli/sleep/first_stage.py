"""Getting the traits of every segment: kept ones where they still hold, and new ones for the rest."""

from collections.abc import Mapping

import numpy as np

from deltacore_cli.learning.conditions import WINDOW
from deltacore_cli.sleep import traits
from deltacore_cli.sleep.material import teaching
from deltacore_cli.sleep.traits import Part, Traits
from deltacore_cli.sleep.vectors import Show
from store_format import arrays
from store_format.arrays import Array
from store_format.hashing import key, paired
from store_format.manifest import SegmentRef
from store_format.snapshot import Snapshot

Remains = Mapping[SegmentRef, tuple[Part, Array]]  # of segments that an erasure wrote: old traits, and rows kept


def gather(snapshot: Snapshot, show: Show, remains: Remains) -> tuple[Traits, dict[SegmentRef, Part]]:
    """All traits, and those of them that were not on disk."""
    mask = teaching(snapshot)
    episodes = paired(paired(snapshot.column("episode"), snapshot.column("project")), snapshot.column("agent"))
    acted = (snapshot.column("action") != 0) | (snapshot.column("sign") != 0) | ~np.isnan(snapshot.column("reward"))
    parts, fresh = [], {}
    for segment, offset in zip(snapshot.segments, snapshot.offsets, strict=False):
        own = slice(offset, offset + segment.ref.rows)
        earlier = _earlier(episodes[:offset], mask[:offset], episodes[own][mask[own] & acted[own]])
        depends = np.packbits(mask[own]).tobytes() + snapshot.column("seq")[earlier].tobytes()
        basis = key(f"{traits.VERSION} {depends.hex()}")
        part = segment.traits()
        if part is None or part["basis"][0] != basis:
            show("Reading events", offset, len(snapshot))
            events, before = list(segment.scan(verify=True)), snapshot.events(earlier)
            old, kept = remains.get(segment.ref, (None, earlier))
            if old and old["basis"][1] == traits.VERSION and np.array_equal(old["template"][kept] != 0, mask[own]):
                part = traits.remainder(old, kept, events, before, basis)
            else:
                part = traits.extract(events, mask[own], before, basis)
            fresh[segment.ref] = part
            segment.release()
        parts.append(part)
    return Traits(parts), fresh


def _earlier(episodes: Array, teaching: Array, wanted: Array) -> Array:
    """The last rows of the wanted episodes. What held for an attempt depends on them, in whichever segment they lie."""
    rows = np.flatnonzero(teaching & arrays.among(episodes, arrays.distinct(wanted)))
    return np.sort(np.concatenate([rows[:0], *(rows[at[-WINDOW:]] for _, at in arrays.groups(episodes[rows]))]))
