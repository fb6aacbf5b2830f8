"""How well events answer a text: vectors and keywords, standardised and summed, then cues and surroundings."""

from collections.abc import Callable

import numpy as np
from msgspec import Struct

from deltacore_cli.core.settings import Recall
from deltacore_cli.core.view import View
from deltacore_cli.recall import dates, keywords, questions, selection, similarity, surroundings, turns
from deltacore_cli.recall.dates import Period, When
from deltacore_cli.recall.keywords import Keywords, Terms
from deltacore_cli.recall.ranking import Ranking
from deltacore_cli.recall.recipe import Recipe
from store_format import arrays
from store_format.arrays import Array
from store_format.vectors import Vectors

_EXACT_ROWS = 4096  # up to here, every event gets an exact look
_SHORTLIST_PER_CANDIDATE = 12
_SAMPLE = 512

# Spreads assumed where a store is too small, or a term too rare, to measure them.
_USUAL_COSINE_SPREAD = 0.1
_USUAL_SPREAD_WEIGHT = 20
_LEAST_KEYWORD_SPREAD = 1.25

# A few unrelated events are assumed beside the real ones. Or a lone match would be typical, and score nothing.
_UNRELATED_EVENTS, _UNRELATED_COSINE = 3, 0.05

_WEAK_MATCH = 0.6  # of `min_similarity`


class SearchText(Struct, frozen=True):
    """What a query's text gives to search with."""

    text: str
    terms: Terms
    vector: Array | None
    when: When

    @classmethod
    def of(cls, text: str, vector: Array | None) -> "SearchText":
        return cls(text, Terms.of(text), vector, When(subject=text))

    @classmethod
    def dated(cls, text: str, when: When, view: View, embed: Callable[[str], Array | None]) -> "SearchText":
        """Where the store has events of the time that is named, its words are no part of the subject."""
        if when.meanings and (view.visible & view.columns.ts.test(when.surrounds)).any():
            return cls(text, Terms.of(when.literal), embed(turns.in_the_first_person(view, when.subject or text)), when)
        return cls(text, Terms.of(text), embed(turns.in_the_first_person(view, text)), when)

    @property
    def periods(self) -> list[Period]:
        return self.when.periods


class Scale(Struct, frozen=True):
    """Turns raw scores into standard deviations above a typical event."""

    mean: float
    spread: float

    def __call__(self, scores: Array) -> Array:
        return (scores - self.mean) / self.spread


class Candidates(Struct, frozen=True):
    rows: Array  # sorted
    factors: dict[str, Array]  # they add up to the score
    related: Array  # for each of `rows`, whether it is near enough to be shown
    matches: Array  # for each row of the store, whether it surely matches


class Relevance:
    def __init__(self, view: View, asked: SearchText, settings: Recall, recipe: Recipe) -> None:
        self._view, self.asked, self._settings, self._recipe = view, asked, settings, recipe
        self.bm25 = Keywords(view, asked.terms)
        self._keywords = self.bm25.scores if recipe.keywords else np.zeros(len(view.snapshot))
        mean, spread = (self.bm25.mean, self.bm25.spread) if recipe.keywords else (0, 0)
        self._keyword_scale = Scale(
            mean * len(view.rows) / (len(view.rows) + _UNRELATED_EVENTS), max(spread, _LEAST_KEYWORD_SPREAD)
        )
        sample = similarity.nearest(None if asked.vector is None else view.derived(_sample), asked.vector, _SAMPLE)
        self._cosine_scale = _cosine_scale(sample[~np.isnan(sample)])

    def candidates(self, allowed: Array, wanted: int) -> Candidates:
        """The allowed events worth ranking, with at least `wanted` different passages if there are so many."""
        view, settings, recipe = self._view, self._settings, self._recipe
        wanted = max(wanted, settings.candidates)
        shortlist = self._shortlist(allowed, wanted)
        cosines = self._cosines(shortlist)

        # The best lend to their neighbours, which join the shortlist.
        lenders = shortlist[
            selection.best(Ranking(shortlist, self.direct(shortlist, cosines)).scores, settings.candidates)
        ]
        around = surroundings.neighbours(view, lenders)
        beside = arrays.distinct(np.concatenate(list(around.values())))
        beside = beside[(beside >= 0) & allowed[beside] & (arrays.locate(shortlist, beside) < 0)]
        rows, cosines = np.append(shortlist, beside), np.append(cosines, self._cosines(beside))
        order = np.argsort(rows)
        rows, cosines = rows[order], cosines[order]

        factors = self.direct(rows, cosines)
        direct = Ranking(rows, factors).scores
        episodes = view.snapshot.episodes(rows)
        # A long text says enough to be found by itself.
        lent = recipe.surroundings * keywords.brevity(view.columns.length[rows])
        factors["neighbours"] = lent * surroundings.from_neighbours(rows, direct, lenders, around)
        factors["episode"] = lent * surroundings.from_episodes(episodes, direct)
        factors["actor"] = recipe.actor * turns.by_named_actor(view, rows, self.asked.text)
        closeness = self.asked.when.closeness(view, rows, direct)
        factors["date"] = recipe.date * closeness
        if questions.wanted(self.asked.text) == "time":
            factors["date"] += recipe.when * dates.tell_of_time(view, rows)
        factors["length"] = recipe.length * turns.substance(view, rows)

        matching = allowed & (self._keywords > 0)
        matching[rows[cosines >= settings.min_similarity]] = True
        if self._asks_about_a_time():
            matching |= allowed & view.columns.ts.test(self.asked.when.holds)
            matching[rows[closeness == 1]] = True
        # Beside a match, a weaker likeness will do, as will being the next thing said, or the time asked about.
        related = (
            (cosines >= _WEAK_MATCH * settings.min_similarity)
            | ((factors["neighbours"] > 0) & turns.are_turns(view, rows))
            | (closeness == 1)
        )
        return Candidates(rows, factors, matching[rows] | (related & matching.any()), matching)

    def alone(self, rows: Array) -> dict[str, Array]:
        """The factors of any rows, without their surroundings."""
        return self.direct(rows, self._cosines(rows))

    def factors(self, cosines: Array, bm25: Array) -> dict[str, Array]:
        embedded = ~np.isnan(cosines)
        # Where there is no vector, keywords speak for both, so that a deferred event can still come first.
        weights = self._recipe.keywords + np.where(embedded, 0, self._recipe.vectors)
        return {
            "vectors": np.where(embedded, self._recipe.vectors * self._cosine_scale(cosines), 0),
            "keywords": weights * self._keyword_scale(bm25),
        }

    def keyword_gain(self, rows: Array, bm25: Array) -> Array:
        """What some rows would gain, if their keywords scored at least so much."""
        gains: Array = self._recipe.keywords * (bm25 - self._keywords[rows]).clip(0) / self._keyword_scale.spread
        return gains

    def cosine_of(self, factor: float) -> float:
        """The cosine that gave this factor `vectors`."""
        return self._cosine_scale.mean + self._cosine_scale.spread * factor / (self._recipe.vectors or 1)

    def _asks_about_a_time(self) -> bool:
        """Then its events match, whatever their words. A long time says too little, unless it is all that is said."""
        when = self.asked.when
        return when.is_binding and (when.is_brief or not questions.topic(when.subject))

    def _shortlist(self, allowed: Array, wanted: int) -> Array:
        """The rows worth an exact look: the best by keywords, by a rough cosine, and within any period asked about."""
        rows = self._view.rows if np.count_nonzero(allowed) == len(self._view.rows) else np.flatnonzero(allowed)
        if len(rows) <= _EXACT_ROWS:
            return rows
        snapshot, vector, when = self._view.snapshot, self.asked.vector, self.asked.when
        count = _SHORTLIST_PER_CANDIDATE * wanted
        with_keywords = np.flatnonzero(allowed & (self._keywords > 0))
        rough = self._keywords if vector is None else snapshot.estimates(vector)
        nearest = selection.best_varied(snapshot, rough, rows, count, wanted)
        lists = [nearest, selection.best_varied(snapshot, self._keywords, with_keywords, count // 3, wanted)]
        if vector is not None:
            lists.append(selection.past_ties(rough, rows, nearest))
        for is_of_the_time in (when.holds, when.surrounds) if when.meanings else ():
            dated = np.flatnonzero(allowed & snapshot.columns.ts.test(is_of_the_time))
            lists.append(selection.best_varied(snapshot, rough, dated, count // 3, wanted))
        return arrays.distinct(np.concatenate(lists))

    def _cosines(self, rows: Array) -> Array:
        return similarity.cosines(self._view.snapshot, self.asked.vector, rows)

    def direct(self, rows: Array, cosines: Array) -> dict[str, Array]:
        return self.factors(cosines, self._keywords[rows])


def _sample(view: View) -> Vectors | None:
    return view.snapshot.vectors(view.snapshot.manifest.model, arrays.spread(view.rows, _SAMPLE))


def _cosine_scale(sample: Array) -> Scale:
    mean = float(sample.mean()) if len(sample) else 0
    squares = ((sample - mean) ** 2).sum() + _USUAL_SPREAD_WEIGHT * _USUAL_COSINE_SPREAD**2
    centre = (sample.sum() + _UNRELATED_EVENTS * _UNRELATED_COSINE) / (len(sample) + _UNRELATED_EVENTS)
    return Scale(float(centre), float(np.sqrt(squares / (len(sample) + _USUAL_SPREAD_WEIGHT))))
