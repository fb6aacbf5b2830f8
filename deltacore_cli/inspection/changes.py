"""Who did what to which memories. The ledger has only the numbers of a write; the names are read from what it wrote.

So a reader is told only of what they may see, and an erasure leaves nothing to tell.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

import numpy as np

from deltacore_cli.core.results import Result
from deltacore_cli.core.view import View
from deltacore_cli.core.workspace import Workspace
from store_format import arrays, details
from store_format.errors import DamagedStoreError
from store_format.hashing import paired
from store_format.journal import Note
from store_format.ledger import Entry
from store_format.owners import Owner

_IDS = 10  # of each change


class Change(Result, frozen=True, kw_only=True):
    project: str
    agent: str | None  # None with no user either: the operator, or a writer that gave no name
    user: str | None
    source: str | None = None  # of events
    did: str  # such as stored, rewarded, disputed or approved
    kind: str  # what the ids are of: event, episode, memory, rule, schema, entity or source
    count: int
    ids: list[str]  # the first ten


class Changes:
    """An operator who gave no scope is told of every project."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def of(self, entry: Entry) -> list[Change]:
        """None where what it wrote is damaged, since that is when the ledger is needed most."""
        if (seqs := written(entry)) is not None:
            with suppress(DamagedStoreError):
                return [*self._of_events(seqs), *self._of_notes(seqs, by_operator="by_operator" in entry.counts)]
        return []

    def _of_events(self, seqs: range) -> Iterator[Change]:
        view, columns = self._view, self._view.columns
        rows = np.arange(*np.searchsorted(columns.seq.whole, (seqs.start, seqs.stop)))
        rows = rows[self._shown[rows]]
        writers = paired(view.snapshot.owners(rows).combined(), columns.source[rows])
        is_held = view.admissions.held[rows]
        for did, chosen in (("stored", ~is_held), ("sent for review", is_held)):
            groups = [rows[chosen][positions] for _, positions in arrays.groups(writers[chosen])]
            for group in sorted(groups, key=lambda group: group[0]):
                (event,) = view.snapshot.partial_events(group[:1], ("project", "agent", "user", "source"))
                ids = view.snapshot.ids(group[:_IDS])
                yield Change(
                    **event.owner._asdict(), source=event.source, did=did, kind="event", count=len(group), ids=ids
                )

    def _of_notes(self, seqs: range, *, by_operator: bool) -> Iterator[Change]:
        start, stop = (bisect_left(self._notes, seq, key=lambda note: note.seq) for seq in (seqs.start, seqs.stop))
        notes, targets = self._notes[start:stop], defaultdict(list)
        voter = next((note.agent for note in notes if note.kind == "vote"), None)
        for note in notes:
            if deed := _deed(note):
                doer = note.owner
                if note.kind in ("vote", "review"):  # a review is the operator's, or follows from the deciding vote
                    doer = Owner(note.project, voter, None)
                elif by_operator and note.kind != "reward":
                    doer = Owner(note.project, None, None)
                targets[doer, *deed].append(note.target)
        for (doer, did, kind), ids in targets.items():
            named = ids[:_IDS] if kind else []
            yield Change(**doer._asdict(), did=did, kind=kind or "canary", count=len(ids), ids=named)

    @cached_property
    def _view(self) -> View:
        return self._workspace.view()

    @cached_property
    def _shown(self) -> arrays.Array:
        view, admissions = self._view, self._view.admissions
        if not view.scope.is_operator:
            return view.kept
        present: arrays.Array = admissions.admitted | admissions.held | admissions.rejected
        return present & view.in_scope if view.scope.given else present

    @cached_property
    def _notes(self) -> list[Note]:
        view = self._view
        if view.scope.is_operator:
            return view.notes() if view.scope.given else view.snapshot.notes
        votes = (note for note in view.notes("vote") if note.agent == view.scope.agent)
        return sorted([*view.own_notes(), *votes], key=lambda note: note.seq)


def written(entry: Entry) -> range | None:
    """The sequence numbers of its events and notes."""
    if (first := entry.counts.get("first_seq")) is None:
        return None
    return range(first, first + entry.counts.get("events", 0) + entry.counts.get("notes", 0))


def _deed(note: Note) -> tuple[str, str | None] | None:
    """What a note did, and to what kind of thing. The bookkeeping of sleeps and erasures is nobody's deed."""
    match note.kind:
        case "reward":
            return f"gave the reward {note.value:g} to", "episode"
        case "validate":
            return f"marked as {note.says(details.Validation).status}", "memory"
        case "alias":
            return "gave another name to", "entity"
        case "rule":
            return {"approve": "approved", "retire": "retired"}.get(note.says(details.RuleChange).rule, "added"), "rule"
        case "schema":
            return "rolled back" if note.says(details.SchemaChange).is_rollback else "wrote", "schema"
        case "review":
            return "approved" if note.value else "rejected", "event"
        case "vote":
            return "voted for" if note.value else "voted against", "event"
        case "outcome":
            return "judged well of" if note.value else "judged badly of", "source"
        case "withdrawal":
            return "withdrew", "source"
        case "canary":
            return "tripped", None
    return None
