"""Trying new knowledge before it is published."""

import heapq
import math
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from deltacore_cli.core.scope import Scope
from deltacore_cli.core.settings import Settings
from deltacore_cli.core.view import View
from deltacore_cli.models import choice
from deltacore_cli.recall import cutting, events, schemas
from deltacore_cli.recall.context import QueryContext
from deltacore_cli.recall.governor import Budget
from deltacore_cli.recall.query import Period, Query
from deltacore_cli.recall.relevance import SearchText
from deltacore_cli.schemas import completion
from store_format import arrays, narrowing
from store_format.arrays import Array, spread
from store_format.events import Event
from store_format.knowledge_index import KnowledgeIndex
from store_format.snapshot import Snapshot

_MOST_OWNERS = 8  # the largest
_PROBES = 12  # of old events, and as many of new ones
_MOST_SEARCHED = 30_000  # events, besides those around the probes
_AROUND = 500  # events on either side of a probe
_SHOWN = 10
_RIPPLES = 50
_SAME = 0.9  # the cosine from which a completed probe has found its schema
_FAITHFUL = 0.5  # the cosine from which a schema stands for one of its events


class Trial(Struct, frozen=True):
    ripple: float | None  # the share of partial probes that found their schema
    before: float | None  # the share of probes that found their event, with the old knowledge
    after: float | None
    harmed: Array  # the keys of the owners whose recall has got worse


class _Score(NamedTuple):
    asked: int
    before: int
    after: int


def trial(
    snapshot: Snapshot, rows: Array, owners: Array, knowledge_index: KnowledgeIndex, settings: Settings, now: int
) -> Trial:
    """Judge the owners that have new knowledge, each apart. `rows` are those that were learned from."""
    of_rows = snapshot.owners(rows).combined()
    chosen = np.flatnonzero(arrays.among(of_rows, owners))
    largest = heapq.nlargest(_MOST_OWNERS, arrays.groups(of_rows[chosen]), key=lambda group: len(group[1]))
    scores = {
        owner: _score(snapshot, rows[chosen[within]], knowledge_index, settings, now) for owner, within in largest
    }
    tolerated = 1 - settings.sleep.max_precision_drop
    harmed = np.array([owner for owner, score in scores.items() if score.after < score.before * tolerated], np.uint64)
    # If any is harmed, the figures are of those.
    told = [scores[owner] for owner in harmed.tolist() or scores]
    asked = sum(score.asked for score in told)
    before = round(sum(score.before for score in told) / asked, 4) if asked else None
    after = round(sum(score.after for score in told) / asked, 4) if asked else None
    return Trial(_ripple(knowledge_index, snapshot.manifest.model), before, after, harmed)


def _score(snapshot: Snapshot, rows: Array, knowledge_index: KnowledgeIndex, settings: Settings, now: int) -> _Score:
    """Ask for some of one owner's events by their own text."""
    knowledge = snapshot.manifest.knowledge
    new = snapshot.columns.seq[rows] > (knowledge.through_seq if knowledge else 0)
    probes = np.append(spread(rows[~new], _PROBES), spread(rows[new], _PROBES))
    probed = snapshot.events(probes)
    scope = Scope(*probed[0].owner)
    if len(snapshot) > 2 * _MOST_SEARCHED:
        searched = _searched(View(snapshot, scope), probes)
        snapshot, probes = narrowing.to_rows(snapshot, searched), np.searchsorted(searched, probes)
    old_view, new_view = View(snapshot, scope), View(snapshot, scope, knowledge_index=knowledge_index)
    texts = [(_search_text(snapshot, row, event), row) for row, event in zip(probes.tolist(), probed, strict=True)]
    missed = [(text, row) for text, row in texts if not _finds(new_view, text, row, _SHOWN, settings, now)]
    # A probe is lost only if it was well placed before. One that slips from the last place proves nothing.
    lost = sum(_finds(old_view, text, row, _SHOWN // 2, settings, now) for text, row in missed)
    hits = len(texts) - len(missed)
    return _Score(asked=len(texts), before=hits + lost, after=hits)


def _searched(view: View, probes: Array) -> Array:
    """The latest events, and those around the probes. It is knowledge that is on trial, and all of that competes."""
    rows = np.flatnonzero(view.in_scope)
    positions = np.searchsorted(rows, probes)
    around = arrays.spans((positions - _AROUND).clip(0), (positions + _AROUND + 1).clip(max=len(rows)))
    return arrays.distinct(np.append(rows[around], rows[-_MOST_SEARCHED:]))


def _search_text(snapshot: Snapshot, row: int, event: Event) -> SearchText:
    stored = snapshot.vectors(snapshot.manifest.model, np.array([row]))
    return SearchText.of(event.passage[:300], stored.floats()[0] if stored and len(stored.rows) else None)


def _finds(view: View, asked: SearchText, row: int, k: int, settings: Settings, now: int) -> bool:
    """Whether the first results hold the event, an equal one, or a schema that is true to it."""
    context = QueryContext(
        view=view,
        query=Query(asked.text, k=k),
        settings=choice.suited(settings, view.snapshot),
        now=now,
        asked=asked,
        situation=None,
        embed=lambda _: None,
        budget=Budget(math.inf),
        period=Period(),
    )
    ranked = events.rank(context, view.visible)
    answer = cutting.cut(context, ranked.ranking, schemas.rank(context, view.visible, ranked).best)
    if view.columns.passage.item(row) in view.columns.passage[answer.events.rows].tolist():
        return True
    holders = np.array(
        [entry.place for entry, _ in answer.schemas if entry.is_published and row in entry.rows], np.int64
    )
    centres = view.knowledge_index.vectors(view.snapshot.manifest.model)
    if centres is None or asked.vector is None:
        return bool(len(holders))
    return bool((centres.take(holders, holders).cosines(asked.vector) >= _FAITHFUL).any())


def _ripple(knowledge_index: KnowledgeIndex, model: str | None) -> float | None:
    """Complete a sample of schemas from half of their dimensions, among the schemas of their own scope."""
    if (stored := knowledge_index.vectors(model)) is None:
        return None
    owners = knowledge_index.schema_owners.combined()[stored.rows]
    patterns, completed = stored.floats(), []
    for tried in spread(np.arange(len(owners)), _RIPPLES):
        pattern, rivals = patterns[tried], patterns[owners == owners[tried]]
        partial = pattern * (np.arange(len(pattern)) % 2)
        completed.append(rivals[completion.complete(rivals, partial).argmax()] @ pattern >= _SAME)
    return round(float(np.mean(completed)), 4)
