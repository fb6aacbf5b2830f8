"""What a tombstone is a hash of. Erasure writes these, and intake looks for them.

A replay may come under another source, and with other defaults for its actor, entity and episode. So an identity
leaves out the source, and an erased event has one for each of the others that its line may have lacked.
"""

import json
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import suppress
from itertools import product

import numpy as np

from deltacore_cli.core import regex
from store_format.arrays import Array
from store_format.errors import DamagedStoreError
from store_format.events import Event
from store_format.hashing import key
from store_format.journal import Note
from store_format.snapshot import Snapshot

RANDOM_ID = 20  # characters; a shorter id, such as `call_0`, may be used again for something else

_DEFAULTED = ("actor", "entity", "episode")
_CONTENT = Event._fields[Event._fields.index("project") : Event._fields.index("meta") + 1]
_GIST = tuple(name for name in _CONTENT if name not in (*_DEFAULTED, "source"))
_WITHHELD = regex.lazy("withheld-[0-9a-f]{16}")  # such an id depends on the source
_TELLING = 12  # characters; anyone might say something shorter


def buried(snapshot: Snapshot, rows: Array, events: Sequence[Event], named: Set[int]) -> Iterator[str]:
    """All by which the events of some rows may come again. `named` are the numbers of those that name a subject."""
    untimed = {row: event for row, event in zip(rows.tolist(), events, strict=True) if _was_untimed(event)}
    gone = set(rows.tolist())
    beside = sorted({row + step for row in untimed for step in (-1, 1) if 0 <= row + step < len(snapshot)} - gone)
    neighbours = _gists(snapshot, np.array(beside, np.int64))
    equals = snapshot.lookup({event.content_key for event in untimed.values()}) if untimed else {}
    unique = {content for content, equal in equals.items() if gone.issuperset(equal.tolist())}
    for row, event in zip(rows.tolist(), events, strict=True):
        yield of_step(event, event.id)
        if event.place_key:
            yield in_place(event)
        elif event.origin_key:
            yield in_file(event)
        for blanked in _blanks(event):
            form = of_line(event, blanked)
            yield from (with_id(event, blanked), at_time(event, form))
            if row not in untimed:
                continue
            if event.content_key in unique:  # or else it is a line that recurs, and its company shows nothing
                yield said(form)
                yield from (beside_of(form, neighbours[other]) for other in (row - 1, row + 1) if other in neighbours)
            is_telling = len(event.passage) >= _TELLING or not any(
                getattr(event, name) for name in _own(event, blanked)
            )
            if event.seq in named and is_telling:
                yield naming(form)


def gist(event: Event) -> int:
    return key(_WITHHELD.sub("", json.dumps([getattr(event, name) for name in _GIST])))


def of_line(event: Event, blanked: Iterable[str]) -> str:
    """What its line said, if that lacked some of the fields that have defaults."""
    given = [None if name in blanked else getattr(event, name) or None for name in _DEFAULTED]
    return f"{gist(event)} {given!r}"


def with_id(event: Event, blanked: Iterable[str]) -> str:
    return f"with id {event.id} {of_line(event, {*blanked, 'episode'})}"


def at_time(event: Event, form: str) -> str:
    return f"at {event.ts} {form}"


def in_place(event: Event) -> str:
    return f"in place {event.place_key} {gist(event)}"


def in_file(event: Event) -> str:
    return f"in file {event.origin_key}"


def said(form: str) -> str:
    return f"said {form}"


def beside_of(form: str, neighbour: int) -> str:
    return f"beside {neighbour} {form}"


def naming(form: str) -> str:
    return f"naming {form}"


def of_step(event: Event, id: str) -> str:
    """A step of a transcript is known by its id alone, and by a short one only within its episode."""
    return f"step {(event.project, event.user, id, event.episode if len(id) < RANDOM_ID else '')!r}"


def of_note(note: Note) -> str:
    return f"note {(note.kind, *note.owner, note.target, note.value, note.detail)!r}"


def format_1_event(event: Event) -> str:
    return f"id {event.digest} {event.id}" if event.id else f"content {event.content_key}"


def format_1_step(event: Event, id: str) -> str:
    return f"step {(event.project, id, event.episode if len(id) < RANDOM_ID else '')!r}"


def format_1_note(note: Note) -> str:
    return f"note {(note.kind, note.project, note.target, note.value, note.detail)!r}"


def _gists(snapshot: Snapshot, rows: Array) -> dict[int, int]:
    gists: dict[int, int] = {}
    for segment, positions, local in snapshot.split(rows):
        with suppress(DamagedStoreError):  # a neighbour that cannot be read must not block an erasure
            gists.update(zip(rows[positions].tolist(), map(gist, segment.events(local.tolist())), strict=True))
    return gists


def _was_untimed(event: Event) -> bool:
    return event.content_key in (key(f"content {event.digest} None {episode}") for episode in ("", event.episode))


def _own(event: Event, names: Iterable[str]) -> list[str]:
    """Those of the fields that came with the event. An episode that was opened for it did not."""
    return [name for name in names if getattr(event, name) and not (name == "episode" and event.stream_key)]


def _blanks(event: Event) -> Iterator[set[str]]:
    present = [name for name in _DEFAULTED if getattr(event, name)]
    for choice in product((False, True), repeat=len(present)):
        yield {name for name, blank in zip(present, choice, strict=True) if blank}
