"""Which checkouts are of one repository. Each person has their own, and what is usual in one is usual in the others."""

import numpy as np

from deltacore_cli.episodes.cochanges import from_top
from deltacore_cli.readers import tools
from store_format import arrays
from store_format.arrays import Array
from store_format.snapshot import Snapshot

_CALLS_READ = 1000  # a checkout's earliest, so that the answer settles
_SHARED_FILES = 2


def origins(snapshot: Snapshot, rows: Array) -> Array:
    """For each row, the key of the earliest checkout that has the name of its own, and some of the same files."""
    checkouts = snapshot.repositories(rows)
    pooled = checkouts.copy()
    for _, named in arrays.groups(snapshot.columns.repo[rows]):
        groups = sorted((named[within] for _, within in arrays.groups(checkouts[named])), key=lambda group: group[0])
        files_of: dict[int, set[str]] = {}
        for positions in groups if len(groups) > 1 else ():
            files = _files(snapshot, rows[positions])
            clones = (origin for origin, known in files_of.items() if len(files & known) >= _SHARED_FILES)
            origin = next(clones, int(checkouts[positions[0]]))
            files_of.setdefault(origin, set()).update(files)
            pooled[positions] = np.uint64(origin)
    return pooled


def _files(snapshot: Snapshot, rows: Array) -> set[str]:
    """Those that its calls name below the top, where any repository may have a README."""
    calls = rows[snapshot.columns.action[rows] != 0][:_CALLS_READ]
    paths = (
        from_top(path, event.repo_path)
        for event in snapshot.partial_events(calls, ("action", "args", "repo_path"))
        for path in (tools.path_of(event) or "", *(edit.path for edit in tools.edits_of(event)))
    )
    return {path for path in paths if path and "/" in path}
