"""The hot index of a segment: filter columns, postings and identity keys. A pure function of its events."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from itertools import chain, count
from typing import NamedTuple, TypeVar

import numpy as np

from store_format import arrays, terms
from store_format.arrays import Array
from store_format.columns import EventColumns
from store_format.events import Event
from store_format.hashing import entity_key, id_key, key
from store_format.languages import Stemming
from store_format.observations import observations
from store_format.postings import Postings
from store_format.tables import Table

_NAMED = ("project", "agent", "user", "episode", "source", "action", "repo", "repo_path", "branch")


class Causes(NamedTuple):
    """An entry for each cause that an event names, in order of row."""

    row: Array
    id: Array


class Observed(NamedTuple):
    """An entry for each observation, in order of row. `Index.name` gives the text of the keys that are as spelled."""

    row: Array
    entity: Array
    spelling: Array  # of the entity
    attribute: Array
    value: Array
    state: Array  # the value, in any spelling


Entries = TypeVar("Entries", Causes, Observed)


class Identities(NamedTuple):
    """The keys by which intake asks for each event, besides its id and its passage."""

    content_key: Sequence[int | None]
    origin_key: Sequence[int | None]
    place_key: Sequence[int | None]
    stream_key: Sequence[int | None]

    @classmethod
    def of(cls, table: Table) -> "Identities":
        return cls(*(table[name].to_pylist() for name in cls._fields))


def tag_term(tag: str) -> str:
    """Tags are postings, under terms that no text yields."""
    return f"\0tag {tag}"


def actor_key(actor: str | None) -> int:
    """Actors are keyed by their words, so that a query can name one in any case."""
    return key(actor and " ".join(terms.words(actor)))


class Index:
    def __init__(self, stored: Mapping[str, Array]) -> None:
        self.stored = stored

    @cached_property
    def columns(self) -> EventColumns[Array]:
        """A column that is the same for every event is stored as that one value. Format 1 lacks some."""
        rows, no_key = len(self.stored["seq"]), np.zeros(1, np.uint64)
        stored = (self.stored.get(name, no_key) for name in EventColumns._fields)
        return EventColumns(*(column if len(column) == rows else arrays.repeated(column, rows) for column in stored))

    @property
    def causes(self) -> Causes:
        return arrays.record(Causes, self.stored, "causes.")

    @property
    def observed(self) -> Observed:
        return arrays.record(Observed, self.stored, "observed.")

    @cached_property
    def postings(self) -> Postings:
        return arrays.record(Postings, self.stored)

    def name(self, wanted: int) -> str | None:
        """The entity, attribute or value of an observation, by its key."""
        place = int(arrays.locate(self.stored["name_keys"], np.array(wanted, np.uint64)))
        return arrays.text_at(self.stored, "name", place) if place >= 0 else None

    def lookup(self, keys: Array) -> tuple[Array, Array]:
        """For each event known by one of the keys: which of them it is, and the row."""
        known = self.stored["keys"]
        if not len(which := (arrays.locate(known, keys) >= 0).nonzero()[0]):
            return which, self.stored["key_rows"][:0]
        starts, stops = np.searchsorted(known, keys[which]), np.searchsorted(known, keys[which], side="right")
        return np.repeat(which, stops - starts), self.stored["key_rows"][arrays.spans(starts, stops)]


def build(events: Sequence[Event]) -> Index:
    fields = dict(zip(Event._fields, zip(*events, strict=True), strict=True))
    passages = [event.passage for event in events]
    postings, lengths = invert(map(_searched, events, passages), fields["tags"], stemmed=True)
    name_key = cache(key)

    def named(field: str, key_of: Callable[[str | None], int] = name_key) -> Array:
        return _keys(map(key_of, fields[field]))

    columns = EventColumns(
        seq=np.array(fields["seq"], np.int64),
        id=_keys(map(id_key, fields["project"], fields["id"])),
        ts=np.array(fields["ts"], np.int64),
        recorded_at=np.array(fields["recorded_at"], np.int64),
        **{field: named(field) for field in _NAMED},
        actor=named("actor", cache(actor_key)),
        entity=named("entity", cache(entity_key)),
        passage=_keys(map(key, passages)),
        attempt=_keys(name_key(event.attempt) if event.sign or event.action else 0 for event in events),
        tool_version=named("tool_schema_version"),
        signature=_keys(name_key(args and _signature(args)) for args in fields["args"]),
        answered=np.array([bool(event.action and event.result) for event in events], np.uint8),
        causal=np.array([bool(causal) for causal in fields["causal"]], np.uint8),
        confidence=np.array(fields["confidence"], np.float32),
        reward=np.array(fields["reward"], np.float64),
        sign=np.array(fields["sign"], np.int8),
        admission=np.array(fields["admission"], np.uint8),
        trust=np.array(fields["trust"], np.float32),
        concerns=np.array(fields["concerns"], np.uint8),
        digest=np.array(fields["digest"], np.uint64),
        length=lengths,
    )
    identities = Identities(*(fields[name] for name in Identities._fields))
    return Index(_by_event(columns, identities) | arrays.named(postings) | _causes(events) | _observations(events))


def _searched(event: Event, passage: str) -> str:
    return f"{passage} {event.labels}" if event.tags or event.context else passage


def has_stems(events: Iterable[Event]) -> bool:
    """Whether any is in another language than English."""
    stemming = Stemming()
    return any(stemming.of_text(_searched(event, event.passage)) for event in events)


@cache
def empty() -> Index:
    return Index({name: array[:0] for name, array in build([Event()]).stored.items()})


def subset(whole: Index, rows: Array, identities: Identities) -> Index:
    """What `build` gives for the events at sorted rows, in a fraction of the time. `identities` are theirs."""
    renumbered = np.full(len(whole.columns.seq), -1)
    renumbered[rows] = np.arange(len(rows))
    new_rows = renumbered[whole.postings.term_rows]
    kept = new_rows >= 0
    postings = Postings.of(whole.postings.entry_terms()[kept], new_rows[kept], whole.postings.term_counts[kept])
    causes, observed = _remaining(whole.causes, renumbered), _remaining(whole.observed, renumbered)
    name_keys = arrays.distinct(np.concatenate([observed.spelling, observed.attribute, observed.value]))
    places = np.searchsorted(whole.stored["name_keys"], name_keys).tolist()
    return Index(
        _by_event(arrays.take(whole.columns, rows), identities)
        | arrays.named(postings)
        | arrays.named(causes, "causes.")
        | arrays.named(observed, "observed.")
        | _names(name_keys, [arrays.text_at(whole.stored, "name", place) for place in places])
    )


def joined(parts: Sequence[Index], identities: Identities) -> Index:
    """What `build` gives for the events of several indexes, in a fraction of the time. `identities` are theirs."""
    offsets = arrays.bounds(part.columns.seq for part in parts).astype(np.uint16)

    def entries(of_parts: Iterable[Entries]) -> Entries:
        shifted = zip(of_parts, offsets, strict=False)
        return arrays.concatenated([of_part._replace(row=of_part.row + offset) for of_part, offset in shifted])

    names = {
        name_key: arrays.text_at(part.stored, "name", place)
        for part in parts
        for place, name_key in enumerate(part.stored["name_keys"].tolist())
    }
    return Index(
        _by_event(arrays.concatenated([part.columns for part in parts]), identities)
        | arrays.named(Postings.joined([part.postings for part in parts], offsets))
        | arrays.named(entries(part.causes for part in parts), "causes.")
        | arrays.named(entries(part.observed for part in parts), "observed.")
        | _names(_keys(sorted(names)), [names[name_key] for name_key in sorted(names)])
    )


def _remaining(entries: Entries, renumbered: Array) -> Entries:
    """Those of the rows that have a new number, under that number."""
    new_rows = renumbered[entries.row]
    return arrays.take(entries._replace(row=new_rows.astype(np.uint16)), new_rows >= 0)


def _by_event(columns: EventColumns[Array], identities: Identities) -> dict[str, Array]:
    stored = {name: _shortened(column) for name, column in columns._asdict().items()}
    return stored | {"seq": columns.seq} | _lookup_table(columns, identities)


def _shortened(column: Array) -> Array:
    bits = column.view(f"u{column.itemsize}")  # by which NaN equals NaN
    return column[:1] if (bits == bits[0]).all() else column


def invert(
    texts: Iterable[str], tags: Sequence[Sequence[str] | None] = (), *, stemmed: bool = False
) -> tuple[Postings, Array]:
    """The postings of some texts, and the length of each text in terms. `stemmed` adds other languages' stems."""
    texts, stemming = list(texts), Stemming()
    keys, rows, total = _occurrences(texts)
    lengths = np.bincount(rows, minlength=total).astype(np.uint32)
    more = [(tag_term(tag), row) for row, names in enumerate(tags) for tag in names or ()]
    if stemmed:
        more += [(stem.term, row) for row, text in enumerate(texts) for stem in stemming.of_text(text)]
    keys = np.concatenate([keys, _keys(map(cache(key), (term for term, _ in more)))])
    rows = np.concatenate([rows, np.array([row for _, row in more], rows.dtype)])
    # Row numbers fit in 16 bits and replace the keys' lowest, so one plain sort orders both.
    pairs = np.sort(term_key(keys) | rows.astype(np.uint64))
    first = arrays.run_starts(pairs)
    counts = np.minimum(np.diff(first, append=len(pairs)), 255)
    return Postings.of(term_key(pairs[first]), pairs[first], counts), lengths


def term_keys(names: Iterable[str]) -> Array:
    return term_key(_keys(map(key, names)))


def term_key(keys: Array) -> Array:
    """A term is known by the upper 48 bits of its key."""
    return keys & np.uint64(0xFFFF_FFFF_FFFF_0000)


def _occurrences(texts: Iterable[str]) -> tuple[Array, Array, int]:
    """The key and row of every term of every text. Each distinct token is analysed once."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    tokens: list[int] = []
    ends = [0]
    for text in texts:
        tokens += map(numbers.__getitem__, text.split())
        ends.append(len(tokens))
    analysed = list(map(terms.analyser(), numbers))
    keys = _keys(map(cache(key), chain.from_iterable(analysed)))
    bounds = arrays.bounds(analysed)
    used = np.array(tokens, np.int32)
    starts, stops = bounds[used], bounds[used + 1]
    rows = np.repeat(np.arange(len(ends) - 1, dtype=np.uint16), np.diff(ends))
    return keys[arrays.spans(starts, stops)], np.repeat(rows, stops - starts), len(ends) - 1


def _lookup_table(columns: EventColumns[Array], identities: Identities) -> dict[str, Array]:
    """One sorted table of every key by which intake asks for an event."""
    of_all = (columns.id.tolist(), identities.content_key, identities.origin_key, identities.place_key)
    pairs = [(known, row) for keys in of_all for row, known in enumerate(keys) if known]
    # Of a stream or a passage, only the latest event is ever wanted.
    for latest in (identities.stream_key, columns.passage.tolist()):
        pairs += {known: row for row, known in enumerate(latest) if known}.items()
    keys, rows = np.array(pairs, np.uint64).T
    order = np.argsort(keys, kind="stable")
    return {"keys": keys[order], "key_rows": rows[order].astype(np.uint16)}


def _signature(args: str) -> str | None:
    return "\0".join(json.loads(args)) if args.startswith("{") else None


def _causes(events: Sequence[Event]) -> dict[str, Array]:
    pairs = [(row, id_key(event.project, id)) for row, event in enumerate(events) for id in event.causes or ()]
    rows, ids = np.array(pairs, np.uint64).reshape(-1, 2).T
    return arrays.named(Causes(rows.astype(np.uint16), ids), "causes.")


def _observations(events: Sequence[Event]) -> dict[str, Array]:
    """What the events observed, as keys, and the text of those keys: beliefs need read no Parquet."""
    observing = ((row, event) for row, event in enumerate(events) if event.state or event.result)
    seen = [(row, observation) for row, event in observing for observation in observations(event)]
    entities = [observation.entity for _, observation in seen]
    attributes = [observation.attribute for _, observation in seen]
    values = [observation.value for _, observation in seen]
    spelled_key, folded_key = cache(key), cache(entity_key)
    observed = Observed(
        row=np.array([row for row, _ in seen], np.uint16),
        entity=_keys(map(folded_key, entities)),
        spelling=_keys(map(spelled_key, entities)),
        attribute=_keys(map(spelled_key, attributes)),
        value=_keys(map(spelled_key, values)),
        state=_keys(map(folded_key, values)),
    )
    names = sorted({*entities, *attributes, *values}, key=spelled_key)
    return arrays.named(observed, "observed.") | _names(_keys(map(spelled_key, names)), names)


def _names(sorted_keys: Array, names: Sequence[str]) -> dict[str, Array]:
    return {"name_keys": sorted_keys} | arrays.texts("name", names)


def _keys(keys: Iterable[int]) -> Array:
    return np.fromiter(keys, np.uint64)
