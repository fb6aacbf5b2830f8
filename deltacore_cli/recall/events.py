"""Ranking events: by relevance, then by the other routers, with equal texts folded together."""

from dataclasses import dataclass

import numpy as np

from deltacore_cli.recall import association, gating, routers, selection
from deltacore_cli.recall.inquiry import Inquiry
from deltacore_cli.recall.ranking import Ranking, nearness
from store_format.arrays import Array

_LENT = ("neighbours", "episode", "causal")


@dataclass(frozen=True)
class Ranked:
    ranking: Ranking  # best first, with no two saying the same
    matches: Array  # for each row, whether it surely matches
    best: float = -np.inf  # the highest relevance among them


def rank(inquiry: Inquiry, allowed: Array) -> Ranked:
    query, snapshot = inquiry.query, inquiry.view.snapshot
    if not query.text or not allowed.any():
        return _latest(inquiry, allowed)
    found = inquiry.relevance.candidates(allowed, query.k)
    matches = allowed if query.by_label else found.matches
    ranking = Ranking(found.rows, found.factors).take(found.related | query.by_label)
    best = ranking.scores.max(initial=-np.inf)
    ranking = association.associate(inquiry, ranking, allowed, matches)
    # Lying beside a match, or being tied to it, brings an event into view and does not make it a near-equal.
    own = ranking.scores - sum(ranking.factors.get(name, 0) for name in _LENT)
    near = nearness(own, own.max(initial=-np.inf))
    if inquiry.context and len(ranking.rows):
        ranking = gating.gate(inquiry, inquiry.context, ranking, near)
    if not query.routes("semantic"):
        ranking = Ranking(
            ranking.rows, {name: part for name, part in ranking.factors.items() if name not in found.factors}
        )
    ranking = routers.route(inquiry, ranking, near)
    order = np.lexsort((-ranking.rows, -snapshot.values("ts", ranking.rows), -near.round(9), -ranking.scores.round(9)))
    return Ranked(ranking.take(order[selection.one_each(snapshot, ranking.rows[order])]), matches, best)


def _latest(inquiry: Inquiry, allowed: Array) -> Ranked:
    snapshot, k = inquiry.view.snapshot, inquiry.query.k
    times = snapshot.column("ts")
    rows = selection.best_varied(snapshot, times, np.flatnonzero(allowed), k, k)
    rows = rows[np.lexsort((-rows, -times[rows]))]
    return Ranked(Ranking(rows[selection.one_each(snapshot, rows)], {}), allowed)
