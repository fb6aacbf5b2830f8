"""A remedy belongs to an error: what was changed between its last occurrence and the call that got past it."""

import shlex
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from deltacore_cli.core import display
from deltacore_cli.episodes import changes, corrections, diffs, explanations
from deltacore_cli.episodes.changes import Change, EarlierWrite
from deltacore_cli.episodes.endings import Ending, Retry
from deltacore_cli.episodes.errors import Error
from deltacore_cli.episodes.moves import Move, code_names_of, names_in, names_of
from deltacore_cli.episodes.records import Step, as_step
from deltacore_cli.readers.shell.diagnostics.diagnostic import Kind
from deltacore_cli.readers.tools import Effect

UNCHANGED = "it passed when tried again, with no change"

_COMMAND = 240  # characters
_SUMMARY = 200


class Remedy(NamedTuple):
    failure: int  # the row of the last failure that had the error
    steps: list[Step]  # the changes, and then the call that passed, if it did
    summary: str  # the changes, in a line
    explanation: str | None
    rows: list[int]  # all that it quotes
    last_step: int  # the row by whose reward it is judged
    passed: bool  # otherwise the call got past this error, and failed on another

    def resembles(self, other: "Remedy") -> bool:
        ours, theirs = (names_in(remedy.summary.partition(" instead of ")[0]) for remedy in (self, other))
        return 2 * len(ours & theirs) >= max(len(ours), len(theirs))


def of(ending: Ending, error: Error | None, earlier_write: EarlierWrite) -> Remedy | None:
    """None where it cannot be told what helped: no remedy is better than a wrong one."""
    chosen = changes.select(ending, error, earlier_write)
    closing, correction = ending.closing, _correction(ending, error)
    if correction:
        is_the_remedy = ending.retry == Retry.CORRECTED and closing.script is not None
        chosen = [] if is_the_remedy else chosen or []
    if chosen is None or not (chosen or correction or _may_pass_unchanged(ending, error)):
        return None
    names = code_names_of(error) | names_in(error.diagnostic.source) if error else set()
    by_move = [(move, list(group)) for move, group in groupby(chosen, lambda change: change.move)]
    steps = [_step(move, "\n".join(_described(group, names))) for move, group in by_move]
    done = [step["text"] for step in steps]
    summary = list(dict.fromkeys(_summed_up(group, names) for _, group in by_move))
    if correction or ending.retry == Retry.OTHER:
        summary.append((correction or _tried(closing)).replace(corrections.INSTEAD, " instead of "))
    if correction or closing.passed:
        steps.append(_step(closing, correction or _tried(closing)))
    explanation = _explanation(ending, error, chosen, [*done, correction or ""])
    quoted = [move.row for move, _ in by_move] + [change.base.row for change in chosen if change.base]
    return Remedy(
        failure=ending.failure.row,
        steps=steps,
        summary=display.brief("; ".join(summary), _SUMMARY) or UNCHANGED,
        explanation=explanation and explanation.text,
        rows=sorted({ending.failure.row, *quoted, closing.row, *([explanation.row] if explanation else [])}),
        last_step=closing.row,
        passed=closing.passed,
    )


def _may_pass_unchanged(ending: Ending, error: Error | None) -> bool:
    """A service may be down for a moment. Code does not mend itself, so there someone did what was not recorded."""
    if ending.retry == Retry.OTHER:
        return True
    is_of_code = error is not None and (error.diagnostic.kind == Kind.FINDING or error.is_typo)
    is_exact = ending.closing.event.attempt == ending.failure.event.attempt or (
        ending.failure.script is not None and ending.closing.script == ending.failure.script
    )
    had_other_help = any(move.is_request or move.effect == Effect.PLANS for move in ending.between)
    return ending.closing.passed and is_exact and not (is_of_code or had_other_help)


def _correction(ending: Ending, error: Error | None) -> str | None:
    """How the retry differed from the call that failed."""
    failure, closing = ending.failure, ending.closing
    is_set_otherwise = ending.retry == Retry.SAME and not closing.settings <= failure.settings
    if ending.retry == Retry.CORRECTED or is_set_otherwise:
        return corrections.described(failure, error, closing)
    return None


def _explanation(
    ending: Ending, error: Error | None, chosen: Sequence[Change], said: Sequence[str]
) -> explanations.Explanation | None:
    """What was said after the last change is about what came next."""
    last = chosen[-1].move if chosen else ending.closing
    remarks = ending.between[: ending.between.index(last)] if last in ending.between else ending.between
    names = names_in(" ".join(line for text in said for line in text.splitlines() if not line.startswith("edit ")))
    kinds = {other.signature for other in ending.failure.errors if other.diagnostic.kind == Kind.FINDING}
    return explanations.among(remarks, names | (names_of(error) if error else set()), must_name=len(kinds) > 1)


def _described(of_one_move: Sequence[Change], names: set[str]) -> list[str]:
    lines = []
    for path, group in groupby(of_one_move, lambda change: change.path):
        parts = list(group)
        if path is None:
            lines.append(" && ".join(map(_run, parts)))
        else:
            checkout = parts[0].move.event.repo_path
            lines.append(f"edit {path.removeprefix(f'{checkout}/') or 'the open file'}")
            lines += diffs.shown([change.hunk for change in parts if change.hunk], names) or _script_of(parts[0].move)
    return lines


def _summed_up(of_one_move: Sequence[Change], names: set[str]) -> str:
    """Its commands or, of an edit, the change that is tied closest."""
    main = max(of_one_move, key=lambda change: change.tie)
    if main.path is None:
        return " && ".join(_run(change) for change in of_one_move if change.path is None)
    file = "/".join(main.path.split("/")[-2:]) or "the open file"
    return f"in {file}, {diffs.in_words(main.hunk, names)}" if main.hunk else f"edit {file}"


def _script_of(move: Move) -> list[str]:
    """For an edit whose text cannot be read from it, as `sed -i 3d`."""
    return [move.tried] if move.script else []


def _run(change: Change) -> str:
    if (command := change.command) is None:
        return _tried(change.move)
    return display.brief(" ".join([*command.variables, command.program, *map(_quoted, command.arguments)]), _COMMAND)


def _quoted(word: str) -> str:
    return shlex.quote(word) if len(word.split()) != 1 else word


def _tried(move: Move) -> str:
    """Of a script that also edits, only the command that it ends with."""
    commands = move.work.commands
    return _run(Change(move, command=commands[-1])) if commands and move.work.edits else move.tried


def _step(move: Move, text: str) -> Step:
    step = as_step(move.event)
    step["text"] = text
    return step
