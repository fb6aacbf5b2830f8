"""BM25 over stemmed terms. Its statistics come from the visible events, whichever segments they lie in."""

import numpy as np

from deltacore_cli.view import View
from store_format import index, terms
from store_format.arrays import Array

_SATURATION = 1.2
_LENGTH_NORMALISATION = 0.75
_MAX_TERMS = 256


def query_keys(text: str) -> Array:
    return index.term_keys(list(dict.fromkeys(terms.terms(text[:20_000])))[:_MAX_TERMS])


def scores(view: View, text: str) -> Array:
    """A score for every row: zero for those that are hidden or hold no term of the text."""
    keys = query_keys(text)
    which, rows, counts = view.snapshot.postings(keys)
    seen = view.visible[rows]
    lengths = view.snapshot.column("length")
    mean_length = float(lengths.mean(where=view.visible))
    return bm25(len(keys), which[seen], rows[seen], counts[seen], lengths / max(mean_length, 1), len(view.rows))


def bm25(wanted: int, which: Array, rows: Array, counts: Array, lengths: Array, population: int) -> Array:
    """Scores from the postings of `wanted` terms. `lengths` are relative to the mean.

    Each is scaled by the share of the query's weight that the text covers: a text with every term of the
    query is a match, and one with a single term is often an accident.
    """
    holders = np.bincount(which, minlength=wanted)
    rarity = np.log1p((population - holders + 0.5) / (holders + 0.5))
    damping = _SATURATION * (1 - _LENGTH_NORMALISATION + _LENGTH_NORMALISATION * lengths[rows])
    summed = np.bincount(rows, rarity[which] * counts * (_SATURATION + 1) / (counts + damping), len(lengths))
    covered = np.bincount(rows, rarity[which], len(lengths)) / max(rarity.sum(), 1e-9)
    scaled: Array = summed * (0.5 + covered)
    return scaled
