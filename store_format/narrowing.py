"""A part of a snapshot, such as one user's, so that reading it costs what it would in a store of that alone."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from store_format import arrays, index
from store_format.arrays import Array
from store_format.columns import Column, EventColumns
from store_format.events import Event
from store_format.hashing import key
from store_format.index import Causes, Entries, Observed
from store_format.journal import Note
from store_format.knowledge_index import KnowledgeIndex
from store_format.postings import Hits
from store_format.segment import Segment
from store_format.snapshot import Snapshot
from store_format.vectors import Vectors

# A part is copied together, which pays if it is small, or a small share of the whole.
_FEW_ROWS, _SMALL_SHARE = 4096, 1 / 8


class _Piece(NamedTuple):
    """What one segment has of the part."""

    segment: Segment
    offset: int  # of the segment, in the whole
    rows: Array  # within the segment
    first: int  # the row, in the part, of the first of them


class _ShortColumn(Column):
    """It is in one piece from the start."""

    def __getitem__(self, rows: Array) -> Array:
        picked: Array = self.whole[rows]
        return picked


def narrowed(snapshot: Snapshot, user: str | None) -> Snapshot:
    """The events, notes and knowledge of this user and of none, or else the snapshot itself if that is as cheap."""
    pieces, count, wanted = [], 0, key(user)
    for segment, offset in zip(snapshot.segments, snapshot.offsets, strict=False):
        if len(rows := segment.rows_seen_by(wanted)):
            pieces.append(_Piece(segment, offset, rows, count))
            count += len(rows)
    pays = count < len(snapshot) and count <= max(_FEW_ROWS, _SMALL_SHARE * len(snapshot))
    return _UsersPart(snapshot, user, pieces) if pays else snapshot


def to_rows(snapshot: Snapshot, rows: Array) -> Snapshot:
    """Some sorted rows, with all the notes and knowledge."""
    offsets = dict(zip(snapshot.segments, snapshot.offsets, strict=False))
    shares = snapshot.split(rows)
    return _Part(snapshot, [_Piece(segment, offsets[segment], local, int(at[0])) for segment, at, local in shares])


class _Part(Snapshot):
    """Its rows are numbered afresh, in the same order. It has no `segments`; `split` leads to those of the whole."""

    def __init__(self, whole: Snapshot, pieces: list[_Piece]) -> None:
        self._whole, self._pieces = whole, pieces
        self._rows = np.concatenate([np.zeros(0, np.int64), *(piece.rows + piece.offset for piece in pieces)])
        self._vectors: dict[str | None, Vectors | None] = {}
        self.manifest, self.journal = whole.manifest, whole.journal
        self.tallies, self.database = whole.tallies, whole.database
        self.offsets = [0, len(self._rows)]
        readers = (partial(_column, pieces, position) for position in range(len(EventColumns._fields)))
        self.columns = EventColumns(*(_ShortColumn(reader, self.offsets) for reader in readers))
        self.owner_columns = (self.columns.project, self.columns.agent, self.columns.user)

    @property
    def whole(self) -> Snapshot:
        return self._whole

    @cached_property
    def knowledge_index(self) -> KnowledgeIndex:
        return self._whole.knowledge_index

    @property
    def knowledge_damage(self) -> str | None:
        return self._whole.knowledge_damage

    @cached_property
    def causes(self) -> Causes:
        return self._entries([piece.segment.index.causes for piece in self._pieces], index.empty().causes)

    @cached_property
    def observed(self) -> Observed:
        return self._entries([piece.segment.index.observed for piece in self._pieces], index.empty().observed)

    def _entries(self, tables: list[Entries], empty: Entries) -> Entries:
        kept = [empty._replace(row=empty.row.astype(np.int64))]
        for table, piece in zip(tables, self._pieces, strict=True):
            if len(table.row):
                starts, stops = table.row.searchsorted(piece.rows), table.row.searchsorted(piece.rows, "right")
                rows = np.repeat(piece.first + np.arange(len(piece.rows)), stops - starts)
                kept.append(arrays.take(table, arrays.spans(starts, stops))._replace(row=rows))
        return arrays.concatenated(kept)

    def name(self, row: int, wanted: int) -> str:
        return self._whole.name(int(self._rows[row]), wanted)

    def rows_of(self, seqs: Array) -> Array:
        rows = arrays.locate(self.columns.seq.whole, seqs)
        present: Array = rows[rows >= 0]
        return present

    def partial_events(self, rows: Array, fields: tuple[str, ...]) -> list[Event]:
        return self._whole.partial_events(self._rows[rows], fields)

    def split(self, rows: Array) -> Iterator[tuple[Segment, Array, Array]]:
        return self._whole.split(self._rows[rows])

    def vectors(self, model: str | None, rows: Array) -> Vectors | None:
        if len(self) > _FEW_ROWS:
            return super().vectors(model, rows)
        if model not in self._vectors:
            self._vectors[model] = super().vectors(model, np.arange(len(self)))
        gathered = self._vectors[model]
        return gathered.take(rows, np.arange(len(rows))) if gathered and len(rows) else None

    def estimates(self, query: Array) -> Array:
        model = self.manifest.model
        return np.concatenate([piece.segment.estimates(model, query)[piece.rows] for piece in self._pieces])

    def embedded(self) -> Array:
        embedded: Array = self._whole.embedded()[self._rows]
        return embedded

    def postings(self, keys: Array) -> Hits:
        none = np.zeros(0, np.int64)
        hits = [Hits(none, none, none)]
        for piece in self._pieces:
            which, positions, counts = piece.segment.index.postings.search_among(keys, piece.rows)
            hits.append(Hits(which, positions + piece.first, counts))
        return arrays.concatenated(hits)

    def lookup(self, keys: set[int], *, since_seq: int = 0) -> dict[int, Array]:
        everyones = self._whole.lookup(keys, since_seq=since_seq)
        located = {known_by: arrays.locate(self._rows, rows) for known_by, rows in everyones.items()}
        return {known_by: rows[rows >= 0] for known_by, rows in located.items() if (rows >= 0).any()}


class _UsersPart(_Part):
    def __init__(self, whole: Snapshot, user: str | None, pieces: list[_Piece]) -> None:
        super().__init__(whole, pieces)
        self._user = user

    @cached_property
    def knowledge_index(self) -> KnowledgeIndex:
        return self._whole.knowledge_directory.narrowed(self._whole.knowledge_index, key(self._user))

    @cached_property
    def notes(self) -> list[Note]:
        return self._whole.notes_with("user", *{None, self._user})

    def notes_with(self, field: str, *values: object) -> list[Note]:
        asked = [(value, user) for value in values for user in {None, self._user}]
        notes = [note for part in self.journal for pair in asked for note in part.notes_of_user_with(field, *pair)]
        return sorted(note for note in notes if note.seq not in self._erased_notes)


def _column(pieces: list[_Piece], position: int) -> list[Array]:
    values = [piece.segment.index.columns[position][piece.rows] for piece in pieces]
    return [np.concatenate(values) if values else index.empty().columns[position]]
