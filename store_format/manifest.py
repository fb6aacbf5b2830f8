"""The manifest: the one file that says what the store is. It holds no user text."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from store_format import files
from store_format.errors import DamagedStoreError, StoreError
from store_format.files import FileRef
from store_format.ledger import Head

NAME = "manifest.json"
FORMAT_VERSION = 2

Document = dict[str, Any]

RESTORE = "run `deltacore audit check --repair`, which writes it again from the files that are there"


class VectorsRef(Struct, frozen=True):
    model: str
    embedded: int  # how many of the segment's events have vectors
    file: FileRef


class SegmentRef(Struct, frozen=True):
    rows: int
    first_seq: int
    last_seq: int
    weight: int  # bytes in memory, which bounds a merge
    events: FileRef
    index: FileRef
    vectors: tuple[VectorsRef, ...] = ()
    features: FileRef | None = None  # the first stage of sleep, kept for the next

    @property
    def tier(self) -> str:
        return self.events.path.partition("/")[0]

    def embedded(self, model: str | None) -> int:
        return sum(ref.embedded for ref in self.vectors if ref.model == model)


class JournalRef(Struct, frozen=True):
    rows: int
    weight: int
    file: FileRef


class KnowledgeRef(Struct, frozen=True):
    through_seq: int  # it derives from the events and notes up to here
    database: FileRef
    knowledge_index: FileRef


class Slept(Struct, frozen=True):
    """The last sleep, whether or not its knowledge was published."""

    number: int = 0
    at: int | None = None
    rem_at: int | None = None
    through_seq: int = 0
    inputs: int = 0  # a key of all that its knowledge depends on
    last_use: int = 0  # the key of the last line of `usage` that it folded
    rolled_back: bool = False


class Erasure(Struct, frozen=True):
    """One that has begun. It can be finished from these numbers alone, without the subject's name."""

    number: int  # of the ledger entry that began it
    scope: str
    events: list[int]  # sequence numbers
    notes: list[int]
    counts: dict[str, int]  # for its certificate
    named: list[int] = []  # those of the events that name the subject


class Manifest(Struct, frozen=True):
    format: int = FORMAT_VERSION
    ledger: Head = field(default_factory=Head)
    next_seq: int = 1
    erasure_epoch: int = 0
    model: str | None = None  # whose vectors are searched; None until there are any
    segments: tuple[SegmentRef, ...] = ()  # in order of sequence number, never overlapping
    journal: tuple[JournalRef, ...] = ()  # likewise
    tallies: FileRef | None = None
    tombstones: FileRef | None = None
    pending: tuple[Erasure, ...] = ()
    knowledge: KnowledgeRef | None = None
    slept: Slept = field(default_factory=Slept)
    canary_seed: str = ""  # random, from the first commit on
    readings: FileRef | None = None

    def files(self) -> Iterator[FileRef]:
        for segment in self.segments:
            yield segment.events
            yield segment.index
            yield from (vectors.file for vectors in segment.vectors)
            yield from filter(None, [segment.features])
        yield from (part.file for part in self.journal)
        yield from filter(None, [self.tallies, self.tombstones, self.readings])
        if self.knowledge:
            yield from (self.knowledge.database, self.knowledge.knowledge_index)


def read(root: Path) -> bytes:
    try:
        return (root / NAME).read_bytes()
    except FileNotFoundError:
        raise DamagedStoreError(NAME, "it is missing", RESTORE) from None
    except OSError as error:
        raise StoreError(f"cannot read {root / NAME}: {error.strerror}; check its permissions") from error


def write(root: Path, manifest: Manifest) -> None:
    files.replace(root / NAME, seal(msgspec.to_builtins(manifest)))


def seal(document: Document) -> bytes:
    return _canonical({**document, "checksum": hashlib.sha256(_canonical(document)).hexdigest()})


def unseal(content: bytes) -> Document:
    """The document of a manifest of any version, once its checksum holds."""
    try:
        document = json.loads(content)
    except ValueError:
        raise DamagedStoreError(NAME, "it is not JSON", RESTORE) from None
    claimed = document.pop("checksum", None) if isinstance(document, dict) else None
    if claimed != hashlib.sha256(_canonical(document)).hexdigest():
        raise DamagedStoreError(NAME, "its checksum does not match", RESTORE)
    return dict(document)


def parse(document: Document) -> Manifest:
    return msgspec.convert(document, Manifest)


def _canonical(document: Document) -> bytes:
    return json.dumps(document, sort_keys=True, separators=(",", ":")).encode() + b"\n"
