"""The ledger as a reader may see it."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from difflib import get_close_matches

import numpy as np

from deltacore_cli.core.errors import quote
from deltacore_cli.core.results import Result
from deltacore_cli.core.times import iso
from deltacore_cli.core.view import View
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.inspection.changes import Change, Changes, written
from deltacore_cli.trust import alerts
from store_format import ledger

_ALIKE = 0.75  # more than any two operations are

_Counted = tuple[ledger.Entry, dict[str, int]]  # with the counts that the reader may see


class LedgerEntry(Result, frozen=True, kw_only=True):
    number: int
    ts: str
    operation: str
    counts: dict[str, int]
    changes: list[Change]  # what the reader may see of a write, unless it has been erased
    hash: str


def log(workspace: Workspace, limit: int | None, operations: Sequence[str], period: range) -> list[LedgerEntry]:
    """The latest entries, oldest first. Without a given scope, those of the whole store."""
    entries = _entries(
        workspace, lambda entry: entry.at in period and (not operations or entry.operation in operations)
    )
    latest = deque(entries, limit)
    if unmatched := set(operations) - {entry.operation for entry, _ in latest}:
        _warn_of_misspellings(workspace, unmatched)
    changes = Changes(workspace)
    return [
        LedgerEntry(
            number=entry.number,
            ts=iso(entry.at),
            operation=entry.operation,
            counts=counts,
            changes=changes.of(entry),
            hash=entry.hash,
        )
        for entry, counts in latest
    ]


def _entries(workspace: Workspace, wanted: Callable[[ledger.Entry], bool]) -> Iterator[_Counted]:
    entries = filter(wanted, ledger.read(workspace.root, workspace.store.snapshot().manifest.ledger))
    return _within(workspace.view(), entries) if workspace.scope.given else ((entry, entry.counts) for entry in entries)


def _warn_of_misspellings(workspace: Workspace, names: set[str]) -> None:
    """A name that resembles none in the ledger may be of an operation that has not happened yet."""
    known = {entry.operation for entry, _ in _entries(workspace, lambda _: True)}
    for name in sorted(names - known):
        for meant in get_close_matches(name.lower(), known, n=1, cutoff=_ALIKE):
            workspace.warn(f"no entry has the operation {quote(name)}; did you mean {meant}?")


def _within(view: View, entries: Iterator[ledger.Entry]) -> Iterator[_Counted]:
    """Writes to the scope, counted again within it. Maintenance belongs to no scope, and shows without counts."""
    events = view.columns.seq.whole[view.in_scope]
    seen = (note for note in view.notes() if view.scope.is_operator or note.kind != alerts.KIND)
    notes = np.array([note.seq for note in seen], np.int64)
    for entry in entries:
        counts = {}
        if (span := written(entry)) is not None:
            counts = {
                name: int(np.diff(np.searchsorted(seqs, (span.start, span.stop)))[0])
                for name, seqs in (("events", events), ("notes", notes))
            }
            if not any(counts.values()):
                continue
        yield entry, counts
