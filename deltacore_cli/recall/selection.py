"""Picking the best rows when many may say the same thing."""

import numpy as np

from store_format import arrays
from store_format.arrays import Array


def best(scores: Array, count: int) -> Array:
    """The positions of the highest scores, in no order. Among equals the later win, so the choice is stable."""
    if count >= len(scores):
        return np.arange(len(scores))
    least = np.partition(scores, -count)[-count]
    above = np.flatnonzero(scores > least)
    return np.concatenate([above, np.flatnonzero(scores == least)[len(above) - count :]])


def best_varied(scores: Array, rows: Array, passages: Array, count: int, distinct: int) -> Array:
    """The best `count` of the sorted rows, and more if that is what it takes to hold `distinct` different passages."""
    own = scores if len(rows) == len(scores) else scores[rows]
    first: Array = rows[best(own, count)]
    chosen = first
    while len(chosen) < len(rows) and len(arrays.distinct(passages[chosen])) < distinct:
        chosen = rows[best(own, 8 * len(chosen))]
    if chosen is first:
        return first
    leaders = one_each(chosen[np.lexsort((-chosen, -scores[chosen]))], passages)
    return arrays.distinct(np.concatenate([first, leaders[:count]]))


def one_each(ranked: Array, passages: Array) -> Array:
    """The first of the ranked positions for each passage, still in rank order."""
    order = np.argsort(passages[ranked], kind="stable")
    leaders: Array = ranked[np.sort(order[arrays.run_starts(passages[ranked][order])])]
    return leaders


def spread(rows: Array, count: int) -> Array:
    """An even sample."""
    return rows[:: -(-len(rows) // count) or 1]
