"""Which checkouts are of one repository. Each person has their own, and what is usual in one is usual in the others."""

from typing import NamedTuple

import numpy as np

from deltacore_cli.episodes.cochanges import from_top
from deltacore_cli.readers import tools
from deltacore_cli.readers.shell import names
from store_format import arrays
from store_format.arrays import Array
from store_format.snapshot import Snapshot

_CALLS_READ = 1000  # a checkout's earliest, so that the answer settles
_FEW_FILES = 2
# Two projects of one framework have a few files of the same name, and the same commands.
_MANY_FILES, _LARGE_SHARE = 5, 1 / 3


class _Traces(NamedTuple):
    """What the calls in some checkouts show of their repository."""

    names: set[str]
    files: set[str]  # below the top, where any repository may have a README
    commands: set[str]

    def match(self, other: "_Traces") -> bool:
        """The less the names say, the more the work must."""
        shared = len(self.files & other.files)
        if shared < _FEW_FILES:
            return False
        if self.names & other.names:
            return True
        is_named_after = any(_extends(ours, theirs) for ours in self.names for theirs in other.names)
        shares_much = shared >= max(_MANY_FILES, _LARGE_SHARE * min(len(self.files), len(other.files)))
        return bool(self.commands & other.commands) and (is_named_after or shares_much)


def origins(snapshot: Snapshot, rows: Array) -> Array:
    """For each row, the key of the earliest checkout of its repository."""
    pooled = snapshot.repositories(rows).copy()
    checkouts = [(checkout, positions) for checkout, positions in arrays.groups(pooled) if checkout]
    if len(checkouts) < 2:
        return pooled
    known: dict[int, _Traces] = {}
    for checkout, positions in sorted(checkouts, key=lambda pair: pair[1][0]):
        traces = _traces(snapshot, rows[positions])
        origin = next((origin for origin, earlier in known.items() if traces.match(earlier)), int(checkout))
        for so_far, added in zip(known.setdefault(origin, traces), traces, strict=True):
            so_far.update(added)
        pooled[positions] = np.uint64(origin)
    return pooled


def _traces(snapshot: Snapshot, rows: Array) -> _Traces:
    calls = rows[snapshot.columns.action[rows] != 0][:_CALLS_READ]
    traces = _Traces(set(), set(), set())
    for event in snapshot.partial_events(calls, ("action", "args", "repo", "repo_path")):
        work = tools.work_of(event)
        named = (tools.path_of(event) or "", *(edit.path for edit in work.edits))
        paths = (from_top(path, event.repo_path) for path in named)
        traces.names.add(event.repo or "")
        traces.files.update(path for path in paths if path and "/" in path)
        traces.commands.update(names.name_of(command) for command in work.commands if command.program != "git")
    return traces


def _extends(one: str, other: str) -> bool:
    """As `shop-refunds` does `shop`."""
    shorter, longer = sorted((one, other), key=len)
    return longer.startswith(shorter) and not longer[len(shorter) : len(shorter) + 1].isalpha()
