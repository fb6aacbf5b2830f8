"""BM25 over stemmed terms. Its statistics come from the visible events, whichever segments they lie in."""

import math
from functools import cache
from itertools import compress
from typing import NamedTuple

import numpy as np

from deltacore_cli.core.view import View
from store_format import arrays, index, terms
from store_format.arrays import Array
from store_format.languages import Stem, Stemming
from store_format.postings import Hits

_SATURATION = 1.2
_LENGTH_NORMALISATION = 0.75
_LONGEST = 4  # times the mean length; beyond it, a fact in a long text would count for nothing
BRIEF = 40  # terms
_LEAST_BREVITY = 0.4
_MAX_TERMS, _MAX_CHARACTERS = 256, 20_000


class Terms(NamedTuple):
    names: list[str]
    keys: Array
    identifiers: Array  # for each, whether it is a code, a number or a compound, and not a plain word
    text: str

    @classmethod
    def of(cls, text: str) -> "Terms":
        text = text[:_MAX_CHARACTERS]
        names = list(dict.fromkeys(terms.terms(text)))[:_MAX_TERMS]
        identifiers = np.array([len(name) > 3 and not name.isalpha() for name in names], bool)
        return cls(names, index.term_keys(names), identifiers, text)

    def stems(self) -> dict[Stem, int]:
        """Those that its words have in other languages than English, each with the position of the word's term."""
        analyse, positions = cache(terms.analyser()), {name: position for position, name in enumerate(self.names)}
        stems = Stemming().of_question(" ".join(self.text.split()[:_MAX_TERMS]))
        return {stem: positions[term] for stem, word in stems.items() for term in analyse(word) if term in positions}


class Keywords:
    """BM25, less what is likely to be an accident.

    A text with every term of the query is a match, and one with a single term often is not, so scores scale
    with the share of the query that is covered. And a long text holds any plain word sooner or later.
    """

    def __init__(self, view: View, wanted: Terms) -> None:
        hits, lengths = _visible(view, wanted.keys), view.columns.length.whole
        stems = wanted.stems()
        inflected = _visible(view, index.term_keys(stem.term for stem in stems))
        held = np.bincount(inflected.which, minlength=len(stems)) > 0
        self._stems = {stem: wanted.names[position] for stem, position in compress(stems.items(), held)}
        if self._stems:
            hits = _united(hits, inflected._replace(which=np.array([*stems.values()])[inflected.which]))
        holders = np.bincount(hits.which, minlength=len(wanted.keys))
        self._wanted = wanted
        self._rarity = np.log1p((len(view.rows) - holders + 0.5) / (holders + 0.5))
        self._mean_length = view.derived(_mean_length)
        self.total_length = self._mean_length * len(view.rows)
        self.unknown = list(compress(wanted.names, holders == 0))  # the terms that no event has
        parts = self._parts(hits, lengths)
        # For every row: zero if it is hidden, or holds no term of the query.
        self.scores = np.bincount(hits.rows, parts, len(lengths))
        self.mean = float(parts.sum()) / max(len(view.rows), 1)
        squares = float((parts * self.scores[hits.rows]).sum()) / max(len(view.rows), 1)
        self.spread = max(squares - self.mean**2, 0) ** 0.5

    @property
    def rarities(self) -> dict[str, float]:
        """Of each term of the query."""
        return dict(zip(self._wanted.names, self._rarity.tolist(), strict=True))

    @property
    def stem_rarities(self) -> dict[str, float]:
        """Of the letters of each stem by which a text in another language matches."""
        rarities = self.rarities
        return {stem.letters: rarities[name] for stem, name in self._stems.items()}

    def inflected_in(self, text: str) -> set[str]:
        """The terms of the query that a text in another language has in any form."""
        stems = Stemming().of_text(text) if self._stems else []
        return {self._stems[stem] for stem in stems if stem in self._stems}

    def score(self, hits: Hits, lengths: Array) -> Array:
        """Any texts, by the statistics of the events, so that schemas and events compare."""
        return np.bincount(hits.rows, self._parts(hits, lengths), len(lengths))

    def of_passages(self, rarities: Array) -> Array:
        """The scores of brief texts, from the sum of the rarities of the terms that each has."""
        covered = np.minimum(rarities / max(self._rarity.sum(), 1e-9), 1)
        scores: Array = rarities * (_SATURATION + 1) / (1 + self._damping(np.array(BRIEF))) * (0.5 + covered)
        return scores

    def _damping(self, lengths: Array) -> Array:
        relative = np.minimum(lengths / self._mean_length, _LONGEST)
        damping: Array = _SATURATION * (1 - _LENGTH_NORMALISATION + _LENGTH_NORMALISATION * relative)
        return damping

    def _parts(self, hits: Hits, lengths: Array) -> Array:
        """What each hit adds to the score of its text."""
        (which, rows, counts), rarity = hits, self._rarity
        rarities = rarity[which]
        covered = np.bincount(rows, rarities, len(lengths))[rows] / max(rarity.sum(), 1e-9)
        # Beyond some length, more makes no difference. So what depends on it is worked out once for each.
        possible = np.arange(math.ceil(max(_LONGEST * self._mean_length, BRIEF / _LEAST_BREVITY)) + 1)
        lengths = np.minimum(lengths[rows], possible[-1])
        weights = rarities * counts * (_SATURATION + 1) / (counts + self._damping(possible)[lengths])
        certainty = np.where(self._wanted.identifiers[which], 1, np.maximum(brevity(possible)[lengths], covered))
        parts: Array = weights * certainty * (0.5 + covered)
        return parts


def _visible(view: View, keys: Array) -> Hits:
    hits = view.snapshot.postings(keys)
    return hits if len(view.rows) == len(view.snapshot) else arrays.take(hits, view.visible[hits.rows])


def _united(some: Hits, others: Hits) -> Hits:
    """A text that holds a term in both counts once, by the greater count."""
    hits = arrays.concatenated([some, others])
    pairs = hits.which.astype(np.int64) << 40 | hits.rows
    order = np.lexsort((-hits.counts.astype(np.int64), pairs))
    return arrays.take(hits, order[arrays.run_starts(pairs[order])])


def _mean_length(view: View) -> float:
    total = view.columns.length.whole.sum(where=view.visible)
    return max(float(total) / len(view.rows), 1) if len(view.rows) else BRIEF


def brevity(lengths: Array) -> Array:
    """One for a short text, and down to 0.4 for a long one."""
    shares: Array = (BRIEF / lengths.clip(BRIEF)).clip(_LEAST_BREVITY)
    return shares
