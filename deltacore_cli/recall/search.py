"""Answering a query: filter, rank the events and then the other kinds, cut out the page, and describe it."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
from msgspec.structs import replace

from deltacore_cli.core import references
from deltacore_cli.core.view import View
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.episodes import names
from deltacore_cli.models import choice
from deltacore_cli.recall import (
    activity,
    assembly,
    copies,
    cutting,
    decoys,
    events,
    filters,
    memories,
    pages,
    passages,
    profiles,
    reranking,
    rules,
    schemas,
    situations,
    updates,
)
from deltacore_cli.recall.context import QueryContext
from deltacore_cli.recall.dates import When
from deltacore_cli.recall.governor import Budget
from deltacore_cli.recall.packet import Memory, Packet
from deltacore_cli.recall.query import Query
from deltacore_cli.recall.ranking import Ranking
from deltacore_cli.recall.relevance import SearchText
from store_format import usage
from store_format.arrays import Array
from store_format.usage import Use

_LEAST_FOLDED = 15  # places, so that an update finds the same events on any first page
_WHOLE_ID = 32  # characters; a hook asks for each new session by its whole id, and must not wait for a search


def search(workspace: Workspace, query: Query) -> Packet:
    return deliver(workspace, query, *consult(workspace, query))


def deliver(workspace: Workspace, query: Query, packet: Packet, use: Use) -> Packet:
    """An answer counts as a use, and may trip a canary, only once it goes to the caller."""
    usage.record(workspace.root, use)
    return decoys.guarded(workspace, query, packet)


def consult(workspace: Workspace, query: Query, among: Callable[[View], Array] | None = None) -> tuple[Packet, Use]:
    """The answer, and the use that it would count as. `among` gives a mask, as one more filter."""
    started = time.perf_counter()
    context, use = prepare(workspace, query)
    labelled = filters.by_label(context)
    if among:
        labelled &= among(context.view)
    allowed = filters.by_quality(context, labelled)
    ranked = _ranked_events(workspace, context, allowed)
    answers = _direct_answers(context, allowed)
    ranked = _beside(context, answers, ranked)
    ranked_schemas = schemas.Ranked([], 0) if _has_episodes(answers) else schemas.rank(context, labelled, ranked)
    cut = cutting.cut(context, ranked.ranking, ranked_schemas.best)
    page = pages.of(context, answers, _others(context, allowed, ranked.ranking, answers), cut)
    packet = assembly.packet(context, page, ranked, ranked_schemas, allowed)

    elapsed = round((time.perf_counter() - started) * 1e6)
    return packet, use._replace(microseconds=elapsed, seqs=_recalled(context, page) if query.text else [])


def prepare(workspace: Workspace, query: Query) -> tuple[QueryContext, Use]:
    settings, now, text = workspace.settings, workspace.now(), query.text or ""
    period = query.period(settings.calendar, now)
    view = workspace.view(period.as_of, superseded=query.include_superseded, tainted=query.include_tainted, narrow=True)
    if query.episode and len(query.episode) < _WHOLE_ID:
        query = replace(query, episode=names.meant(view, query.episode))
    embed = partial(choice.query_vector, workspace, view)
    as_if = now if period.as_of is None else period.as_of
    context = QueryContext(
        view=view,
        query=query,
        settings=choice.suited(settings, view.snapshot),
        now=as_if,
        period=period,
        asked=SearchText.dated(text, When.of(text, settings.calendar, as_if), view, embed),
        situation=SearchText.of(query.context, embed(query.context)) if query.context else None,
        embed=embed,
        budget=Budget(settings.recall.max_cost_ms if query.max_cost_ms is None else query.max_cost_ms),
    )
    with context.budget.paused():
        situation, use = situations.carry(workspace, context, Use(now, 0))
    return replace(context, situation=situation), use


def _reranked(workspace: Workspace, context: QueryContext, ranking: Ranking) -> Ranking:
    if not len(ranking.rows) or (context.query.max_cost_ms is not None and not context.budget.allows()):
        return ranking
    with context.budget.paused():  # it was asked for, and costs the routers nothing
        return reranking.apply(context, ranking, choice.reranker(workspace))


def _ranked_events(workspace: Workspace, context: QueryContext, allowed: Array) -> events.Ranked:
    """Updates come last, since a reranker prefers the outdated statement."""
    query = context.query
    needs_events = query.wants("event") or query.wants("belief") or "episode" in query.kind
    ranked = events.rank(context, allowed if needs_events else np.zeros_like(allowed))
    ranking = passages.apply(context, ranked.ranking)
    if query.rerank and query.text:
        ranking = _reranked(workspace, context, ranking)
    folded = copies.fold(context.view, ranking, max(query.depth, _LEAST_FOLDED))
    updated = updates.apply(context, folded.ranking, allowed)
    return replace(ranked, ranking=updated.ranking, copies=folded.copies, revisions=updated.revisions)


def _direct_answers(context: QueryContext, allowed: Array) -> list[Memory]:
    """What the form of the question calls for: episodes, a part of the profile, or the rules that apply."""
    query = context.query
    if not query.text:
        return []
    if query.wants("episode") and activity.is_asked_about(context, allowed):
        from deltacore_cli.recall import episodes

        return episodes.of_the_activity(context, allowed)
    return [
        *rules.applicable(context),
        *(profiles.answer(context) if query.wants("profile") else []),
    ]


def _beside(context: QueryContext, answers: list[Memory], ranked: events.Ranked) -> events.Ranked:
    """The events that add to the direct answers: not those that a rule quotes, nor those that only share "doing"."""
    view = context.view
    quoting = (memory for memory in answers if memory.rule and memory.rule["origin"] != "learned")
    if _has_episodes(answers):
        is_kept = view.columns.ts.test(context.asked.when.holds)
    elif quoted := [id for memory in quoting for id in memory.provenance]:
        is_kept = np.ones(len(view.snapshot), bool)
        is_kept[references.rows_by_id(view.snapshot, view.scope.project, quoted)] = False
    else:
        return ranked
    return replace(ranked, ranking=ranked.ranking.take(is_kept[ranked.ranking.rows]), matches=ranked.matches & is_kept)


def _has_episodes(answers: list[Memory]) -> bool:
    return any(memory.kind == "episode" for memory in answers)


def _others(context: QueryContext, allowed: Array, ranking: Ranking, answers: list[Memory]) -> list[Memory]:
    """The kinds that come only on request."""
    query = context.query
    others = rules.rank(context) if query.wants("rule") else []
    if query.wants("belief"):
        others += memories.of_beliefs(context, ranking)
    if "episode" in query.kind and not _has_episodes(answers):
        from deltacore_cli.recall import episodes

        others += episodes.rank(context, allowed, ranking)
    given = {memory.id for memory in answers}
    return [memory for memory in others if memory.id not in given]


def _recalled(context: QueryContext, chosen: pages.Page) -> list[int]:
    """The sequence numbers of the events, and then the numbers by which `usage` knows the plain schemas."""
    plain = (match.entry for match in chosen.schemas if match.entry.schema.form == "pattern")
    firsts = [usage.of_schema(int(seq)) for entry in plain for seq in entry.members[:1]]
    return [*context.view.columns.seq[chosen.events.rows].tolist(), *firsts]
