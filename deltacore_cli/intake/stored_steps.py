"""Passing over the steps of a transcript that are stored, since redacting and screening them is most of an import.

Nothing is remembered of files, so there is no record to go stale: the ids in the store say what is left to do.
"""

from collections.abc import Sequence

import numpy as np

from deltacore_cli.core.identities import RANDOM_ID
from deltacore_cli.core.scope import Scope
from deltacore_cli.readers.records import Echo, Record, Transcribed
from store_format.hashing import id_key, key
from store_format.snapshot import Snapshot

_MAY_NAME_AN_OWNER = ("project", "agent", "user", "meta")


def as_echoes(records: Sequence[Record], snapshot: Snapshot, scope: Scope) -> list[Record]:
    """A stored step becomes an echo, which is a duplicate and has no content that could be stored unscreened.

    The last of each run stays whole, since what follows may be judged by it, as a reward is.
    """
    steps = {place: value.event for place, (_, value, _) in enumerate(records) if isinstance(value, Transcribed)}
    keys = {
        place: id_key(scope.project, step["id"])
        for place, step in steps.items()
        if len(step["id"]) >= RANDOM_ID and step.keys().isdisjoint(_MAY_NAME_AN_OWNER)
    }
    rows, user = snapshot.lookup(set(keys.values())), np.uint64(key(scope.user))
    stored = {place for place, known in keys.items() if known in rows and user in snapshot.columns.user[rows[known]]}
    passed = list(records)
    for place in stored:
        if place + 1 in stored and steps[place + 1]["episode"] == steps[place]["episode"]:
            passed[place] = Record(records[place].line, Echo(steps[place]["id"]))
    return passed
