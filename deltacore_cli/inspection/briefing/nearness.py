"""How near in meaning what is stored is to a prompt. The model runs only once something asks."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from deltacore_cli.recall import selection, similarity
from store_format.arrays import Array
from store_format.snapshot import Snapshot

_BACKGROUND_PLACE, _USUAL_BACKGROUND = 8, 0.2


class Likeness(NamedTuple):
    cosine: float | None
    background: float  # that of what is merely on the same general topic

    @property
    def lead(self) -> float:
        return (self.cosine or 0) - self.background


class Nearness(Struct, frozen=True, dict=True):
    snapshot: Snapshot
    prompt: str
    embed: Callable[[str], Array | None]

    @cached_property
    def _vector(self) -> Array | None:
        return self.embed(self.prompt)

    @cached_property
    def _estimates(self) -> Array:
        if self._vector is None:
            return np.full(len(self.snapshot), -np.inf)
        return self.snapshot.estimates(self._vector)

    def nearest(self, rows: Array, count: int) -> Array:
        """Of those that have a vector, in no order."""
        embedded = rows[np.isfinite(self._estimates[rows])]
        chosen: Array = embedded[selection.best(self._estimates[embedded], count)]
        return chosen

    def of_rows(self, rows: Array) -> Array:
        """NaN where there is no vector."""
        return similarity.cosines(self.snapshot, self._vector, rows)

    def of_text(self, text: str) -> float | None:
        other = self.embed(text)
        return None if self._vector is None or other is None else float(self._vector @ other)


def background(cosines: list[float | None]) -> float:
    """Only a few things can be what a prompt is about, so the next nearest is not."""
    ranked = sorted((cosine for cosine in cosines if cosine is not None), reverse=True)
    return max([_USUAL_BACKGROUND, *ranked[_BACKGROUND_PLACE - 1 : _BACKGROUND_PLACE]])
