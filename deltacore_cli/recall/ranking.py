"""Memories with the parts of their scores."""

from collections.abc import Container, Mapping

import numpy as np
from msgspec import Struct

from store_format.arrays import Array

_NEAR = 2.5  # in standard deviations of relevance


class Ranking(Struct, frozen=True):
    rows: Array  # or places in a knowledge index
    factors: dict[str, Array]

    @property
    def scores(self) -> Array:
        return sum(self.factors.values(), np.zeros(len(self.rows)))

    def take(self, positions: Array | slice) -> "Ranking":
        return Ranking(self.rows[positions], {name: part[positions] for name, part in self.factors.items()})

    def adding(self, **factors: Array) -> "Ranking":
        return Ranking(self.rows, self.factors | factors)

    def without(self, names: Container[str]) -> "Ranking":
        return Ranking(self.rows, {name: part for name, part in self.factors.items() if name not in names})

    def followed_by(self, other: "Ranking") -> "Ranking":
        factors = {
            name: np.concatenate([side.factors.get(name, np.zeros(len(side.rows))) for side in (self, other)])
            for name in self.factors | other.factors
        }
        return Ranking(np.append(self.rows, other.rows), factors)

    def joined(self, other: "Ranking") -> "Ranking":
        """Both, in order of row."""
        both = self.followed_by(other)
        return both.take(np.argsort(both.rows))

    def factors_at(self, position: int) -> dict[str, float]:
        return {name: rounded for name, part in self.factors.items() if (rounded := round(float(part[position]), 6))}


def score_of(factors: Mapping[str, float]) -> float:
    return round(sum(factors.values(), 0.0), 6)


def nearness(scores: Array, best: float) -> Array:
    """One at the best score, and soon nothing below it. So relevance comes first, and routers reorder near-equals."""
    near: Array = np.exp(-((np.maximum(best - scores, 0) / _NEAR) ** 2))
    return near
