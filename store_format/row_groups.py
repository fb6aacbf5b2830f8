"""Decoded columns of row groups, kept up to a size. They outlast a commit, as long as their segments do."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from store_format import tables
from store_format.segment import Segment

_MOST_BYTES = 64 << 20
_MANY = 1 / 8  # of a group's rows, for which it is quicker to convert the whole column


class _Group(NamedTuple):
    columns: dict[str, Any]  # PyArrow's arrays
    size: int


class RowGroups:
    """Threads may share it: at worst a column is decoded twice, or the count of bytes is a little off."""

    def __init__(self, groups: dict[tuple[str, int], _Group] | None = None) -> None:
        self._groups = groups or {}  # by file and number
        self._bytes = sum(group.size for group in self._groups.values())

    def of(self, segments: Iterable[Segment]) -> "RowGroups":
        """For the next snapshot. A file that an erasure has replaced leaves nothing behind."""
        paths = {segment.ref.events.path for segment in segments}
        return RowGroups({place: group for place, group in self._groups.copy().items() if place[0] in paths})

    def values(self, segment: Segment, number: int, rows: Sequence[int], fields: Sequence[str]) -> list[list[Any]]:
        """For each field, its values in some rows of one group."""
        columns = self._columns(segment, number, fields)
        if len(rows) >= _MANY * segment.group_rows:
            return [list(map(columns[field].to_pylist().__getitem__, rows)) for field in fields]
        return [[columns[field][row].as_py() for row in rows] for field in fields]

    def _columns(self, segment: Segment, number: int, fields: Sequence[str]) -> dict[str, Any]:
        place = (segment.ref.events.path, number)
        group = self._groups.get(place, _Group({}, 0))
        if missing := [field for field in fields if field not in group.columns]:
            table = segment.group(number, missing)
            added = table.get_total_buffer_size()
            group = _Group(group.columns | tables.plain_columns(table), group.size + added)
            if self._bytes > _MOST_BYTES:
                self._groups, self._bytes, added = {}, 0, group.size
            self._groups[place] = group
            self._bytes += added
        return group.columns
