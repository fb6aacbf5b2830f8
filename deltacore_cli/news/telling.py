"""The news of a period, the most pressing first."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from deltacore_cli.core import display
from deltacore_cli.core.errors import UsageError, quote
from deltacore_cli.core.times import DAY, iso
from deltacore_cli.core.view import View
from deltacore_cli.news import lines as news_lines
from deltacore_cli.news import novelty, surges
from deltacore_cli.news.lines import Lines, Period
from deltacore_cli.news.records import News
from store_format import arrays
from store_format.arrays import Array
from store_format.snapshot import Snapshot

HEADLINES = 5

_MOST_REPORTED = 100  # by one sleep
_MOST_WEIGHED = 2000  # new kinds of line: failures first, then the latest
_MOST_UNREAD = 20_000  # lines that are read for headlines, which nobody asked to wait for
_SURGE, _FAILING_SURGE = 1.5, 4.0  # on the scale of `novelty.scores`
_EXAMPLE = 2000  # characters


class _Item(NamedTuple):
    score: float
    kind: Literal["new", "surge"]
    label: int


def since(view: View, start: int, now: int, k: int) -> list[News]:
    if not isinstance(k, int) or k < 1:
        raise UsageError(f"k must be a whole number from 1 up, not {quote(k)}")
    rows = news_lines.among(view)
    return _told(view.snapshot, rows, _in_period(view.snapshot, rows, start, now), k)


def headlines_of_day(view: View, now: int) -> list[News]:
    rows = news_lines.among(view)
    return _unasked(view.snapshot, rows, _in_period(view.snapshot, rows, now - DAY, now), HEADLINES)


def headlines_after(view: View, seq: int) -> list[News]:
    """Of what has arrived since, so that successive reports tell each thing once, and every new failure."""
    rows = news_lines.among(view)
    columns, arrived = view.columns, view.columns.seq[rows] > seq
    if not arrived.any():
        return []
    times, within = columns.ts[rows], arrived & (columns.sign[rows] < 0)
    for _, positions in arrays.groups(columns.source[rows[arrived]]):
        of_source = np.flatnonzero(arrived)[positions]
        within[of_source] |= times[of_source] >= times[of_source].max() - DAY
    news = _unasked(view.snapshot, rows, Period(within, arrived), _MOST_REPORTED)
    return [item for place, item in enumerate(news) if place < HEADLINES or item.failure or item.kind == "surge"]


def _unasked(snapshot: Snapshot, rows: Array, period: Period, k: int) -> list[News]:
    if not period.within.any() or news_lines.unread(snapshot, rows) > _MOST_UNREAD:
        return []
    return _told(snapshot, rows, period, k, unasked=True)


def _in_period(snapshot: Snapshot, rows: Array, start: int, now: int) -> Period:
    """An old log that has just arrived has its own last hours for the period."""
    times, arrivals = snapshot.columns.ts[rows], snapshot.columns.recorded_at[rows]
    recent, backlog = times >= start, np.zeros(len(rows), bool)
    for _, positions in arrays.groups(snapshot.columns.source[rows]):
        if not recent[positions].any() and len(arrived := positions[arrivals[positions] >= start]):
            recent[arrived] = times[arrived] >= times[arrived].max() - (now - start)
            backlog[arrived] = True
    return Period(recent, backlog)


def _told(snapshot: Snapshot, rows: Array, period: Period, k: int, *, unasked: bool = False) -> list[News]:
    if not period.within.any() or not (lines := Lines(snapshot, rows, period)).recent.any():
        return []
    earlier = np.bincount(lines.labels, ~lines.recent).astype(np.int64)
    items = [*_new(snapshot, lines, earlier), *_surging(lines, earlier)]
    if unasked and 2 * len(earlier) > len(lines.rows):  # among notes nearly all is new, and that is no news
        failing = set(lines.labels[lines.failed].tolist())
        items = [item for item in items if item.label in failing]
    items.sort(key=lambda item: -item.score)
    return [_news(snapshot, lines, item, int(earlier[item.label])) for item in items[:k]]


def _new(snapshot: Snapshot, lines: Lines, earlier: Array) -> Iterator[_Item]:
    firsts = np.sort(np.unique(lines.labels, return_index=True)[1])
    new = firsts[earlier[lines.labels[firsts]] == 0]
    new = np.sort(new[np.argsort(lines.failed[new], kind="stable")][-_MOST_WEIGHED:])
    if len(new):
        texts = [event.text for event in snapshot.events(lines.rows[new])]
        for score, label in zip(novelty.scores(snapshot, lines, firsts, new, texts), lines.labels[new], strict=True):
            yield _Item(score, "new", label)


def _surging(lines: Lines, earlier: Array) -> Iterator[_Item]:
    counts = np.bincount(lines.labels, lines.recent)
    frequent = np.flatnonzero(((counts >= surges.LEAST_FAILURES) & (earlier > 0))[lines.labels])
    history = int(lines.times[lines.within][0] - lines.times[0]) if lines.within.any() else 0
    for label, members in arrays.groups(lines.labels[frequent]):
        positions = frequent[members]
        times, recent, failed = lines.times[positions], lines.recent[positions], lines.failed[positions[0]]
        least = surges.LEAST_FAILURES if failed else surges.LEAST
        if history > 0 and (factor := surges.factor(times[~recent], times[recent], history, least)):
            yield _Item((_FAILING_SURGE if failed else _SURGE) + math.log10(factor), "surge", label)


def _news(snapshot: Snapshot, lines: Lines, item: _Item, earlier: int) -> News:
    positions = np.flatnonzero((lines.labels == item.label) & lines.recent)
    event = snapshot.event(int(lines.rows[positions[0]]))
    return News(
        kind=item.kind,
        pattern=display.brief(lines.pattern(positions), 400),
        count=len(positions),
        first=iso(event.ts),
        last=iso(int(lines.times[positions[-1]])),
        id=event.id,
        example=(event.passage if event.action else event.text)[:_EXAMPLE],
        failure=event.sign < 0,
        source=event.source,
        earlier=earlier,
    )
