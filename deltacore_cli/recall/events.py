"""Ranking events: by relevance, then by the other routers, with equal texts folded together."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from deltacore_cli.recall import association, copies, event_features, gating, routers, selection, turns
from deltacore_cli.recall.context import QueryContext
from deltacore_cli.recall.ranking import Ranking, nearness
from deltacore_cli.recall.updates import Revision
from store_format import arrays
from store_format.arrays import Array

_LENT = ("neighbours", "episode", "causal")
_WIDENING = 4


class Ranked(Struct, frozen=True):
    ranking: Ranking  # best first, with no two saying the same
    matches: Array  # for each row, whether it surely matches
    best_relevance: float = -np.inf  # before the other routers
    copies: dict[int, list[int]] = {}  # the near-copies of a row, once they are folded
    revisions: dict[int, Revision] = {}  # by row, once updates are applied


def rank(context: QueryContext, allowed: Array) -> Ranked:
    """A deeper page searches more widely. That leaves the earlier places as they were, so pages fit together."""
    if not context.query.text or not allowed.any():
        return _latest(context, allowed)
    wanted = context.settings.recall.candidates
    ranked = _best(context, allowed, wanted)
    while wanted < min(context.query.depth, int(np.count_nonzero(allowed))):
        settled = ranked.ranking.take(slice(2 * wanted))
        wanted *= _WIDENING
        wider = _best(context, allowed, wanted)
        ranked = replace(wider, ranking=_continued(context, settled, wider.ranking))
    return ranked


def _continued(context: QueryContext, settled: Ranking, wider: Ranking) -> Ranking:
    """The settled events, then the others. The factor `place` keeps any of those from scoring higher."""
    statements = context.view.snapshot.statements
    rest = wider.take(~arrays.among(statements(wider.rows), statements(settled.rows)))
    return settled.followed_by(rest.adding(place=(settled.scores.min(initial=np.inf) - rest.scores).clip(max=0)))


def _best(context: QueryContext, allowed: Array, wanted: int) -> Ranked:
    query, snapshot = context.query, context.view.snapshot
    candidates = context.relevance.candidates(allowed, wanted)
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
    return Ranked(_varied(context, ranking.take(unrepeated)), matches, best_relevance)


def _varied(context: QueryContext, ranking: Ranking) -> Ranking:
    """With the factor `variety`, by which further turns of one conversation make way for those of others."""
    if not context.query.routes("semantic"):
        return ranking
    crowding = turns.crowding(context.view, ranking.rows, ranking.scores)
    ranking = ranking.adding(variety=-context.recipe.variety * crowding)
    return ranking.take(np.argsort(-ranking.scores.round(9), kind="stable"))


def _latest(context: QueryContext, allowed: Array) -> Ranked:
    snapshot, count = context.view.snapshot, 2 * context.query.depth + copies.AHEAD  # some may be near-copies
    times = snapshot.columns.ts.whole
    rows = selection.best_varied(snapshot, times, np.flatnonzero(allowed), count, count)
    rows = rows[np.lexsort((-rows, -times[rows]))]
    return Ranked(Ranking(rows[selection.one_each(snapshot, rows)], {}), allowed)
