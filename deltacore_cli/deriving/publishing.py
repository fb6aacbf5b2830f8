"""Deriving the knowledge of a snapshot, and putting it on disk."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from deltacore_cli.core.errors import ModelError
from deltacore_cli.core.workspace import Show, Workspace
from deltacore_cli.deriving import extraction, inputs
from deltacore_cli.deriving.derive import Derived, derive
from deltacore_cli.deriving.extraction import Remains
from deltacore_cli.deriving.segment_features import Extracted, Part
from deltacore_cli.models import choice
from deltacore_cli.schemas import versions
from deltacore_cli.schemas.wording import gist
from store_format import arrays, database, files, knowledge_index, splicing, tables, usage
from store_format.arrays import Array
from store_format.errors import DamagedStoreError
from store_format.hashing import key
from store_format.knowledge import TABLES, Knowledge, Schema, Version
from store_format.knowledge_index import KnowledgeIndex
from store_format.manifest import KnowledgeRef, SegmentRef
from store_format.segment import write_features
from store_format.snapshot import Snapshot
from store_format.store import Transaction
from store_format.usage import Tally


class Edition(Struct, frozen=True, dict=True):
    """Knowledge that is ready, and as yet only in memory: new for some owners, and as it was for the others."""

    snapshot: Snapshot
    extracted: Extracted
    fresh_features: dict[SegmentRef, Part]
    derived: Derived
    previous: KnowledgeIndex | None
    kept: Array  # the keys of the owners whose knowledge stays
    renewed: Array

    @cached_property
    def knowledge_index(self) -> KnowledgeIndex:
        fresh = knowledge_index.build(self.derived.knowledge, self.snapshot.manifest.model)
        previous = knowledge_index.empty() if self.previous is None else self.previous
        return splicing.splice(previous, self.kept, fresh, self.renewed)

    def without(self, owners: Array) -> "Edition":
        """This edition, with some owners' old knowledge in the place of their new."""
        return replace(self, kept=np.append(self.kept, owners), renewed=np.setdiff1d(self.renewed, owners))

    def write(self, workspace: Workspace, stays: Callable[[Version], bool], now: int) -> KnowledgeRef:
        """`stays` says which earlier versions of the renewed owners' schemas do."""
        manifest, knowledge, old = self.snapshot.manifest, self.derived.knowledge, _old_tables(workspace, self.snapshot)
        history = list(filter(stays, tables.to_rows(database.owned_by(old["versions"], self.renewed), Version)))
        history = versions.advance(history, self.derived.learned, knowledge.sources, now, manifest.next_seq - 1)
        new = database.as_tables(knowledge, history)
        content = database.joined(
            {name: database.owned_by(table, self.renewed) for name, table in new.items()},
            {name: database.owned_by(table, self.kept) for name, table in old.items()},
        )
        stored = knowledge_index.to_arrays(self.knowledge_index)
        return KnowledgeRef(
            manifest.next_seq - 1,
            database.write(workspace.root, manifest.slept.number + 1, content),
            files.write_new(workspace.root, "hot", ".knowledge", arrays.encode(stored)),
        )

    def write_features(self, workspace: Workspace) -> dict[SegmentRef, SegmentRef | None]:
        return {
            ref: replace(ref, features=write_features(workspace.root, part))
            for ref, part in self.fresh_features.items()
        }


def prepare(
    workspace: Workspace,
    snapshot: Snapshot,
    tallies: list[Tally],
    show: Show,
    *,
    rem: bool,
    every_owner: bool = False,
    remains: Remains | None = None,
) -> Edition:
    """Derive the owners whose inputs have changed."""
    extracted, fresh = extraction.gather(workspace, snapshot, show, remains or {})
    show("Learning", 0, None)
    settings, previous = workspace.settings, snapshot.intact_knowledge()
    current = inputs.find(snapshot, extracted.rows, tallies, settings, rem=rem)
    renewed = current.changed_since(None if every_owner else previous)
    derived = derive(snapshot, extracted, renewed, tallies, settings, partial(_vector, workspace, snapshot), rem=rem)
    derived.knowledge.inputs = current.of(renewed)
    return Edition(snapshot, extracted, fresh, derived, previous, np.setdiff1d(current.owners, renewed), renewed)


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
    knowledge = edition.write(workspace, kept, workspace.now())
    segments = edition.write_features(workspace)

    def publish(change: Transaction) -> None:
        change.swap(segments)
        change.set(knowledge=knowledge, slept=replace(slept, number=slept.number + 1, rolled_back=False))

    return publish


def _old_tables(workspace: Workspace, snapshot: Snapshot) -> dict[str, tables.Table]:
    """The caller holds the maintenance lock."""
    try:
        if snapshot.database:
            return database.read(workspace.root, snapshot.database, list(TABLES))
    except DamagedStoreError as damage:
        workspace.warn(f"{damage.file} is damaged ({damage.cause}), so earlier versions of schemas are lost")
    return database.as_tables(Knowledge(), [])


def _vector(workspace: Workspace, snapshot: Snapshot, schema: Schema) -> Array | None:
    """Of a schema's words. One that has not changed keeps its vector, so that most sleeps load no model."""
    old, model = snapshot.knowledge_index, snapshot.manifest.model
    if (stored := old.vectors(model)) is not None:
        for position in np.flatnonzero(old.schemas.id[stored.rows] == key(schema.id)):
            before = old.schema(stored.rows[position])
            if (before.key, before.origin, gist(before)) == (schema.key, schema.origin, gist(schema)):
                vector: Array = stored.codes[position] * stored.scales[position]
                return vector
    with suppress(ModelError):
        if model and (embedder := choice.embedder(workspace, snapshot)):
            return embedder.embed_query(gist(schema))
    return None
