"""A second look at the best long events, if a call is among them.

A call's vector holds only its gist, and the index knows its words, but not whether those stand together. What was said
beside it gets the same look, or it would lose its place. In a chat alone that does no good.
"""

import numpy as np

from deltacore_cli.recall.context import QueryContext
from deltacore_cli.recall.keywords import BRIEF
from deltacore_cli.recall.ranking import Ranking

_READ = 20  # places


def apply(context: QueryContext, ranking: Ranking) -> Ranking:
    """With the factor `passage`, by which an event's keywords count as much as its best passage's would alone."""
    if not (context.query.text and context.query.routes("semantic")):
        return ranking
    relevance, leading = context.relevance, ranking.rows[:_READ]
    columns = context.view.snapshot.at(leading)
    positions = np.flatnonzero((columns.length > BRIEF) & (relevance.bm25.scores[leading] > 0))
    if not columns.action[positions].any():
        return ranking
    rows = leading[positions]
    rarities = np.array([context.snippets.best_of(event).weight for event in context.events(rows)])
    gains = np.zeros(len(ranking.rows))
    gains[positions] = relevance.keyword_gain(rows, relevance.bm25.of_passages(rarities))
    ranking = ranking.adding(passage=gains)
    return ranking.take(np.argsort(-ranking.scores.round(9), kind="stable"))
