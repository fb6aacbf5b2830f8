"""The ledger as a reader may see it, and the result of a check."""

from collections import deque
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from deltacore_cli.times import iso
from deltacore_cli.view import View
from deltacore_cli.workspace import Workspace
from store_format import ledger, manifest, verify
from store_format.repair import Repair
from store_format.repair import repair as repair_store
from store_format.verify import Problem


@dataclass(frozen=True, kw_only=True)
class LedgerEntry:
    number: int
    ts: str
    operation: str
    counts: dict[str, int]
    hash: str

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class CheckReport:
    problems: list[Problem]
    repairs: list[Repair]

    @property
    def ok(self) -> bool:
        return not self.problems

    def to_dict(self) -> dict[str, Any]:
        return {"ok": self.ok, **asdict(self)}


def check(workspace: Workspace, *, deep: bool, repair: bool) -> CheckReport:
    problems = verify.check(workspace.root, deep=deep or repair)
    if not (repair and problems) or any(problem.file == manifest.NAME for problem in problems):
        return CheckReport(problems, [])
    repairs = repair_store(workspace.store, workspace.now())
    return CheckReport(verify.check(workspace.root), repairs)


def log(workspace: Workspace, limit: int | None) -> list[LedgerEntry]:
    """The latest entries, oldest first. Without a given scope, those of the whole store."""
    entries = ledger.read(workspace.root, workspace.store.snapshot().manifest.ledger)
    if workspace.scope.given:
        entries = _within(workspace.view(), entries)
    return [
        LedgerEntry(
            number=entry.number,
            ts=iso(entry.at),
            operation=entry.operation,
            counts=entry.counts,
            hash=entry.hash,
        )
        for entry in deque(entries, limit)
    ]


def _within(view: View, entries: Iterator[ledger.Entry]) -> Iterator[ledger.Entry]:
    """Writes to the scope, counted again within it. Maintenance belongs to no scope, and shows without counts."""
    events = view.snapshot.column("seq")[view.in_scope]
    notes = np.array([note.seq for note in view.notes()], np.int64)
    for entry in entries:
        counts = {}
        if "first_seq" in entry.counts:
            first = entry.counts["first_seq"]
            span = (first, first + entry.counts.get("events", 0) + entry.counts.get("notes", 0))
            counts = {
                name: int(np.diff(np.searchsorted(seqs, span))[0])
                for name, seqs in (("events", events), ("notes", notes))
            }
            if not any(counts.values()):
                continue
        yield ledger.Entry(entry.number, entry.at, entry.operation, counts, entry.hash)
