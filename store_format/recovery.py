"""Writing a lost manifest again, from the events and notes that are on disk."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from store_format import files, index, ledger, locks, tables
from store_format.errors import DamagedStoreError
from store_format.events import Event
from store_format.files import FileRef, MappedFile
from store_format.journal import Note
from store_format.manifest import JournalRef, Manifest, SegmentRef
from store_format.segment import write_index
from store_format.store import Transaction, data_files

DAMAGED = "damaged"


def rebuild_manifest(root: Path, now: int) -> tuple[Manifest, list[str]]:
    """The new manifest, and the files that were set aside. What is derived is left to the next sleep."""
    with files.writing(root), locks.hold(root / locks.MAINTENANCE), locks.hold(root / locks.COMMIT):
        # Where files overlap, the newer was written in place of the older.
        paths = sorted(data_files(root), key=lambda path: -(root / path).stat().st_mtime_ns)
        parquet = [path for path in paths if path.endswith(".parquet")]
        segments = [
            SegmentRef(len(events), events[0].seq, events[-1].seq, weight, ref, write_index(root, index.build(events)))
            for ref, events, weight in _disjoint(root, parquet, Event)
        ]
        parts = {
            notes[0].seq: (JournalRef(len(notes), weight, ref), notes[-1].seq)
            for ref, notes, weight in _disjoint(root, parquet, Note)
        }
        head, written = ledger.sound_part(root)
        found = Manifest(
            ledger=head,
            next_seq=max([written, *(ref.last_seq for ref in segments), *(last for _, last in parts.values())]) + 1,
            segments=tuple(sorted(segments, key=lambda ref: ref.first_seq)),
            journal=tuple(parts[seq][0] for seq in sorted(parts)),
        )
        if tombstones := next((path for path in paths if path.endswith(".tombstones")), None):
            found = replace(found, tombstones=files.adopt(root, tombstones))
        left = sorted({path for path in paths if not path.startswith("hot/")} - {ref.path for ref in found.files()})
        for path in (*left, *[ledger.NAME] * ledger.runs_past(root, head)):
            files.write_new(root, DAMAGED, f"-{Path(path).name}", (root / path).read_bytes())
        change = Transaction(root, found, now)
        change.commit("repair", {"manifest_rebuilt": 1, "files_set_aside": len(left)})
    return change.manifest, left


def _disjoint(root: Path, paths: list[str], row: Callable[..., Any]) -> Iterator[tuple[FileRef, list[Any], int]]:
    """The readable files of one kind of row whose sequence numbers no earlier one covers."""
    taken: list[tuple[int, int]] = []
    for path in paths:
        with suppress(DamagedStoreError, ValueError):
            table = tables.Reader(MappedFile(root, ref := files.adopt(root, path))).whole()
            if tuple(table.column_names) == getattr(row, "_fields", None):
                rows = tables.to_rows(table, row)
                if not any(rows[0].seq <= last and first <= rows[-1].seq for first, last in taken):
                    taken.append((rows[0].seq, rows[-1].seq))
                    yield ref, rows, table.nbytes
