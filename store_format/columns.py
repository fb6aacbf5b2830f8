"""The columns of the index, which have a value for each event. Names and texts are there as keys; 0 means none."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, Generic, NamedTuple, TypeVar, cast

import numpy as np

from store_format import arrays
from store_format.arrays import Array
from store_format.hashing import key

Values = TypeVar("Values")

_ROWS_FOR_A_VISIT = 500  # to copy so many takes about as long as to pick from one segment
_SCANS_FOR_A_SORT = 24
_FEW_OF_ALL = 16  # rows are few, if the column has this many times more
_FEW_TO_SORT = 4096


class EventColumns(NamedTuple, Generic[Values]):
    """Those without a remark are as the field of the same name in `Event`."""

    seq: Values
    id: Values  # with its project
    ts: Values
    recorded_at: Values
    project: Values
    agent: Values
    user: Values
    episode: Values
    source: Values
    actor: Values  # by its words, in any case
    action: Values
    entity: Values  # in any spelling
    repo: Values
    repo_path: Values
    branch: Values
    passage: Values
    attempt: Values
    tool_version: Values
    signature: Values  # the names of its arguments
    answered: Values  # whether it is a call with a result
    causal: Values
    confidence: Values  # NaN where absent, as is reward
    reward: Values
    sign: Values
    admission: Values
    trust: Values
    concerns: Values
    digest: Values
    length: Values  # in terms


class Column:
    """One column of all segments, by row. To put a large one together takes longer than most uses of it."""

    def __init__(self, parts: Callable[[], Sequence[Array]], offsets: Sequence[int]) -> None:
        self._read_parts, self._offsets = parts, offsets
        self._visits = 0

    @cached_property
    def whole(self) -> Array:
        if self.is_uniform:
            return arrays.repeated(self._parts[0][:1], self._offsets[-1])
        return np.concatenate(self._parts)

    @cached_property
    def is_uniform(self) -> bool:
        """Whether the indexes say that every row has the same value."""
        if not all(len(part) == 1 or (len(part) and part.strides == (0,)) for part in self._parts):
            return False
        return len({part[:1].tobytes() for part in self._parts}) == 1

    def __len__(self) -> int:
        return self._offsets[-1]

    def __getitem__(self, rows: Array) -> Array:
        if self.is_uniform:
            return np.full(np.shape(rows), self._parts[0][0])
        # It is put together once picking has cost as much as that would.
        if self._is_joined or self._visits * _ROWS_FOR_A_VISIT > self._offsets[-1]:
            picked: Array = self.whole[rows]
            return picked
        values = np.empty(len(rows), self._parts[0].dtype)
        for number, positions, local_rows in split(rows, self._offsets):
            values[positions] = self._parts[number][local_rows]
            self._visits += 1
        return values

    def item(self, row: int) -> Any:
        number = bisect_right(self._offsets, row) - 1
        return self._parts[number][row - self._offsets[number]].item()

    def test(self, passes: Callable[[Array], Array]) -> Array:
        """For each row, whether its value passes."""
        return passes(self.whole) if self._is_joined else np.concatenate([passes(part) for part in self._parts])

    def passes(self, test: Callable[[Array], Array], rows: Array) -> Array:
        """`test(self[rows])`, for a test of single values. For most of the rows, it is quicker not to pick them."""
        if self.is_uniform:
            return np.full(len(rows), test(self._parts[0][:1])[0])
        passing: Array = self.test(test)[rows] if 4 * len(rows) > self._offsets[-1] else test(self[rows])
        return passing

    def holds(self, wanted: int) -> Array:
        """For each row, whether it has this key."""
        if self.is_uniform:
            return np.full(self._offsets[-1], self.item(0) == wanted)
        return self.test(lambda keys: keys == np.uint64(wanted))

    def names(self, name: str | None) -> Array:
        """For each row, whether it has the key of this name."""
        return self.holds(key(name))

    @cached_property
    def _parts(self) -> Sequence[Array]:
        return self._read_parts()

    @property
    def _is_joined(self) -> bool:
        return "whole" in vars(self)


class Finder:
    """Finds those of some sorted rows that have a key in a column: by a scan, or after many by an order of the keys."""

    def __init__(self, column: Column, rows: Array) -> None:
        self._column, self._rows = column, rows
        self._scanned: dict[bytes, Array] = {}
        self._most_scans = _SCANS_FOR_A_SORT if _FEW_OF_ALL * len(rows) > len(column) > _FEW_TO_SORT else 0

    def rows_with(self, wanted: Array) -> Array:
        """Any of some keys."""
        wanted = arrays.distinct(wanted)
        if (asked := wanted.tobytes()) not in self._scanned and len(self._scanned) < self._most_scans:
            rows = np.flatnonzero(self._column.test(lambda keys: arrays.among(keys, wanted)))
            self._scanned[asked] = rows[arrays.locate(self._rows, rows) >= 0]
        if asked in self._scanned:
            return self._scanned[asked]
        keys, starts, stops = self._runs
        runs = arrays.spans(keys.searchsorted(wanted), keys.searchsorted(wanted, "right"))
        return np.sort(self._rows[arrays.spans(starts[runs], stops[runs])])

    @cached_property
    def _runs(self) -> tuple[Array, Array, Array]:
        """The key, start and stop of each run of equal keys, in order of key. Equal keys mostly lie together."""
        keys = self._column[self._rows]
        bounds = np.append(arrays.run_starts(keys), len(keys))
        order = np.argsort(keys[bounds[:-1]], kind="stable")
        return keys[bounds[order]], bounds[order], bounds[order + 1]


def picked(columns: EventColumns[Column], rows: Array) -> EventColumns[Array]:
    """The columns at some rows. Each is read when it is first used."""
    return cast(EventColumns[Array], _Picked(columns, rows))


class _Picked:
    def __init__(self, columns: EventColumns[Column], rows: Array) -> None:
        self._columns, self._rows = columns, rows

    def __getattr__(self, name: str) -> Array:
        values: Array = getattr(self._columns, name)[self._rows]
        setattr(self, name, values)
        return values


def split(rows: Array, offsets: Sequence[int]) -> Iterator[tuple[int, Array | slice, Array]]:
    """For each segment that holds any of `rows`: its number, their positions in `rows`, and their rows within it."""
    order = None if (rows[1:] >= rows[:-1]).all() else np.argsort(rows, kind="stable")
    ordered = rows if order is None else rows[order]
    for number, (start, stop) in enumerate(pairwise(np.searchsorted(ordered, offsets).tolist())):
        if start < stop:
            positions = slice(start, stop) if order is None else order[start:stop]
            yield number, positions, ordered[start:stop] - offsets[number]
