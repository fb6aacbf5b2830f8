"""Committing notes that no line of input can give."""

from collections.abc import Callable

from deltacore_cli.core.view import View
from deltacore_cli.core.workspace import Workspace
from store_format import compaction
from store_format.journal import Note


def commit(workspace: Workspace, decide: Callable[[View], list[Note]]) -> list[Note]:
    """Decide under the commit lock, so that a later vote sees an earlier."""
    now = workspace.now()
    with workspace.store.transaction(now) as change:
        if notes := decide(workspace.view()):
            first = change.manifest.next_seq
            change.add_notes([note._replace(at=now) for note in notes])
            change.commit(notes[0].kind, {"first_seq": first, "events": 0, "notes": len(notes)})
    compaction.tidy(workspace.store, now)
    return notes
