"""Questions that episodes answer: "what was I doing yesterday?", "what did we do last session?"."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from msgspec.structs import replace

from deltacore_cli.core import regex
from deltacore_cli.core.times import MINUTE
from deltacore_cli.core.view import View
from deltacore_cli.episodes import exchanges, summaries
from deltacore_cli.episodes.exchanges import Exchanges
from deltacore_cli.recall.context import QueryContext
from deltacore_cli.recall.packet import Memory
from deltacore_cli.recall.ranking import Ranking, score_of
from store_format.arrays import Array

_RECENT, _MOST = 3, 1000  # episodes
_ONLY_THE_LAST = regex.lazy(r"\b(?:last|previous|latest) (?:time|session|conversation|chat|episode)\b")


def of_the_activity(context: QueryContext, allowed: Array) -> list[Memory]:
    """Those of the time that is named, or else the last few. They come newest first, and without scores."""
    chosen = _of_the_time(context, allowed) if context.asked.periods else _latest(context, allowed)
    return [_memory(context.view, rows) for rows in chosen]


def rank(context: QueryContext, allowed: Array, events: Ranking) -> list[Memory]:
    """For `--kind episode`: those of the best events or, without a text, the newest. One more tells of a next page."""
    count = context.query.depth + 1
    if context.query.text:
        return list(islice(_of_events(context, events), count))
    return [_memory(context.view, rows) for rows in summaries.newest(context.view, allowed, count)]


def _of_the_time(context: QueryContext, allowed: Array) -> list[Array]:
    """Of an episode that runs over a named period, only that part. A lone event tells of itself better."""
    inside = allowed & context.view.columns.ts.test(context.asked.when.holds)
    return [rows for rows in summaries.newest(context.view, inside, _MOST) if len(rows) > 1][: context.query.depth + 1]


def _latest(context: QueryContext, allowed: Array) -> list[Array]:
    count = 1 if _ONLY_THE_LAST.search(context.asked.text.lower()) else _RECENT
    latest = summaries.newest(context.view, allowed, count + 1)
    return (latest[1:] if len(latest) > 1 and _is_asking(context, latest[0]) else latest)[:count]


def _of_events(context: QueryContext, events: Ranking) -> Iterator[Memory]:
    """Each with the score of its best event."""
    view = context.view
    _, firsts = np.unique(view.snapshot.episodes(events.rows), return_index=True)
    for position in np.sort(firsts).tolist():
        (rows,) = exchanges.episodes_holding(view, events.rows[position : position + 1])
        factors = events.factors_at(position)
        yield replace(_memory(view, rows), score=score_of(factors), factors=factors)


def _is_asking(context: QueryContext, rows: Array) -> bool:
    """Whether the question comes from this episode itself: its last request is fresh, and not answered yet."""
    idle = context.now - context.view.columns.ts.item(rows[-1])
    _, requests, answers = Exchanges.of(context.view, rows)
    is_open = requests[-1] != exchanges.NONE and answers[-1] == exchanges.NONE
    return bool(is_open and idle < context.settings.ingest.episode_idle_minutes * MINUTE)


def _memory(view: View, rows: Array) -> Memory:
    episode = summaries.summarise(view, rows)
    return Memory(
        id=episode.id,
        kind="episode",
        text=episode.summary,
        ts=episode.ended,
        trust_score=round(float(view.columns.trust[rows].min()), 4),
        provenance=episode.evidence,
        episode=episode.id,
        user=episode.user,
        repo=episode.repo,
        branch=episode.branch,
    )
