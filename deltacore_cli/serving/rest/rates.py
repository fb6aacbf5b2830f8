"""Limiting how often each caller may ask."""

import math
import time
from collections.abc import Callable

from deltacore_cli.serving.rest.replies import RefusalError

_MINUTE = 60
_CALLERS_KEPT = 10_000


class Rates:
    """Each caller has an allowance of one minute's requests, which refills evenly."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_minute, self._clock = per_minute, clock
        self._allowances: dict[str, tuple[float, float]] = {}  # what was left, and when; the latest caller last

    def spend(self, caller: str) -> None:
        now, per_second = self._clock(), self._per_minute / _MINUTE
        left, then = self._allowances.pop(caller, (self._per_minute, now))
        left = min(left + (now - then) * per_second, self._per_minute)
        self._allowances[caller] = (left - (left >= 1), now)
        if len(self._allowances) > _CALLERS_KEPT:
            del self._allowances[next(iter(self._allowances))]
        if left < 1:
            wait = math.ceil((1 - left) / per_second)
            message = f"the limit is {self._per_minute:,} requests a minute; try again in {wait} s"
            raise RefusalError(429, message, {"Retry-After": str(wait)})
