"""The DuckDB file of knowledge. It is written once, under a new name, and from then on only opened read-only."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.structs import asdict

from store_format import arrays, files, tables
from store_format.arrays import Array
from store_format.errors import DamagedStoreError, StoreError
from store_format.files import FileRef, MappedFile
from store_format.hashing import keys
from store_format.knowledge import TABLES, Knowledge, Version
from store_format.owner_keys import OwnerKeys
from store_format.owners import Owner

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# No extension is ever fetched, and nothing spills into files that erasure would not know.
_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
    "python_enable_replacements": False,
}
# Default blocks would make an empty file several megabytes, and every supported DuckDB reads this version.
_LAYOUT = "BLOCK_SIZE 16384, STORAGE_VERSION 'v1.2.0'"


@contextmanager
def connect() -> Iterator["DuckDBPyConnection"]:
    """A database in memory."""
    import duckdb

    with duckdb.connect(config=_CONFIG) as connection:
        try:
            yield connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        except RuntimeError as error:
            if str(error) != "Query interrupted":
                raise
            # DuckDB reports Ctrl-C so, and leaves its threads at work.
            connection.interrupt()
            raise KeyboardInterrupt from None


def as_tables(knowledge: Knowledge, versions: Sequence[Version]) -> dict[str, tables.Table]:
    records: dict[str, Any] = asdict(knowledge) | {"versions": versions}
    return {name: tables.from_rows(records[name], columns) for name, columns in TABLES.items()}


def owned_by(table: tables.Table, owners: Array) -> tables.Table:
    """The rows of some owners, who are given by their keys."""
    parts = []
    for part in Owner._fields:
        names = table[part].combine_chunks().dictionary_encode(null_encoding="encode")
        parts.append(keys(names.dictionary.to_pylist())[names.indices.to_numpy()])
    return table.take(np.flatnonzero(arrays.among(OwnerKeys(*parts).combined(), owners)))


def joined(*parts: Mapping[str, tables.Table]) -> dict[str, tables.Table]:
    """With the first part's types. A column that an older part lacks is null there."""
    import pyarrow as pa

    def typed(name: str, table: tables.Table) -> tables.Table:
        return table.cast(pa.schema(map(parts[0][name].schema.field, table.column_names)))

    return {
        name: pa.concat_tables((typed(name, part[name]) for part in parts), promote_options="default")
        for name in TABLES
    }


def write(root: Path, number: int, content: Mapping[str, tables.Table]) -> FileRef:
    """The caller holds the maintenance lock."""
    import duckdb

    if "?" in str(root):
        raise StoreError(f"DuckDB cannot write to {root}, as it has a `?`; rename that folder")
    path = root / f"knowledge-{number}.duckdb"
    for leftover in (path, path.with_name(f"{path.name}.wal")):
        leftover.unlink(missing_ok=True)
    try:
        with _literal(path) as name, connect() as connection:
            connection.execute(f"ATTACH {name} AS knowledge ({_LAYOUT})")
            for table_name, table in content.items():
                connection.register("source", table).execute(f"CREATE TABLE knowledge.{table_name} AS FROM source")
            connection.execute("CHECKPOINT knowledge; DETACH knowledge")
    except duckdb.Error as error:
        raise files.refusal(str(error)) from error
    return files.adopt(root, path.name)


def read(root: Path, file: MappedFile, names: Sequence[str]) -> dict[str, tables.Table]:
    """Whole tables. Raises FileNotFoundError if a later sleep has removed the file."""
    with _attached(root, file) as connection:
        return {name: connection.sql(f"FROM knowledge.{name}").to_arrow_table() for name in names}


def versions(root: Path, file: MappedFile) -> list[Version]:
    return tables.to_rows(read(root, file, ["versions"])["versions"], Version)


@contextmanager
def _attached(root: Path, file: MappedFile) -> Iterator["DuckDBPyConnection"]:
    import duckdb

    file.content(verify=True)
    path = root / file.ref.path
    try:
        with _literal(path) as name, connect() as connection:
            yield connection.execute(f"ATTACH {name} AS knowledge (READ_ONLY)")
    except duckdb.Error as error:
        path.stat()
        raise DamagedStoreError(file.ref.path, "DuckDB cannot read it") from error


@contextmanager
def _literal(path: Path) -> Iterator[str]:
    """A path as SQL, since ATTACH takes no parameters. DuckDB reads a backslash as a slash, so a link hides one."""
    with ExitStack() as stack:
        if "\\" in str(path):
            link = Path(stack.enter_context(TemporaryDirectory())) / "store"
            link.symlink_to(path.parent)
            path = link / path.name
        yield "'" + str(path).replace("'", "''") + "'"
