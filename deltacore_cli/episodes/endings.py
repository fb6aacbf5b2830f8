"""Where an error ends: the call that passes, or gets past it, after the last one that had it."""

import re
from collections.abc import Iterable, Sequence
from enum import Enum
from pathlib import PurePosixPath
from typing import NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.episodes import corrections, particulars
from deltacore_cli.episodes.errors import Error
from deltacore_cli.episodes.moves import Move, words_in
from deltacore_cli.readers import tools
from deltacore_cli.readers.shell import names, programs
from deltacore_cli.readers.shell.diagnostics.diagnostic import Kind
from deltacore_cli.readers.shell.script import Command
from deltacore_cli.readers.tools import Effect

_LEAVES_OUT = regex.lazy(r"--?(?:deselect|ignore|skip|exclude|collect|list|dry-run|short|no-run|DskipTests)")
_EVERYTHING = frozenset({".", "./..."})
_OF_LOADING = regex.lazy(
    r"No module named|ImportError|Cannot find (?:module|package)|LoadError|: (?:command )?not found|[Nn]o such file"
)
_TELLING = regex.lazy(
    r"notif|^(?:alert|announce|page|log|report)(?:e?d)?(?![a-z])|^(?:send|post).?(?:alert|slack)", re.IGNORECASE
)
_STEM = 5  # letters
_ANSWERED_WITHIN = 3  # events; a user's words after these are a new request, and no answer to the failure


class Retry(Enum):
    SAME = "same"  # or a wider run, which includes it
    CORRECTED = "corrected"
    OTHER = "other"  # it was never tried again, and something else succeeded


class Ending(NamedTuple):
    failure: Move  # the last that had the error
    between: list[Move]
    closing: Move
    retry: Retry


def find(failure: Move, error: Error | None, later: Iterable[Move]) -> Ending | None:
    """Whatever came before the error came again has not helped. Without `error`, any failed retry is it again."""
    between: list[Move] = []
    unproven = _suspects(failure)
    got_past: Ending | None = None
    for move in later:
        is_retry = _repeats(failure, move, unproven, error)
        if move.failed and (_has_again(failure, move, error) or (is_retry and not (error and move.errors))):
            if error and not move.has(error) and move.errors:
                break  # the same test, for another reason
            failure, between, unproven, got_past = move, [], _suspects(move), None
            continue
        if is_retry and move.passed:
            unproven = [command for command in unproven if not _is_covered(command, move, error)]
            if not unproven:
                return got_past or Ending(failure, between, move, Retry.SAME)
        elif is_retry and error and move.failed and _stage(move.errors[0]) >= _stage(error):
            got_past = got_past or Ending(failure, list(between), move, Retry.SAME)
        elif not (is_retry or got_past) and error and corrections.is_correction(failure, error, between, move):
            return Ending(failure, between, move, Retry.CORRECTED)
        between.append(move)
    return got_past or _by_another_way(failure, between)


def is_guess(ending: Ending, error: Error | None) -> bool:
    """Whether nothing but their order ties a success to an error. Words of the call that failed do not."""
    failed, succeeded = ending.failure.event, ending.closing.event
    if ending.retry != Retry.OTHER or error is None:
        return False
    # A line such as "healthy again" states a recovery. A call only does something else.
    if not succeeded.action and (not failed.action or (failed.entity and failed.entity == succeeded.entity)):
        return False
    steps = [move for move in (*ending.between, ending.closing) if move.effect in (Effect.ACTS, Effect.SAYS)]
    events = (move.event for move in steps if not (move.is_remark or move.failed or _only_tells(move)))
    done = " ".join(f"{event.action or ''} {event.raw_text or ''}" for event in events)
    tried = f"{failed.action} {failed.args or ''}" if failed.action else ""
    return not (_stems(done) & _stems(error.text)) - _stems(f"{tried} {failed.entity or ''}")


def _stems(text: str) -> set[str]:
    """Such that `locks` meets `unlock`, and `approval` meets `approve`."""
    return {name.removeprefix("un").removesuffix("ed").removesuffix("s")[:_STEM] for name in words_in(text)}


def _has_again(failure: Move, move: Move, error: Error | None) -> bool:
    if error is None or move.event.entity != failure.event.entity:
        return False
    is_other_call = move.script is None and move.event.attempt != failure.event.attempt
    return not is_other_call and any(other.signature == error.signature for other in move.errors)


def _stage(error: Error) -> int:
    """Code is parsed, then compiled or loaded, and then linted or run. An error hides those of later stages."""
    if error.is_typo:
        return 0
    is_compilers = error.diagnostic.kind == Kind.FINDING and not error.diagnostic.rule
    return 1 if is_compilers or _OF_LOADING.search(error.diagnostic.message) else 2


def _suspects(failure: Move) -> list[Command]:
    """The commands of its script that may be the one that failed."""
    if failure.script is None:
        return []
    commands = failure.checks or failure.work.commands[-1:]
    printed = failure.event.result or ""
    heard = [command for command in commands if f"[{names.name_of(command).rpartition(' ')[2]}]" in printed]
    return heard or commands


def _repeats(failure: Move, move: Move, suspects: Sequence[Command], error: Error | None) -> bool:
    if failure.script is None or not suspects:
        is_same_script = failure.script is not None and move.script == failure.script
        return is_same_script or move.event.attempt == failure.event.attempt
    # Only a program's complaint may come of its being run in the wrong folder.
    if error and error.diagnostic.kind != Kind.COMPLAINT and _is_elsewhere(failure, move):
        return False
    return any(_is_covered(command, move, error) for command in suspects)


def _is_covered(failed: Command, move: Move, error: Error | None) -> bool:
    """Whether a move ran that command again, or one that would meet the same error."""
    for command in move.work.commands:
        if command.invocation == failed.invocation:
            return True
        if error and command in move.checks and programs.checks(failed) and _would_meet(command, failed, error):
            return True
    return False


def _is_elsewhere(failure: Move, move: Move) -> bool:
    """As `cd api && make` is, after `cd web && make`. One folder may be written in two ways, or hold the other."""
    ours, theirs = (PurePosixPath(one.folder).parts for one in (failure, move))
    return bool(ours and theirs) and ours[-1] not in theirs and theirs[-1] not in (*ours, "..")


def _would_meet(check: Command, failed: Command, error: Error) -> bool:
    name, kind = names.name_of(check), error.diagnostic.kind
    if any(map(_LEAVES_OUT.match, set(check.arguments) - set(failed.arguments))):
        return False
    targets = _targets(check)
    is_narrower = programs.narrows(check, failed)
    if name == names.name_of(failed) and targets <= _targets(failed) and not is_narrower:
        return kind != Kind.COMPLAINT
    if kind == Kind.TEST:
        aims = {particulars.file_name(target.rpartition("::")[2]) for target in targets}
        # A run of its file includes it, unless some of that file's tests are picked out.
        is_aimed = error.diagnostic.message in aims or (
            bool(aims & error.files) and not programs.selects(check, failed)
        )
        return is_aimed or (not (targets or is_narrower) and "test" in name and check.program != failed.program)
    return kind == Kind.FINDING and not error.diagnostic.rule and not targets and bool(re.search("build|test", name))


def _targets(check: Command) -> set[str]:
    """What narrows it: files, folders and the names of tests."""
    operands = {word for word in check.arguments if not word.startswith("-")}
    return operands - _EVERYTHING - set(names.name_of(check).split())


def _by_another_way(failure: Move, later: Sequence[Move]) -> Ending | None:
    """A success for the same thing. Among a coding agent's calls, the next success says nothing of this failure."""
    if failure.script is not None or failure.effect not in (Effect.ACTS, Effect.SAYS):
        return None
    for position, move in enumerate(later):
        is_success = move.passed and move.effect in (Effect.ACTS, Effect.SAYS) and move.script is None
        if is_success and not _only_tells(move) and _is_about_the_same(failure, move, later[:position]):
            return Ending(failure, list(later[:position]), move, Retry.OTHER)
    return None


def _only_tells(move: Move) -> bool:
    return bool(_TELLING.search(move.event.action or move.event.text))


def _is_about_the_same(failure: Move, success: Move, between: Sequence[Move]) -> bool:
    failed, succeeded = failure.event, success.event
    if failed.entity and succeeded.entity:
        return failed.entity == succeeded.entity
    if failed.args:
        # The first argument is taken for what the call is about, as an order is.
        subject = next((value for value in tools.arguments_of(failed).values() if isinstance(value, str)), "")
        is_for_it = bool(subject) and subject in tools.arguments_of(succeeded).values()
        is_new_work = any(move.is_request for move in between[_ANSWERED_WITHIN:])
        return is_for_it and succeeded.action != failed.action and not is_new_work
    # Only an outcome that was stated counts, or any cheerful line of a log would resolve the error before it.
    return bool(failed.outcome and succeeded.outcome) and not any(move.failed or move.passed for move in between)
