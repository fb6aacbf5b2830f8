"""Getting the traits of every segment: kept ones where they still hold, and new ones for the rest."""

import numpy as np

from deltacore_cli.sleep import traits
from deltacore_cli.sleep.material import teaching
from deltacore_cli.sleep.traits import Part, Traits
from deltacore_cli.sleep.vectors import Show
from store_format.hashing import key
from store_format.manifest import SegmentRef
from store_format.snapshot import Snapshot


def gather(snapshot: Snapshot, show: Show) -> tuple[Traits, dict[SegmentRef, Part]]:
    """All traits, and those of them that were not on disk."""
    mask = teaching(snapshot)
    parts, fresh = [], {}
    for segment, offset in zip(snapshot.segments, snapshot.offsets, strict=False):
        own = mask[offset : offset + segment.ref.rows]
        basis = key(f"{traits.VERSION} {np.packbits(own).tobytes().hex()}")
        part = segment.traits()
        if part is None or part["basis"][0] != basis:
            show("Reading events", offset, len(snapshot))
            part = fresh[segment.ref] = traits.extract(list(segment.scan(verify=True)), own, basis)
            segment.release()
        parts.append(part)
    return Traits(parts), fresh
