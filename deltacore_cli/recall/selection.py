"""Picking the best rows when many may say the same thing."""

import numpy as np

from store_format import arrays
from store_format.arrays import Array
from store_format.snapshot import Snapshot

_OF_A_TIE = 4
_SAMPLED = 32  # scores for each one wanted


def best(scores: Array, count: int) -> Array:
    """The positions of the highest scores, in no order. Among equals the later win, so the choice is stable."""
    if count >= len(scores):
        return np.arange(len(scores))
    # The best of a sample set a bar that enough others pass, and that most do not.
    sample = scores[:: max(len(scores) // (_SAMPLED * count), 1)]
    passing = np.flatnonzero(scores >= np.partition(sample, -count)[-count])
    passing_scores = scores[passing]
    least = np.partition(passing_scores, -count)[-count]
    above, tied = passing[passing_scores > least], passing[passing_scores == least]
    room = count - len(above)
    return np.concatenate([above, tied[-room:]])


def best_varied(snapshot: Snapshot, scores: Array, rows: Array, count: int, distinct: int) -> Array:
    """The best `count` of the sorted rows, and more if it takes more to hold `distinct` different statements."""
    row_scores = scores if len(rows) == len(scores) else scores[rows]
    first: Array = rows[best(row_scores, count)]
    chosen = np.sort(first)
    statements = snapshot.statements(chosen)
    while len(chosen) < len(rows) and (held := len(arrays.distinct(statements))) < distinct:
        chosen = np.sort(rows[best(row_scores, _widened(len(chosen), held, distinct))])
        statements = snapshot.statements(chosen)
    if len(chosen) == len(first):
        return first
    leaders = chosen[_best_of_each(scores[chosen], arrays.numbered(statements))]
    return arrays.distinct(np.concatenate([first, leaders[best(scores[leaders], count)]]))


def _widened(count: int, held: int, wanted: int) -> int:
    """How many rows should hold the `wanted` different things, if `count` of them `held` so few."""
    return max(3 * count * wanted // (2 * held), 2 * count)


def _best_of_each(scores: Array, groups: Array) -> Array:
    """The position of each group's highest score, in order. Among equals the later wins."""
    highest = np.full(groups.max() + 1, scores.min())
    np.maximum.at(highest, groups, scores)
    tied, latest = np.flatnonzero(scores == highest[groups]), np.zeros(len(highest), np.int64)
    np.maximum.at(latest, groups[tied], tied)
    return np.sort(latest)


def past_ties(scores: Array, rows: Array, chosen: Array) -> Array:
    """If the `chosen` best of the sorted rows are mostly ties, the latest few of each of the next best scores.

    Lines of a log share a vector, so those of one template could fill a shortlist on a rough estimate alone.
    """
    count, row_scores = len(chosen), scores if len(rows) == len(scores) else scores[rows]
    while len(chosen) < len(rows) and (held := len(arrays.distinct(scores[chosen]))) < count // _OF_A_TIE:
        chosen = rows[best(row_scores, _widened(len(chosen), held, count // _OF_A_TIE))]
    if len(chosen) == count:
        return rows[:0]
    ranked = _by_score(scores, chosen)
    ties = scores[ranked]
    has_enough_later = np.append(ties[:-_OF_A_TIE] == ties[_OF_A_TIE:], np.zeros(_OF_A_TIE, bool))
    kept: Array = ranked[~has_enough_later][-count:]
    return kept


def _by_score(scores: Array, rows: Array) -> Array:
    """By rising float32 score, and then by row. To sort both as one number is ten times as quick as an `argsort`."""
    bits = scores[rows].astype(np.float32).view(np.int32).astype(np.int64)
    in_order = np.where(bits < 0, bits ^ 0x7FFFFFFF, bits)  # a negative float's bits rise as it falls
    ranked: Array = np.sort(in_order << 32 | rows) & 0xFFFFFFFF
    return ranked


def one_each(snapshot: Snapshot, rows: Array) -> Array:
    """The position of the first row with each statement, in order."""
    statements = snapshot.statements(rows)
    order = np.argsort(statements, kind="stable")
    return np.sort(order[arrays.run_starts(statements[order])])
