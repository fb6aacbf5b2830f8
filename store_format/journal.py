"""The journal: what is said about events after the fact. Like events, it is truth and not derived."""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from store_format import files, tables
from store_format.details import Detail
from store_format.files import MappedFile
from store_format.manifest import JournalRef
from store_format.owners import Owner

Kind = TypeVar("Kind", bound=Detail)


class Note(NamedTuple):
    """One row of the journal. Notes and events draw on the same sequence numbers."""

    seq: int = 0
    kind: str = ""
    at: int = 0
    project: str = "default"
    agent: str | None = None
    target: str = ""  # the episode or memory that it is about
    value: float | None = None
    detail: str | None = None  # a JSON object, as `details` has it for each kind
    origin_key: int | None = None  # of its content with the file and line that it was read from
    user: str | None = None

    @property
    def owner(self) -> Owner:
        return Owner(self.project, self.agent, self.user)

    def says(self, kind: type[Kind]) -> Kind:
        return msgspec.convert(self.fields(), kind)

    def fields(self) -> dict[str, Any]:
        """For what goes through every kind alike, as an export or an erasure does."""
        return json.loads(self.detail) if self.detail else {}


owner_fields = attrgetter(*Owner._fields)  # equal to a note's `owner`, and several times as quick to get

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


class JournalPart:
    """A journal file, open for reading. Most notes are rewards, and most readers want a few of the others."""

    def __init__(self, root: Path, ref: JournalRef) -> None:
        self.ref = ref
        self.file = MappedFile(root, ref.file)
        self._positions: dict[tuple[str, ...], dict[tuple[object, ...], list[int]]] = {}

    @cached_property
    def notes(self) -> list[Note]:
        return tables.to_rows(self._table, Note)

    def notes_with(self, field: str, value: object) -> list[Note]:
        return self._notes_at(self._positions_by(field).get((value,), ()))

    def notes_of_user_with(self, field: str, value: object, user: str | None) -> list[Note]:
        return self._notes_at(self._positions_by(field, "user").get((value, user), ()))

    def _positions_by(self, *fields: str) -> dict[tuple[object, ...], list[int]]:
        if fields not in self._positions:
            positions = defaultdict(list)
            for position, values in enumerate(zip(*(self._table[field].to_pylist() for field in fields), strict=True)):
                positions[values].append(position)
            self._positions[fields] = positions
        return self._positions[fields]

    def _notes_at(self, wanted: Sequence[int]) -> list[Note]:
        if "notes" in vars(self) or len(wanted) > self.ref.rows // 16:
            return [self.notes[position] for position in wanted]
        return [Note(**tables.row_at(self._table, position)) for position in wanted]

    @cached_property
    def _table(self) -> tables.Table:
        return tables.Reader(self.file).whole()
