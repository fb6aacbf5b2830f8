"""The time that a question is about, and how near events are to it: by their own time, or by the days they speak of."""

from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from deltacore_cli.core import days, regex
from deltacore_cli.core.days import Days, Mention
from deltacore_cli.core.times import DAY, Calendar
from deltacore_cli.core.view import View
from deltacore_cli.recall import selection
from store_format import arrays, index, terms
from store_format.arrays import Array

# People tell of a thing days after it happened, and seldom before.
_FADE_AFTER, _FADE_BEFORE = 7 * DAY, 2 * DAY
_BRIEF = 8 * DAY
_OUTSIDE = 0.45  # the closeness just outside a period, or in its doubtful part
_OUTSIDE_EMPTY = 0.8  # where a date has no event of its own, as dates are often a little off
_EARLIER_YEAR = 0.7  # of a date without a year, where a later year has events too
_VAGUER = 0.6  # of an event that speaks of a longer time than is asked about
_SURELY_BESIDE = 14  # days, of all those before or after a date
_YEAR = 365  # days
_LONG_AGO = date(1900, 1, 1)
_MOST_PERIODS = 64
_MOST_READ = 40  # events, for their words of time
_LONGEST_READ = 600  # terms

_PAST = regex.lazy(r"\b(?:did|was|were|had|happened|(?:have|has) (?:i|we|you))\b")
_PLAN = regex.lazy(r"\b(?:should|can|could|shall|will|would|going to|suggest|recommend|want|need|plans?|ideas?)\b")
_RELATION = regex.lazy(r"\b(since|before|until|prior to|after|between|from) (?:the )?$")
_TIME_WORDS = "yesterday today tonight tomorrow ago last next week weekend month year recently summer winter"

Period = tuple[int, int]


class Meaning(NamedTuple):
    """Times in microseconds. Each stop is the first moment after."""

    start: int
    stop: int
    sure_start: int
    sure_stop: int
    is_fallback: bool = False  # an earlier year's, where none was given


class When(Struct, frozen=True):
    meanings: list[Meaning] = []
    calendar: Calendar = Calendar()
    subject: str = ""  # the question without its words of time
    literal: str = ""  # without those alone that mean another day each day, and so are no keywords
    tense: Literal["past", "plan"] | None = None

    @classmethod
    def of(cls, text: str, calendar: Calendar, now: int) -> "When":
        today = calendar.local(now).date()
        named = [mention for mention in days.mentions(text, today) if not _is_a_name(text, mention)]
        meanings = list(_meanings(text.lower(), named, calendar, today))[:_MOST_PERIODS]
        tense: Literal["past", "plan"] | None = None
        if meanings and _PAST.search(text.lower()):
            tense, meanings = "past", [meaning for meaning in meanings if meaning.start <= now] or meanings
        elif any(meaning.stop > now for meaning in meanings[:2]) and _PLAN.search(text.lower()):
            tense = "plan"
        relative = [mention for mention in named if mention.is_relative]
        return cls(meanings, calendar, _without(text, named), _without(text, relative), tense)

    @property
    def periods(self) -> list[Period]:
        return [(meaning.start, meaning.stop) for meaning in self.meanings]

    @property
    def is_binding(self) -> bool:
        """ "What should I cook tonight?" is not about today's events."""
        return bool(self.meanings) and self.tense != "plan"

    @property
    def is_exact(self) -> bool:
        """Whether no event of another time will do."""
        return self.tense == "past" and self.is_brief

    @property
    def is_relative(self) -> bool:
        return self.literal == self.subject

    @property
    def is_brief(self) -> bool:
        return all(stop - start <= _BRIEF for start, stop in self.periods)

    def holds(self, times: Array) -> Array:
        return _within(times, self.periods)

    def surrounds(self, times: Array) -> Array:
        return _within(times, [(start - _FADE_BEFORE, stop + _FADE_AFTER) for start, stop in self.periods])

    def closeness(self, view: View, rows: Array, scores: Array) -> Array:
        """One for an event of that time, or that speaks of it. Only the likeliest events' words are read."""
        if not self.meanings:
            return np.zeros(len(rows))
        near = self._by_time(view.columns.ts[rows]) if self.is_binding else np.zeros(len(rows))
        telling = np.flatnonzero(view.derived(_tells_of_time)[rows] & (near < 1))
        best, nearest = (selection.best(order[telling], _MOST_READ // 2) for order in (scores, near))
        read = telling[arrays.united(best, nearest)]
        for position, event in zip(read, view.snapshot.partial_events(rows[read], ("raw_text", "ts")), strict=True):
            near[position] = max(near[position], self._by_words(event.raw_text or "", event.ts))
        return near

    def _by_time(self, times: Array) -> Array:
        near, is_found = np.zeros(len(times)), False
        for meaning in self.meanings:
            gaps = np.maximum((meaning.start - times) / _FADE_BEFORE, (times - meaning.stop) / _FADE_AFTER)
            inside = (times >= meaning.sure_start) & (times < meaning.sure_stop)
            outside = _OUTSIDE if inside.any() or self.is_relative else _OUTSIDE_EMPTY
            closeness = np.where(inside, 1, outside * np.exp(-gaps.clip(0, 50)))
            near = np.maximum(near, closeness * (_EARLIER_YEAR if meaning.is_fallback and is_found else 1))
            is_found |= bool(inside.any())
        return near

    def _by_words(self, text: str, said_at: int) -> float:
        """ "I went there yesterday", said on the 8th, is about the 7th."""
        closeness = 0.0
        for mention in days.mentions(text, self.calendar.local(said_at).date()):
            for told in mention.meanings[:2]:
                start, stop = _period(told, self.calendar)
                for asked in self.meanings:
                    if (shared := min(stop, asked.sure_stop) - max(start, asked.sure_start)) > 0:
                        is_precise = 8 * shared >= stop - start
                        closeness = max(closeness, 1 if is_precise else _VAGUER)
        return closeness


def tell_of_time(view: View, rows: Array) -> Array:
    """For each row, whether it is something said that has a word of time."""
    is_said = (view.columns.action[rows] == 0) & (view.columns.length[rows] <= _LONGEST_READ)
    telling: Array = view.derived(_tells_of_time)[rows] & is_said
    return telling


def _tells_of_time(view: View) -> Array:
    words = [_TIME_WORDS, *days.WEEKDAYS, *days.MONTHS]
    return view.snapshot.holding(index.term_keys(terms.terms(" ".join(words))))


def _without(text: str, named: list[Mention]) -> str:
    for mention in reversed(named):
        text = text[: mention.start].rstrip() + text[mention.stop :]
    return text.strip()


def _is_a_name(text: str, mention: Mention) -> bool:
    """As in: who sang "Yesterday"?"""
    return mention.is_relative and text[mention.start - 1 : mention.start] in ('"', "`", "“")


def _meanings(text: str, named: list[Mention], calendar: Calendar, today: date) -> Iterator[Meaning]:
    meaning = partial(_meaning, calendar)
    beside, day = timedelta(_SURELY_BESIDE), timedelta(1)
    for number, mention in enumerate(named):
        relation = _relation(text, mention)
        first, last, _ = mention.meanings[0]
        if relation in ("between", "from") and number + 1 < len(named):
            yield from map(meaning, _between(mention, named[number + 1]))
        elif relation == "since":
            yield meaning(Days(first, max(today, last)))
        elif relation in ("before", "until", "prior to"):
            yield meaning(Days(_LONG_AGO, first - day), Days(first - beside, first - day))
        elif relation == "after":
            yield meaning(Days(last + day, max(today, last + beside)), Days(last + day, last + beside))
        else:
            for place, told in enumerate(mention.meanings):
                yield meaning(told)._replace(is_fallback=place > 0 and told.first < first)


def _between(opening: Mention, closing: Mention) -> Iterator[Days]:
    """An end without a year is in the year that brings it nearest to the other."""
    spans = [Days(start.first, end.last) for start in opening.meanings for end in closing.meanings]
    spans = [span for span in spans if span.first <= span.last]
    return (span for span in spans if len(spans) == 1 or (span.last - span.first).days < _YEAR)


def _relation(text: str, mention: Mention) -> str | None:
    """The word that leads it, which may have been read as part of it."""
    opening = text.find(" ", mention.start, mention.stop) + 1
    ends = (mention.start, opening) if opening else (mention.start,)
    return next((match[1] for end in ends if (match := _RELATION.search(text[max(end - 20, 0) : end]))), None)


def _meaning(calendar: Calendar, whole: Days, sure: Days | None = None) -> Meaning:
    sure = sure or Days(whole.first, whole.last - timedelta(whole.doubtful))
    return Meaning(*_period(whole, calendar), *_period(sure, calendar))


def _period(named: Days, calendar: Calendar) -> Period:
    return calendar.midnight(named.first), calendar.midnight(named.last + timedelta(1))


def _within(times: Array, periods: list[Period]) -> Array:
    inside = np.zeros(len(times), bool)
    for start, stop in periods:
        inside |= (times >= start) & (times < stop)
    return inside
