"""How well memories answer a question, from 0 to 1."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from deltacore_cli.recall import questions, recipe, similarity, snippets, turns
from deltacore_cli.recall.context import QueryContext
from deltacore_cli.recall.ranking import Ranking
from deltacore_cli.recall.recipe import Signs
from deltacore_cli.recall.signs import Passage, Question
from deltacore_cli.recall.updates import Revision
from store_format.events import Event

JUDGED = 5  # the best events and schemas, on whatever page

_WHOLE, _OPENING = 700, 160  # characters
_OF_THE_TIME = 0.5  # closeness
_FEW = 5  # events
_LEAST_COSINE, _LEAST_LENT = 0.2, 0.5
_FOUND = 0.95  # the match of a passage with all the keywords, or with the code, that were looked up
_COVERED = 0.6  # the least of one that has all that a question speaks of, however unlike their vectors are


class Judge:
    def __init__(self, context: QueryContext) -> None:
        self._context, self._question = context, Question(context)
        text = context.asked.text
        # Keywords and requests want whatever bears on them, as does a question in a language that the model lacks.
        self._is_strict = questions.is_question(text) and self._question.is_understood
        self._prior = self._question.vastness * (recipe.VAST + recipe.UNKNOWN * self._question.unknown_share)
        self._prior += 0 if self._is_strict else recipe.LOOKUP

    @cached_property
    def _singled_out(self) -> float:
        """Where little was said on the days that are asked about, the time stands in for the words that are missing."""
        view, when = self._context.view, self._context.asked.when
        if not (when.is_binding and when.is_brief):
            return 0
        of_the_time = int(np.count_nonzero(view.visible & view.columns.ts.test(when.holds)))
        return recipe.OF_THE_DAY * min(_FEW / max(of_the_time, 1), 1)

    def of_events(self, ranking: Ranking, revisions: Mapping[int, Revision]) -> list[float]:
        """An update may share no word with the question. It matches as well as what it replaced, and the reverse."""
        events = self._context.events(ranking.rows)
        of_rows = [revisions.get(row, Revision()) for row in ranking.rows.tolist()]
        versions = _versions(events, of_rows)
        # A state holds from when it is told until it is replaced, so the day of telling says nothing against it.
        matches = [
            self.match(passage._replace(versions=texts, closeness=1.0) if texts else passage)
            for passage, texts in zip(passages(self._context, ranking), versions, strict=True)
        ]
        positions = {(event.user, event.id): position for position, event in enumerate(events)}
        linked = list(matches)
        for position, (event, revision) in enumerate(zip(events, of_rows, strict=True)):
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
        if passage.closeness == 1 and not passage.versions:
            odds += self._singled_out
        if self._question.wanted == "number" and not signs.coverage:
            odds += recipe.OTHER_NUMBER * signs.statement_other_thing
        if not self._is_strict and not (signs.statement_half_shared or signs.statement_missing_names):
            odds += recipe.TOPIC * signs.statement
        if not (signs.coverage or signs.cosine >= _LEAST_COSINE or signs.lent >= _LEAST_LENT or when.is_binding):
            odds += recipe.NO_SIGN
        match = 1 / (1 + math.exp(-min(max(odds, -30), 30)))
        return round(max(match, self._least(signs) if is_of_the_time else 0), 4)

    def _least(self, signs: Signs) -> float:
        """What its words alone make sure of."""
        if not self._question.rarities or signs.coverage < 1 - 1e-9:
            return 0
        if not self._is_strict or self._question.is_about_a_code:
            return _FOUND
        return 0 if signs.missing_kind or signs.other_speaker else _COVERED


def _versions(events: Sequence[Event], revisions: Sequence[Revision]) -> list[str]:
    """For each event, the statements that it surely replaced, and the one among them that replaced it."""
    sentences = {(event.user, event.id): revision.sentence for event, revision in zip(events, revisions, strict=True)}
    versions = []
    for event, revision in zip(events, revisions, strict=True):
        replacement = revision.updated_by and sentences.get((event.user, revision.updated_by))
        versions.append(" ".join(filter(None, [*(said.text for said in revision.history), replacement])))
    return versions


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
