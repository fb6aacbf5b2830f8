"""Putting the current fact first. It comes after any reranking, which prefers the outdated statement."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from deltacore_cli.facts import answers, questions, rivals, sentences, threads, words
from deltacore_cli.facts.questions import Question, Wanted
from deltacore_cli.facts.records import Said
from deltacore_cli.facts.speech import Speech, Utterance
from deltacore_cli.facts.threads import Threads
from deltacore_cli.recall import selection
from deltacore_cli.recall.context import QueryContext
from deltacore_cli.recall.ranking import Ranking
from store_format import arrays
from store_format.arrays import Array

# What moves must not depend on k, or pages would overlap. Results further down are only marked.
_LEADING, _MOVING, _MARKED = 3, 10, 200
_WIDE, _NARROW = 6, 2  # turns compared with a leading result, and with another
_EMBEDDED = 6  # sentences for a query, at most
_ANCHORS = 2  # statements of one turn
_STEP = 0.01  # of score, between a result and the one that is put beside it
_NEAR_BEST = 4  # in standard deviations of relevance
_AS_GOOD = 0.15  # of likeness to the question
_MOST_LATER = 3


class Revision(Struct, frozen=True, kw_only=True):
    """Where an event stands among the statements about one thing."""

    sentence: str | None = None  # the one that is linked
    later: list[str] = []
    updated_by: str | None = None
    history: list[Said] = []  # what it replaced, newest first
    anchors: tuple[int, ...] = ()  # the rows of the results beside which it was put


class Updated(Struct, frozen=True):
    ranking: Ranking  # best first
    revisions: dict[int, Revision] = {}  # by row


def apply(context: QueryContext, ranking: Ranking, allowed: Array) -> Updated:
    """The ranking with the later statements about its best events, each moved by the factor `update`."""
    view, best = context.view, ranking.rows[: min(max(context.query.depth, _MOVING), _MARKED)]
    speech, declared = view.derived(Speech), view.derived(threads.declared)
    turns, linked = speech.turns(best).tolist(), {*declared, *declared.values()}
    if not (speech.said(turns) or any(map(speech.spoken, turns[:_LEADING]))) and linked.isdisjoint(best.tolist()):
        return Updated(ranking)
    updating = _Updating(context, ranking, allowed)
    for place, row in enumerate(best.tolist()):
        if row in linked:
            updating.follow(speech.whole(row), place)
        elif row in turns:
            updating.put_before_handed_text(row, place)
            for anchor in updating.anchors(speech.said([row]), place):
                updating.follow(anchor, place)
            updating.order_by_time(row, place)
    return Updated(updating.moved(), updating.revisions)


class _Updating:
    def __init__(self, context: QueryContext, ranking: Ranking, allowed: Array) -> None:
        self._context, self._ranking, self._allowed = context, ranking, allowed
        self._question = questions.read(context.asked.text) if context.asked.text else None
        view, embed = context.view, None if context.asked.vector is None else context.embed
        known = view.derived(Speech).turns(ranking.rows[: 2 * _LEADING]).tolist()
        self._leading = Threads(view, _WIDE, embed=embed, allowance=_EMBEDDED, question=self._question, known=known)
        self._trailing = view.derived(Threads, _NARROW)  # it depends on no question
        self._given_scores = ranking.take(slice(_MARKED)).scores
        self._scores: dict[int, float] = {}  # the new ones, by row
        self.revisions: dict[int, Revision] = {}

    def anchors(self, said: Sequence[Utterance], place: int) -> list[Utterance]:
        """The statements of a turn for which it was found. A turn is not outdated for an aside that nobody asked of."""
        said = [utterance for utterance in said if utterance.statement.may_change]
        if len(said) <= 1 or self._question is None:
            return list(said) if len(said) <= _ANCHORS else []
        question = self._question
        fits = [_fit(question, utterance) for utterance in said]
        may_have_changed = question.is_of_a_state or question.wanted is not Wanted.CURRENT
        if not max(fits) and may_have_changed and self._leads(place):
            fits = [self._leading.meanings.fit(utterance) for utterance in said[:_LEADING]]
        ranked = sorted(zip(fits, said, strict=False), key=lambda pair: -pair[0])
        return [utterance for fit, utterance in ranked[:_ANCHORS] if fit > 0.8 * max(fits)]

    def follow(self, anchor: Utterance, place: int) -> None:
        leads = self._leads(place)
        linker = self._leading if leads else self._trailing
        thread = linker.thread(anchor)
        sequel = linker.after(thread[-1])
        doubtful = sorted([*sequel.likely, *sequel.related], key=lambda later: later.order)[-_MOST_LATER:]
        self._note(anchor, thread, doubtful)
        if self._question is None or place >= _MOVING or not (thread[1:] or doubtful):
            return
        score = max(float(self._given_scores[place]), self._scores.get(anchor.row, -np.inf))
        by_time = [*thread, *(self._guess(sequel.likely) if leads else ())]
        first = anchor if self._question.asks_when else self._first(self._question, by_time)
        start, stop = map([said.key for said in by_time].index, (anchor.key, first.key))
        # Each update comes before what it updated.
        for steps, update in enumerate(by_time[start + 1 : stop + 1] if stop >= start else [first], 1):
            self._lift(update, anchor.row, score + steps * _STEP)
        if leads:
            for beside in [*thread[-1:], *doubtful[-1:]]:
                self._lift(beside, anchor.row, float(self._given_scores[place]) - _STEP)

    def order_by_time(self, row: int, place: int) -> None:
        """Where no wording replaces a turn, that of the time which is asked about still comes first."""
        question, asked, noted = self._question, self._context.asked.vector, self.revisions.get(row, Revision())
        if question is None or asked is None or noted.updated_by or not self._leads(place):
            return
        is_of_the_past = question.wanted is not Wanted.CURRENT and not noted.history
        speech = self._context.view.derived(Speech)
        if not (question.asks_what_holds or is_of_the_past) or not (turn := speech.spoken(row)):
            return
        own = turn[0]
        others = [
            rival
            for rival in rivals.of(speech, turn, question, asked)
            if rival.said.order < own.order or not self._leading.is_upheld(own, rival.said)
        ]
        by_time = sorted([own, *(rival.said for rival in others)], key=lambda said: said.order)
        first, score = self._first(question, by_time), self._scores.get(row, -np.inf)
        # Either of two later turns may be the update, so both go ahead: the nearer first, or the last if it is clear.
        ahead = [rival for rival in others if own.order < rival.said.order <= first.order or rival.said is first]
        ahead.sort(key=lambda rival: (rival.is_clear, rival.is_clear and rival.said is first), reverse=True)
        for steps, rival in enumerate(reversed(ahead), 1):
            self._lift(rival.said, row, max(float(self._given_scores[place]), score) + steps * _STEP)
        if later := [rival.said.event.id for rival in others if rival.is_clear and rival.said.order > own.order]:
            self.revisions[row] = replace(noted, later=noted.later or later)

    def put_before_handed_text(self, row: int, place: int) -> None:
        """What one says of oneself answers better than the same words in a text to translate."""
        question = self._question
        if not (place and question and question.asks_what_holds and question.is_of_oneself and self._leads(place)):
            return
        speech, best = self._context.view.derived(Speech), int(self._ranking.rows[0])
        own = [said for said in speech.said([row]) if _fit(question, said)]
        if not own or not len(speech.turns(np.array([best]))):
            return
        is_stated = any(_fit(question, said) for said in speech.said([best]))
        if not is_stated and sentences.hands_over(speech.whole(best).event.text):
            self._lift(own[0], row, float(self._given_scores[0]) + _STEP)

    def moved(self) -> Ranking:
        if not self._scores:
            return self._ranking
        ranking, lifted = self._ranking, np.array(list(self._scores))
        added = lifted[~arrays.among(lifted, ranking.rows)]
        rows = np.append(ranking.rows, added)
        ranking = Ranking(rows, {name: np.pad(part, (0, len(added))) for name, part in ranking.factors.items()})
        gains, scores = np.zeros(len(rows)), ranking.scores
        for row, score in self._scores.items():
            position = np.flatnonzero(rows == row)[0]
            gains[position] = score - scores[position] if row in added else max(score - scores[position], 0)
        ranking = ranking.adding(update=gains)
        order = np.argsort(-ranking.scores.round(9), kind="stable")
        return ranking.take(order[selection.one_each(self._context.view.snapshot, rows[order])])

    def _leads(self, place: int) -> bool:
        scores = self._given_scores
        if self._question is None or self._question.asks_when:
            return False
        return place < _LEADING and bool(scores[place] >= scores[0] - _NEAR_BEST)

    def _guess(self, likely: Sequence[Utterance]) -> list[Utterance]:
        """The latest of those that answer best."""
        fits = [self._leading.meanings.fit(said) for said in likely]
        return [said for said, fit in zip(likely, fits, strict=True) if fit >= max(fits) - _AS_GOOD][-1:]

    def _first(self, question: Question, thread: Sequence[Utterance]) -> Utterance:
        """The statement of the time that is asked about."""
        if question.wanted is Wanted.FIRST:
            return thread[0]
        if question.wanted is Wanted.PREVIOUS:
            begun = (
                old for old, new in pairwise(thread) if question.before & new.statement.terms - old.statement.terms
            )
            return next(begun, thread[-2:][0])
        ends = [stop for start, stop in self._context.asked.periods if start <= self._context.now]
        held = [said for said in thread if said.event.ts < max(ends)] if ends and question.is_in_the_past else thread
        return (held or thread[:1])[-1]

    def _lift(self, utterance: Utterance, anchor: int, score: float) -> None:
        if self._allowed[utterance.row]:
            self._scores[utterance.row] = max(score, self._scores.get(utterance.row, -np.inf))
            noted = self.revisions.get(utterance.row, Revision(sentence=utterance.statement.text))
            self.revisions[utterance.row] = replace(noted, anchors=(*noted.anchors, anchor))

    def _is_an_aside(self, said: Utterance) -> bool:
        """Whether the question is about another statement of its turn."""
        if self._question is None or said.place < 0 or _fit(self._question, said):
            return False
        return any(_fit(self._question, other) for other in self._context.view.derived(Speech).said([said.row]))

    def _note(self, anchor: Utterance, thread: Sequence[Utterance], doubtful: Sequence[Utterance]) -> None:
        """What was noted for a better result stands."""
        for said, revision in _revisions(thread, doubtful):
            if said is not anchor and revision.updated_by and self._is_an_aside(said):
                continue
            noted = self.revisions.get(said.row, revision)
            self.revisions[said.row] = replace(
                noted,
                later=noted.later or revision.later,
                updated_by=noted.updated_by or revision.updated_by,
                history=noted.history or revision.history,
            )


def _revisions(thread: Sequence[Utterance], doubtful: Sequence[Utterance]) -> Iterator[tuple[Utterance, Revision]]:
    for position, said in enumerate(thread if thread[1:] or doubtful else ()):
        replacements = thread[position + 1 :]
        revision = Revision(
            sentence=said.statement.text,
            later=list(dict.fromkeys(later.event.id for later in (*replacements, *doubtful))),
            updated_by=replacements[0].event.id if replacements else None,
            history=[earlier.as_said() for earlier in reversed(thread[:position])],
        )
        yield said, revision


def _fit(question: Question, utterance: Utterance) -> float:
    """By the words of the question, and by a value of the kind that it asks for."""
    statement = utterance.statement
    own, nearby = (len(words.shared(question.terms, terms)) for terms in (statement.terms, statement.context))
    has_answer = bool(question.kinds and answers.given(question, statement))
    return (own + nearby) * (3 if has_answer else 1)
