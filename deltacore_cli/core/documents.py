"""Stored records in the JSON shape that `ingest` reads."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from deltacore_cli.core.times import iso
from store_format import details
from store_format.events import JSON_FIELDS, Event
from store_format.journal import Note
from store_format.owners import Owner
from store_format.snapshot import Snapshot
from store_format.tombstones import Tombstones

Document = dict[str, Any]

# The kinds of note that go in and out as lines, and what each is about.
NOTE_TARGETS = {
    "reward": "episode",
    "validate": "id",
    "alias": "entity",
    "schema": "id",
    "rule": "id",
    "unlearn": "erasure",
}
# Lines that only an export has. They are marked, since a record of a log may have any type.
EXPORTED, TRUST_CEILING = "deltacore_export", "trust_ceiling"
TOMBSTONES = "tombstones"
# Only the answer to an access request has these: the type of a line that is there to be read, and not imported, and
# the field that says why an event is no part of memory.
DERIVED, HELD = "derived", "held"
REJECTED = "rejected"
OVERSIGHT_TYPES = {"review": "approval", "outcome": "source_outcome"}  # by kind of note
_HASHES_IN_A_LINE = 4096

EVENT_FIELDS = Event._fields[Event._fields.index("id") : Event._fields.index("meta") + 1]


class NoteLine(NamedTuple):
    """A note as a line of `ingest` would give it. One on a private memory is its `owner`'s, whoever writes it."""

    fields: Document
    owner: Owner | None = None

    @property
    def id(self) -> str:
        return str(self.fields["id"])


def from_event(event: Event) -> Document:
    document = {name: value for name in EVENT_FIELDS if (value := getattr(event, name)) is not None}
    document |= {name: json.loads(document[name]) for name in JSON_FIELDS if name in document}
    return document | {"ts": iso(event.ts), "recorded_at": iso(event.recorded_at)}


def from_note(note: Note) -> Document:
    document: Document = {"type": note.kind, "ts": iso(note.at), **note.owner._asdict()}
    document |= {NOTE_TARGETS[note.kind]: note.target, "reward": note.value, **note.fields()}
    return {name: value for name, value in document.items() if value is not None}


def derived(kind: str, owner: Owner, fields: Document) -> Document:
    """A line that `ingest` passes over. The export's own keys come first, and no field replaces them."""
    marks = {"type": DERIVED, "kind": kind, **{part: name for part, name in owner._asdict().items() if name}}
    return marks | {name: value for name, value in fields.items() if name not in marks} | {EXPORTED: True}


def from_oversight(note: Note) -> Document:
    document: Document = {"type": OVERSIGHT_TYPES[note.kind], "ts": iso(note.at), **note.owner._asdict()}
    document |= {"of": note.target, "good": bool(note.value) if note.kind == "outcome" else None, EXPORTED: True}
    return {name: value for name, value in document.items() if value is not None}


def from_tombstones(tombstones: Tombstones) -> Iterator[Document]:
    for secret, hashes in tombstones.as_text(_HASHES_IN_A_LINE):
        yield {"type": TOMBSTONES, "secret": secret, "hashes": hashes, EXPORTED: True}


def tombstones_in(note: Note) -> Tombstones:
    """Raises ValueError."""
    detail = note.says(details.ImportedTombstones)
    return Tombstones.from_text(detail.secret, detail.hashes)


def tombstones_of(snapshot: Snapshot) -> list[Tombstones]:
    """The store's own, and those that it has imported, each under its secret."""
    by_secret = defaultdict(list)
    for part in (snapshot.tombstones, *map(tombstones_in, snapshot.notes_with("kind", TOMBSTONES))):
        if len(part):
            by_secret[part.secret.tobytes()].append(part)
    return list(map(Tombstones.united, by_secret.values()))
