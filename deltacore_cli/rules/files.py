"""What an episode has shown of its files and programs: which it wrote, which it used, and which are not there."""

import re
from collections.abc import Iterable, Iterator

from deltacore_cli.readers import tools
from deltacore_cli.rules.attempts import Attempt
from deltacore_cli.rules.conditions import Condition

_PATH = re.compile(r"[\w./~-]*/[\w.-]+/?|[\w-][\w.-]*\.[a-z]{1,4}")
_NOT_THERE = re.compile(r"no such file|command not found|: not found|no module named|does not exist")
_LONGEST_PATH, _BRIEF_ERROR = 300, 500  # characters; a longer output tells of something that the program itself missed
_LONG_SCRIPT = 50  # lines


class Files:
    """Each is known by its last name, as folders are spelled in many ways. `horizon` is the last position forgotten."""

    def __init__(self) -> None:
        self._written: dict[str, tuple[int, int]] = {}  # the position, and the number of lines
        self._present: dict[str, int] = {}
        self._absent: dict[str, int] = {}
        self._last_provided = 0  # the position of the last command that may have made or installed anything

    def add(self, attempt: Attempt, position: int) -> None:
        event, named = attempt.event, _named(attempt)
        for edit in attempt.work.edits:
            self._present[_last_name(edit.path)] = position
            if edit.whole and edit.after:
                self._written[_last_name(edit.path)] = position, edit.after.count("\n") + 1
        if event.sign >= 0:
            removed = [word for command in attempt.work.commands if command.program == "rm" for word in command.arguments]
            self._present |= dict.fromkeys(named, position)
            self._absent |= dict.fromkeys(map(_last_name, removed), position)
            if attempt.work.commands and not removed:
                self._last_provided = position
        elif len(error := (event.result or event.outcome or "").lower()) <= _BRIEF_ERROR and _NOT_THERE.search(error):
            self._absent |= {name: position for name in named if name.lower() in error}

    def lines_written(self, attempt: Attempt, horizon: int) -> int:
        """The length of the file that a script runs, if that was written in this episode."""
        if not attempt.work.commands or attempt.commands[-1].program in ("rm", "mv", "cp", "chmod", "git"):
            return 0
        command = attempt.commands[-1]
        in_script = {_last_name(edit.path): edit.after.count("\n") + 1 for edit in attempt.work.edits if edit.whole}
        for name in map(_last_name, (command.program, *command.arguments)):
            position, lines = self._written.get(name, (0, 0))
            if name in in_script or position > horizon:
                return in_script.get(name, lines)
        return 0

    def conditions(self, attempt: Attempt, horizon: int, results: Iterable[str]) -> Iterator[Condition]:
        if self.lines_written(attempt, horizon) > _LONG_SCRIPT:
            yield Condition("long script")
        if attempt.work.edits or len(attempt.work.commands) > 1:
            return  # it may make what it needs
        for command in attempt.commands:
            for word in command.arguments:
                if _is_path(word):
                    yield from self.of_path(word, horizon, results)
        if "-f" not in attempt.words and "-rf" not in attempt.words:
            yield from (Condition("absent") for name in _named(attempt) if self._is_absent(name, horizon))

    def of_path(self, path: str, horizon: int, results: Iterable[str]) -> Iterator[Condition]:
        name = _last_name(path)
        if self._present.get(name, 0) <= horizon:
            is_listed = any(name.lower() in result for result in results)
            yield Condition("path", "", "listed" if is_listed else "unseen")

    def _is_absent(self, name: str, horizon: int) -> bool:
        position = self._absent.get(name, 0)
        return position > horizon and position >= max(self._present.get(name, 0), self._last_provided)


def _named(attempt: Attempt) -> list[str]:
    """The files, programs and modules that it needs."""
    if not attempt.script:
        return [_last_name(path) for path in [tools.path_of(attempt.event)] if path]
    return [
        _last_name(word)
        for command in attempt.commands
        for before, word in zip(("-m", command.program, *command.arguments), (command.program, *command.arguments), strict=False)
        if before == "-m" or _is_path(word)
    ]


def _is_path(word: str) -> bool:
    return len(word) <= _LONGEST_PATH and bool(_PATH.fullmatch(word))


def _last_name(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2]
