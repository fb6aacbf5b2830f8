"""Everything that a reader may see, in the order in which it arrived."""

import heapq
from collections.abc import Iterator

import numpy as np

from deltacore_cli import documents
from deltacore_cli.documents import Document
from deltacore_cli.view import View


def export(view: View, *, all_projects: bool) -> Iterator[Document]:
    notes = view.snapshot.notes_with("kind", *documents.NOTE_TARGETS) if all_projects else view.own_notes()
    ordered = heapq.merge(_events(view, all_projects), ((note.seq, documents.from_note(note)) for note in notes))
    return (document for _, document in ordered)


def _events(view: View, all_projects: bool) -> Iterator[tuple[int, Document]]:
    snapshot = view.snapshot
    mask = view.standing.admitted if all_projects else view.kept
    for segment, _, rows in snapshot.split(np.flatnonzero(mask)):
        for event in segment.events(rows.tolist()):
            yield event.seq, documents.from_event(event)
        segment.release()
