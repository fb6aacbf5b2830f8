"""Knowledge as a function of a snapshot. It reads no clock and changes nothing."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress

import numpy as np
from msgspec import Struct, field

from deltacore_cli.core.settings import Settings
from deltacore_cli.deriving.owners import Owners
from deltacore_cli.deriving.segment_features import Extracted
from deltacore_cli.episodes.owner_events import OwnerEvents
from deltacore_cli.models.chunks import normalise
from deltacore_cli.rules.induction import induce
from deltacore_cli.schemas import dreams, learning, lessons, procedures, uses
from deltacore_cli.schemas.calibration import Calibration, calibrate
from deltacore_cli.schemas.catalogue import overlay
from deltacore_cli.schemas.concepts import concepts
from deltacore_cli.schemas.features import Features
from deltacore_cli.schemas.patterns import Patterns
from deltacore_cli.schemas.wording import worded
from store_format import arrays, details
from store_format.arrays import Array
from store_format.journal import Note
from store_format.knowledge import Concept, Knowledge, Schema
from store_format.owner_keys import OwnerKeys
from store_format.snapshot import Snapshot
from store_format.usage import Tally, of_schema


class Derived(Struct):
    knowledge: Knowledge = field(default_factory=Knowledge)
    learned: list[Schema] = []  # as the events alone have them, before any note
    calibration: Calibration = field(default_factory=Calibration)
    established: set[str] = set()
    cycles_broken: int = 0
    tools_changed: int = 0


def derive(
    snapshot: Snapshot,
    extracted: Extracted,
    owners: Array,
    tallies: Sequence[Tally],
    settings: Settings,
    embed: Callable[[Schema], Array | None],
    *,
    rem: bool,
) -> Derived:
    """The knowledge of some owners. With `rem`, also calibrate, compose and dream. `embed` takes a schema's words."""
    derived = Derived()
    learnable = Owners(snapshot, extracted.rows, settings)
    learn_rules = partial(induce, conditions=extracted.conditions, kinds=extracted.features.templates)
    knowledge = derived.knowledge
    together = uses.together(tallies) if rem else None
    pooled = set()
    for owned in learnable.across_users(owners):
        knowledge.extend(learn_rules(owned, across_users=True))
        pooled.add((owned.owner, owned.repo_key))
    for owned in learnable.by_owner(owners):
        graph = concepts(owned, extracted.features)
        knowledge.concepts += graph
        derived.cycles_broken += len(owned.causes.broken)
        for part in owned.by_origin():
            _learn_schemas(derived, part, extracted.features, together, graph if part is owned else None)
        for part in owned.by_repository():
            if (part.owner, part.repo_key) not in pooled:
                knowledge.extend(learn_rules(part))
    _apply_sums(knowledge, _notes(snapshot, "sums", owners))
    _apply_uses(knowledge, tallies)
    derived.learned = [schema for schema in knowledge.schemas if schema.origin == "learned"]
    _apply_notes(knowledge, _notes(snapshot, "schema", owners))
    _place_the_rest(knowledge, embed)
    return derived


def _notes(snapshot: Snapshot, kind: str, owners: Array) -> list[Note]:
    notes = snapshot.notes_with("kind", kind)
    return list(compress(notes, arrays.among(OwnerKeys.of(note.owner for note in notes).combined(), owners)))


def _apply_uses(knowledge: Knowledge, tallies: Sequence[Tally]) -> None:
    recalled = {tally.seq: tally for tally in tallies if not tally.other}
    for position, schema in enumerate(knowledge.schemas):
        is_plain = schema.form == "pattern" and schema.key in knowledge.members
        if is_plain and (tally := recalled.get(of_schema(int(knowledge.members[schema.key][0])))):
            touched_at = max(schema.touched_at, tally.last_at)
            knowledge.schemas[position] = schema._replace(uses=tally.times, touched_at=touched_at)


def _place_the_rest(knowledge: Knowledge, embed: Callable[[Schema], Array | None]) -> None:
    """Give a vector to the schemas that have none from events: that of their text, or of their parts."""
    for schema in knowledge.schemas:
        parts = [(owner, id) for id in schema.parts for owner in (schema.owner, *schema.owner.wider())]
        centres = [knowledge.centroids[part] for part in parts if part in knowledge.centroids]
        has_evidence = parts or schema.origin == "synthetic" or schema.key in knowledge.members
        # What a command printed, or an edit held, is not what its lesson is about.
        is_by_text = schema.origin in ("operator", "prior") or schema.form in lessons.FORMS or not has_evidence
        if is_by_text and (vector := embed(schema)) is not None:
            knowledge.centroids[schema.key] = vector
        elif centres:
            knowledge.centroids[schema.key] = normalise(np.sum(centres, axis=0))
        for part in parts:
            knowledge.sources.setdefault(schema.key, set()).update(knowledge.sources.get(part, ()))


def _learn_schemas(
    derived: Derived,
    owned: OwnerEvents,
    features: Features,
    together: dict[tuple[int, int], float] | None,
    graph: list[Concept] | None,
) -> None:
    """`together` is None where there has been no REM. `graph` has the concepts of just these events, if known."""
    patterns = Patterns(owned, features)
    if together is not None:
        derived.calibration.add(calibrate(patterns))
    derived.knowledge.extend(learning.knowledge(patterns, features, composed=together is not None))
    derived.tools_changed += len(patterns.changes)
    if together is not None:
        graph = concepts(owned, features) if graph is None else graph
        derived.knowledge.extend(procedures.compose(patterns, together))
        derived.knowledge.schemas += dreams.dream(patterns, graph)
        derived.established |= dreams.established(patterns, graph)


def _apply_sums(knowledge: Knowledge, notes: Sequence[Note]) -> None:
    """Add the noised counts that an erasure of events only has left, to a surviving event's schema, or an action."""
    for note in notes:
        sums = note.says(details.Sums)
        holders = (
            position
            for position, schema in enumerate(knowledge.schemas)
            if schema.form == "pattern" and sums.anchor in knowledge.members.get(schema.key, ())
        )
        if (position := next(holders, None)) is None:
            if not sums.action:
                continue
            position = len(knowledge.schemas)
            knowledge.schemas.append(_schema_of_action(sums.action, note))
        schema = knowledge.schemas[position]
        knowledge.schemas[position] = worded(
            schema._replace(
                support=schema.support + sums.support,
                successes=schema.successes + sums.successes,
                failures=schema.failures + sums.failures,
            )
        )


def _schema_of_action(action: str, note: Note) -> Schema:
    schema = Schema(note.target, note.project, note.agent, user=note.user, pattern=action, action=action)
    return schema._replace(first_ts=note.at, last_ts=note.at, touched_at=note.at, confidence=0.5)


def _apply_notes(knowledge: Knowledge, notes: Sequence[Note]) -> None:
    schemas = {schema.key: schema for schema in knowledge.schemas}
    schemas |= overlay(notes, schemas.get)
    knowledge.schemas = list(schemas.values())
