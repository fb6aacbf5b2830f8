"""A segment: up to 32,768 events in one Parquet file, with its index and its vectors."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from store_format import arrays, files, index, tables
from store_format.errors import DamagedStoreError
from store_format.events import COLUMNS, Event
from store_format.files import FileRef, MappedFile, RecordFile
from store_format.index import Index
from store_format.manifest import SegmentRef, VectorsRef
from store_format.vectors import StoredVectors, Vectors

MAX_ROWS = 32_768
_MOST_READINGS = 4096  # of one kind


class Draft(Struct, frozen=True):
    """A segment in memory. Building it is the slow part of a write, and needs no lock."""

    table: tables.Table
    index: Index
    vectors: Mapping[str, Vectors]

    @classmethod
    def build(cls, events: Sequence[Event], vectors: Mapping[str, Vectors]) -> "Draft":
        if not 0 < len(events) <= MAX_ROWS:
            raise ValueError(f"a segment holds 1 to {MAX_ROWS} events, not {len(events)}")
        return cls(tables.from_rows(events, COLUMNS), index.build(events), vectors)

    def numbered(self, first_seq: int) -> "Draft":
        seqs = range(first_seq, first_seq + len(self.table))
        stored = {**self.index.stored, "seq": np.array(seqs, np.int64)}
        return Draft(tables.with_column(self.table, "seq", seqs), Index(stored), self.vectors)

    def write(self, root: Path, tier: str = "warm") -> SegmentRef:
        return self.encode(tier).write(root)

    def encode(self, tier: str) -> "Encoded":
        seqs = self.index.columns.seq
        return Encoded(
            tier=tier,
            rows=len(seqs),
            first_seq=int(seqs[0]),
            last_seq=int(seqs[-1]),
            weight=self.table.nbytes,
            events=tables.encode(self.table, tier),
            index=arrays.encode(self.index.stored),
            vectors=[
                (model, len(vectors.embedded), vectors.encode())
                for model, vectors in self.vectors.items()
                if len(vectors.rows)
            ],
        )


class Encoded(Struct, frozen=True):
    """The content of a segment's files. One process can make it, and another, which holds a lock, write it."""

    tier: str
    rows: int
    first_seq: int
    last_seq: int
    weight: int
    events: bytes
    index: bytes
    vectors: Sequence[tuple[str, int, bytes]]  # the model, how many events it has embedded, and the content

    def write(self, root: Path) -> SegmentRef:
        return SegmentRef(
            rows=self.rows,
            first_seq=self.first_seq,
            last_seq=self.last_seq,
            weight=self.weight,
            events=files.write_new(root, self.tier, ".parquet", self.events),
            index=files.write_new(root, "hot", ".index", self.index),
            vectors=tuple(
                VectorsRef(model, embedded, files.write_new(root, self.tier, ".vectors", content))
                for model, embedded, content in self.vectors
            ),
        )


def write_index(root: Path, built: Index) -> FileRef:
    return files.write_new(root, "hot", ".index", arrays.encode(built.stored))


def write_features(root: Path, features: Mapping[str, arrays.Array]) -> FileRef:
    return files.write_new(root, "hot", ".features", arrays.encode(features))


def write_to_tier(root: Path, segment: "Segment", tier: str) -> SegmentRef:
    """Write a segment's events and vectors again, in another tier."""
    content = tables.encode(segment.table(), tier)
    vectors = {side.model: segment.vectors(side.model, verify=True) for side in segment.ref.vectors}
    return replace(
        segment.ref,
        events=files.write_new(root, tier, ".parquet", content),
        vectors=tuple(write_vectors(root, tier, model, stored) for model, stored in vectors.items() if stored),
    )


def write_vectors(root: Path, tier: str, model: str, vectors: Vectors) -> VectorsRef:
    return VectorsRef(model, len(vectors.embedded), files.write_new(root, tier, ".vectors", vectors.encode()))


class Segment:
    """A segment on disk, open for reading."""

    def __init__(self, root: Path, ref: SegmentRef) -> None:
        self.ref = ref
        self._events = MappedFile(root, ref.events)
        self._index = MappedFile(root, ref.index)
        self._vector_files = {vectors.model: RecordFile(root, vectors.file) for vectors in ref.vectors}
        self._vectors: dict[str, StoredVectors] = {}
        self._readings: dict[Hashable, dict[int, Any]] = {}
        self._features = files.mapped(root, ref.features)
        self.files = [self._events, self._index, *self._vector_files.values(), *filter(None, [self._features])]
        self.index_damage: str | None = None  # not the error, whose traceback would keep the files open

    @cached_property
    def index(self) -> Index:
        """The stored index or, if that is lost or damaged, one built again from the events."""
        try:
            return Index(read_arrays(self._index))
        except DamagedStoreError as damage:
            self.index_damage = damage.cause
            return index.build(list(self.scan(verify=True)))

    def verified_index(self) -> Index:
        try:
            return Index(read_arrays(self._index, verify=True))
        except DamagedStoreError:
            return index.build(list(self.scan(verify=True)))

    def vectors(self, model: str | None, *, verify: bool = False) -> StoredVectors | None:
        if model is None or model not in self._vector_files:
            return None
        if verify or model not in self._vectors:
            file = self._vector_files[model]
            try:
                stored = read_arrays(file, verify=verify)
                start = arrays.start_of(stored["codes"], file.content())
                self._vectors[model] = StoredVectors(**stored, file=file, codes_start=start)
            except (KeyError, TypeError) as error:
                raise DamagedStoreError(file.ref.path, "its header names the wrong arrays") from error
        return self._vectors[model]

    def estimates(self, model: str | None, query: arrays.Array) -> arrays.Array:
        """A rough cosine for every row; minus infinity if it has no vector."""
        rough = np.full(self.ref.rows, -np.inf, np.float32)
        if (stored := self.vectors(model)) is not None:
            chunks = stored.estimates(query)
            if len(chunks) == self.ref.rows == self.ref.embedded(model):
                return chunks.astype(np.float32, copy=False)
            np.maximum.at(rough, stored.rows, chunks)
        return rough

    def readings(self, kind: Hashable) -> dict[int, Any]:
        """What a reader has worked out of its events, by row. Erasure replaces a segment, and so takes these along."""
        if len(self._readings.get(kind, ())) > _MOST_READINGS:
            self._readings[kind] = {}  # another thread may be using the old one
        return self._readings.setdefault(kind, {})

    def rows_seen_by(self, user: int) -> arrays.Array:
        """The rows of the user with this key, and those of no user."""
        theirs = (self.index.columns.user == np.uint64(user)).nonzero()[0] if user else self._shared_rows[:0]
        if not len(self._shared_rows):
            return theirs
        return np.sort(np.append(self._shared_rows, theirs), kind="stable") if len(theirs) else self._shared_rows

    @cached_property
    def _shared_rows(self) -> arrays.Array:
        return np.flatnonzero(self.index.columns.user == 0)

    def events(self, rows: Sequence[int]) -> Iterator[Event]:
        """The events at sorted rows. Only their row groups are decoded."""
        for number, group in groupby(rows, lambda row: row // self.group_rows):
            table = self.group(number)
            wanted = [row % self.group_rows for row in group]
            if len(wanted) > len(table) // 16:
                yield from map(tables.to_rows(table, Event).__getitem__, wanted)
            else:
                yield from (Event(**tables.row_at(table, row)) for row in wanted)

    @property
    def group_rows(self) -> int:
        return self._reader.group_rows

    def group(self, number: int, fields: Sequence[str] | None = None) -> tables.Table:
        return self._reader.group(number, fields)

    def ids(self, rows: Sequence[int]) -> Iterator[str]:
        """As `events`, reading one column."""
        for number, group in groupby(rows, lambda row: row // self.group_rows):
            ids = self._reader.group(number, ["id"])[0]
            yield from (ids[row % self.group_rows].as_py() for row in group)

    def table(self, columns: Sequence[str] | None = None) -> tables.Table:
        self._events.content(verify=True)
        return self._reader.whole(columns)

    def features(self) -> dict[str, arrays.Array] | None:
        """What the last sleep kept of its first stage. If that is damaged, the next does the work again."""
        try:
            return read_arrays(self._features, verify=True) if self._features else None
        except DamagedStoreError:
            return None

    def scan(self, *, verify: bool = False) -> Iterator[Event]:
        """Every event. Whatever copies them verifies, or damage would gain a valid checksum."""
        self._events.content(verify=verify)
        return self.events(range(self.ref.rows))

    def release(self) -> None:
        for file in self.files:
            file.release()

    @cached_property
    def _reader(self) -> tables.Reader:
        return tables.Reader(self._events)


def read_arrays(file: MappedFile, *, verify: bool = False) -> dict[str, arrays.Array]:
    try:
        return arrays.decode(file.content(verify=verify))
    except ValueError as error:
        raise DamagedStoreError(file.ref.path, "its header does not decode") from error
