"""One page of all kinds of memory, by score."""

from itertools import compress

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from deltacore_cli.recall.context import QueryContext
from deltacore_cli.recall.cutting import Cut
from deltacore_cli.recall.packet import Memory
from deltacore_cli.recall.ranking import Ranking, score_of
from deltacore_cli.recall.schemas import Match

_LEAD = 1.0


class Page(Struct, frozen=True):
    """Only these events and schemas are read and described, however deep the page lies."""

    answers: list[Memory]  # those that the form of the question calls for
    others: list[Memory]
    events: Ranking
    schemas: list[Match]
    all_answers: list[Memory]  # of all pages
    all_others: list[Memory]  # likewise, best first


def of(context: QueryContext, answers: list[Memory], others: list[Memory], cut: Cut) -> Page:
    query = context.query
    scores = [
        *(memory.score for memory in others),
        *cut.events.scores.tolist(),
        *(match.score for match in cut.schemas),
    ]
    answers = [_leading(memory, max([0.0, *scores]) + _LEAD) for memory in answers]
    ranked = np.array([*(memory.score for memory in answers), *scores]).round(6)
    is_shown = np.zeros(len(ranked), bool)
    is_shown[np.argsort(-ranked, kind="stable")[query.offset : query.depth]] = True
    of_answers, of_others, of_events, of_schemas = np.split(
        is_shown, np.cumsum([len(answers), len(others), len(cut.events.rows)])
    )
    return Page(
        answers=list(compress(answers, of_answers)),
        others=list(compress(others, of_others)),
        events=cut.events.take(of_events),
        schemas=list(compress(cut.schemas, of_schemas)),
        all_answers=answers,
        all_others=sorted(others, key=lambda memory: -memory.score),
    )


def _leading(memory: Memory, score: float) -> Memory:
    factors = memory.factors | {"place": round(score - memory.score, 6)}
    return replace(memory, score=score_of(factors), factors=factors, match=1.0)
