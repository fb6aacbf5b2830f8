"""Which events and schemas make the first places, and how many they stand for."""

import math
from collections.abc import Mapping
from functools import partial
from itertools import chain

import numpy as np
from msgspec import Struct

from deltacore_cli.recall.context import QueryContext
from deltacore_cli.recall.ranking import Ranking
from deltacore_cli.recall.schemas import Match
from store_format import arrays
from store_format.arrays import Array
from store_format.snapshot import Snapshot

_SUMMED_UP = 4  # events
_SUMMARY_PLACE = 10
_STEP = 1e-5  # the least difference that scores keep


class Cut(Struct, frozen=True):
    events: Ranking
    schemas: list[Match]


def cut(context: QueryContext, ranked_events: Ranking, best_schemas: list[Match]) -> Cut:
    """Those up to the end of the page. No place depends on where that is, so pages neither overlap nor skip."""
    query = context.query
    if not query.wants("event"):
        ranked_events = ranked_events.take(slice(0))
    scores, making_way = ranked_events.scores.round(6), np.zeros(len(ranked_events.rows))
    share = context.settings.recall.schema_share
    events, schemas = 0, list[Match]()
    for place in range(1, min(query.depth, len(scores) + len(best_schemas)) + 1):
        waiting = best_schemas[len(schemas)] if len(schemas) < len(best_schemas) else None
        # Schemas take only their share while events can fill the rest.
        has_room = len(schemas) < math.ceil(round(share * place, 6))
        wants_summary = place >= _SUMMARY_PLACE and not schemas
        if waiting and (
            events == len(scores)
            or (has_room and round(waiting.score, 6) > scores[events])
            or (has_room and wants_summary and _sums_up(waiting, ranked_events.rows[:_SUMMARY_PLACE]))
        ):
            if _tie(scores, events):  # pages are cut by score, so the schema needs one between the two
                scores[events:] -= 2 * _STEP
                making_way[events:] -= 2 * _STEP
            above = min([*scores[:events][-1:], *(schema.score for schema in schemas[-1:])], default=math.inf)
            schemas.append(_between(waiting, above, scores[events] if events < len(scores) else -math.inf))
        else:
            events += 1
    placed = ranked_events.adding(place=ranked_events.factors.get("place", 0) + making_way)
    return Cut(placed.take(slice(events)), schemas)


def _tie(scores: Array, position: int) -> bool:
    """Whether the score at a position is that of the one before."""
    return 0 < position < len(scores) and bool(scores[position - 1] - scores[position] < 2 * _STEP)


def _sums_up(schema: Match, rows: Array) -> bool:
    """A schema that sums up several of the events shown says more than one more of them would."""
    return int(np.count_nonzero(schema.entry.holds(rows))) >= _SUMMED_UP


def _between(schema: Match, above: float, below: float) -> Match:
    """With the factor `place`, if its own score would not put it between those two."""
    score = min(max(schema.score, below + _STEP), above)
    if abs(score - schema.score) < _STEP / 10:
        return schema
    return Match(schema.entry, schema.factors | {"place": round(float(score) - schema.score, 6)})


def counts(
    snapshot: Snapshot, shown: Array, copies: Mapping[int, list[int]], matches: Array, allowed: Array
) -> tuple[Array, int]:
    """How many events each shown row stands for, with its near-copies, and how many match in all."""
    groups = [[row, *copies.get(row, ())] for row in shown.tolist()]
    rows = np.fromiter(chain.from_iterable(groups), np.int64)
    owners = np.repeat(np.arange(len(shown)), list(map(len, groups)))
    statements, passages = snapshot.statements(rows), snapshot.columns.passage[rows]
    order = np.argsort(statements)
    alike = np.flatnonzero(allowed & snapshot.columns.passage.test(partial(arrays.among, wanted=passages)))
    places = arrays.locate(statements[order], snapshot.statements(alike))
    row_counts = np.bincount(owners[order[places[places >= 0]]], minlength=len(shown))
    return row_counts.clip(1), int(np.count_nonzero(matches) + np.count_nonzero(~matches[alike[places >= 0]]))
