"""The episode that a name, or the beginning of one, stands for."""

import numpy as np

from deltacore_cli.core import abbreviations
from deltacore_cli.core.view import View


def meant(view: View, name: str) -> str:
    name = str(name).strip()
    if (view.in_scope & view.columns.episode.names(name)).any():
        return name
    rows = np.flatnonzero(view.kept)
    _, firsts = np.unique(view.columns.episode[rows], return_index=True)
    events = view.snapshot.partial_events(rows[np.sort(firsts)], ("episode",))
    return abbreviations.meant(name, (event.episode for event in events))
