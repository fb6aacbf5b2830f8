"""Ranking schemas, on the same scale as events."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from deltacore_cli.recall import events, gating, recipe, routers
from deltacore_cli.recall.context import QueryContext
from deltacore_cli.recall.ranking import Ranking, nearness
from deltacore_cli.recall.relevance import Relevance, SearchText
from deltacore_cli.schemas import completion, usual_ways, worth
from deltacore_cli.schemas.catalogue import Catalogue, Entry
from store_format.arrays import Array
from store_format.knowledge_index import KnowledgeIndex

USUAL_WAY = "usual_way"  # the factor of a schema that is the answer to "how do I run the tests?"

_LEAD = 0.5
_ROUTED = 30  # the best; a page that reaches further takes the next as they come
_WORTH = 1.5  # the gain of a schema that tells much, over an equal match that tells nothing
_GIVE_WAY = 0.01
_MOST_EMBEDDED = 50


class Match(NamedTuple):
    entry: Entry
    factors: dict[str, float]

    @property
    def score(self) -> float:
        return sum(self.factors.values())


class Ranked(NamedTuple):
    best: list[Match]  # in order
    total: int  # that match


def rank(context: QueryContext, labelled: Array, ranked_events: events.Ranked) -> Ranked:
    """The schemas that match and pass the filters. The best events set the scale for the routers."""
    query = context.query
    if not query.wants("schema"):
        return Ranked([], 0)
    recallable = context.view.derived(Catalogue).places(synthetic=query.include_synthetic)
    matches = [match for knowledge_index, places in recallable for match in matching(context, knowledge_index, places)]
    matches.sort(key=lambda match: (-round(match.score, 9), -match.entry.support))
    if not query.text:
        matches = worth.ranked(matches, lambda match: match.entry.schema)
    best: list[Match] = []
    total = len(matches)
    for match in matches:
        if len(best) == max(query.depth, _ROUTED):
            break
        if _passes(context, match.entry, labelled):
            best.append(match)
        else:
            total -= 1
    if query.text and best:
        event_scores = ranked_events.ranking.scores[: 1 if query.wants("event") else 0]
        routed = _routed(context, best[:_ROUTED], max(ranked_events.best_relevance, best[0].score))
        best_event_score = event_scores.max(initial=-np.inf)
        routed = sorted(_with_priors_lowered(routed, best_event_score), key=lambda match: -match.score)
        best = _with_the_usual_way_first(query.text, routed, best_event_score) + best[_ROUTED:]
    return Ranked(best, total)


def matching(context: QueryContext, knowledge_index: KnowledgeIndex, places: Array) -> list[Match]:
    """Those of some schemas that are like the query's text, or all if it has none."""
    ranking = Ranking(places, {})
    if context.query.text and len(places):
        cosines, bm25 = _likeness(context, context.relevance, knowledge_index, places)
        is_alike = (cosines >= context.settings.recall.min_similarity) | (bm25 > 0)
        ranking = Ranking(places, context.relevance.factors(cosines, bm25)).take(is_alike)
    catalogue = context.view.derived(Catalogue)
    return [
        Match(catalogue.entry(knowledge_index, place), ranking.factors_at(position))
        for position, place in enumerate(ranking.rows.tolist())
    ]


def _likeness(
    context: QueryContext, relevance: Relevance, knowledge_index: KnowledgeIndex, places: Array
) -> tuple[Array, Array]:
    """The cosine and the BM25 of some schemas."""
    asked, columns = relevance.asked, knowledge_index.schemas
    cosines = np.full(len(knowledge_index), np.nan)
    if asked.vector is not None:
        if stored := knowledge_index.vectors(context.view.snapshot.manifest.model):
            cosines[stored.rows] = stored.cosines(asked.vector)
        # What was written since the last sleep has no vector yet.
        unembedded = places[np.isnan(cosines[places]) & (columns.support[places] == 0)]
        for place in unembedded[:_MOST_EMBEDDED]:
            if (vector := context.embed(knowledge_index.schema(place).text)) is not None:
                cosines[place] = vector @ asked.vector
    bm25 = relevance.bm25.score(knowledge_index.postings(asked.terms.keys), columns.length)
    return cosines[places], bm25[places]


def _passes(context: QueryContext, entry: Entry, labelled: Array) -> bool:
    """Beside events, a schema passes a filter if all its events do. Where schemas are asked for, one will do."""
    query = context.query
    is_general = query.include_general and entry.schema.repo is None  # a written schema has no events to go by
    is_narrowed = query.by_label or query.by_speaker
    if is_narrowed or (query.repo and not is_general) or query.since is not None or query.until is not None:
        passing = labelled[entry.rows]
        if not passing.any() or (is_narrowed and not query.kind and not passing.all()):
            return False
    if query.min_utility is not None and round(entry.utility(context.now, context.settings), 6) < query.min_utility:
        return False
    if query.min_confidence is not None and entry.schema.confidence < query.min_confidence:
        return False
    return not (query.exclude_stale and entry.schema.reliability == "stale")


def _routed(context: QueryContext, matches: list[Match], best_relevance: float) -> list[Match]:
    """The matches, with the routers' gains among their factors."""
    entries, scores = [match.entry for match in matches], np.array([match.score for match in matches])
    near = nearness(scores, best_relevance)
    features = {"utility": partial(_utility, context, entries), "completion": partial(_completed, context, entries)}
    status = np.array([recipe.STATUS_GAINS.get(context.view.verdicts.status(entry.schema), 0) for entry in entries])
    gains = routers.route(context, Ranking(np.arange(len(matches)), {}), near, features, status)
    gains = gains.adding(worth=_WORTH * near * np.array([worth.share(entry.schema) for entry in entries]))
    if context.weight("causal"):
        gains = gains.adding(causal=recipe.SCHEMA_LINK_SHARE * (scores[0] - scores) * _linked_to_first(entries))
    if context.situation:
        active = gating.activation(_fit(context, context.situation, entries), near)
        gains = gains.adding(context=gating.damping(active))
    if not context.query.routes("semantic"):
        matches = [Match(entry, {}) for entry in entries]
    return [Match(entry, factors | gains.factors_at(position)) for position, (entry, factors) in enumerate(matches)]


def _utility(context: QueryContext, entries: list[Entry]) -> Array:
    merits = np.array([entry.merit(context.settings) for entry in entries])
    return routers.utility(merits, np.array([entry.schema.failures > entry.schema.successes for entry in entries]))


def _completed(context: QueryContext, entries: list[Entry]) -> Array:
    """The share of each hot schema in the completed probe."""
    view, settings, shares = context.view, context.settings, np.zeros(len(entries))
    stored = view.knowledge_index.vectors(view.snapshot.manifest.model)
    if stored is None or context.asked.vector is None:
        return shares
    hot = {
        position: entry.place
        for position, entry in enumerate(entries)
        if entry.is_published and entry.utility(context.now, settings) >= settings.sleep.hot_utility
    }
    patterns = stored.take(np.fromiter(hot.values(), np.int64), np.fromiter(hot, np.int64))
    if len(patterns.rows):
        shares[patterns.rows] = completion.complete(patterns.floats(), context.asked.vector)
    return shares


def _linked_to_first(entries: list[Entry]) -> list[bool]:
    first = entries[0]
    linked = first.knowledge_index.linked(first.place) if first.is_published else ()
    return [entry.is_published and entry.place in linked for entry in entries]


def _fit(context: QueryContext, situation: SearchText, entries: list[Entry]) -> Array:
    """The relevance of each schema to the situation."""
    relevance, fit = context.relevance_to(situation), np.zeros(len(entries))
    for knowledge_index, _ in context.view.derived(Catalogue).knowledge_indexes:
        positions = [position for position, entry in enumerate(entries) if entry.knowledge_index is knowledge_index]
        places = np.array([entries[position].place for position in positions], np.int64)
        cosines, bm25 = _likeness(context, relevance, knowledge_index, places)
        fit[positions] = Ranking(places, relevance.factors(cosines, bm25)).scores
    return fit


def _with_the_usual_way_first(text: str, matches: list[Match], best_event_score: float) -> list[Match]:
    """Asked how to build, test, lint or format, what many episodes did says more than any one of them."""
    for pattern in usual_ways.asked_for(text):
        ways = [match for match in matches if match.entry.schema.pattern == pattern]
        if way := max(ways, key=lambda match: worth.of(match.entry.schema), default=None):
            gain = max(matches[0].score, best_event_score) + _LEAD - way.score
            leading = Match(way.entry, way.factors | {USUAL_WAY: round(float(gain), 6)})
            return [leading, *(match for match in matches if match is not way)]
    return matches


def _with_priors_lowered(matches: list[Match], best_event_score: float) -> Iterator[Match]:
    """A prior or a hypothesis gives way to any experience that matches."""
    ceiling = max([best_event_score, *(match.score for match in matches if match.entry.schema.origin == "learned")])
    for match in matches:
        is_guess = match.entry.schema.origin in ("prior", "synthetic")
        if is_guess and ceiling > -np.inf and match.score > ceiling - _GIVE_WAY:
            lowered = ceiling - _GIVE_WAY * (1 + np.exp(ceiling - match.score))
            yield Match(match.entry, match.factors | {"prior": round(lowered - match.score, 6)})
        else:
            yield match
