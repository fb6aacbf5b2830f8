"""What an episode has shown of its files: which it wrote, and which it used."""

from collections.abc import Iterable, Iterator

from deltacore_cli.core import regex
from deltacore_cli.rules.attempts import MOST_VALUES, TIDIES, Attempt
from deltacore_cli.rules.conditions import Condition

_PATH = regex.lazy(r"[\w.~-]*+(?:/[\w.-]*+)++|[\w.-]+\.[a-z]{1,4}")
_LONGEST_PATH = 300  # characters
_LONG_SCRIPT = 50  # lines


class Files:
    """Each is known by its last name, as folders are spelled in many ways. `horizon` is the last position forgotten."""

    def __init__(self) -> None:
        self._written: dict[str, tuple[int, int]] = {}  # the position, and the number of lines
        self._used: dict[str, int] = {}

    def add(self, attempt: Attempt, position: int) -> None:
        self._written |= {name: (position, lines) for name, lines in _written_by(attempt).items()}
        if attempt.event.sign >= 0:
            edited = (_last_name(edit.path) for edit in attempt.work.edits)
            self._used |= dict.fromkeys((*edited, *_named_by(attempt)), position)

    def length_of_own(self, attempt: Attempt, horizon: int) -> int:
        """The lines of the file that a script runs, if that was written in this episode, and otherwise 0."""
        if not attempt.work.commands or attempt.role == TIDIES or attempt.commands[-1].program == "git":
            return 0
        command, on_the_way = attempt.commands[-1], _written_by(attempt)
        for name in map(_last_name, (command.program, *command.arguments)):
            position, lines = self._written.get(name, (0, 0))
            if name in on_the_way or position > horizon:
                return on_the_way.get(name, lines)
        return 0

    def conditions(self, attempt: Attempt, horizon: int, results: Iterable[str]) -> Iterator[Condition]:
        if self.length_of_own(attempt, horizon) > _LONG_SCRIPT:
            yield Condition("long script")
        if attempt.script and (attempt.work.edits or len(attempt.work.commands) > 1):
            return  # it may make what it needs
        for name in _named_by(attempt):
            if self._used.get(name, 0) <= horizon:
                is_listed = any(name.lower() in result for result in results)
                yield Condition("new path", "", "listed" if is_listed else "unseen")


def _written_by(attempt: Attempt) -> dict[str, int]:
    whole = (edit for edit in attempt.work.edits if edit.whole and edit.after)
    return {_last_name(edit.path): edit.after.count("\n") + 1 for edit in whole}


def _named_by(attempt: Attempt) -> list[str]:
    if not attempt.script:
        return [_last_name(attempt.path)] if attempt.path else []
    operands = [word for command in attempt.commands for word in command.arguments[:MOST_VALUES]]
    return [_last_name(word) for word in operands if len(word) <= _LONGEST_PATH and _PATH.fullmatch(word)]


def _last_name(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2]
