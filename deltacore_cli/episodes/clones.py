"""Which checkouts are of one repository. Each person has their own, and what is usual in one is usual in the others."""

from functools import cache, partial
from typing import NamedTuple

import numpy as np

from deltacore_cli.core.repositories import Repository
from deltacore_cli.core.view import View
from store_format import arrays, checkouts
from store_format.arrays import Array
from store_format.events import Event
from store_format.hashing import key
from store_format.snapshot import Snapshot

_CALLS_READ = 1000  # a checkout's earliest, so that the answer settles
_CALLS_TRIED_FIRST = 150  # which mostly suffice
_FEW_FILES = 2
# Two projects of one framework have a few files of the same name, and the same commands.
_MANY_FILES, _LARGE_SHARE = 5, 1 / 3


class _Traces(NamedTuple):
    """What the calls in some checkouts show of their repository."""

    names: frozenset[str]
    files: frozenset[str]  # below the top, where any repository may have a README
    commands: frozenset[str]

    def with_those_of(self, *others: "_Traces") -> "_Traces":
        return _Traces(*(ours.union(*theirs) for ours, *theirs in zip(self, *others, strict=True)))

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


def repository(view: View, given: str) -> Repository:
    """The one that is meant by a name or a path. A path stands for all checkouts of its repository."""
    return view.derived(_with_clones, Repository.meant_by(given, view.columns))


def _with_clones(view: View, meant: Repository) -> Repository:
    """Git's word is taken where it has one for both. Otherwise only checkouts of like names are worth reading."""
    if meant.path is None:
        return meant
    paths = np.where(view.teaching, view.columns.repo_path.whole, 0)
    changes = np.flatnonzero(np.diff(paths, prepend=np.uint64(0)))
    _, firsts = np.unique(paths[changes], return_index=True)
    others = [row for row in changes[firsts].tolist() if int(paths[row]) not in (0, key(meant.path))]
    origin = checkouts.origin(meant.path) if others else None

    @cache
    def traces(path: str, most: int) -> _Traces:
        return _traces(view.snapshot, np.flatnonzero(paths == np.uint64(key(path))), most)

    def is_clone(name: str, path: str, ours: str) -> bool:
        theirs = checkouts.origin(path)
        if origin == path or theirs == ours:
            return True
        if origin and theirs:
            return origin == theirs
        matches = (traces(ours, most).match(traces(path, most)) for most in (_CALLS_TRIED_FIRST, _CALLS_READ))
        return _extends(name, meant.name) and any(matches)

    places = view.snapshot.event_readings(_place, np.array(others, np.int64), ("repo", "repo_path"))
    return meant._replace(clones=tuple(path for name, path in places if is_clone(name, path, meant.path)))


def _place(event: Event) -> tuple[str, str]:
    return event.repo or "", event.repo_path or ""


def origins(snapshot: Snapshot, rows: Array) -> Array:
    """For each row, the key of the earliest checkout of its repository."""
    pooled = snapshot.repositories(rows).copy()
    places = [(checkout, positions) for checkout, positions in arrays.groups(pooled) if checkout]
    if len(places) < 2:
        return pooled
    known: dict[int, _Traces] = {}
    for checkout, positions in sorted(places, key=lambda pair: pair[1][0]):
        traces = _traces(snapshot, rows[positions])
        origin = next((origin for origin, earlier in known.items() if traces.match(earlier)), int(checkout))
        known[origin] = known.get(origin, traces).with_those_of(traces)
        pooled[positions] = np.uint64(origin)
    return pooled


def _traces(snapshot: Snapshot, rows: Array, most: int = _CALLS_READ) -> _Traces:
    calls = rows[snapshot.columns.action[rows] != 0][:most]
    return snapshot.summary(calls, partial(_joined_traces, snapshot, calls))


def _joined_traces(snapshot: Snapshot, calls: Array) -> _Traces:
    traces = _Traces(frozenset(), frozenset(), frozenset())
    return traces.with_those_of(*snapshot.event_readings(_of_call, calls, ("action", "args", "repo", "repo_path")))


def _of_call(event: Event) -> _Traces:
    # Most stores have no two checkouts to compare, and a shell's grammar is slow to load.
    from deltacore_cli.episodes.cochanges import from_top
    from deltacore_cli.readers import tools
    from deltacore_cli.readers.shell import names

    work = tools.work_of(event)
    named = (tools.path_of(event) or "", *(edit.path for edit in work.edits))
    paths = (from_top(path, event.repo_path) for path in named)
    return _Traces(
        names=frozenset({event.repo or ""}),
        files=frozenset(path for path in paths if path and "/" in path),
        commands=frozenset(names.name_of(command) for command in work.commands if command.program != "git"),
    )


def _extends(one: str, other: str) -> bool:
    """As `shop-refunds` does `shop`."""
    shorter, longer = sorted((one, other), key=len)
    return longer.startswith(shorter) and not longer[len(shorter) : len(shorter) + 1].isalpha()
