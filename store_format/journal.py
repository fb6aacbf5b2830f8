"""The journal: what is said about events after the fact. Like events, it is truth and not derived."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from store_format import files, tables
from store_format.files import MappedFile
from store_format.manifest import JournalRef


class Note(NamedTuple):
    """One row of the journal. Notes and events draw on the same sequence numbers."""

    seq: int = 0
    kind: str = ""
    at: int = 0
    project: str = "default"
    agent: str | None = None
    target: str = ""  # the episode or memory that it is about
    value: float | None = None
    detail: str | None = None  # a JSON object, whose shape depends on the kind
    origin_key: int | None = None  # of its content with the file and line that it was read from

    @property
    def details(self) -> dict[str, Any]:
        return json.loads(self.detail) if self.detail else {}


COLUMNS = dict.fromkeys(Note._fields, "string") | {
    "seq": "int64",
    "at": "time",
    "value": "float64",
    "origin_key": "uint64",
}


def write(root: Path, notes: Sequence[Note]) -> JournalRef:
    table = tables.from_rows(notes, COLUMNS)
    return JournalRef(len(notes), table.nbytes, files.write_new(root, "journal", ".parquet", tables.encode(table)))


def read(file: MappedFile, *, verify: bool = False) -> list[Note]:
    file.content(verify=verify)
    return tables.to_rows(tables.Reader(file).whole(), Note)
