"""From ranked rows and schemas to the records that a caller gets."""

import json
from collections.abc import Mapping, Sequence

import numpy as np

from deltacore_cli.beliefs import beliefs
from deltacore_cli.core.settings import Settings
from deltacore_cli.core.times import iso
from deltacore_cli.episodes import credit, deltas
from deltacore_cli.episodes.records import Step
from deltacore_cli.recall import dialogue, similarity, snippets
from deltacore_cli.recall.context import QueryContext
from deltacore_cli.recall.packet import BeliefParticulars, Memory, SchemaParticulars
from deltacore_cli.recall.ranking import Ranking, score_of
from deltacore_cli.recall.updates import Revision
from deltacore_cli.schemas.catalogue import Catalogue, Entry
from store_format.arrays import Array
from store_format.events import Event
from store_format.hashing import key
from store_format.knowledge import Schema

OBSERVE_AGAIN = "this may no longer hold; observe it again"

_LATEST_EVENTS = 3  # of a schema, unless all are asked for


def of_events(
    context: QueryContext, ranking: Ranking, counts: Array, revisions: Mapping[int, Revision]
) -> list[Memory]:
    view, rows, now, settings = context.view, ranking.rows, context.now, context.settings
    believed, contradicted = beliefs.confidence_in(view, rows, now, settings.beliefs)
    utilities = credit.utility(view.snapshot, context.credits, rows, now, settings.credit)
    resolutions = _resolutions(context, rows)
    halves = dialogue.other_halves(context, rows) if context.query.text else {}
    cosines = similarity.cosines(view.snapshot, context.asked.vector, rows)
    memories = []
    for position, event in enumerate(context.events(rows)):
        row, factors = int(rows[position]), ranking.factors_at(position)
        stale, status = bool(believed[position] < settings.beliefs.stale_below), view.verdicts.status(event)
        revision = revisions.get(row, Revision())
        memories.append(
            Memory(
                id=event.id,
                kind="event",
                text=event.text,
                ts=iso(event.ts),
                snippet=_snippet(context, event, revision),
                score=score_of(factors),
                factors=factors,
                similarity=None if np.isnan(cosines[position]) else round(float(cosines[position]), 4),
                count=int(counts[position]),
                confidence=1.0 if event.confidence is None else event.confidence,
                belief_confidence=None if np.isnan(believed[position]) else round(float(believed[position]), 6),
                trust_score=event.trust,
                flags=_flags(
                    STALE=stale,
                    OUTDATED=revision.updated_by,
                    CONTRADICTED=contradicted[position],
                    DISPUTED=status == "disputed",
                    TAINTED=view.admissions.rejected[row],
                    UNVERIFIED=view.admissions.admitted[row] and not view.admissions.trusted[row],
                ),
                provenance=[event.id, *(deltas.ancestors(view, row) if event.causes else ())],
                action=event.action,
                outcome=event.outcome,
                episode=event.episode,
                entity=event.entity,
                actor=event.actor,
                agent=event.agent,
                user=event.user,
                source=event.source,
                repo=event.repo,
                branch=event.branch,
                result=event.result and json.loads(event.result),
                resolved_by=resolutions.get(row, []),
                answer=halves[row].answer if row in halves else None,
                question=halves[row].question if row in halves else None,
                later=revision.later,
                updated_by=revision.updated_by,
                history=revision.history,
                utility=round(float(utilities[position]), 6),
                status=status,
                advice=OBSERVE_AGAIN if stale else None,
                delta=deltas.delta(view, row, event, now, settings) if context.query.include_deltas else None,
            )
        )
    return memories


def _snippet(context: QueryContext, event: Event, revision: Revision) -> str:
    """An update often shares no word with the question, so its own sentence leads to the passage."""
    if revision.sentence and (passage := snippets.widened(event.text, snippets.flat(revision.sentence), snippets.ROOM)):
        return passage
    return context.snippets.of_event(event)


def of_schemas(
    scored: Sequence[tuple[Entry, dict[str, float]]], now: int, settings: Settings, *, all_events: bool
) -> list[Memory]:
    if not scored:
        return []
    entries = [entry for entry, _ in scored]
    view = entries[0].view
    shown = [entry.rows if all_events else entry.latest[-_LATEST_EVENTS:] for entry in entries]
    ids = iter(view.snapshot.ids(np.concatenate(shown)))
    memories = []
    for (entry, factors), rows in zip(scored, shown, strict=True):
        schema, status = entry.schema, view.verdicts.status(entry.schema)
        stale = schema.reliability == "stale"
        memories.append(
            Memory(
                id=schema.id,
                kind="schema",
                text=schema.text,
                ts=iso(schema.last_ts),
                score=score_of(factors),
                factors=factors,
                confidence=schema.confidence,
                trust_score=_trust(entry),
                flags=_flags(
                    STALE=stale,
                    DISPUTED=status == "disputed",
                    TAINTED=np.uint64(key(schema.id)) in view.derived(Catalogue).tainted,
                    SYNTHETIC=schema.origin == "synthetic",
                    PRIOR=schema.origin == "prior",
                ),
                provenance=[next(ids) for _ in rows],
                action=schema.action,
                agent=schema.agent,
                user=schema.user,
                repo=schema.repo,
                utility=round(entry.utility(now, settings), 6),
                status=status,
                advice=OBSERVE_AGAIN if stale else None,
                schema=_particulars(schema, entry.tier(now, settings)),
            )
        )
    return memories


def _trust(entry: Entry) -> float:
    """That of its latest events. A written schema has full trust, and one whose events are all hidden has none."""
    if len(entry.latest):
        return round(float(entry.view.columns.trust[entry.latest[-100:]].mean()), 4)
    return 0.0 if len(entry.members) else 1.0


def _particulars(schema: Schema, tier: str) -> SchemaParticulars:
    tried = schema.successes + schema.failures
    return SchemaParticulars(
        pattern=schema.pattern,
        decision=schema.decision,
        form=schema.form,
        origin=schema.origin,
        support=schema.support,
        successes=schema.successes,
        failures=schema.failures,
        error=schema.error,
        reliability=schema.reliability,
        depth=schema.depth,
        uses=schema.uses,
        success_rate=round(schema.successes / tried, 6) if tried else None,
        parts=list(schema.parts),
        tier=tier,
        worth=schema.worth,
    )


def of_beliefs(context: QueryContext, ranking: Ranking) -> list[Memory]:
    """Of the entities that the ranked events observed, each with the score of its best event."""
    view, query = context.view, context.query
    observed = view.derived(beliefs.Observations)
    observations = observed.made_by(ranking.rows)
    by_row = np.argsort(ranking.rows)
    positions = by_row[np.searchsorted(ranking.rows[by_row], observed.rows[observations])]
    best: dict[int, int] = {}  # for each entity, the position in the ranking of its best event
    for entity, position in zip(observed.things[observations].tolist(), positions.tolist(), strict=True):
        best.setdefault(entity, position)
    if query.entity:
        asked = set(observed.things_named(query.entity).tolist())
        best = {entity: position for entity, position in best.items() if entity in asked}
    if not (query.exclude_stale or query.min_confidence):
        best = dict(list(best.items())[: query.depth + 1])
    believed = beliefs.believed(view, np.array(list(best), np.uint64), context.now, context.settings.beliefs)
    memories = []
    for entity, position in best.items():
        belief, factors = believed[entity], ranking.factors_at(position)
        if belief.confidence < (query.min_confidence or 0) or (query.exclude_stale and belief.stale):
            continue
        memories.append(
            Memory(
                id=f"belief:{belief.entity}",
                kind="belief",
                text=f"{belief.entity}: {_stated(belief.state)}",
                ts=belief.observed_at,
                score=score_of(factors),
                factors=factors,
                confidence=belief.confidence,
                belief_confidence=belief.confidence,
                flags=belief.flags,
                provenance=list(dict.fromkeys(attribute.id for attribute in belief.attributes.values())),
                entity=belief.entity,
                user=belief.user,
                advice=OBSERVE_AGAIN if belief.stale else None,
                belief=BeliefParticulars(state=belief.state, distribution=belief.distribution),
            )
        )
    return memories


def _stated(state: object) -> str:
    return ", ".join(f"{name} is {value}" for name, value in state.items()) if isinstance(state, dict) else str(state)


def _flags(**raised: object) -> list[str]:
    return [name for name, value in raised.items() if value]


def _resolutions(context: QueryContext, rows: Array) -> dict[int, list[Step]]:
    if not (context.view.columns.sign[rows] < 0).any():
        return {}
    from deltacore_cli.recall import fixes

    return fixes.resolutions(context.view, rows, context.credits)
