"""Ranking events: by relevance, then by the other routers, with equal texts folded together."""

import numpy as np
from msgspec import Struct

from deltacore_cli.recall import association, event_features, gating, routers, selection
from deltacore_cli.recall.context import QueryContext
from deltacore_cli.recall.ranking import Ranking, nearness
from store_format.arrays import Array

_LENT = ("neighbours", "episode", "causal")


class Ranked(Struct, frozen=True):
    ranking: Ranking  # best first, with no two saying the same
    matches: Array  # for each row, whether it surely matches
    best_relevance: float = -np.inf  # before the other routers


def rank(context: QueryContext, allowed: Array) -> Ranked:
    query, snapshot = context.query, context.view.snapshot
    if not query.text or not allowed.any():
        return _latest(context, allowed)
    candidates = context.relevance.candidates(allowed, query.depth)
    ranking = Ranking(candidates.rows, candidates.factors)
    if query.by_label:
        matches = allowed
    else:
        matches, ranking = candidates.matches, ranking.take(candidates.related)
    best_relevance = ranking.scores.max(initial=-np.inf)
    ranking = association.associate(context, ranking, allowed, matches)

    # Lying beside a match, or being tied to it, brings an event into view and does not make it a near-equal.
    unaided = ranking.scores - sum(ranking.factors.get(name, 0) for name in _LENT)
    near = nearness(unaided, unaided.max(initial=-np.inf))
    if context.situation and len(ranking.rows):
        ranking = ranking.adding(context=gating.of_events(context, context.situation, ranking.rows, near))
    if not query.routes("semantic"):
        ranking = ranking.without(candidates.factors)
    features = event_features.of(context, ranking.rows, near)
    ranking = routers.route(context, ranking, near, features, event_features.status(context, ranking.rows))

    # By score, then by nearness, then the newest.
    order = np.lexsort((-ranking.rows, -snapshot.columns.ts[ranking.rows], -near.round(9), -ranking.scores.round(9)))
    unrepeated = order[selection.one_each(snapshot, ranking.rows[order])]
    return Ranked(ranking.take(unrepeated), matches, best_relevance)


def _latest(context: QueryContext, allowed: Array) -> Ranked:
    snapshot, k = context.view.snapshot, context.query.depth
    times = snapshot.columns.ts.whole
    rows = selection.best_varied(snapshot, times, np.flatnonzero(allowed), k, k)
    rows = rows[np.lexsort((-rows, -times[rows]))]
    return Ranked(Ranking(rows[selection.one_each(snapshot, rows)], {}), allowed)
