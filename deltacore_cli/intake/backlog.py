"""Embedding events that were stored without vectors, for an import and for a sleep.

Each part is committed by itself, so a process that is killed loses only its last. What is left is told by the store
alone, so any later one goes on from there.
"""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from threading import Event as Signal
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from deltacore_cli.core.errors import ModelError
from deltacore_cli.core.workspace import Show, Workspace
from deltacore_cli.episodes import gists
from deltacore_cli.models.embedder import Embedder
from deltacore_cli.models.reuse import Embedded, OnProgress
from deltacore_cli.readers.source import StoppedError
from deltacore_cli.trust import outliers
from store_format import arrays, details
from store_format.arrays import Array
from store_format.hashing import keys
from store_format.journal import Note
from store_format.segment import Segment, write_vectors
from store_format.snapshot import Snapshot
from store_format.store import Store
from store_format.vectors import Vectors

_RETRY_SECONDS = 0.2
_PART = 4096  # events
_IMPORTED_PART = 512  # a few seconds of a transcript
_MOST_REWRITES = 16  # of a segment's vectors, since each part writes them all again


class ErasurePendingError(Exception):
    """An erasure is waiting for the maintenance lock."""


class Part(NamedTuple):
    segment: int  # its position, which holds for as long as the maintenance lock does
    rows: Array  # within the segment


def give_way(store: Store) -> None:
    if store.snapshot().manifest.pending:
        raise ErasurePendingError


def of_store(workspace: Workspace, embedder: Embedder, now: int, show: Show) -> int:
    """Give every event a vector of this model, and return how many that took. The caller holds the maintenance lock."""
    segments = enumerate(workspace.store.snapshot().segments)
    parts = [part for number, segment in segments for part in _cut(number, _lacking(segment, embedder.model), _PART)]
    _embed(workspace, embedder, parts, now, show, lambda: give_way(workspace.store))
    return sum(len(part.rows) for part in parts)


def of_episodes(workspace: Workspace, embedder: Embedder, episodes: Collection[str], show: Show, stop: Signal) -> int:
    """Give their events vectors, the most useful first, and return how many still have none."""
    store = workspace.store

    def check() -> None:
        give_way(store)
        if stop.is_set():
            raise StoppedError

    while _waiting(store.snapshot(), episodes).any() and not stop.is_set():
        with store.maintenance(wait=False) as held, suppress(StoppedError):
            if not held:  # to block on the lock would be to ignore Ctrl-C
                show("Waiting for other maintenance", 0, None)
                time.sleep(_RETRY_SECONDS)
                continue
            parts = list(_most_useful_first(snapshot := store.snapshot(), _waiting(snapshot, episodes)))
            try:
                _embed(workspace, embedder, parts, workspace.now(), show, check)
            except ModelError as error:
                workspace.warn(f"events are stored without vectors, and found by keyword only: {error}")
            except ErasurePendingError:
                workspace.warn("the import gave way to an erasure; run it again, or `deltacore sleep`, for the vectors")
        break
    return int(_waiting(store.snapshot(), episodes).sum())


def commit(store: Store, segment: Segment, model: str, vectors: Vectors, now: int, counts: dict[str, int]) -> None:
    """Put these in the place of the segment's vectors of that model."""
    others = (side for side in segment.ref.vectors if side.model != model)
    ref = replace(segment.ref, vectors=(*others, write_vectors(store.root, segment.ref.tier, model, vectors)))
    with store.transaction(now) as change:
        change.swap({segment.ref: ref})
        change.set(model=change.manifest.model or model)
        change.commit("embed", counts)


def _lacking(segment: Segment, model: str) -> Array:
    lacking = np.ones(segment.ref.rows, bool)
    if stored := segment.vectors(model):
        lacking[stored.rows] = False
    return np.flatnonzero(lacking)


def _waiting(snapshot: Snapshot, episodes: Collection[str]) -> Array:
    named = keys(episodes)
    waiting: Array = snapshot.columns.episode.test(lambda column: arrays.among(column, named)) & ~snapshot.embedded()
    return waiting


def _most_useful_first(snapshot: Snapshot, waiting: Array) -> Iterator[Part]:
    """What was said before what was called, and of each the newest first."""
    is_call = snapshot.columns.action.whole != 0

    def latest(part: Part) -> int:
        return int(snapshot.columns.ts[snapshot.offsets[part.segment] + part.rows].max())

    for wanted in (waiting & ~is_call, waiting & is_call):
        parts: list[Part] = []
        for number, of_segment in enumerate(np.split(wanted, snapshot.offsets[1:-1])):
            parts += _cut(number, np.flatnonzero(of_segment), max(_IMPORTED_PART, len(of_segment) // _MOST_REWRITES))
        yield from sorted(parts, key=latest, reverse=True)


def _cut(segment: int, rows: Array, size: int) -> list[Part]:
    return [Part(segment, rows[start : start + size]) for start in range(0, len(rows), size)]


def _embed(
    workspace: Workspace, embedder: Embedder, parts: Sequence[Part], now: int, show: Show, check: Callable[[], None]
) -> None:
    """`check` is called often, and raises if the work is to end."""
    total, done = sum(len(part.rows) for part in parts), 0

    def told(share: float) -> None:
        show("Embedding", done + round(share * len(part.rows)), total)
        check()

    for part in parts:
        _embed_part(workspace, embedder, part, now, told)
        done += len(part.rows)


def _embed_part(workspace: Workspace, embedder: Embedder, part: Part, now: int, told: OnProgress) -> None:
    store, model, snapshot = workspace.store, embedder.model, workspace.store.snapshot()
    segment = snapshot.segments[part.segment]
    stored: list[Vectors] = list(filter(None, [segment.vectors(model, verify=True)]))
    events = list(segment.events(part.rows.tolist()))
    texts = gists.texts(events, workspace.settings.embedding)
    new = Embedded(events, texts, embedder, snapshot, workspace.pool, told).of(events)
    told(1)
    vectors = Vectors.combine([*stored, new.take(np.arange(len(events)), part.rows)])
    commit(store, segment, model, vectors, now, {"events": len(events)})
    _flag_outliers(store, snapshot.offsets[part.segment] + part.rows, new, model, now)


def _flag_outliers(store: Store, rows: Array, new: Vectors, model: str, now: int) -> None:
    """The gateway's one check that needs vectors, for events that came without."""
    snapshot = store.snapshot()
    if snapshot.manifest.model != model:
        return
    flagged = rows[outliers.among(snapshot, int(rows[0]), outliers.owners_of(snapshot, rows), new)]
    if len(flagged):
        with store.transaction(now) as change:
            detail = details.Outliers(seqs=snapshot.columns.seq[flagged].tolist()).encode()
            change.add_notes([Note(kind="outliers", at=now, project="", detail=detail)])
            change.commit("flag", {"outliers": len(flagged)})
