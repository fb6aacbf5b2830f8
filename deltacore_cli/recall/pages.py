"""One page of all kinds of memory, by score."""

from itertools import compress

import numpy as np
from msgspec import Struct

from deltacore_cli.recall.context import QueryContext
from deltacore_cli.recall.cutting import Cut
from deltacore_cli.recall.packet import Memory
from deltacore_cli.recall.ranking import Ranking
from deltacore_cli.recall.schemas import Match


class Page(Struct, frozen=True):
    """Only these events and schemas are read and described, however deep the page lies."""

    others: list[Memory]
    events: Ranking
    schemas: list[Match]
    other_matches: int  # on any page


def of(context: QueryContext, cut: Cut, others: list[Memory]) -> Page:
    query = context.query
    scores = np.array(
        [*(memory.score for memory in others), *cut.events.scores, *(match.score for match in cut.schemas)]
    )
    is_shown = np.zeros(len(scores), bool)
    is_shown[np.argsort(-scores.round(6), kind="stable")[query.offset : query.depth]] = True
    of_others, of_events, of_schemas = np.split(is_shown, [len(others), len(others) + len(cut.events.rows)])
    return Page(
        others=list(compress(others, of_others)),
        events=cut.events.take(of_events),
        schemas=list(compress(cut.schemas, of_schemas)),
        other_matches=len(others),
    )
