"""Files that are changed in the same episodes, more often than chance would have it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from math import comb
from pathlib import PurePosixPath
from typing import NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.episodes.runs import Call

_LEAST_EPISODES = 3
_LEAST_SHARE = 2 / 3  # of the episodes that changed the rarer file
_CHANCE = 0.01
_SWEEPING = 25  # an episode that changes more files, as a renaming does, says nothing of any two
_LARGEST_GROUP = 4
_WORKTREE = regex.lazy(r"^(?:\.worktrees?|\.trees|\.conductor|\.\w+/worktrees)/[^/]+/")
_ELSEWHERE = regex.lazy(r"(?:/private)?/(?:tmp|var/folders)/|/(?:home|Users)/[^/]+/\.")
_TEST_MARK = regex.lazy(r"^tests?_|[_.](?:tests?|spec)$|Tests?$")

Changes = dict[str, dict[int, int]]  # for each file, and each episode that changed it, the row of its first change


class FileGroup(NamedTuple):
    """When the first file changes, the others mostly do."""

    paths: list[str]  # from the repository's top
    episodes: int  # that changed them all
    out_of: int  # that changed the first
    rows: list[int]  # an edit of each file in each of those episodes
    is_obvious: bool  # a file and its own test


def groups(calls: Iterable[Call]) -> list[FileGroup]:
    """From calls in order. The most telling come first, and no file is in two."""
    changes = _changes(calls)
    files_of = defaultdict(list)
    for path in sorted(changes):
        for episode in changes[path]:
            files_of[episode].append(path)
    focused = (paths for paths in files_of.values() if len(paths) <= _SWEEPING)
    together = Counter(pair for paths in focused for pair in combinations(paths, 2))
    partners = defaultdict(list)
    for pair, count in together.most_common():
        for path, other in (pair, pair[::-1]):
            if _is_tied(count, len(changes[path]), len(changes[other]), len(files_of)):
                partners[path].append(other)
    candidates = [_group(path, others, changes) for path, others in partners.items()]
    candidates.sort(key=lambda group: (group.is_obvious, -(group.episodes**2) / group.out_of, group.paths))
    chosen: list[FileGroup] = []
    taken: set[str] = set()
    for group in candidates:
        if taken.isdisjoint(group.paths):
            chosen.append(group)
            taken.update(group.paths)
    return chosen


def _changes(calls: Iterable[Call]) -> Changes:
    """A file that an episode made itself is left out of it: most are scratch files."""
    changes: Changes = defaultdict(dict)
    created = set()
    for row, episode, done in calls:
        for edited, is_whole in () if done.failed else done.files:
            if path := from_top(edited, done.top):
                if is_whole:
                    created.add((path, episode))
                elif (path, episode) not in created:
                    changes[path].setdefault(episode, row)
    return changes


def from_top(path: str, top: str | None) -> str | None:
    """None for a file outside the repository."""
    path = path.replace("\\", "/")
    if top and path.startswith(f"{top}/"):
        return _WORKTREE.sub("", path.removeprefix(f"{top}/"))
    if path.startswith("/") and (top or _ELSEWHERE.match(path)):
        return None
    return path.removeprefix("./")


def _is_tied(both: int, first: int, second: int, episodes: int) -> bool:
    """Whether the second file follows the first, by Fisher's exact test on the numbers of their episodes."""
    if both < max(_LEAST_EPISODES, _LEAST_SHARE * first):
        return False
    as_close = sum(comb(second, n) * comb(episodes - second, first - n) for n in range(both, min(first, second) + 1))
    return as_close / comb(episodes, first) <= _CHANCE


def _group(path: str, partners: Sequence[str], changes: Changes) -> FileGroup:
    paths, episodes = [path], set(changes[path])
    for partner in partners:
        shared = episodes & changes[partner].keys()
        if len(paths) < _LARGEST_GROUP and len(shared) >= max(_LEAST_EPISODES, _LEAST_SHARE * len(changes[path])):
            paths, episodes = [*paths, partner], shared
    rows = sorted({changes[member][episode] for member in paths for episode in episodes})
    subjects = {_TEST_MARK.sub("", PurePosixPath(member).stem) for member in paths}
    has_test = any(_TEST_MARK.search(PurePosixPath(member).stem) for member in paths)
    return FileGroup(paths, len(episodes), len(changes[path]), rows, is_obvious=has_test and len(subjects) == 1)
