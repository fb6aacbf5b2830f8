"""Fitting the pool of candidates to the time budget, by what the last queries cost."""

from collections.abc import Sequence
from statistics import median

from store_format.usage import Use

RECENT = 9
_LEAST_POOL, _LEAST_MEASURED = 10, 3
_HEADROOM = 0.8


def pool(wanted: int, milliseconds: float, recent: Sequence[Use]) -> int:
    costs = [use.cost / use.pool for use in recent if use.pool and use.cost]
    if len(costs) < _LEAST_MEASURED:
        return wanted
    return int(min(wanted, max(_HEADROOM * 1000 * milliseconds / median(costs), _LEAST_POOL)))
