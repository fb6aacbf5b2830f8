"""Everything that a reader may see, in the order in which it arrived, and for the operator what must not come back."""

import heapq
from collections.abc import Iterator
from hashlib import blake2b
from operator import itemgetter

import numpy as np

from deltacore_cli.core import documents, identities
from deltacore_cli.core.documents import Document
from deltacore_cli.core.errors import UsageError
from deltacore_cli.core.view import View
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.trust import alerts
from store_format.arrays import Array
from store_format.events import Admission
from store_format.tombstones import SECRET_BYTES, Tombstones

Numbered = Iterator[tuple[int, Document]]


def everything(workspace: Workspace, *, all_projects: bool) -> Iterator[Document]:
    if all_projects and workspace.scope.given:
        raise UsageError("all projects cannot be exported from within a scope; leave out the project, agent and user")
    return alerts.watching(workspace, _lines(workspace.view(), all_projects=all_projects), lambda line: "id" in line)


def _lines(view: View, *, all_projects: bool) -> Iterator[Document]:
    snapshot, scope = view.snapshot, view.scope
    restores = scope.is_operator and not scope.source  # whether the reader could import the operator's decisions
    notes = snapshot.notes_with("kind", *documents.NOTE_TARGETS) if all_projects else view.own_notes()
    outcomes = snapshot.notes_with("kind", "outcome") if all_projects else view.notes("outcome")
    ordered = heapq.merge(
        _events(view, view.admissions.admitted if all_projects else view.kept, approvals=restores),
        ((note.seq, documents.from_note(note)) for note in notes),
        ((note.seq, documents.from_oversight(note)) for note in outcomes if restores),
        key=itemgetter(0),
    )
    yield from (document for _, document in ordered)
    if restores:
        # They come last, so that they block nothing that this export holds.
        rejected = view.admissions.rejected if all_projects else view.admissions.rejected & view.in_scope
        for tombstones in (*documents.tombstones_of(snapshot), _of_rejected(view, np.flatnonzero(rejected))):
            yield from documents.from_tombstones(tombstones)


def _events(view: View, mask: Array, *, approvals: bool) -> Numbered:
    snapshot = view.snapshot
    reviews = {(note.project, note.target): note for note in snapshot.notes_with("kind", "review") if note.value}
    wanted = np.flatnonzero(mask)
    for segment, positions, rows in snapshot.split(wanted):
        trusted = view.admissions.trusted[wanted[positions]].tolist()
        for event, is_trusted in zip(segment.events(rows.tolist()), trusted, strict=True):
            document = documents.from_event(event)
            yield event.seq, document if is_trusted else document | {documents.TRUST_CEILING: event.trust}
            if approvals and is_trusted and event.admission != Admission.TRUSTED:
                approval = reviews[event.project, event.id]._replace(**event.owner._asdict())
                yield event.seq, documents.from_oversight(approval)
        segment.release()


def _of_rejected(view: View, rows: Array) -> Tombstones:
    """What was rejected or withdrawn is left out, so in another store a replay of its log would bring it back."""
    events = view.snapshot.events(rows)
    seed = repr([event.digest for event in events]).encode()  # so that two exports of one store are equal
    secret = np.frombuffer(blake2b(seed, digest_size=SECRET_BYTES).digest(), np.uint8)
    return Tombstones(secret).adding(identities.buried(view.snapshot, rows, events, {event.seq for event in events}))
