"""Merging small files into larger ones. Only neighbours merge, so rows stay in order of arrival."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from store_format import index, journal, tables
from store_format.manifest import JournalRef, Manifest, SegmentRef
from store_format.segment import MAX_ROWS, Draft, Segment
from store_format.store import Store
from store_format.vectors import Vectors

_FAN_IN = 8
_MOST_WEIGHT = 64 << 20

Ref = TypeVar("Ref", bound=SegmentRef | JournalRef)


def tidy(store: Store, now: int) -> None:
    """A writer's share: at most one merge of each kind, unless other maintenance is running.

    A commit adds one file of each kind, so this keeps a store quick without cron.
    """
    manifest = store.snapshot().manifest
    if not (_next_warm_run(manifest) or next_run(manifest.journal)):
        return
    with store.maintenance(wait=False) as held:
        if held and (run := _next_warm_run(store.snapshot().manifest)):
            _merge_segments(store, run, now)
        if held and (run := next_run(store.snapshot().manifest.journal)):
            _merge_journal(store, run, now)


def compact(store: Store, now: int) -> None:
    """Merge until nothing is due. The caller holds the maintenance lock."""
    # Only what is there now: busy writers must not keep one process merging for ever.
    manifest = store.snapshot().manifest
    segments, parts = len(manifest.segments), len(manifest.journal)
    while run := next_run(store.snapshot().manifest.segments[:segments]):
        _merge_segments(store, run, now)
        segments -= run.stop - run.start - 1
    while run := next_run(store.snapshot().manifest.journal[:parts]):
        _merge_journal(store, run, now)
        parts -= run.stop - run.start - 1


def next_run(refs: Sequence[Ref], first: int = 0) -> slice | None:
    """The earliest run of neighbours worth merging, from the `first` on.

    That is a long run of like sizes that stays small, or one that has no room for its next neighbour. Its largest
    member always grows by half, so a row is rewritten a logarithmic number of times.
    """
    for start in range(first, len(refs)):
        rows = weight = largest = 0
        best = None
        for position in range(start, len(refs)):
            ref = refs[position]
            if _tier(ref) != _tier(refs[start]):
                break
            if not _fits(rows + ref.rows, weight + ref.weight):
                if position > start and 2 * rows >= 3 * largest:
                    best = slice(start, position)
                break
            rows, weight, largest = rows + ref.rows, weight + ref.weight, max(largest, ref.rows)
            if position + 1 - start >= _FAN_IN and rows >= 4 * largest and _fits(2 * rows, 2 * weight):
                best = slice(start, position + 1)
        if best:
            return best
    return None


def merge(root: Path, segments: Sequence[Segment]) -> SegmentRef:
    """Their tables, indexes and vectors are joined as they are, and no text is read again."""
    parts: dict[str, list[Vectors]] = {}
    offset = 0
    for segment in segments:
        for ref in segment.ref.vectors:
            if stored := segment.vectors(ref.model, verify=True):
                parts.setdefault(ref.model, []).append(stored.shifted(offset))
        offset += segment.ref.rows
    vectors = {model: Vectors.combine(of_model) for model, of_model in parts.items()}
    table = tables.joined([segment.table() for segment in segments])
    joined = index.joined([segment.verified_index() for segment in segments], index.Identities.of(table))
    return Draft(table, joined, vectors).write(root, segments[0].ref.tier)


def _next_warm_run(manifest: Manifest) -> slice | None:
    """Cold segments take too long to compress for a writer to wait."""
    run = next_run(manifest.segments)
    while run and manifest.segments[run.start].tier == "cold":
        run = next_run(manifest.segments, run.stop)
    return run


def _merge_segments(store: Store, run: slice, now: int) -> None:
    merged = merge(store.root, store.snapshot().segments[run])
    with store.transaction(now) as change:
        change.set(segments=_splice(change.manifest.segments, run, merged))
        change.commit("compact", {"segments": run.stop - run.start, "events": merged.rows})
    if not _fits(2 * merged.rows, 2 * merged.weight):
        # A long ingest reads the newest segments, and would keep the pages of all that ever were.
        for segment in store.snapshot().segments:
            segment.release()


def _merge_journal(store: Store, run: slice, now: int) -> None:
    notes = [note for part in store.snapshot().journal[run] for note in journal.read(part.file, verify=True)]
    merged = journal.write(store.root, notes)
    with store.transaction(now) as change:
        change.set(journal=_splice(change.manifest.journal, run, merged))
        change.commit("compact", {"journal_files": run.stop - run.start, "notes": merged.rows})


def _fits(rows: int, weight: int) -> bool:
    return rows <= MAX_ROWS and weight <= _MOST_WEIGHT


def _tier(ref: SegmentRef | JournalRef) -> str | None:
    return ref.tier if isinstance(ref, SegmentRef) else None


def _splice(refs: tuple[Ref, ...], run: slice, merged: Ref) -> tuple[Ref, ...]:
    # Writers only append, so the run lies where it did when it was chosen.
    return (*refs[: run.start], merged, *refs[run.stop :])
