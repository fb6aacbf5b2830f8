"""Embedding each distinct text once: in a batch, and over the life of a store."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from deltacore_cli.core.cluster.pool import Pool
from deltacore_cli.models.embedder import Embedder
from store_format import arrays
from store_format.arrays import Array
from store_format.events import Event
from store_format.hashing import key
from store_format.snapshot import Snapshot
from store_format.vectors import Vectors

OnProgress = Callable[[float], None]  # the share of the work that is done
# A scope, and whether the event may be a line of a log. A vector may be a template's, so only like events share one.
Kind = tuple[int, int, int, bool]

_PIECE_CHARACTERS = 24_000  # about half a second of one core


def embed(passages: Sequence[str], embedder: Embedder, pool: Pool, on_progress: OnProgress = lambda _: None) -> Vectors:
    """As `embedder.embed`, a piece at a time."""
    pieces, parts = _cut(passages), []
    results = pool.map(embedder.embed, ([passages[index] for index in piece] for piece in pieces))
    for piece, vectors in zip(pieces, results, strict=True):
        parts.append(vectors.take(np.arange(len(piece)), piece))
        on_progress(len(parts) / len(pieces))
    return Vectors.combine(parts)


def _cut(passages: Sequence[str]) -> list[Array]:
    """Positions, in pieces of equal work. Like lengths go together, as they need the least padding.

    Vectors depend a little on their batch, so the cut depends on the passages alone, and never on the pool.
    """
    lengths = np.array([min(len(passage), _PIECE_CHARACTERS) + 1 for passage in passages])
    order, total = np.argsort(-lengths, kind="stable"), int(lengths.sum())
    work_before = np.cumsum(lengths[order]) - lengths[order]
    piece_count = math.ceil(total / _PIECE_CHARACTERS)
    piece_numbers = work_before * piece_count // total
    return np.split(order, arrays.run_starts(piece_numbers)[1:])


class Embedded:
    """The vectors of some events, from a text for each. Those that the snapshot already holds are copied."""

    def __init__(
        self,
        events: Sequence[Event],
        texts: Sequence[str],
        embedder: Embedder,
        snapshot: Snapshot,
        pool: Pool,
        on_progress: OnProgress = lambda _: None,
    ) -> None:
        self.model = embedder.model
        wanted: dict[tuple[Kind, str], int] = {}  # each distinct text to embed, with its number
        self._numbers: dict[tuple[Kind, str], int] = {}  # that number, by an event's passage
        known_as: dict[tuple[Kind, str], tuple[Kind, str]] = {}  # the store knows an event by its passage, not its gist
        for event, text in zip(events, texts, strict=True):
            kind = _kind(event)
            known_as.setdefault((kind, text), (kind, event.passage if event.action or event.actor else text))
            self._numbers[kind, event.passage] = wanted.setdefault((kind, text), len(wanted))
        parts, missing = _copies(list(known_as.values()), snapshot, self.model)
        distinct = [text for _, text in wanted]
        self.new_characters = sum(len(distinct[number]) for number in missing)
        if len(missing):
            new = embed([distinct[number] for number in missing], embedder, pool, on_progress)
            parts.append(new.take(np.arange(len(missing)), missing))
        self._vectors = Vectors.combine(parts)

    def of(self, events: Sequence[Event]) -> Vectors:
        """Their vectors, numbered by position. An event that was not embedded has none."""
        numbers = np.array([self._numbers.get((_kind(event), event.passage), -1) for event in events])
        return self._vectors.take(numbers, np.arange(len(events)))


def _copies(wanted: list[tuple[Kind, str]], snapshot: Snapshot, model: str) -> tuple[list[Vectors], Array]:
    """The stored vectors of the wanted texts, numbered by position, and the positions of those that have none."""
    keys = [key(text) for _, text in wanted]
    kinds = np.array([kind for kind, _ in wanted], np.uint64)
    stored_rows = snapshot.lookup(set(keys))
    known = [number for number, text_key in enumerate(keys) if text_key in stored_rows]
    missing = np.ones(len(keys), bool)
    parts = []
    # The latest copy may be a deferred one, so the earliest gets a turn too.
    for copy in (-1, 0):
        numbers = np.array([number for number in known if missing[number]], np.int64)
        rows = np.array([stored_rows[keys[number]][copy] for number in numbers], np.int64)
        alike = (_kinds(snapshot, rows) == kinds[numbers]).all(axis=1)
        if stored := snapshot.vectors(model, rows[alike]):
            copied = stored.take(np.arange(alike.sum()), numbers[alike])
            parts.append(copied)
            missing[copied.rows] = False
    return parts, np.flatnonzero(missing)


def _kind(event: Event) -> Kind:
    return key(event.project), key(event.agent), key(event.user), not (event.actor or event.action)


def _kinds(snapshot: Snapshot, rows: Array) -> Array:
    is_line = (snapshot.columns.actor[rows] == 0) & (snapshot.columns.action[rows] == 0)
    return np.stack([*snapshot.owners(rows), is_line], axis=1)
