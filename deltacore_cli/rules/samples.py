"""The cases of one action, and how much a set of them proves.

A set of cases is an integer with a bit for each, so a conjunction is an `and` and its size a `bit_count`.
"""

import math
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from deltacore_cli.rules.conditions import Condition
from store_format import arrays
from store_format.arrays import Array
from store_format.hashing import paired


class Tally(NamedTuple):
    hits: int
    cases: int


class Sample(Struct, frozen=True):
    """Cases in order of time: whether the thing happened in each, and each one's episode and source."""

    happened: Array
    episodes: Array
    sources: Array

    def positions(self, cases: int) -> Array:
        packed = np.frombuffer(cases.to_bytes(math.ceil(len(self.happened) / 8), "little"), np.uint8)
        return np.flatnonzero(np.unpackbits(packed, bitorder="little"))

    def confidence(self, cases: Array) -> float:
        """Each episode has one vote, and then each source: saying a thing often makes it no truer."""
        voters = arrays.numbered(paired(self.episodes[cases], self.sources[cases]))
        by_episode = np.bincount(voters, self.happened[cases]) / np.bincount(voters)
        sources = np.zeros(len(by_episode), np.int64)
        sources[voters] = arrays.numbered(self.sources[cases])
        by_source = np.bincount(sources, by_episode) / np.bincount(sources)
        return float(min(by_episode.mean(), by_source.mean()))

    def independent(self, cases: Array) -> int:
        """In how many episodes of these cases the thing happened."""
        return len(arrays.distinct(self.episodes[cases[self.happened[cases]]]))

    def votes(self, cases: Array) -> Tally:
        """With one vote for each episode, which is split as its cases are."""
        voters = arrays.numbered(self.episodes[cases])
        shares = np.bincount(voters, self.happened[cases]) / np.bincount(voters)
        return Tally(round(shares.sum()), len(shares))


class Candidate(Struct, frozen=True):
    conditions: tuple[Condition, ...]
    cases: int  # in which they hold
    episodes: int
    confidence: float
    contrast: Tally | None = None  # of a requirement: how often the thing happened when it was met


def bits(mask: Array) -> int:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


def chance_by_luck(hits: int, count: int, chance: float) -> float:
    """A bound on the chance of so many hits by luck: Chernoff's, which is exact where all are hits."""
    share, chance = min(hits / max(count, 1), 1 - 1e-9), min(max(chance, 0.01), 0.99)
    divergence = share * math.log(share / chance) + (1 - share) * math.log((1 - share) / (1 - chance))
    return math.exp(-count * divergence)


def chance_of_difference(higher: Tally, lower: Tally) -> float:
    """Fisher's exact test: the chance that so many of all the hits would fall among the first cases."""
    hits, cases = higher.hits + lower.hits, higher.cases + lower.cases
    return sum(
        math.exp(_log_ways(higher.cases, among) + _log_ways(lower.cases, hits - among) - _log_ways(cases, hits))
        for among in range(higher.hits, min(hits, higher.cases) + 1)
    )


def lower_bound(share: float, hits: int) -> float:
    """Wilson's lower bound, for a share with so many cases in its favour."""
    count = hits / max(share, 1e-9)
    return (share + 1 / count - math.sqrt(2 * share * (1 - share) / count + 1 / count**2)) / (1 + 2 / count)


def _log_ways(count: int, chosen: int) -> float:
    return math.lgamma(count + 1) - math.lgamma(chosen + 1) - math.lgamma(count - chosen + 1)
