"""Errors that recur, as lessons: each error alone, with the remedy that belongs to it."""

import re
from collections import Counter
from collections.abc import Iterator

from deltacore_cli.core.display import brief, count
from deltacore_cli.episodes.failures import Failures, KnownError
from deltacore_cli.episodes.moves import Move
from deltacore_cli.episodes.remedies import UNCHANGED, Remedy
from deltacore_cli.readers.shell import names, programs
from deltacore_cli.schemas import remedy_words
from deltacore_cli.schemas.lessons import Lesson
from deltacore_cli.schemas.wording import code
from deltacore_cli.schemas.worth import Tells
from store_format.arrays import Array

_MOST = 100
_LEAST_IN_ONE_EPISODE = 3  # failures of a tool; a shell's errors within one episode are only that day's work
_LATEST = 20  # failures that are read for its wording
_LAUNCHER = re.compile(r"^(?:python[\d.]*+ (?=\w))?(?:\./)?")  # of a script
_VERDICT = re.compile(r"^(?:error|failed): ", re.IGNORECASE)
_MOSTLY = 2 / 3
_ERROR = 180  # characters


def lessons(failures: Failures, among: Array) -> Iterator[Lesson]:
    """From the failures in `among`. An error with no remedy adds nothing if it mostly came with a better known one."""
    told: set[int] = set()
    for candidate in failures.recurring(limit=_MOST, among=among):
        remedy = _chosen_remedy(candidate, failures)
        error = failures.as_in(remedy.failure, candidate.error) if remedy else candidate.error
        known = candidate._replace(error=error, remedy=remedy)
        moves = [failures.move(row) for row in known.rows[-_LATEST:]]
        is_new = len(told.intersection(known.rows)) < _MOSTLY * len(known.rows)
        if _recurs(known, moves[-1]) and (known.remedy or (is_new and _warns(known, moves[-1]))):
            told.update(known.rows)
            yield _lesson(known, moves, failures)


def is_agreed(times: int, resolved: int, tried: int) -> bool:
    """Whether it is beyond chance that of `tried` failures, and of those `resolved`, so many ended in one way."""
    return 2 * times >= resolved and 5 * times >= tried


def _chosen_remedy(known: KnownError, failures: Failures) -> Remedy | None:
    """An edit or a command is tied to its error by what both name. Other steps only follow it, so must agree."""
    if (best := known.remedy) is None:
        return None
    if failures.move(best.failure).script is None or best.summary == UNCHANGED:
        return _agreed_remedy(best, known, failures)
    if remedy_words.is_clear(best):
        return best
    others = (remedy for remedy in reversed(_remedies(known, failures)) if remedy.summary != UNCHANGED)
    return next((remedy for remedy in others if remedy_words.is_clear(remedy) and failures.merit(remedy) >= 0), best)


def _remedies(known: KnownError, failures: Failures) -> list[Remedy]:
    outcomes = (failures.candidate(row, failures.as_in(row, known.error)) for row in known.rows[-_LATEST:])
    return list({remedy.failure: remedy for remedy in outcomes if remedy}.values())


def _agreed_remedy(best: Remedy, known: KnownError, failures: Failures) -> Remedy | None:
    remedies = _remedies(known, failures)
    ways: dict[frozenset[str | None], list[Remedy]] = {}
    for remedy in remedies:
        ways.setdefault(_way(remedy, failures), []).append(remedy)
    usual = max(ways.values(), key=len, default=[])
    least = 2 if usual and usual[-1].summary == UNCHANGED else 1  # once, someone may have mended it unseen
    failed = (failures.move(row).event for row in known.rows[-_LATEST:])
    occasions = {(event.episode, event.action, event.entity) for event in failed}
    if len(usual) < least or not is_agreed(len(usual), len(remedies), len(occasions)):
        return None
    return best if best in usual else usual[-1]


def _way(remedy: Remedy, failures: Failures) -> frozenset[str | None]:
    """The tool whose corrected or other call passed, or else the tools that were used before the same call did."""
    failed, closing = (failures.move(row).event for row in (remedy.failure, remedy.last_step))
    if closing.attempt != failed.attempt:
        return frozenset({None if closing.action == failed.action else closing.action})
    return frozenset(step["action"] for step in remedy.steps if step["id"] != closing.id)


def _recurs(known: KnownError, latest: Move) -> bool:
    return known.episodes > 1 or (latest.script is None and len(known.rows) >= _LEAST_IN_ONE_EPISODE)


def _warns(known: KnownError, latest: Move) -> bool:
    """Whether an error is worth knowing without a remedy. A typing slip is not, nor a file that `rm` did not find."""
    return not known.error.is_typo and (latest.script is None or any(map(programs.works, latest.work.commands)))


def _lesson(known: KnownError, moves: list[Move], failures: Failures) -> Lesson:
    first = failures.as_in(known.rows[0], known.error)
    error = brief(_VERDICT.sub("", known.error.message), _ERROR)
    varies = any(failures.as_in(move.row, known.error).message != known.error.message for move in moves)
    what = f"errors like '{error}'" if varies else f"'{error}'"
    pattern = f"{_culprit(moves)} failed with {what}"
    how_often = f"in {count(known.episodes, 'episode')}" if known.episodes > 1 else count(len(known.rows), "time")
    remedy = known.remedy and remedy_words.of(known.remedy, failures)
    return Lesson(
        form="error",
        subject=(first.signature, *sorted(first.causes)),
        pattern=pattern,
        decision=remedy,
        text=f"{pattern} {how_often}" + (f"; {'one was ' if varies else ''}resolved by {remedy}" if remedy else ""),
        tells=Tells.REMEDY if known.remedy and remedy_words.is_clear(known.remedy) else Tells.WARNING,
        rows=[*known.rows, *(known.remedy.rows if known.remedy else ())],
        episodes=known.episodes,
        support=len(known.rows),
        confidence=known.episodes / (known.episodes + 1),
        action=moves[-1].event.action,
        error=error,
        failures=len(known.rows),
    )


def _culprit(moves: list[Move]) -> str:
    """The command or tool that failed, if it was always the same, or else the two that it was."""
    suspects = [_suspects(move) for move in moves]
    sole = Counter(name for tried in suspects if len(tried) == 1 for name in tried)
    for most in (1, 2):
        usual = [name for name, _ in sole.most_common(most)]
        if all(tried.intersection(usual) for tried in suspects):
            return " or ".join(usual)
    return "Various calls" if moves[-1].script is None else "Various commands"


def _suspects(move: Move) -> set[str]:
    if move.script is None:
        return {move.event.action or ""}
    tried = map(names.name_of, move.checks or move.work.commands[-1:])
    return {code(_LAUNCHER.sub("", name).replace("python3", "python")) for name in tried}
