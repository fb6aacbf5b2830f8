"""How well memories answer a question, from 0 to 1, and which of them are only padding."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from deltacore_cli.recall import questions, recipe, similarity, snippets, turns
from deltacore_cli.recall.context import QueryContext
from deltacore_cli.recall.ranking import Ranking
from deltacore_cli.recall.signs import Passage, Question
from deltacore_cli.recall.updates import Revision
from store_format import terms
from store_format.events import Event

JUDGED = 5  # the best events and schemas, on whatever page

_WHOLE, _OPENING = 700, 160  # characters
_OF_THE_TIME = 0.5  # closeness
_LEAST_COSINE, _LEAST_LENT = 0.2, 0.5
_FOUND = 0.95  # the match of a passage with all the keywords, or with the code, that were looked up
_PADDING = 0.4  # of `recall.min_match`


class Judge:
    def __init__(self, context: QueryContext) -> None:
        self._context, self._question = context, Question(context)
        text = context.asked.text
        # Keywords and requests want whatever bears on them, and other languages lack the signs of an English question.
        self._is_strict = questions.is_question(text) and terms.fold(text).replace("’", "").isascii()
        self._prior = self._question.vastness * (recipe.VAST + recipe.UNKNOWN * self._question.unknown_share)
        self._prior += 0 if self._is_strict else recipe.LOOKUP

    def of_events(self, ranking: Ranking, revisions: Mapping[int, Revision]) -> list[float]:
        """An update may share no word with the question. It matches as well as what it replaced, and the reverse."""
        events = self._context.events(ranking.rows)
        matches = list(map(self.match, passages(self._context, ranking)))
        positions = {(event.user, event.id): position for position, event in enumerate(events)}
        linked = list(matches)
        for position, (row, event) in enumerate(zip(ranking.rows.tolist(), events, strict=True)):
            revision = revisions.get(row, Revision())
            for id in (*revision.later, *(said.id for said in revision.history)):
                if (other := positions.get((event.user, id))) is not None:
                    linked[position] = max(linked[position], matches[other])
                    linked[other] = max(linked[other], matches[position])
        return linked

    def of_text(self, text: str, factors: Mapping[str, float]) -> float:
        """For a memory of another kind."""
        vectors = factors.get("vectors")
        cosine = math.nan if vectors is None else self._context.relevance.cosine_of(vectors)
        return self.match(Passage(text[: 2 * _WHOLE], cosine, (vectors or 0) + factors.get("keywords", 0)))

    def match(self, passage: Passage) -> float:
        when, signs = self._context.asked.when, self._question.signs(passage)
        is_of_the_time = passage.closeness >= _OF_THE_TIME
        if when.meanings and not self._question.rarities and not signs.other_speaker:
            return passage.closeness if passage.closeness == 1 else 0.0  # the time is all that was asked about
        weights = recipe.SIGNS_WITHOUT_VECTORS if math.isnan(passage.cosine) else recipe.SIGNS
        odds = sum(sign * weight for sign, weight in zip(signs, weights, strict=True))
        odds += self._prior + recipe.OTHER_DAY * (when.is_exact and not is_of_the_time)
        odds += recipe.OTHER_THING * signs.statement_other_thing
        if not self._is_strict and not (signs.statement_half_shared or signs.statement_missing_names):
            odds += recipe.TOPIC * signs.statement
        if not (signs.coverage or signs.cosine >= _LEAST_COSINE or signs.lent >= _LEAST_LENT or when.is_binding):
            odds += recipe.NO_SIGN
        match = 1 / (1 + math.exp(-min(max(odds, -30), 30)))
        is_lookup = not self._is_strict or self._question.is_about_a_code
        is_found = is_lookup and is_of_the_time and bool(self._question.rarities) and signs.coverage > 1 - 1e-9
        return round(max(match, _FOUND) if is_found else match, 4)


class Verdict(NamedTuple):
    match: float
    is_answered: bool
    least_match: float  # under it, a result is padding
    best_score: float  # of the memory that matches best; none that is ranked above it is padding

    @classmethod
    def of(cls, context: QueryContext, judged: list[tuple[float, float]]) -> "Verdict":
        """From the matches and scores of the best memories. All that a filter by label keeps was asked for."""
        match, score = max(judged, default=(0.0, math.inf))
        least = 0 if context.query.by_label else context.settings.recall.min_match
        return cls(match, bool(judged) and match >= least, _PADDING * least, score)

    def is_padding(self, match: float, score: float, factors: Mapping[str, float]) -> bool:
        """What a cause ties to a match need share nothing with the question."""
        is_wanted = match >= self.least_match or score > self.best_score - 1e-4 or factors.get("causal", 0) > 1
        return not (self.is_answered and is_wanted)


def passages(context: QueryContext, ranking: Ranking) -> list[Passage]:
    view, asked, rows = context.view, context.asked, ranking.rows
    cosines = similarity.cosines(view.snapshot, asked.vector, rows)
    relevance = Ranking(rows, context.relevance.direct(rows, cosines)).scores
    lent = ranking.scores - ranking.without(("neighbours", "episode")).scores
    closeness = asked.when.closeness(view, rows, relevance) if asked.when.is_binding else np.ones(len(rows))
    by_another = turns.by_another_than_named(view, rows, asked.text)
    texts = (_text(context, event) for event in context.events(rows))
    return list(map(Passage, texts, *(part.tolist() for part in (cosines, relevance, lent, closeness, by_another))))


def _text(context: QueryContext, event: Event) -> str:
    """A long text holds any word sooner or later, so only the part around the match counts."""
    if len(event.text) + len(event.result or "") + len(event.outcome or "") <= _WHOLE:
        return f"{event.passage} {event.labels}"
    snippet = context.snippets.of_event(event)
    around = snippets.widened(event.text, snippet, _WHOLE) or f"{event.text[:_OPENING]} {snippet}"
    return f"{around} {event.labels}"
