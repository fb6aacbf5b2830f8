"""Answering a query: filter, rank the events and then the schemas, cut both to k, and describe what is left."""

import time
from collections.abc import Mapping
from functools import partial

import numpy as np
from msgspec.structs import replace

from deltacore_cli.core.workspace import Workspace
from deltacore_cli.models import choice
from deltacore_cli.recall import (
    cutting,
    dates,
    events,
    filters,
    memories,
    pages,
    profiles,
    recipe,
    rules,
    schemas,
    situations,
    updates,
)
from deltacore_cli.recall.context import QueryContext
from deltacore_cli.recall.governor import Budget
from deltacore_cli.recall.packet import Memory, Packet
from deltacore_cli.recall.query import Query
from deltacore_cli.recall.ranking import Ranking
from deltacore_cli.recall.relevance import SearchText
from deltacore_cli.trust import canaries
from store_format import usage
from store_format.arrays import Array
from store_format.usage import Use

_RERANKED_CHARACTERS = 10_000


def search(workspace: Workspace, query: Query, *, noted: bool = True) -> Packet:
    """Unless it is `noted`, the query does not count as a use."""
    packet, use = consult(workspace, query)
    if noted:
        usage.record(workspace.root, use)
    return packet


def consult(workspace: Workspace, query: Query) -> tuple[Packet, Use]:
    """The answer, and the use that it would count as."""
    started = time.perf_counter()
    context, use = _prepare(workspace, query)
    labelled = filters.by_label(context)
    allowed = filters.by_quality(context, labelled)
    needs_events = query.wants("event") or query.wants("belief")
    ranked_events = events.rank(context, allowed if needs_events else np.zeros_like(allowed))
    if query.rerank and query.text:
        ranked_events = replace(ranked_events, ranking=_reranked(workspace, context, ranked_events.ranking))
    updated = updates.apply(context, ranked_events.ranking, allowed)
    ranked_events = replace(ranked_events, ranking=updated.ranking)
    ranked_schemas = schemas.rank(context, labelled, ranked_events)
    page = pages.of(
        context, cutting.cut(context, updated.ranking, ranked_schemas.best), _others(context, ranked_events)
    )
    packet = _packet(context, page, ranked_events, ranked_schemas.total, allowed, updated.revisions)

    elapsed = round((time.perf_counter() - started) * 1e6)
    return packet, use._replace(microseconds=elapsed, seqs=_recalled(context, page) if query.text else [])


def _prepare(workspace: Workspace, query: Query) -> tuple[QueryContext, Use]:
    settings, now, text = workspace.settings, workspace.now(), query.text or ""
    period = query.period(settings.calendar, now)
    view = workspace.view(period.as_of, superseded=query.include_superseded, tainted=query.include_tainted)
    embed = partial(choice.query_vector, workspace, view)
    context = QueryContext(
        view=view,
        query=query,
        settings=settings,
        now=now if period.as_of is None else period.as_of,
        period=period,
        asked=replace(SearchText.of(text, embed(text)), periods=dates.periods(text, settings.calendar, now)),
        situation=SearchText.of(query.context, embed(query.context)) if query.context else None,
        embed=embed,
        budget=Budget(settings.recall.max_cost_ms if query.max_cost_ms is None else query.max_cost_ms),
    )
    with context.budget.paused():
        situation, use = situations.carry(workspace, context, Use(now, 0, canary=canaries.aimed_at(text)))
    return replace(context, situation=situation), use


def _reranked(workspace: Workspace, context: QueryContext, ranking: Ranking) -> Ranking:
    if not len(ranking.rows) or (context.query.max_cost_ms is not None and not context.budget.allows()):
        return ranking
    with context.budget.paused():  # it was asked for, and costs the routers nothing
        best = context.view.snapshot.events(ranking.rows[: context.settings.recall.rerank_depth])
        judged = choice.reranker(workspace).scores(
            context.asked.text, [event.passage[:_RERANKED_CHARACTERS] for event in best]
        )
    gains = np.zeros(len(ranking.rows))
    gains[: len(best)] = recipe.RERANKER * (judged - judged.min())
    ranking = ranking.adding(reranker=gains)
    return ranking.take(np.argsort(-ranking.scores, kind="stable"))


def _others(context: QueryContext, ranked: events.Ranked) -> list[Memory]:
    """The memories that are neither events nor schemas."""
    query, best_score = context.query, float(ranked.ranking.scores[:1].sum())
    return [
        *(rules.rank(context) if query.wants("rule") else []),
        *(memories.of_beliefs(context, ranked.ranking) if query.wants("belief") else []),
        *(profiles.answer(context, best_score) if query.wants("profile") else []),
    ]


def _packet(
    context: QueryContext,
    page: pages.Page,
    ranked: events.Ranked,
    matching_schemas: int,
    allowed: Array,
    revisions: Mapping[int, updates.Revision],
) -> Packet:
    query = context.query
    counts, matching_events = cutting.counts(context.view.snapshot, page.events.rows, ranked.matches, allowed)
    results = [
        *page.others,
        *memories.of_events(context, page.events, counts, revisions),
        *memories.of_schemas(page.schemas, context.now, context.settings, all_events=query.include_deltas),
    ]
    results = _ordered(results, query)
    total = page.other_matches + matching_schemas
    if query.wants("event"):
        total += matching_events
    return Packet(
        query=query.text,
        total_matches=total,
        count_exceeded=total > query.offset + sum(memory.count for memory in results),
        results=results,
        answered=bool(total or results or not query.text),
        offset=query.offset,
        cut_short=context.budget.exceeded,
    )


def _ordered(results: list[Memory], query: Query) -> list[Memory]:
    results = sorted(results, key=lambda memory: -memory.score)
    if query.sort == "time":
        results.sort(key=lambda memory: memory.ts.removesuffix("Z"), reverse=True)
    return results


def _recalled(context: QueryContext, chosen: pages.Page) -> list[int]:
    """The sequence numbers of the events, and then the numbers by which `usage` knows the plain schemas."""
    plain = (match.entry for match in chosen.schemas if match.entry.schema.form == "pattern")
    firsts = [usage.of_schema(int(seq)) for entry in plain for seq in entry.members[:1]]
    return [*context.view.columns.seq[chosen.events.rows].tolist(), *firsts]
