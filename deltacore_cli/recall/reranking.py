"""A second look at the best events, by a model that reads each together with the question."""

import numpy as np

from deltacore_cli.models.choice import Reranker
from deltacore_cli.recall import recipe, snippets, surroundings, turns
from deltacore_cli.recall.context import QueryContext
from deltacore_cli.recall.ranking import Ranking
from store_format.arrays import Array
from store_format.events import Event

_READ, _LEAD_IN = 1400, 200  # characters of an event, which about fill the model's window, and of the turn before


def apply(context: QueryContext, ranking: Ranking, reranker: Reranker) -> Ranking:
    """With the factor `reranker`, which is never negative, so that the events it did not read stay below."""
    best = ranking.rows[: context.settings.recall.rerank_depth]
    judged = reranker.scores(context.asked.text, passages(context, best))
    gains = np.zeros(len(ranking.rows))
    gains[: len(best)] = recipe.RERANKER * (judged - judged.min())
    ranking = ranking.adding(reranker=gains)
    return ranking.take(np.argsort(-ranking.scores, kind="stable"))


def passages(context: QueryContext, rows: Array) -> list[str]:
    """A turn comes with its speaker and after the end of the turn before, without which a reply may mean nothing."""
    view = context.view
    before = surroundings.neighbours(view, rows)[-1]
    is_turn = turns.are_turns(view, rows)
    follows = is_turn & (before >= 0) & turns.are_turns(view, before.clip(0))
    lead_ins = iter(context.events(before[follows]))
    texts = []
    for event, is_said, has_lead_in in zip(view.snapshot.events(rows), is_turn, follows, strict=True):
        text = _part_that_matched(context, event)
        if is_said and not text.casefold().startswith(f"{event.actor}:".casefold()):
            text = f"{event.actor}: {text}"
        texts.append(f"{next(lead_ins).text[-_LEAD_IN:]} {text}" if has_lead_in else text)
    return texts


def _part_that_matched(context: QueryContext, event: Event) -> str:
    passage = event.passage
    if len(passage) <= _READ:
        return passage
    return snippets.widened(passage, context.snippets.passage(passage).text, _READ) or passage[:_READ]
