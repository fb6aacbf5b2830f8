"""Deriving the knowledge of a snapshot, and putting it on disk."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from deltacore_cli.errors import ModelError
from deltacore_cli.sleep import first_stage, versions
from deltacore_cli.sleep.derive import Derived, derive
from deltacore_cli.sleep.first_stage import Remains
from deltacore_cli.sleep.traits import Part, Traits
from deltacore_cli.workspace import Show, Workspace
from store_format import arrays, database, files, shelf, usage
from store_format.arrays import Array
from store_format.errors import DamagedStoreError
from store_format.hashing import key
from store_format.knowledge import Schema, Version
from store_format.manifest import KnowledgeRef, SegmentRef
from store_format.segment import write_traits
from store_format.snapshot import Snapshot
from store_format.store import Transaction
from store_format.usage import Tally


@dataclass(frozen=True)
class Edition:
    """Knowledge that is ready, and as yet only in memory."""

    snapshot: Snapshot
    traits: Traits
    fresh_traits: dict[SegmentRef, Part]
    derived: Derived
    shelf: shelf.Shelf

    def write(self, workspace: Workspace, history: list[Version], now: int) -> KnowledgeRef:
        manifest, knowledge = self.snapshot.manifest, self.derived.knowledge
        history = versions.advance(history, self.derived.learned, knowledge.sources, now, manifest.next_seq - 1)
        return KnowledgeRef(
            manifest.next_seq - 1,
            database.write(workspace.root, manifest.slept.number + 1, knowledge, history),
            files.write_new(workspace.root, "hot", ".shelf", arrays.encode(self.shelf.columns)),
        )

    def write_traits(self, workspace: Workspace) -> dict[SegmentRef, SegmentRef | None]:
        return {ref: replace(ref, traits=write_traits(workspace.root, part)) for ref, part in self.fresh_traits.items()}


def prepare(
    workspace: Workspace,
    snapshot: Snapshot,
    tallies: list[Tally],
    show: Show,
    *,
    rem: bool,
    remains: Remains | None = None,
) -> Edition:
    traits, fresh = first_stage.gather(workspace, snapshot, show, remains or {})
    show("Learning", 0, None)
    derived = derive(snapshot, traits, tallies, workspace.settings, partial(_vector, workspace, snapshot), rem=rem)
    return Edition(snapshot, traits, fresh, derived, shelf.build(derived.knowledge, snapshot.manifest.model))


def renew(
    workspace: Workspace,
    snapshot: Snapshot,
    kept: Callable[[Version], bool],
    show: Show,
    remains: Remains | None = None,
) -> Callable[[Transaction], None]:
    """Derive the knowledge again, with no trial, and write it. Returns what puts it into a transaction."""
    slept, tallies = snapshot.manifest.slept, usage.read_tallies(snapshot.tallies)
    edition = prepare(workspace, snapshot, tallies, show, rem=slept.rem_at is not None, remains=remains)
    knowledge = edition.write(workspace, list(filter(kept, history(workspace, snapshot))), workspace.now())
    segments = edition.write_traits(workspace)

    def publish(change: Transaction) -> None:
        change.swap(segments)
        change.set(knowledge=knowledge, slept=replace(slept, number=slept.number + 1, rolled_back=False))

    return publish


def history(workspace: Workspace, snapshot: Snapshot) -> list[Version]:
    """The caller holds the maintenance lock, or is ready to try again."""
    try:
        return database.versions(workspace.root, snapshot.database) if snapshot.database else []
    except DamagedStoreError as damage:
        workspace.warn(f"{damage.file} is damaged ({damage.cause}), so earlier versions of schemas are lost")
        return []


def _vector(workspace: Workspace, snapshot: Snapshot, schema: Schema) -> Array | None:
    """Of a written schema. One that has not changed keeps its vector, so that most sleeps load no model."""
    old, model = snapshot.shelf, snapshot.manifest.model
    if (stored := old.vectors(model)) is not None:
        for at in np.flatnonzero(old.columns["id"][stored.rows] == key(schema.id)):
            before = old.schema(stored.rows[at])
            if (before.origin, before.text) == (schema.origin, schema.text):
                vector: Array = stored.codes[at] * stored.scales[at]
                return vector
    with suppress(ModelError):
        if model and (embedder := workspace.embedder(snapshot)):
            return embedder.embed_query(schema.text)
    return None
