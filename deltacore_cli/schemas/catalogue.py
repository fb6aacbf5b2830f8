"""The schemas that a reader sees: the last sleep's, with what has been written since laid over them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from deltacore_cli.core.settings import Credit, Settings
from deltacore_cli.core.times import HOUR
from deltacore_cli.core.verdicts import SUPERSEDED
from deltacore_cli.core.view import View
from deltacore_cli.episodes import credit
from deltacore_cli.schemas import utilities, worth
from deltacore_cli.schemas.wording import joined, worded
from store_format import arrays, knowledge_index
from store_format.arrays import Array
from store_format.details import SchemaChange
from store_format.hashing import key, keys
from store_format.journal import Note
from store_format.knowledge import Key, Knowledge, Schema
from store_format.knowledge_index import KnowledgeIndex
from store_format.owners import Owner

MAX_DEPTH, MAX_PARTS = 3, 20
_PART_CHARACTERS = 2000


def schema_id(*content: object) -> str:
    return f"s-{key(repr(content)) >> 16:012x}"


def overlay(notes: Iterable[Note], learned: Callable[[Key], Schema | None]) -> dict[Key, Schema]:
    """The schemas that notes write or change. Each owner's are apart, whatever their ids."""
    written: dict[Key, Schema] = {}

    def part(owner: Owner, id: str) -> Schema | None:
        for sharer in (owner, *owner.wider()):
            if schema := written.get((sharer, id)) or learned((sharer, id)):
                return schema
        return None

    latest_notes = {(note.owner, note.target): note for note in notes}
    for schema_key, note in latest_notes.items():
        base, detail = learned(schema_key), note.says(SchemaChange)
        ids = detail.parts
        parts = [schema for id in ids[:MAX_PARTS] if id != note.target and (schema := part(note.owner, id))]
        # Each level may double a pattern's length, so its depth is measured, whatever the note claims.
        depth = 1 + max((part.depth for part in parts), default=0)
        # A rollback gives way once the schema has doubled its support, or is gone.
        outgrown = detail.until_support is not None and (base is None or base.support >= detail.until_support)
        orphaned = base is None and not (parts or detail.pattern is not None)
        if len(parts) == len(ids) and depth <= MAX_DEPTH and not (outgrown or orphaned):
            schema = edited(base, note, [part.pattern[:_PART_CHARACTERS] for part in parts])
            written[schema_key] = schema._replace(depth=depth) if parts else schema
    return written


def edited(base: Schema | None, note: Note, parts: Sequence[str] = ()) -> Schema:
    """A schema as a note has it. A composed one is worded from its parts, so its note holds none of their text."""
    change = note.says(SchemaChange)
    base = base or Schema(note.target, note.project, note.agent, user=note.user, first_ts=note.at, last_ts=note.at)
    composed = joined(change.form or "sequence", parts) if len(parts) > 1 else None
    schema = base._replace(
        origin=change.origin or "operator",
        pattern=change.pattern or composed or base.pattern,
        decision=change.decision or (None if change.summary else base.decision),
        form=change.form or base.form,
        parts=change.parts or base.parts,
        support=base.support if change.support is None else change.support,
        successes=base.successes if change.successes is None else change.successes,
        failures=base.failures if change.failures is None else change.failures,
        touched_at=max(base.touched_at, note.at),
    )
    return schema._replace(text=change.summary) if change.summary else worded(schema)


class _Rewards(NamedTuple):
    merit: float
    last_at: int


class Entry(Struct, frozen=True, eq=False, dict=True):
    """A schema, where it lies."""

    view: View
    knowledge_index: KnowledgeIndex
    place: int
    _known_rewards: dict[Credit, _Rewards] = {}

    @cached_property
    def schema(self) -> Schema:
        return self.knowledge_index.schema(self.place)

    @property
    def is_published(self) -> bool:
        """Whether it is as the last sleep left it, and not written since."""
        return self.knowledge_index is self.view.knowledge_index

    @property
    def support(self) -> int:
        """As `schema.support`, without decoding the schema."""
        return int(self.knowledge_index.schemas.support[self.place])

    @property
    def id_key(self) -> int:
        return int(self.knowledge_index.schemas.id[self.place])

    @property
    def members(self) -> Array:
        """The sequence numbers of all its events."""
        return self.knowledge_index.members(self.place)

    @cached_property
    def rows(self) -> Array:
        """Its events that the reader may see."""
        return self.view.rows_of(self.members)

    @cached_property
    def latest(self) -> Array:
        """The last of `rows`: as many as it takes to judge it."""
        sample = self.members[-utilities.SAMPLE :]
        rows = self.view.rows_of(sample)
        return rows if len(rows) == len(sample) else self.rows[-utilities.SAMPLE :]

    def holds(self, rows: Array) -> Array:
        return arrays.among(self.view.columns.seq[rows], self.members)

    def merit(self, settings: Settings) -> float:
        return self.rewards(settings.credit).merit

    def utility(self, now: int, settings: Settings) -> float:
        """From 0 to 1: it grows with support, use and reward, and a learned one fades while it has none."""
        merit, last_at = self.rewards(settings.credit)
        columns = arrays.take(self.knowledge_index.schemas, np.array([self.place]))
        return float(utilities.of(columns, np.array([merit]), np.array([last_at]), now, settings.credit)[0])

    def tier(self, now: int, settings: Settings) -> str:
        utility, catalogue = self.utility(now, settings), self.view.derived(Catalogue)
        if utility >= settings.sleep.hot_utility and not catalogue.evicts(self, now, settings):
            return "hot"
        return "cold" if utility < settings.sleep.cold_utility else "warm"

    def rewards(self, settings: Credit) -> _Rewards:
        credits = credit.of(self.view, settings)
        if not (len(credits.rows) or credits.used):
            return _Rewards(merit=0.0, last_at=0)
        if settings not in self._known_rewards:
            self._known_rewards[settings] = _Rewards(
                merit=credits.pooled(self.schema.id, credits.merit(self.latest)),
                last_at=int(credits.time(self.latest).max(initial=0)),
            )
        return self._known_rewards[settings]


class Catalogue:
    """`knowledge_indexes` has the published one and any of recent writes, each with the reader's places in it."""

    def __init__(self, view: View) -> None:
        self._view = view
        owned = view.owns(view.knowledge_index.schema_owners)
        if view.as_of is not None:
            owned &= view.knowledge_index.schemas.last_ts <= view.as_of
        self._owned = owned
        self._entries: dict[int, Entry] = {}
        self._evicted: dict[tuple[int, Settings], set[int]] = {}
        published = view.snapshot.manifest.knowledge
        # An owner whose last sleep was rolled back has older knowledge than the rest.
        is_whole = len(view.knowledge_index) and view.as_of is None and not view.snapshot.manifest.slept.rolled_back
        since = published.through_seq if published and is_whole else 0
        fresh = overlay((note for note in view.notes("schema") if note.seq > since), self._published_schema)
        replaced = {
            schema_key: place for schema_key in fresh if (place := self._published_place(schema_key)) is not None
        }
        members = {schema_key: view.knowledge_index.members(place) for schema_key, place in replaced.items()}
        current = owned.copy()
        current[list(replaced.values())] = False
        self.knowledge_indexes = [(view.knowledge_index, np.flatnonzero(current))]
        if fresh:
            recent = knowledge_index.build(Knowledge(list(fresh.values()), members=members), None)
            self.knowledge_indexes.append((recent, np.arange(len(recent))))

    def places(self, *, synthetic: bool = False) -> Iterator[tuple[KnowledgeIndex, Array]]:
        """Each knowledge index, with the places in it that may be recalled."""
        view = self._view
        judged = keys([] if view.superseded else view.verdicts.ids)
        tainted = keys([]) if view.tainted else self.tainted
        for index, places in self.knowledge_indexes:
            ids = index.schemas.id[places]
            shown = ~arrays.among(ids, tainted)
            if not synthetic:
                shown &= index.schemas.origin[places] != key("synthetic")
            for position in np.flatnonzero(arrays.among(ids, judged)):
                if view.verdicts.status(index.schema(int(places[position]))) == SUPERSEDED:
                    shown[position] = False
            yield index, places[shown]

    @cached_property
    def tainted(self) -> Array:
        """The keys of the ids of schemas that hold a rejected event, or may have their remedy from one."""
        view, published = self._view, self._view.knowledge_index
        if not len(view.tainting):
            return keys([])
        episodes, entities, seqs = view.columns.episode.whole, view.columns.entity.whole, view.columns.seq.whole
        is_beside = arrays.among(episodes, episodes[view.tainting])
        is_beside |= (entities != 0) & arrays.among(entities, entities[view.tainting])
        failed_beside = view.in_scope & (view.columns.sign.whole < 0) & is_beside
        suspects = np.append(seqs[view.tainting], seqs[failed_beside])
        positions = np.flatnonzero(arrays.among(published.membership.seqs, suspects))
        touched = np.zeros(len(published), bool)
        touched[np.searchsorted(published.membership.starts, positions, side="right") - 1] = True
        ids: Array = published.schemas.id[touched | (published.schemas.origin == key("synthetic"))]
        return ids

    def evicts(self, entry: Entry, now: int, settings: Settings) -> bool:
        """Whether the hot tier has no room for a schema, however useful. The least recently used go first."""
        room = settings.governor.max_hot_schemas
        if sum(len(places) for _, places in self.knowledge_indexes) <= room:
            return False
        if (hour := (now // HOUR, settings)) not in self._evicted:
            recallable = list(self.places())
            columns = arrays.concatenated([arrays.take(index.schemas, places) for index, places in recallable])
            utility = np.concatenate([self._utilities(index, places, now, settings) for index, places in recallable])
            order = np.lexsort((-columns.support.astype(np.int64), -columns.touched_at))
            is_hot = utility[order] >= settings.sleep.hot_utility
            hot_before: Array = np.cumsum(is_hot) - is_hot
            self._evicted = {hour: set(columns.id[order[hot_before >= room]].tolist())}
        return entry.id_key in self._evicted[hour]

    def _utilities(self, index: KnowledgeIndex, places: Array, now: int, settings: Settings) -> Array:
        """`Entry.utility`, for many at once."""
        merits, times, is_settled = utilities.rewards(self._view, index, places, settings.credit)
        for position in np.flatnonzero(~is_settled):
            merits[position], times[position] = self.entry(index, int(places[position])).rewards(settings.credit)
        return utilities.of(arrays.take(index.schemas, places), merits, times, now, settings.credit)

    def entries(self, *, synthetic: bool = False) -> list[Entry]:
        return [self.entry(index, int(place)) for index, places in self.places(synthetic=synthetic) for place in places]

    def ranked(self, *, synthetic: bool = False) -> list[Entry]:
        """Those that tell most come first."""
        return worth.ranked(self.entries(synthetic=synthetic), lambda entry: entry.schema)

    def entry(self, knowledge_index: KnowledgeIndex, place: int) -> Entry:
        """A published schema has one, which keeps what it has worked out."""
        made = Entry(self._view, knowledge_index, place)
        return self._entries.setdefault(place, made) if made.is_published else made

    def find(self, id: str) -> Entry | None:
        """A schema by its id, whatever its status."""
        entries = [
            self.entry(index, int(place))
            for index, places in self.knowledge_indexes
            for place in places[index.schemas.id[places] == np.uint64(key(id))]
        ]
        return self._view.scope.choose(id, {entry.schema.owner: entry for entry in entries})

    def _published_place(self, schema_key: Key) -> int | None:
        published, (_, id) = self._view.knowledge_index, schema_key
        places = np.flatnonzero(self._owned & (published.schemas.id == np.uint64(key(id)))).tolist()
        return next((place for place in places if published.schema(place).key == schema_key), None)

    def _published_schema(self, schema_key: Key) -> Schema | None:
        place = self._published_place(schema_key)
        return None if place is None else self._view.knowledge_index.schema(place)
