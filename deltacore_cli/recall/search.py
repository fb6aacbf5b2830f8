"""Answering a query: filter, rank, fold equal texts together, and cut to k."""

import json
import time
from dataclasses import dataclass

import numpy as np

from deltacore_cli.errors import ModelError
from deltacore_cli.recall import dates, filters, selection
from deltacore_cli.recall.keywords import Terms
from deltacore_cli.recall.packet import Memory, Packet
from deltacore_cli.recall.query import Query
from deltacore_cli.recall.relevance import Cue, Relevance
from deltacore_cli.times import iso
from deltacore_cli.view import View
from deltacore_cli.workspace import Workspace
from store_format import arrays, usage
from store_format.arrays import Array
from store_format.events import Event

_RERANKER_WEIGHT = 0.5


@dataclass(frozen=True)
class Ranking:
    """Rows, best first, with no two saying the same."""

    rows: Array
    factors: dict[str, Array]
    matches: Array

    @property
    def scores(self) -> Array:
        return sum(self.factors.values(), np.zeros(len(self.rows)))

    def take(self, at: Array | slice) -> "Ranking":
        return Ranking(self.rows[at], {name: part[at] for name, part in self.factors.items()}, self.matches)


def search(workspace: Workspace, query: Query) -> Packet:
    started = time.perf_counter()
    view = workspace.view(query.as_of)
    allowed = filters.allowed(view, query) & (not query.kind or "event" in query.kind)
    ranking = (
        _ranked(workspace, view, query, allowed) if query.text and allowed.any() else _latest(view, query, allowed)
    )
    ranking = ranking.take(slice(query.k))
    if query.sort == "time":
        ranking = ranking.take(np.lexsort((-ranking.rows, -view.snapshot.values("ts", ranking.rows))))
    events = view.snapshot.events(ranking.rows)
    counts, total = _tally(view, ranking, allowed)
    results = [
        _memory(event, {name: float(part[at]) for name, part in ranking.factors.items()}, int(counts[at]))
        for at, event in enumerate(events)
    ]
    elapsed = round((time.perf_counter() - started) * 1e6)
    usage.record(workspace.root, usage.Use(workspace.now(), elapsed, [event.seq for event in events if query.text]))
    return Packet(query=query.text, total_matches=total, count_exceeded=total > int(counts.sum()), results=results)


def _latest(view: View, query: Query, allowed: Array) -> Ranking:
    matches = np.flatnonzero(allowed)
    times, passages = view.snapshot.column("ts"), view.snapshot.column("passage")
    rows = matches[selection.best_varied(times[matches], passages[matches], query.k, query.k)]
    return Ranking(selection.one_each(rows[np.lexsort((-rows, -times[rows]))], passages), {}, matches)


def _ranked(workspace: Workspace, view: View, query: Query, allowed: Array) -> Ranking:
    settings, text = workspace.settings, query.text or ""
    cue = Cue(
        text, Terms.of(text), _vector(workspace, view, text), dates.periods(text, settings.calendar, workspace.now())
    )
    found = Relevance(view, cue, settings.recall).candidates(allowed, query.k)
    ranking = Ranking(found.rows, found.factors, np.flatnonzero(allowed) if query.by_label else found.matches)
    if not query.by_label:
        ranking = ranking.take(found.related)
    order = np.lexsort((-ranking.rows, -view.snapshot.values("ts", ranking.rows), -ranking.scores.round(9)))
    ranking = ranking.take(selection.one_each(order, view.snapshot.values("passage", ranking.rows)))
    return _reranked(workspace, view, text, ranking) if query.rerank and len(ranking.rows) else ranking


def _vector(workspace: Workspace, view: View, text: str) -> Array | None:
    manifest = view.snapshot.manifest
    if manifest.model is None or not workspace.settings.recall.vectors:
        return None
    try:
        embedder = workspace.embedder(view.snapshot)
        return embedder.embed_query(text) if embedder else None
    except ModelError as error:
        workspace.warn(f"recall is by keyword only: {error}")
        return None


def _reranked(workspace: Workspace, view: View, text: str, ranking: Ranking) -> Ranking:
    head = view.snapshot.events(ranking.rows[: workspace.settings.recall.rerank_depth])
    judged = workspace.reranker().scores(text, [event.passage[:10_000] for event in head])
    gains = np.zeros(len(ranking.rows))
    gains[: len(head)] = _RERANKER_WEIGHT * (judged - judged.min())
    ranking = Ranking(ranking.rows, ranking.factors | {"reranker": gains}, ranking.matches)
    return ranking.take(np.argsort(-ranking.scores, kind="stable"))


def _tally(view: View, ranking: Ranking, allowed: Array) -> tuple[Array, int]:
    """How many events each result stands for, and how many match in all."""
    passages = view.snapshot.column("passage")
    shown = passages[ranking.rows]
    # A table of 16 bits of each key spares a search for every row of the store.
    likely = np.zeros(1 << 16, bool)
    likely[shown.astype(np.uint16)] = True
    rows = np.flatnonzero(allowed & likely[passages.astype(np.uint16)])
    order = np.argsort(shown)
    at = arrays.locate(shown[order], passages[rows])
    unlisted = arrays.locate(ranking.matches, rows[at >= 0]) < 0
    return np.bincount(order[at[at >= 0]], minlength=len(shown)), len(ranking.matches) + int(unlisted.sum())


def _memory(event: Event, factors: dict[str, float], count: int) -> Memory:
    factors = {name: round(part, 6) for name, part in factors.items() if round(part, 6)}
    return Memory(
        id=event.id,
        kind="event",
        text=event.text,
        ts=iso(event.ts),
        score=round(sum(factors.values(), 0.0), 6),
        factors=factors,
        count=count,
        confidence=1.0 if event.confidence is None else event.confidence,
        trust_score=event.trust,
        provenance=[event.id],
        action=event.action,
        outcome=event.outcome,
        episode=event.episode,
        entity=event.entity,
        actor=event.actor,
        agent=event.agent,
        source=event.source,
        result=event.result and json.loads(event.result),
    )
