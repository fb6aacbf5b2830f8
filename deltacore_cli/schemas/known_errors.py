"""Errors that recur, as lessons: each error alone, with the remedy that belongs to it."""

import re
from collections import Counter
from collections.abc import Iterator

from deltacore_cli.core import regex
from deltacore_cli.core.display import brief, code, count
from deltacore_cli.episodes import runs
from deltacore_cli.episodes.errors import Error
from deltacore_cli.episodes.failures import Failures, KnownError
from deltacore_cli.episodes.moves import Move
from deltacore_cli.readers.shell import names, programs
from deltacore_cli.schemas import sure_remedies
from deltacore_cli.schemas.lessons import Lesson
from deltacore_cli.schemas.worth import Tells
from store_format.arrays import Array

_MOST = 100
_LEAST_IN_ONE_EPISODE = 3  # failures of a tool; a shell's errors within one episode are only that day's work
_LAUNCHER = regex.lazy(r"^(?:python[\d.]*+ (?=\w))?(?:\./)?")  # of a script
_VERDICT = regex.lazy(r"^(?:error|failed): ", re.IGNORECASE)
_RULE = regex.lazy(r" [(\[][\w/@-]{1,30}[)\]]$")
_MOSTLY = 2 / 3
_LINE, _ERROR, _SHORTEST_ERROR = 250, 180, 70  # characters
_SELF_EXPLAINING = regex.lazy(
    r"^undefined: |NameError: |is not defined|[Cc]annot find (?:name|symbol|value)|[Uu]ndefined (?:name|variable)"
    r"|(?:imported|declared|defined|assigned) (?:and|but|to but) (?:not |never |un)(?:used|read)|value is never read"
    r"|[Uu]nused (?:import|variable)|\(unused\)$|Directory not empty"
)


def lessons(failures: Failures, among: Array) -> Iterator[Lesson]:
    """From the failures in `among`. An error with no remedy adds nothing if it mostly came with a better known one."""
    told: set[int] = set()
    for candidate in failures.recurring(limit=_MOST, among=among):
        remedy = sure_remedies.of(candidate, failures)
        error = failures.as_in(remedy.failure, candidate.error) if remedy else candidate.error
        known = candidate._replace(error=error, remedy=remedy)
        moves = [failures.move(row) for row in known.rows[-sure_remedies.LATEST :]]
        is_new = len(told.intersection(known.rows)) < _MOSTLY * len(known.rows)
        if _recurs(known, moves[-1]) and (known.remedy or (is_new and _warns(known, moves[-1]))):
            told.update(known.rows)
            yield _lesson(known, moves, failures)


def explains_itself(error: Error) -> bool:
    """Whoever meets it knows what to do, and what was done the last time would not help."""
    return bool(_SELF_EXPLAINING.search(error.message))


def _recurs(known: KnownError, latest: Move) -> bool:
    return known.episodes > 1 or (latest.script is None and len(known.rows) >= _LEAST_IN_ONE_EPISODE)


def _warns(known: KnownError, latest: Move) -> bool:
    """Whether it is worth knowing without a remedy. A typing slip is not, nor what `rm` or a throwaway script met."""
    if known.error.is_typo or latest.script is None:
        return not known.error.is_typo
    working = filter(programs.works, latest.work.commands)
    return not all(runs.is_throwaway(names.name_of(command)) for command in working)


def _lesson(known: KnownError, moves: list[Move], failures: Failures) -> Lesson:
    first = failures.as_in(known.rows[0], known.error)
    message = _VERDICT.sub("", known.error.message)
    varies = any(failures.as_in(move.row, known.error).message != known.error.message for move in moves)
    failed = f"{_culprit(moves, message)} failed with {'errors like ' * varies}"
    how_often = f"in {count(known.episodes, 'episode')}" if known.episodes > 1 else count(len(known.rows), "time")
    remedy = known.remedy and known.remedy.summary
    ending = f" {how_often}" + (f"; {'one was ' * varies}resolved by {remedy}" if remedy else "")
    room = _LINE - len(f"{failed}''{ending}")
    pattern = f"{failed}'{_shortened(message, _ERROR)}'"
    return Lesson(
        form="error",
        subject=(first.signature, *sorted(first.causes)),
        pattern=pattern,
        decision=remedy,
        text=f"{failed}'{_shortened(message, min(max(room, _SHORTEST_ERROR), _ERROR))}'{ending}",
        tells=_tells(known),
        rows=[*known.rows, *(known.remedy.rows if known.remedy else ())],
        episodes=known.episodes,
        support=len(known.rows),
        confidence=known.episodes / (known.episodes + 1),
        action=moves[-1].event.action,
        error=_shortened(message, _ERROR),
        failures=len(known.rows),
    )


def _tells(known: KnownError) -> Tells:
    if explains_itself(known.error):
        return Tells.RECURRENCE
    return Tells.REMEDY if known.remedy else Tells.WARNING


def _shortened(message: str, limit: int) -> str:
    """The name of a linter's rule, at its end, is kept."""
    rule = _RULE.search(message)
    if not rule or len(message) <= limit:
        return brief(message, limit)
    return brief(message[: rule.start()], limit - len(rule[0])) + rule[0]


def _culprit(moves: list[Move], message: str) -> str:
    """The command or tool that failed, if it was always the same, or else the two that it was."""
    suspects = [_suspects(move, message) for move in moves]
    sole = Counter(name for tried in suspects if len(tried) == 1 for name in tried)
    for most in (1, 2):
        usual = [name for name, _ in sole.most_common(most)]
        if all(tried.intersection(usual) for tried in suspects):
            return " or ".join(usual)
    return "Various calls" if moves[-1].script is None else "Various commands"


def _suspects(move: Move, message: str) -> set[str]:
    """`python3` goes by `python`, unless the error names it: then it may be the cause."""
    if move.script is None:
        return {move.event.action or ""}
    tried = {_LAUNCHER.sub("", names.name_of(command)) for command in move.checks or move.work.commands[-1:]}
    return {code(name if "python3" in message else name.replace("python3", "python")) for name in tried}
