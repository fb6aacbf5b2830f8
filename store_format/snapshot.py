"""The store as one manifest describes it. A snapshot never changes, and stays readable whatever writers do."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property, partial
from hashlib import blake2b
from itertools import accumulate
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from store_format import arrays, columns, files, index, knowledge_index
from store_format.arrays import Array
from store_format.columns import Column, EventColumns
from store_format.errors import DamagedStoreError
from store_format.events import Event
from store_format.files import MappedFile
from store_format.hashing import keys, paired
from store_format.index import Causes, Entries, Index, Observed
from store_format.journal import JournalPart, Note
from store_format.knowledge_directory import Directory
from store_format.knowledge_index import KnowledgeIndex
from store_format.manifest import Manifest
from store_format.owner_keys import OwnerKeys
from store_format.postings import Hits, search_all
from store_format.readings import Readings
from store_format.row_groups import RowGroups
from store_format.segment import Segment, read_arrays
from store_format.tombstones import Tombstones
from store_format.vectors import Vectors

Value = TypeVar("Value")

_BULK_LOOKUP = 1024
_MOST_READINGS = 5000
_UNREAD: Any = object()


class Snapshot:
    """Events are addressed by row: their position across all segments, which is the order of arrival."""

    def __init__(self, root: Path, manifest: Manifest, previous: "Snapshot | None" = None) -> None:
        self.manifest = manifest
        files.allow_open_files(sum(1 for _ in manifest.files()))
        segments = {segment.ref: segment for segment in previous.segments} if previous else {}
        parts = {part.ref: part for part in previous.journal} if previous else {}
        self.segments: list[Segment] = [segments.get(ref) or Segment(root, ref) for ref in manifest.segments]
        self.journal: list[JournalPart] = [parts.get(ref) or JournalPart(root, ref) for ref in manifest.journal]
        self.offsets = [0, *accumulate(ref.rows for ref in manifest.segments)]
        self.tallies = files.mapped(root, manifest.tallies)
        self.database = files.mapped(root, manifest.knowledge.database if manifest.knowledge else None)
        self._knowledge_index = files.mapped(root, manifest.knowledge.knowledge_index if manifest.knowledge else None)
        self._tombstones = files.mapped(root, manifest.tombstones)
        self._knowledge_damage: str | None = None  # not the error, whose traceback would keep the files open
        readers = (partial(_column, self.segments, position) for position in range(len(EventColumns._fields)))
        self.columns = EventColumns(*(Column(reader, self.offsets) for reader in readers))
        self.owner_columns = (self.columns.project, self.columns.agent, self.columns.user)
        self._decoded: RowGroups = previous._decoded.of(self.segments) if previous else RowGroups()
        is_continued = previous is not None and not previous.precedes_erasure(manifest)
        self._readings: dict[tuple[Hashable, ...], Any] = previous._readings if previous and is_continued else {}
        same_file = previous and previous.manifest.readings == manifest.readings
        self.stored_readings: Readings = (
            previous.stored_readings if previous and same_file else Readings(files.mapped(root, manifest.readings))
        )
        same_knowledge = previous and previous.manifest.knowledge == manifest.knowledge
        self._directory: Directory | None = previous._directory if previous and same_knowledge else None

    def __len__(self) -> int:
        return self.offsets[-1]

    @property
    def whole(self) -> "Snapshot":
        """This one, or the one that it is a part of."""
        return self

    def precedes_erasure(self, current: Manifest) -> bool:
        """Whether an erasure has begun, moved on or ended since. If so, its files may hold what is erased."""
        return (self.manifest.erasure_epoch, self.manifest.pending) != (current.erasure_epoch, current.pending)

    def files(self) -> Iterator[MappedFile]:
        for segment in self.segments:
            yield from segment.files
        yield from (part.file for part in self.journal)
        yield from filter(None, (self.tallies, self._tombstones, self.database, self._knowledge_index))
        yield from filter(None, [self.stored_readings.file])

    @cached_property
    def knowledge_index(self) -> KnowledgeIndex:
        """The last sleep's knowledge. If it is damaged there is none, until the next sleep derives it again."""
        try:
            stored = _read_knowledge(self._knowledge_index) if self._knowledge_index else knowledge_index.empty()
            return stored.hiding(self._tainted_projects()) if self.manifest.pending else stored
        except DamagedStoreError as damage:
            self._knowledge_damage = damage.cause
            return knowledge_index.empty()

    @property
    def knowledge_damage(self) -> str | None:
        """Why the knowledge index cannot be read, which only reading it shows."""
        return None if len(self.knowledge_index) else self._knowledge_damage

    @property
    def knowledge_directory(self) -> Directory:
        if not len(self.knowledge_index) and self._knowledge_damage:
            return Directory(self.knowledge_index)
        self._directory = self._directory or Directory(self.knowledge_index)
        return self._directory

    def intact_knowledge(self) -> KnowledgeIndex | None:
        """The knowledge index with nothing hidden, if it and the DuckDB file have their checksums: to copy from."""
        if not (self._knowledge_index and self.database):
            return None
        try:
            self.database.content(verify=True)
            return _read_knowledge(self._knowledge_index, verify=True)
        except DamagedStoreError:
            return None

    @cached_property
    def notes(self) -> list[Note]:
        """All but those that are being erased."""
        return [note for part in self.journal for note in part.notes if note.seq not in self._erased_notes]

    def notes_with(self, field: str, *values: object) -> list[Note]:
        """Those of `notes` that have one of some values, without decoding the rest."""
        notes = [note for part in self.journal for value in values for note in part.notes_with(field, value)]
        if self._erased_notes:
            notes = [note for note in notes if note.seq not in self._erased_notes]
        return sorted(notes) if len(values) > 1 else notes

    @cached_property
    def _erased_notes(self) -> set[int]:
        return {seq for erasure in self.manifest.pending for seq in erasure.notes}

    @cached_property
    def tombstones(self) -> Tombstones:
        return Tombstones(**read_arrays(self._tombstones)) if self._tombstones else Tombstones()

    def being_erased(self) -> Array:
        """The rows that a pending erasure will remove."""
        seqs = [seq for erasure in self.manifest.pending if erasure.scope != "schemas-only" for seq in erasure.events]
        return self.rows_of(np.array(seqs, np.int64)) if seqs else np.zeros(0, np.int64)

    def _tainted_projects(self) -> Array:
        """Those whose knowledge may hold what is being erased."""
        events = np.array([seq for erasure in self.manifest.pending for seq in erasure.events], np.int64)
        noted = keys(note.project for part in self.journal for note in part.notes if note.seq in self._erased_notes)
        return np.append(noted, self.columns.project[self.rows_of(events)].astype(np.uint64))

    @cached_property
    def causes(self) -> Causes:
        return self._joined([index.causes for index in _indexes(self.segments)])

    @cached_property
    def observed(self) -> Observed:
        return self._joined([index.observed for index in _indexes(self.segments)])

    def _joined(self, tables: Sequence[Entries]) -> Entries:
        starts = zip(tables, self.offsets, strict=False)
        shifted = [table._replace(row=table.row.astype(np.int64) + offset) for table, offset in starts]
        return arrays.concatenated(shifted)

    def name(self, row: int, wanted: int) -> str:
        """The text of a key in one of this row's observations."""
        return self.segments[bisect_right(self.offsets, row) - 1].index.name(wanted) or ""

    def rows_of(self, seqs: Array) -> Array:
        """The rows of those sequence numbers that are events of this snapshot."""
        rows = np.full(len(seqs), -1)
        numbers = np.searchsorted([ref.last_seq for ref in self.manifest.segments[:-1]], seqs)
        for number, positions in arrays.groups(numbers) if self.segments else ():
            local = arrays.locate(self.segments[number].index.columns.seq, seqs[positions])
            rows[positions] = np.where(local < 0, -1, local + self.offsets[number])
        present: Array = rows[rows >= 0]
        return present

    def ids(self, rows: Array) -> list[str]:
        return self._gathered(rows, Segment.ids)

    def at(self, rows: Array) -> EventColumns[Array]:
        """The index's values for some rows."""
        return columns.picked(self.columns, rows)

    def owners(self, rows: Array | None = None) -> OwnerKeys:
        """Of some rows, or of all."""
        return OwnerKeys(*(part.whole if rows is None else part[rows] for part in self.owner_columns))

    def episodes(self, rows: Array | None = None) -> Array:
        """A key for the episode of some rows, or of all. Two owners' episodes of one name are two episodes."""
        names = self.columns.episode.whole if rows is None else self.columns.episode[rows]
        return paired(names, self.owners(rows).combined())

    def statements(self, rows: Array) -> Array:
        """A key that is equal for rows in which one person says the same, in one repository."""
        speakers = paired(self.columns.actor[rows], paired(self.columns.user[rows], self.repositories(rows)))
        return paired(self.columns.passage[rows], speakers)

    def repositories(self, rows: Array) -> Array:
        """The key of `Event.repository`, for some rows."""
        paths = self.columns.repo_path[rows]
        return np.where(paths != 0, paths, self.columns.repo[rows])

    def event(self, row: int) -> Event:
        return self.events(np.array([row]))[0]

    def text_reading(self, read: Callable[..., Value], *texts: Hashable) -> Value:
        """`read(*texts)`, for a pure function of stored text. It is kept across commits, and until any erasure."""
        return self._once(
            (read, *texts), partial(self.whole.stored_readings.of_one, read, texts, partial(read, *texts))
        )

    def event_readings(self, read: Callable[[Event], Value], rows: Array, fields: tuple[str, ...]) -> list[Value]:
        """`read(event)` for each row, for a pure function of those fields. A segment keeps its own, while it lasts."""

        def recalled(unread: Array) -> list[Value]:
            def work_out(positions: list[int]) -> Iterator[Value]:
                return map(read, self.partial_events(unread[positions], fields))

            return self.whole.stored_readings.of_each(read, self.columns.seq[unread].tolist(), work_out)

        return self._kept_by_segments(read, rows, recalled)

    def kept_events(self, rows: Array, fields: tuple[str, ...]) -> list[Event]:
        """As `partial_events`, for short ones that are asked for again and again."""
        return self._kept_by_segments(fields, rows, lambda unread: self.partial_events(unread, fields))

    def summary(self, rows: Array, summarise: partial[Value], *about: Hashable) -> Value:
        """`summarise()`, if that depends only on `about` and the events at these rows. It is kept as a reading is."""
        function = getattr(summarise.func, "__func__", summarise.func)
        marks = (
            rows.astype(np.int64),
            self.columns.seq[rows],
            self.columns.recorded_at[rows],
            self.columns.digest[rows],
        )
        about = (*about, blake2b(b"".join(mark.tobytes() for mark in marks), digest_size=16).digest())
        return self._once((function, *about), partial(self.whole.stored_readings.summary, function, about, summarise))

    def _once(self, asked: tuple[Hashable, ...], work_out: Callable[[], Value]) -> Value:
        readings = self.whole._readings
        if (value := readings.get(asked, _UNREAD)) is _UNREAD:
            if len(readings) >= _MOST_READINGS:
                readings.clear()
            value = readings[asked] = work_out()
        known: Value = value
        return known

    def _kept_by_segments(self, kind: Hashable, rows: Array, work_out: Callable[[Array], list[Value]]) -> list[Value]:
        values: dict[int, Value] = {}
        for segment, positions, local_rows in self.split(rows):
            known = segment.readings(kind)
            if unread := [place for place, row in enumerate(local_rows.tolist()) if row not in known]:
                known.update(zip(local_rows[unread].tolist(), work_out(rows[positions[unread]]), strict=True))
            values.update(zip(positions.tolist(), map(known.__getitem__, local_rows.tolist()), strict=True))
        return [values[position] for position in range(len(rows))]

    def partial_events(self, rows: Array, fields: tuple[str, ...]) -> list[Event]:
        """A few events, with defaults for all but `fields`. The row groups that this decodes are kept, up to a size."""
        places: dict[tuple[int, int], dict[int, int]] = defaultdict(dict)  # by segment and group: positions and rows
        for position, row in enumerate(rows.tolist()):
            number = bisect_right(self.offsets, row) - 1
            group, row_in_group = divmod(row - self.offsets[number], self.segments[number].group_rows)
            places[number, group][position] = row_in_group
        events: dict[int, Event] = {}
        for (number, group), wanted in places.items():
            columns = self._decoded.values(self.segments[number], group, list(wanted.values()), fields)
            for position, *values in zip(wanted, *columns, strict=True):
                events[position] = Event(**dict(zip(fields, values, strict=True)))
        return [events[position] for position in range(len(rows))]

    def events(self, rows: Array) -> list[Event]:
        return self._gathered(rows, Segment.events)

    def _gathered(self, rows: Array, read: Callable[[Segment, list[int]], Iterator[Value]]) -> list[Value]:
        """What each segment reads for its share of the rows, in the order of `rows`."""
        values: dict[int, Value] = {}
        for segment, positions, local_rows in self.split(rows):
            values.update(zip(positions.tolist(), read(segment, local_rows.tolist()), strict=True))
        return [values[position] for position in range(len(rows))]

    def vectors(self, model: str | None, rows: Array) -> Vectors | None:
        """The vectors of those rows that have any, numbered by position in `rows`."""
        parts = [
            stored.take(local, positions)
            for segment, positions, local in self.split(rows)
            if (stored := segment.vectors(model)) is not None
        ]
        return Vectors.combine(parts) if parts else None

    def estimates(self, query: Array) -> Array:
        """A rough cosine for every row; minus infinity if it has no vector."""
        parts = (segment.estimates(self.manifest.model, query) for segment in self.segments)
        return np.concatenate([np.zeros(0, np.float32), *parts])

    def embedded(self) -> Array:
        """For each row, whether it has a vector of the store's model."""
        embedded = np.zeros(len(self), bool)
        for segment, offset in zip(self.segments, self.offsets, strict=False):
            if segment.ref.embedded(self.manifest.model) == segment.ref.rows:
                embedded[offset : offset + segment.ref.rows] = True
            elif vectors := segment.vectors(self.manifest.model):
                embedded[vectors.rows + offset] = True
        return embedded

    def postings(self, keys: Array) -> Hits:
        """The events that hold the terms with these keys."""
        return search_all((segment.index.postings for segment in self.segments), self.offsets, keys)

    def holding(self, keys: Array) -> Array:
        """For each row, whether it holds any of the terms with these keys."""
        mask = np.zeros(len(self), bool)
        mask[self.postings(keys).rows] = True
        return mask

    def lookup(self, keys: set[int], *, since_seq: int = 0) -> dict[int, Array]:
        """The rows known by each identity key, oldest first, in segments that reach `since_seq`."""
        needles = np.sort(np.fromiter(keys, np.uint64, len(keys)))
        hits = [(np.zeros(0, np.int64), np.zeros(0, np.int64))]
        for segment, offset in zip(self.segments, self.offsets, strict=False):
            if segment.ref.last_seq >= since_seq:
                which, rows = segment.index.lookup(needles)
                hits.append((which, rows.astype(np.int64) + offset))
                if len(keys) > _BULK_LOOKUP:
                    segment.release()
        which, rows = map(np.concatenate, zip(*hits, strict=True))
        return {key: rows[positions] for key, positions in arrays.groups(needles[which])}

    def split(self, rows: Array) -> Iterator[tuple[Segment, Array, Array]]:
        """For each segment that holds any of `rows`: their positions in `rows`, and their rows within it."""
        for number, positions, local_rows in columns.split(rows, self.offsets):
            if isinstance(positions, slice):
                positions = np.arange(positions.start, positions.stop)
            yield self.segments[number], positions, local_rows


def _read_knowledge(file: MappedFile, *, verify: bool = False) -> KnowledgeIndex:
    try:
        return knowledge_index.from_arrays(read_arrays(file, verify=verify))
    except KeyError as error:
        raise DamagedStoreError(file.ref.path, "its header names the wrong arrays") from error


def _indexes(segments: Sequence[Segment]) -> list[Index]:
    """An empty store has one with no events, so that its columns have their types."""
    return [segment.index for segment in segments] or [index.empty()]


def _column(segments: Sequence[Segment], position: int) -> list[Array]:
    return [index.columns[position] for index in _indexes(segments)]
