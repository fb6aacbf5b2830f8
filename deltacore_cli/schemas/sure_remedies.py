"""Which remedy may be given for an error in general. `fix` shows one case, and its reader judges; a schema asserts."""

from typing import NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.episodes import runs, signatures
from deltacore_cli.episodes.errors import Error
from deltacore_cli.episodes.failures import Failures, KnownError
from deltacore_cli.episodes.moves import code_names_of, names_in
from deltacore_cli.episodes.phrases import UNCHANGED
from deltacore_cli.episodes.remedies import Remedy

LATEST = 20  # failures of an error that are read

_FEW_LINES, _FEW_WORDS = 6, 3  # of a diff, and of a command
_TOKEN = regex.lazy(r"[\w./=-]++")
_SETTING = regex.lazy(r"export|env|\w++=.*")
_LITERAL = regex.lazy(r"'[^'\n]*+'|\"[^\"\n]*+\"")
_EXCEPTION_TYPE = regex.lazy(r"[\w.]++(?=: )")


class _Case(NamedTuple):
    """How a shell's error was resolved once."""

    remedy: Remedy
    episode: str
    brought: frozenset[str]  # the words of its commands, or the names in its edits, that had not been there
    is_telling: bool  # whether it needs no second case

    def agrees_with(self, other: "_Case") -> bool:
        """An option alone is no agreement, if it was given other values."""
        shared = [word for word in self.brought & other.brought if not word.startswith("-")]
        is_alike = self.brought == other.brought or 2 * len(shared) >= max(len(self.brought), len(other.brought))
        return is_alike and bool(self.brought)


def of(known: KnownError, failures: Failures) -> Remedy | None:
    """None is better than one that only happened to come before a success."""
    if (best := known.remedy) is None:
        return None
    remedies = _remedies(known, failures)
    if failures.move(best.failure).script is None or best.summary == UNCHANGED:
        return _agreed_remedy(best, remedies, known, failures)
    cases = [case for remedy in remedies if failures.merit(remedy) >= 0 and (case := _case(remedy, known, failures))]

    def episodes(case: _Case) -> int:
        return len({case.episode, *(other.episode for other in cases if case.agrees_with(other))})

    def preference(case: _Case) -> tuple[object, ...]:
        is_rewarded = failures.merit(case.remedy) > 0
        return episodes(case) > 1, case.remedy.passed, is_rewarded, -len(case.remedy.summary)

    sure = max((case for case in cases if case.is_telling or episodes(case) > 1), key=preference, default=None)
    return sure.remedy if sure else None


def is_agreed(times: int, resolved: int, tried: int) -> bool:
    """Whether it is beyond chance that of `tried` failures, and of those `resolved`, so many ended in one way."""
    return 2 * times >= resolved and 5 * times >= tried


def _remedies(known: KnownError, failures: Failures) -> list[Remedy]:
    outcomes = (failures.candidate(row, failures.as_in(row, known.error)) for row in known.rows[-LATEST:])
    return list({remedy.failure: remedy for remedy in outcomes if remedy}.values())


def _case(remedy: Remedy, known: KnownError, failures: Failures) -> _Case | None:
    error = failures.as_in(remedy.failure, known.error)
    kind = _EXCEPTION_TYPE.match(error.diagnostic.message)
    named = code_names_of(error) - names_in(kind[0] if kind else "")
    edits = [step["text"] for step in remedy.steps if step["text"].startswith("edit ")]
    if edits:
        brought, is_telling = _of_edits(edits, named, error)
        is_telling &= remedy.passed
    else:
        brought, is_telling = _of_commands(remedy, named, failures)
    # The part that a line leaves out may be the one that helped.
    if not (brought or is_telling) or not remedy.is_clear:
        return None
    return _Case(remedy, failures.move(remedy.failure).event.episode, frozenset(brought), is_telling)


def _of_edits(edits: list[str], named: set[str], error: Error) -> tuple[set[str], bool]:
    """The names that they brought, and whether they are tied to the error beyond chance."""
    diff = [line for edit in edits for line in edit.splitlines()[1:]]
    removed, added = ("\n".join(line for line in diff if line.startswith(mark)) for mark in "-+")
    brought = names_in(_LITERAL.sub("", added)) - names_in(removed)
    if error.diagnostic.rule:  # a linter points at the very line, and tells when that is mended
        # A bare removal mends what is unused. After any other finding it may only tidy up behind the real fix.
        return brought, bool(added) or signatures.is_about_a_name(error.diagnostic.message)
    if len(edits) > 1 or len(diff) > _FEW_LINES:
        return set(), False
    # A throwaway script is rewritten freely, so what changed in it says little.
    is_kept = not runs.is_throwaway(edits[0].partition("\n")[0])
    return brought, is_kept and bool(named & (names_in(added) ^ names_in(removed)))


def _of_commands(remedy: Remedy, named: set[str], failures: Failures) -> tuple[set[str], bool]:
    """The words that they brought, and whether they only set variables or changed what the error names."""
    scripts = {move.event.id: move.script for move in map(failures.move, remedy.rows)}
    before = _tokens(failures.move(remedy.failure).script)
    after = {token for step in remedy.steps for token in _tokens(scripts[step["id"]])}
    brought = after - before
    dropped = before - after if before & after else set()
    if not brought or any(map(runs.is_throwaway, brought)):
        return set(), False
    if not dropped and all(map(_SETTING.fullmatch, brought)):
        return brought, True
    is_small = len(brought) <= _FEW_WORDS and len(dropped) <= 1
    return brought, is_small and bool(named & names_in(" ".join(brought | dropped)))


def _tokens(script: str | None) -> set[str]:
    return {token.removeprefix("./") for token in _TOKEN.findall(script or "")}


def _agreed_remedy(best: Remedy, remedies: list[Remedy], known: KnownError, failures: Failures) -> Remedy | None:
    """The steps of a bot or a pipeline only follow its error, so must agree."""
    ways: dict[frozenset[str | None], list[Remedy]] = {}
    for remedy in remedies:
        ways.setdefault(_way(remedy, failures), []).append(remedy)
    usual = max(ways.values(), key=len, default=[])
    least = 2 if usual and usual[-1].summary == UNCHANGED else 1  # once, someone may have mended it unseen
    failed = (failures.move(row).event for row in known.rows[-LATEST:])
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
