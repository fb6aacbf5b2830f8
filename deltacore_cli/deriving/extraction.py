"""Getting the features of every segment: kept ones where they still hold, and new ones for the rest."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from msgspec import Struct

from deltacore_cli.core.workspace import Show, Workspace
from deltacore_cli.deriving import segment_features
from deltacore_cli.deriving.owners import teaching
from deltacore_cli.deriving.segment_features import Extracted, Part
from deltacore_cli.rules.conditions import WINDOW
from store_format import arrays
from store_format.arrays import Array
from store_format.events import Event
from store_format.hashing import key
from store_format.manifest import SegmentRef
from store_format.segment import Segment
from store_format.snapshot import Snapshot

Remains = Mapping[SegmentRef, tuple[SegmentRef, Array]]  # of segments that an erasure wrote: the old, and its rows kept


class _Opened(Struct, frozen=True):
    """Here it is the snapshot's segment, which outlives a merge: a dry run holds no lock. A worker opens its own."""

    root: Path
    segment: Segment

    def __reduce__(self) -> tuple[Callable[..., "_Opened"], tuple[Path, SegmentRef]]:
        return _reopened, (self.root, self.segment.ref)


def _reopened(root: Path, ref: SegmentRef) -> _Opened:
    return _Opened(root, Segment(root, ref))


class _Reading(Struct, frozen=True):
    """All that the features of one segment depend on."""

    opened: _Opened
    teaching: Array
    earlier: list[Event]
    basis: int
    remains: tuple[SegmentRef, Array] | None


def gather(
    workspace: Workspace, snapshot: Snapshot, show: Show, remains: Remains
) -> tuple[Extracted, dict[SegmentRef, Part]]:
    """All features, and those of them that were not on disk."""
    mask, episodes, columns = teaching(snapshot), snapshot.episodes(), snapshot.columns
    acted = (columns.action.whole != 0) | (columns.sign.whole != 0) | ~np.isnan(columns.reward.whole)
    runs = arrays.run_starts(episodes)
    parts, stale = {}, []
    for segment, offset in zip(snapshot.segments, snapshot.offsets, strict=False):
        rows = slice(offset, offset + segment.ref.rows)
        earlier = _earlier(episodes[:offset], runs[runs < offset], mask, episodes[rows][mask[rows] & acted[rows]])
        depends = np.packbits(mask[rows]).tobytes() + columns.seq.whole[earlier].tobytes()
        basis = key(f"{segment_features.VERSION} {depends.hex()}")
        if (part := segment.features()) and segment_features.has_basis(part, basis):
            parts[segment.ref] = part
        else:
            stale.append((segment, rows, earlier, basis))
    readings = (
        _Reading(
            _Opened(workspace.root, segment), mask[rows], snapshot.events(earlier), basis, remains.get(segment.ref)
        )
        for segment, rows, earlier, basis in stale
    )
    results, fresh = workspace.pool.map(_read, readings), {}
    for segment, rows, _, _ in stale:
        show("Reading events", rows.start, len(snapshot))
        fresh[segment.ref] = parts[segment.ref] = next(results)
    return Extracted([parts[ref] for ref in snapshot.manifest.segments]), fresh


def _read(reading: _Reading) -> Part:
    root, segment = reading.opened.root, reading.opened.segment
    events = list(segment.scan(verify=True))
    segment.release()
    if reading.remains:
        old_ref, kept = reading.remains
        old = Segment(root, old_ref).features()
        if old and segment_features.can_cut(old, kept, reading.teaching):
            return segment_features.remainder(old, kept, events, reading.earlier, reading.basis)
    return segment_features.extract(events, reading.teaching, reading.earlier, reading.basis)


def _earlier(episodes: Array, run_starts: Array, teaching: Array, wanted: Array) -> Array:
    """The last rows of the wanted episodes. What held for an attempt depends on them, in whichever segment they lie."""
    bounds, is_wanted = (
        np.append(run_starts, len(episodes)),
        arrays.among(episodes[run_starts], arrays.distinct(wanted)),
    )
    rows = arrays.spans(bounds[:-1][is_wanted], bounds[1:][is_wanted])
    rows = rows[teaching[rows]]
    tails = [rows[positions[-WINDOW:]] for _, positions in arrays.groups(episodes[rows])]
    return np.sort(np.concatenate([rows[:0], *tails]))
