"""Checking a store against its manifest."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from msgspec import Struct

from store_format import arrays, index, journal, ledger, manifest
from store_format.errors import DamagedStoreError
from store_format.hashing import paired
from store_format.segment import Segment
from store_format.snapshot import Snapshot
from store_format.store import Store


class Problem(Struct, frozen=True):
    file: str
    problem: str
    remedy: str


def check(root: Path, *, deep: bool = False) -> list[Problem]:
    """Check every checksum and the ledger's chain; with `deep`, decode every file and derive each index again."""
    try:
        snapshot = (store := Store(root)).snapshot()
    except DamagedStoreError as damage:
        return [_problem(damage)]
    damages = list(_checksums(root, snapshot))
    # Writers may have moved on since the snapshot, and then the ledger is rightly longer.
    if ledger.runs_past(root, snapshot.manifest.ledger) and store.snapshot() is snapshot:
        damages.append(DamagedStoreError(manifest.NAME, "it is older than the ledger"))
    if deep:
        damages += _contents(snapshot, {damage.file for damage in damages})
    if not any(damage.file.endswith((".index", ".knowledge", ".parquet")) for damage in damages):
        damages += _references(snapshot)
    return [_problem(damage) for damage in damages]


def _checksums(root: Path, snapshot: Snapshot) -> Iterator[DamagedStoreError]:
    for file in snapshot.files():
        try:
            file.content(verify=True)
        except DamagedStoreError as damage:
            yield damage
        file.release()
    try:
        for _ in ledger.read(root, snapshot.manifest.ledger):
            pass
    except DamagedStoreError as damage:
        yield damage


def _contents(snapshot: Snapshot, damaged: set[str]) -> Iterator[DamagedStoreError]:
    last_seq = 0
    for segment in snapshot.segments:
        if not last_seq < segment.ref.first_seq <= segment.ref.last_seq < snapshot.manifest.next_seq:
            yield DamagedStoreError(manifest.NAME, f"{segment.ref.events.path} is out of sequence")
        last_seq = segment.ref.last_seq
        if not any(file.ref.path in damaged for file in segment.files):
            try:
                _check_segment(segment)
            except DamagedStoreError as damage:
                yield damage
            segment.release()
    for part in snapshot.journal:
        if part.ref.file.path not in damaged and len(journal.read(part.file)) != part.ref.rows:
            yield DamagedStoreError(part.ref.file.path, "it holds another number of notes than the manifest says")


def _references(snapshot: Snapshot) -> Iterator[DamagedStoreError]:
    """Ids are unique for each user, and provenance resolves."""
    if len(arrays.distinct(paired(snapshot.columns.id.whole, snapshot.columns.user.whole))) < len(snapshot):
        yield DamagedStoreError(manifest.NAME, "it lists two events with one id")
    if knowledge := snapshot.manifest.knowledge:
        members = snapshot.knowledge_index.membership.seqs
        if lost := len(members) - len(snapshot.rows_of(members)):
            yield DamagedStoreError(
                knowledge.knowledge_index.path, f"its provenance names {lost:,} events that are not stored"
            )


def _check_segment(segment: Segment) -> None:
    ref = segment.ref
    events = list(segment.scan())
    if (events[0].seq, events[-1].seq) != (ref.first_seq, ref.last_seq):
        raise DamagedStoreError(ref.events.path, "it holds other events than the manifest says")
    stored, built = _arrays_of(segment.index), _arrays_of(index.build(events))
    for name, column in built.items():
        if name not in stored or not np.array_equal(stored[name], column, equal_nan=True):
            raise DamagedStoreError(ref.index.path, f"its array {name} does not match the segment")
    for side in ref.vectors:
        vectors = segment.vectors(side.model)
        if vectors and (len(vectors.embedded) != side.embedded or vectors.rows[-1] >= ref.rows):
            raise DamagedStoreError(side.file.path, "its vectors do not match the segment")


def _arrays_of(segment_index: index.Index) -> dict[str, arrays.Array]:
    """With its columns at full length, however they are stored."""
    return {**segment_index.stored, **arrays.named(segment_index.columns)}


def _problem(damage: DamagedStoreError) -> Problem:
    if damage.file == manifest.NAME:
        remedy = f"restore the whole store from a backup, or {manifest.RESTORE}"
    elif damage.file.endswith((".parquet", ".tombstones", ledger.NAME)):
        remedy = "restore it from a backup, or set it aside with `deltacore audit check --repair`"
    else:
        remedy = "run `deltacore audit check --repair`"
    return Problem(damage.file, damage.cause, remedy)
