"""Typed rows to Parquet and back. PyArrow is imported on first use."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from threading import Lock
from typing import Any, TypeAlias, TypeVar

import numpy as np

from store_format.arrays import Array
from store_format.errors import DamagedStoreError
from store_format.files import MappedFile

# To read one event is to decode its row group, so long events come in smaller groups. Each costs room in the footer.
_MOST_GROUP_ROWS, _FEWEST_GROUP_ROWS, _GROUP_BYTES = 1024, 64, 384 << 10

# A query decodes a row group for each result, which LZ4 does in under half the time.
_COMPRESSION: dict[str, dict[str, Any]] = {
    "warm": {"compression": "lz4"},
    "cold": {"compression": "zstd", "compression_level": 12},
}

Table: TypeAlias = Any  # pyarrow.Table
Row = TypeVar("Row")


def from_rows(rows: Sequence[tuple[Any, ...]], columns: Mapping[str, str]) -> Table:
    import pyarrow as pa

    def named(kind: str) -> Any:
        if kind.endswith("[]"):
            return pa.list_(named(kind[:-2]))
        return pa.timestamp("us", "UTC") if kind == "time" else pa.type_for_alias(kind)

    types = list(map(named, columns.values()))
    values = zip(*rows, strict=True) if rows else [()] * len(types)
    return pa.table([pa.array(*pair) for pair in zip(values, types, strict=True)], names=list(columns))


def joined(parts: Sequence[Table]) -> Table:
    import pyarrow as pa

    return pa.concat_tables(parts).combine_chunks()


def plain_columns(table: Table) -> dict[str, Any]:
    """Each column as one array, with times as whole numbers."""
    import pyarrow as pa

    joined = (column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns)
    plain = (column.view(pa.int64()) if pa.types.is_timestamp(column.type) else column for column in joined)
    return dict(zip(table.column_names, plain, strict=True))


def to_rows(table: Table, row: Callable[..., Row]) -> list[Row]:
    columns = [column.to_pylist() for column in plain_columns(table).values()]
    return [row(*values) for values in zip(*columns, strict=True)]


def row_at(table: Table, row: int) -> dict[str, Any]:
    """One row by column name. For a few, this is far quicker than `to_rows`."""
    import pyarrow as pa

    cells = zip(table.column_names, (column[row] for column in table.columns), strict=True)
    return {name: cell.value if isinstance(cell, pa.TimestampScalar) else cell.as_py() for name, cell in cells}


def with_column(table: Table, name: str, values: Sequence[Any]) -> Table:
    import pyarrow as pa

    field = table.field(name)
    return table.set_column(table.column_names.index(name), field, pa.array(values, field.type))


def with_new_column(table: Table, position: int, name: str, kind: str, values: Sequence[Any]) -> Table:
    import pyarrow as pa

    return table.add_column(position, name, pa.array(values, pa.type_for_alias(kind)))


def text_columns(table: Table) -> list[str]:
    import pyarrow as pa

    return [field.name for field in table.schema if field.type in (pa.string(), pa.list_(pa.string()))]


def rows_holding(table: Table, needles: Sequence[str] | None) -> Array:
    """The rows that may fit one of some patterns, in any case. Only plain ASCII is ruled out."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if needles is None:
        return np.arange(len(table))
    # An escape can hide a word, and so can a tag or another Unicode form.
    pattern = "|".join([r"[^\x00-\x1a\x1c-\x7f]|\\[ux]|%[0-9a-f]{2}|&#?\w+;|\w<[/\w]", *needles])
    fits = np.zeros(len(table), bool)
    for name in text_columns(table):
        column = table[name] if pa.types.is_string(table[name].type) else pc.binary_join(table[name], " ")
        fits |= pc.match_substring_regex(column, pattern, ignore_case=True).fill_null(False).to_numpy()
    return np.flatnonzero(fits)


def encode(table: Table, tier: str = "warm") -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    sink, fitting = pa.BufferOutputStream(), len(table) * _GROUP_BYTES // max(table.nbytes, 1)
    pq.write_table(
        table,
        sink,
        row_group_size=min(max(fitting, _FEWEST_GROUP_ROWS), _MOST_GROUP_ROWS),
        **_COMPRESSION[tier],
        use_dictionary=False,
        write_statistics=False,  # they would put the least and greatest strings in the footer, in the clear
        write_page_checksum=True,
        store_schema=False,
    )
    return bytes(sink.getvalue())


class Reader:
    """A Parquet file of the store. Every page read is checked against its CRC."""

    def __init__(self, file: MappedFile) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        self._path = file.ref.path
        self._lock = Lock()  # a ParquetFile is not safe to share between threads
        with self._decoding():
            self._file = pq.ParquetFile(pa.BufferReader(file.content()), page_checksum_verification=True)
            metadata = self._file.metadata
            self.group_rows: int = metadata.row_group(0).num_rows if metadata.num_row_groups else 0  # but for the last

    def group(self, number: int, columns: Sequence[str] | None = None) -> Table:
        with self._decoding():
            return self._file.read_row_group(number, columns, use_threads=False)

    def whole(self, columns: Sequence[str] | None = None) -> Table:
        with self._decoding():
            return self._file.read(columns, use_threads=False)

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        import pyarrow as pa

        try:
            with self._lock:
                yield
        except (OSError, UnicodeDecodeError, pa.ArrowException) as error:
            raise DamagedStoreError(self._path, "it does not decode as Parquet") from error
