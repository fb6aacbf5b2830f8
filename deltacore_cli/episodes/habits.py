"""What is usual in a project: the commands that are run there, and the files that are changed together."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from deltacore_cli.episodes import cochanges, runs
from deltacore_cli.episodes.cochanges import FileGroup
from deltacore_cli.episodes.runs import Call, Purpose, Run
from deltacore_cli.readers import tools
from store_format import arrays
from store_format.arrays import Array
from store_format.events import Event
from store_format.hashing import paired
from store_format.snapshot import Snapshot

_CALLS_READ = 6000  # the latest: habits change, and the cost stays bounded
_LEAST_EPISODES = 2
_LEAST_EPISODES_OF_OTHERS = 3  # for a command that does not say what it is for
_LEAST_EPISODES_IN_ORDER = 3
_LIKELY, _LIFT = 0.6, 1.5


class UsualCommand(NamedTuple):
    name: str  # the program and its subcommand
    line: str  # the form in which it most often passed
    varies: bool  # whether that form is only an example: most episodes gave it other arguments
    folder: str  # where that form is run, if not at the repository's top
    purpose: Purpose
    rows: list[int]  # of the calls that ran it, oldest first
    episodes: int
    failures: int


class Succession(NamedTuple):
    """Where the first command does not fail, the second is mostly the next."""

    first: UsualCommand
    second: UsualCommand
    times: int
    out_of: int
    rows: list[int]
    episodes: int


class Habits:
    """Those of some sorted rows, best of one repository. The latest `most` shell calls and edits are read, once."""

    def __init__(self, snapshot: Snapshot, rows: Array, most: int = _CALLS_READ) -> None:
        self._snapshot, self._rows, self._most = snapshot, rows, most

    @cached_property
    def commands(self) -> list[UsualCommand]:
        """Those that were run in the most episodes come first."""
        usual = filter(None, map(_usual, _grouped(self._runs, lambda run: run.name)))
        return sorted(usual, key=lambda command: (-command.episodes, -len(command.rows), command.name))

    @cached_property
    def successions(self) -> list[Succession]:
        usual = {command.name: command for command in self.commands}
        steps = [run for run in self._runs if run.name in usual and run.started]
        counts = Counter(run.name for run in steps)
        unfailed = Counter(run.name for run in steps if run.sign >= 0)
        pairs = defaultdict(list)
        for of_episode in _grouped(steps, lambda run: run.episode):
            for first, second in pairwise(of_episode):
                if first.sign >= 0 and first.name != second.name:
                    pairs[first.name, second.name].append((first, second))
        successions = []
        for (before, after), seen in pairs.items():
            episodes, by_chance = _episodes(run for run, _ in seen), counts[after] / len(steps)
            if episodes >= _LEAST_EPISODES_IN_ORDER and len(seen) / unfailed[before] >= max(_LIKELY, _LIFT * by_chance):
                rows = sorted({run.row for pair in seen for run in pair})
                successions.append(Succession(usual[before], usual[after], len(seen), unfailed[before], rows, episodes))
        return successions

    @cached_property
    def files(self) -> list[FileGroup]:
        """The most telling first."""
        return cochanges.groups(self._calls)

    @cached_property
    def _runs(self) -> list[Run]:
        return list(runs.of_calls(self._calls))

    @cached_property
    def _calls(self) -> list[Call]:
        """One call shows what its tool does with those arguments, so the others need not be read to pass them by."""
        snapshot = self._snapshot
        rows = self._rows[snapshot.columns.action[self._rows] != 0]
        shapes = paired(snapshot.columns.action[rows], snapshot.columns.signature[rows])
        latest = np.sort(len(rows) - 1 - np.unique(shapes[::-1], return_index=True)[1])[-self._most :]
        wanted = np.array(snapshot.event_readings(_runs_or_edits, rows[latest], ("action", "args")), bool)
        rows = rows[arrays.among(shapes, shapes[latest[wanted]])][-self._most :]
        done = snapshot.event_readings(runs.done_by, rows, runs.FIELDS)
        return list(map(Call, rows.tolist(), snapshot.episodes(rows).tolist(), done))


def _runs_or_edits(event: Event) -> bool:
    return bool(tools.script_of(event) or tools.edits_of(event))


def _usual(all_runs: Sequence[Run]) -> UsualCommand | None:
    name, purpose = all_runs[0].name, runs.purpose_of(all_runs[0].name)
    started = [run for run in all_runs if run.started]
    passed = [run for run in started if run.sign >= 0]
    least = _LEAST_EPISODES_OF_OTHERS if purpose == "other" else _LEAST_EPISODES
    if _episodes(passed) < least or 2 * _episodes(started) <= _episodes(all_runs):
        return None
    surely_passed = [run for run in passed if run.sign > 0] or passed
    launched = max(_grouped(surely_passed, lambda run: (run.folder, run.launch)), key=_episodes)
    form = max(
        _grouped(launched, lambda run: run.line),
        key=lambda alike: (_episodes(alike), -len(alike[0].line), alike[-1].row),
    )
    varies = _episodes(form) < max(2, _episodes(surely_passed) / 2)
    if varies and purpose == "build" and _episodes(passed) < _LEAST_EPISODES_OF_OTHERS:
        return None  # it may have built something else each time
    return UsualCommand(
        name=name,
        line=form[0].line,
        varies=varies,
        folder=form[0].folder,
        purpose=purpose,
        rows=sorted({run.row for run in started}),
        episodes=_episodes(started),
        failures=len({run.row for run in started if run.sign < 0}),
    )


def _grouped(some_runs: Iterable[Run], label: Callable[[Run], Hashable]) -> Iterable[list[Run]]:
    groups = defaultdict(list)
    for run in some_runs:
        groups[label(run)].append(run)
    return groups.values()


def _episodes(some_runs: Iterable[Run]) -> int:
    return len({run.episode for run in some_runs})
