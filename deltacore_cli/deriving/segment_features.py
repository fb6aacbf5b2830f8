"""A segment's features: what schemas and rules take from each of its events. They are kept in a file beside it.

The features of different segments merge into what one segment of all their events would give. That is why any schedule
of sleeps yields the same knowledge, and why an erasure need redo only the segments that it touched.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from deltacore_cli.rules import cases
from deltacore_cli.schemas import features
from store_format.arrays import Array
from store_format.events import Event

VERSION = 3

Part = dict[str, Array]  # the features of one segment


def extract(events: Sequence[Event], teaching: Array, earlier: Iterable[Event], basis: int) -> Part:
    """`basis` is a key of all that the features depend on besides the events."""
    return _stamp(basis) | features.extract(events, teaching) | cases.extract(events, teaching, earlier)


def remainder(old: Part, kept: Array, events: Sequence[Event], earlier: Iterable[Event], basis: int) -> Part:
    """What `extract` gives for the `events` that an erasure has `kept` of a segment, without reading most again."""
    teaching = features.teaching_in(old)[kept]
    return _stamp(basis) | features.remainder(old, kept, events) | cases.extract(events, teaching, earlier)


def has_basis(part: Part, basis: int) -> bool:
    stamped_basis, _ = part["basis"].tolist()
    return bool(stamped_basis == basis)


def can_cut(old: Part, kept: Array, teaching: Array) -> bool:
    """Whether `remainder` will do: these rules made the features, and of the same events."""
    _, version = old["basis"].tolist()
    return version == VERSION and np.array_equal(features.teaching_in(old)[kept], teaching)


def _stamp(basis: int) -> Part:
    return {"basis": np.array([basis, VERSION], np.uint64)}


class Extracted:
    """Those of a whole snapshot."""

    def __init__(self, parts: Sequence[Part]) -> None:
        parts = [*parts, extract([], np.zeros(0, bool), (), 0)]  # so that there is one
        self.features = features.Features(parts)
        self.conditions = cases.Conditions(parts)
        self.rows = np.flatnonzero(self.features.templates)  # that may be learned from
