"""The events and notes that answer an access request. They come from the plan of an erasure, so the two agree."""

import heapq
from collections.abc import Iterator, Sequence
from operator import itemgetter

import numpy as np
from msgspec import Struct

from deltacore_cli.core import admissions, documents
from deltacore_cli.core.documents import Document
from deltacore_cli.core.scope import Scope
from deltacore_cli.core.times import iso
from deltacore_cli.core.view import View
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.erasure import belongings, doubts, forgetting, planning
from deltacore_cli.erasure.mentions import Search
from deltacore_cli.erasure.planning import Plan
from deltacore_cli.erasure.report import Omissions
from deltacore_cli.erasure.scrubbing import Scrubber
from deltacore_cli.erasure.target import Target
from store_format.arrays import Array
from store_format.errors import StoreError
from store_format.events import Admission, Event
from store_format.journal import Note
from store_format.snapshot import Snapshot

_OF_OVERSIGHT = ("review", "vote", "withdrawal", "outcome", "requester", "canary")  # notes for the operator's eyes


class Disclosure(Struct, frozen=True):
    snapshot: Snapshot
    target: Target
    rows: Array
    events: list[Event]  # at those rows
    notes: list[Note]
    omissions: Omissions

    def lines(self) -> Iterator[Document]:
        """In order of arrival."""
        return (line for _, line in heapq.merge(self._event_lines(), self._note_lines(), key=itemgetter(0)))

    def _event_lines(self) -> Iterator[tuple[int, Document]]:
        admitted = admissions.of(self.snapshot)
        for row, event in zip(self.rows.tolist(), self.events, strict=True):
            line = documents.from_event(event)
            if not admitted.trusted[row]:
                line[documents.TRUST_CEILING] = event.trust
            if not admitted.admitted[row]:
                waiting = "awaiting votes" if event.admission == Admission.AWAITING_VOTES else "quarantined"
                line |= {
                    documents.HELD: waiting if admitted.held[row] else documents.REJECTED,
                    documents.EXPORTED: True,
                }
            yield event.seq, line

    def _note_lines(self) -> Iterator[tuple[int, Document]]:
        """A note on something that is not in the export could not be imported, so it is only there to be read."""
        is_admitted = admissions.of(self.snapshot).admitted[self.rows].tolist()
        importable = [event for event, admitted in zip(self.events, is_admitted, strict=True) if admitted]
        targets = {
            "reward": {(event.project, event.episode) for event in importable},
            "validate": {(event.project, event.id) for event in importable},
        }
        for note in self.notes:
            has_target = note.kind not in targets or (note.project, note.target) in targets[note.kind]
            if note.kind in documents.NOTE_TARGETS and has_target:
                yield note.seq, documents.from_note(note)
            else:
                said = {"ts": iso(note.at), "note": note.kind, "of": note.target, "value": note.value}
                yield note.seq, documents.derived("note", note.owner, said | {"detail": note.fields()})


def of(workspace: Workspace, request: forgetting.Request, *, with_held: bool) -> Disclosure:
    """What the erasure and its finishing command would take, less what may be someone else's."""
    search = Search()
    plan = forgetting.plan_for(workspace, request, search)
    if damage := next(iter(search.unreadable.values()), None):
        raise StoreError(f"the export would be incomplete: {damage}")
    snapshot, admitted = plan.snapshot, admissions.of(plan.snapshot)
    rows = plan.rows if request.mentions_only else np.union1d(plan.rows, _surely_personal(plan))
    is_held = (admitted.held | admitted.rejected)[rows]  # and what is neither that nor admitted is being erased
    rows = rows[admitted.admitted[rows] | (is_held & with_held)]
    events = snapshot.events(rows)
    kinds = [*documents.NOTE_TARGETS, *(_OF_OVERSIGHT if with_held else ())]
    omissions = Omissions(
        doubtful=list(map(doubts.for_export, plan.doubtful)),
        uncertain_episodes=[] if request.mentions_only else planning.uncertain_episodes(plan),
        held_events=0 if with_held else int(is_held.sum()),
    )
    return Disclosure(snapshot, request.target, rows, events, list(_notes(plan, rows, events, kinds)), omissions)


def _surely_personal(plan: Plan) -> Array:
    reach = plan.subject.target.reach(plan.snapshot)
    rows = np.setdiff1d(plan.personal[reach[plan.personal]], plan.uncertain)
    return np.union1d(rows, belongings.withheld_from(plan.snapshot, rows, reach))


def _notes(plan: Plan, rows: Array, events: Sequence[Event], kinds: Sequence[str]) -> Iterator[Note]:
    """Those that are the subject's or name them, and those that would go with their events."""
    named, scope = {note.seq for note in plan.notes}, plan.subject.target.scope
    scrub = Scrubber(plan.snapshot, rows, events, named, set())
    views: dict[str, View] = {}
    for note in plan.snapshot.notes_with("kind", *kinds):
        reader = Scope(note.project, scope.agent, scope.user)
        if reader.sees(note.owner) and (note.seq in named or scrub(note) is None):
            if note.project not in views:
                views[note.project] = View(plan.snapshot, reader)
            yield views[note.project].shown(note)
