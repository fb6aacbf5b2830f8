"""Opening a store, reading it without a lock, and committing to it."""

import gc
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakSet

from msgspec.structs import replace

from store_format import files, journal, ledger, locks, manifest, migrations, settings_file
from store_format.errors import DamagedStoreError, StoreError
from store_format.journal import Note
from store_format.manifest import Manifest, SegmentRef
from store_format.segment import Draft
from store_format.snapshot import Snapshot

FOLDERS = ("warm", "cold", "hot", "journal")

_DATA_FILE = re.compile(r"[0-9a-f]{16}\.[a-z]+")
_DATABASE = re.compile(r"knowledge-\d+\.duckdb(\.wal)?")

# A snapshot closes its files with its last reference, so nothing may hold one in a cycle. Where something does all the
# same, as a caller's traceback can, these show it before the descriptors run out.
_replaced: WeakSet[Snapshot] = WeakSet()
_MOST_REPLACED = 16


class _Opened(NamedTuple):
    content: bytes  # of the manifest
    snapshot: Snapshot


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._latest: _Opened | None = None
        if not migrations.is_current(manifest.unseal(manifest.read(root))):
            self._migrate()

    @staticmethod
    def create(root: Path, settings: bytes, now: int) -> bool:
        """Make a store unless there is one, and say whether this call did. Safe to race."""
        if (root / manifest.NAME).exists():
            return False
        with files.writing(root):
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            with locks.hold(root / locks.COMMIT):
                # Data without a manifest is a damaged store, and starting afresh would sweep it away.
                if (root / manifest.NAME).exists() or any(data_files(root)):
                    return False
                root.chmod(0o700)
                files.replace(root / ".gitignore", b"*\n")
                if not (root / settings_file.NAME).exists():
                    settings_file.write(root, settings)
                Transaction(root, Manifest(), now).commit("init", {})
                with suppress(PermissionError):
                    files.sync_directory(root.parent)
        return True

    def snapshot(self) -> Snapshot:
        """The store as of now. Files that the last snapshot opened are not opened again."""
        content = manifest.read(self.root)
        latest = self._latest
        while latest is None or latest.content != content:
            snapshot = Snapshot(self.root, _parsed(content), latest.snapshot if latest else None)
            if latest:
                _note_replaced(latest.snapshot)
            latest = self._latest = _Opened(content, snapshot)
            # A missing file was merged away if the manifest has moved on, and is damage if it has not.
            if any(file.missing for file in snapshot.files()):
                content = manifest.read(self.root)
        return latest.snapshot

    def release_erased(self) -> bool:
        """Let go of the last snapshot if it precedes an erasure, and say whether it did."""
        if (latest := self._latest) is None or not self.precedes_erasure(latest.snapshot):
            return False
        self._latest = None
        _note_replaced(latest.snapshot)
        return True

    def precedes_erasure(self, snapshot: Snapshot) -> bool:
        """Also if the store is gone, or cannot say."""
        try:
            current = _parsed(manifest.read(self.root))
        except StoreError:
            return True
        return snapshot.precedes_erasure(current)

    @contextmanager
    def transaction(self, now: int) -> Iterator["Transaction"]:
        """Hold the commit lock. Nothing changes unless the transaction's `commit` is called."""
        try:
            with files.writing(self.root), locks.hold(self.root / locks.COMMIT):
                yield Transaction(self.root, self._current(), now)
        except StoreError:
            # On a full disk, what was half written is space that the user needs back.
            with suppress(StoreError), self.maintenance(wait=False):
                pass
            raise

    @contextmanager
    def maintenance(self, *, wait: bool = True) -> Iterator[bool]:
        """Hold the right to rewrite files. On leaving, remove every file that the manifest does not name."""
        with files.writing(self.root), locks.hold(self.root / locks.MAINTENANCE, wait=wait) as held:
            try:
                yield held
            finally:
                if held:
                    self.sweep()

    def _current(self) -> Manifest:
        """The manifest, under the commit lock. To build on an old copy of it would sweep newer events away."""
        current = self.snapshot().manifest
        if ledger.runs_past(self.root, current.ledger):
            raise DamagedStoreError(manifest.NAME, "it is older than the ledger", manifest.RESTORE)
        return current

    def sweep(self, *, strangers: bool = False) -> None:
        """The caller holds the maintenance lock. `strangers` are files in the store's folders under other names."""
        # Every writer of a data file holds one of the two locks until it commits, so what is unnamed
        # while both are held belongs to nobody.
        with locks.hold(self.root / locks.COMMIT):
            live = {ref.path for ref in self._current().files()}
            dead = [path for path in data_files(self.root, strangers=strangers) if path not in live]
            for temporary in self.root.glob("*.tmp"):  # each commit uses these names, so they go under the lock
                temporary.unlink()
        for path in dead:
            (self.root / path).unlink(missing_ok=True)
        for folder in {(self.root / path).parent for path in dead if strangers}:
            files.sync_directory(folder)

    @contextmanager
    def standstill(self, lock: str = locks.MAINTENANCE) -> Iterator[None]:
        """Hold a lock in order to read. A store that cannot be written needs none."""
        with ExitStack() as stack:
            with suppress(OSError):
                stack.enter_context(locks.hold(self.root / lock))
            yield

    def inventory(self) -> tuple[Snapshot, list[str]]:
        """A snapshot, and every file in the directory that it does not name. The caller has stopped maintenance."""
        with self.standstill(locks.COMMIT):
            snapshot = self.snapshot()
            present = {str(path.relative_to(self.root)) for path in self.root.rglob("*") if not path.is_dir()}
        return snapshot, sorted(present - {ref.path for ref in snapshot.manifest.files()})

    def _migrate(self) -> None:
        root = self.root
        with files.writing(root), locks.hold(root / locks.MAINTENANCE), locks.hold(root / locks.COMMIT):
            document = manifest.unseal(manifest.read(self.root))
            if not migrations.is_current(document):
                upgraded = manifest.parse(migrations.upgrade(self.root, document))
                counts = {"from_format": document["format"], "to_format": upgraded.format}
                Transaction(self.root, upgraded, time.time_ns() // 1000).commit("migrate", counts)
        with self.maintenance(wait=False):
            pass  # sweeps the older format's files


class Transaction:
    """A change to the manifest, made under the commit lock."""

    def __init__(self, root: Path, current: Manifest, now: int) -> None:
        self.root = root
        self.manifest = current
        self.now = now

    def add_events(self, draft: Draft) -> None:
        ref = draft.numbered(self.manifest.next_seq).write(self.root)
        self.manifest = replace(
            self.manifest,
            next_seq=ref.last_seq + 1,
            segments=(*self.manifest.segments, ref),
            model=self.manifest.model or next((vectors.model for vectors in ref.vectors), None),
        )

    def add_notes(self, notes: Sequence[Note]) -> None:
        first = self.manifest.next_seq
        ref = journal.write(self.root, [note._replace(seq=seq) for seq, note in enumerate(notes, first)])
        self.manifest = replace(self.manifest, next_seq=first + len(notes), journal=(*self.manifest.journal, ref))

    def set(self, **fields: Any) -> None:
        self.manifest = replace(self.manifest, **fields)

    def swap(self, segments: Mapping[SegmentRef, SegmentRef | None]) -> None:
        """Put new segments, or none, in the place of old ones."""
        self.set(segments=tuple(filter(None, (segments.get(ref, ref) for ref in self.manifest.segments))))

    def commit(self, operation: str, counts: dict[str, int]) -> None:
        """The one commit point: the change exists once the manifest is swapped, and not before."""
        head = ledger.append(self.root, self.manifest.ledger, self.now, operation, counts)
        self.set(ledger=head, canary_seed=self.manifest.canary_seed or os.urandom(16).hex())
        manifest.write(self.root, self.manifest)


@lru_cache(maxsize=8)
def _parsed(content: bytes) -> Manifest:
    document = manifest.unseal(content)
    if not migrations.is_current(document):
        raise StoreError("the store was replaced by one of an older format; open it again")
    return manifest.parse(document)


def collect_replaced() -> None:
    """Close the snapshots that only garbage holds."""
    if _replaced:
        gc.collect()


def _note_replaced(snapshot: Snapshot) -> None:
    if len(_replaced) >= _MOST_REPLACED:
        gc.collect()
        _replaced.clear()  # those that are left are in use
    _replaced.add(snapshot)


def data_files(root: Path, *, strangers: bool = False) -> Iterator[str]:
    """Every data file on disk, live or not. Readers never use this: they go by the manifest."""
    yield from (path.name for path in root.iterdir() if _DATABASE.fullmatch(path.name))
    for folder in FOLDERS:
        with suppress(FileNotFoundError):
            paths = [path for path in (root / folder).rglob("*") if not path.is_dir()]
            yield from (str(path.relative_to(root)) for path in paths if strangers or _DATA_FILE.fullmatch(path.name))
