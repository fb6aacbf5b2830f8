"""Briefing each busy repository after a sleep, and keeping what that read. A session then starts as if it were warm."""

import numpy as np

from deltacore_cli.core.scope import Scope
from deltacore_cli.core.view import View, part_for
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.inspection.briefing import brief
from store_format import readings
from store_format.errors import DamagedStoreError
from store_format.events import Event
from store_format.files import MappedFile
from store_format.hashing import paired
from store_format.readings import Recording
from store_format.snapshot import Snapshot

_LEAST_EVENTS = 200  # of a checkout; fewer are soon read
_MOST_CHECKOUTS = 6  # those that were worked in last


def rehearse(workspace: Workspace) -> None:
    """Unless other maintenance is running. An erasure that begins meanwhile waits for this, and drops the file."""
    store = workspace.store
    with store.maintenance(wait=False) as held:
        current = store.snapshot().manifest
        if not held or current.pending:
            return
        snapshot = Snapshot(store.root, current)  # which has worked nothing out yet
        recording = snapshot.stored_readings = Recording(snapshot.stored_readings.file)
        latest = _latest_of_busy_checkouts(snapshot)
        for event in latest:
            scope = Scope(*event.owner)
            brief(View(part_for(snapshot, scope), scope), event.repo_path, None)
        content = recording.encode(current.erasure_epoch)
        if (latest or recording.file) and not _holds(recording.file, content):
            written = readings.write(store.root, content)
            with store.transaction(workspace.now()) as change:
                change.set(readings=written)
                change.commit("rehearse", {"checkouts": len(latest)})


def _holds(file: MappedFile | None, content: bytes) -> bool:
    try:
        return file is not None and file.content()[:] == content
    except DamagedStoreError:
        return False


def _latest_of_busy_checkouts(snapshot: Snapshot) -> list[Event]:
    """An event of each, and of each owner there."""
    rows = np.flatnonzero(~snapshot.columns.repo_path.holds(0))
    rows = rows[np.argsort(snapshot.columns.ts[rows], kind="stable")][::-1]
    places = paired(snapshot.columns.repo_path[rows], snapshot.owners(rows).combined())
    _, latest, counts = np.unique(places, return_index=True, return_counts=True)
    chosen = rows[np.sort(latest[counts >= _LEAST_EVENTS])[:_MOST_CHECKOUTS]]
    return snapshot.partial_events(chosen, ("project", "agent", "user", "repo_path"))
