"""Tools whose version, or whose arguments' names, have changed."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from store_format import arrays
from store_format.arrays import Array
from store_format.snapshot import Snapshot

_SETTLED = 3  # calls of one shape before another counts as a change, and not as an optional argument


class Drift(NamedTuple):
    action: int  # its key
    row: int  # of the first call after the change
    what: str


def drifts(snapshot: Snapshot, rows: Array) -> Iterator[Drift]:
    """The latest change of each tool, among sorted rows."""
    for what, column in (("version", "tool_version"), ("arguments", "signature")):
        calls = rows[(snapshot.values("action", rows) != 0) & (snapshot.values(column, rows) != 0)]
        for action, at in arrays.groups(snapshot.values("action", calls)):
            values = snapshot.values(column, calls[at])
            if change := int(arrays.run_starts(values)[-1]):
                steady = change >= _SETTLED and len(set(values[max(change - 10, 0) : change].tolist())) == 1
                if what == "version" or (steady and not np.any(values[:change] == values[-1])):
                    yield Drift(action, int(calls[at[change]]), what)
