"""Decoded row groups, kept up to a size. They outlast a commit, as long as their segments do."""

from collections.abc import Iterable
from typing import NamedTuple

from store_format.segment import Segment
from store_format.tables import Table

_MOST_BYTES = 48 << 20


class _Key(NamedTuple):
    path: str
    group: int
    fields: tuple[str, ...]


class RowGroups:
    """Threads may share it: at worst a group is decoded twice, or the count of bytes is a little off."""

    def __init__(self, tables: dict[_Key, tuple[Table, int]] | None = None) -> None:
        self._tables = tables or {}  # each with its size
        self._bytes = sum(size for _, size in self._tables.values())

    def of(self, segments: Iterable[Segment]) -> "RowGroups":
        """For the next snapshot. A file that an erasure has replaced leaves nothing behind."""
        paths = {segment.ref.events.path for segment in segments}
        return RowGroups({key: kept for key, kept in self._tables.copy().items() if key.path in paths})

    def group(self, segment: Segment, number: int, fields: tuple[str, ...]) -> Table:
        key = _Key(segment.ref.events.path, number, fields)
        if (kept := self._tables.get(key)) is None:
            table = segment.group(number, fields)
            if self._bytes > _MOST_BYTES:
                self._tables, self._bytes = {}, 0
            kept = self._tables[key] = (table, table.get_total_buffer_size())
            self._bytes += kept[1]
        return kept[0]
