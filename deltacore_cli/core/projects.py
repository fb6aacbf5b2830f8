"""The projects that a reader who named none is not looking at."""

import numpy as np

from deltacore_cli.core.view import View


def others(view: View) -> dict[str, int]:
    """How many events each has, the largest first. A given scope is a wall, and shows none."""
    if view.scope.given or view.scope.source:
        return {}
    rows = np.flatnonzero(view.admissions.admitted & ~view.in_scope)
    _, firsts, counts = np.unique(view.columns.project[rows], return_index=True, return_counts=True)
    names = (event.project for event in view.snapshot.partial_events(rows[firsts], ("project",)))
    return dict(sorted(zip(names, counts.tolist(), strict=True), key=lambda project: (-project[1], project[0])))
