"""Whether lines of one kind come far more often than they did."""

import numpy as np

from deltacore_cli.core.times import DAY, HOUR, MINUTE
from store_format.arrays import Array

LEAST, LEAST_FAILURES = 20, 5  # lines
_FACTOR = 3  # times the most that any earlier span held
_REMEMBERED = 28 * DAY  # so that a weekly or monthly job is no surge


def factor(earlier: Array, recent: Array, history: int, least: int) -> float:
    """How many times the earlier peak, or 0 if it is no surge. Times are in order, and `history` is how long before
    the period there were lines of any kind.

    Peaks are compared, and not means, as every day has its busy hour. A burst shows in a short span, a rise in a long.
    """
    earlier = earlier[earlier >= recent[0] - _REMEMBERED]
    spans = [span for span in (5 * MINUTE, HOUR, DAY) if span <= history] or [history]
    peaks = [(_peak(recent, span), max(_peak(earlier, span), 1)) for span in spans]
    return max((now / then for now, then in peaks if now >= max(least, _FACTOR * then)), default=0.0)


def _peak(times: Array, span: int) -> int:
    return int((np.searchsorted(times, times + span, side="right") - np.arange(len(times))).max(initial=0))
