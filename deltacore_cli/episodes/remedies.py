"""A remedy belongs to an error: what was changed between its last occurrence and the call that got past it."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from deltacore_cli.core import display
from deltacore_cli.episodes import changes, corrections, diffs, endings, explanations, records
from deltacore_cli.episodes.changes import Change, EarlierWrite
from deltacore_cli.episodes.endings import Ending, Retry
from deltacore_cli.episodes.errors import Error
from deltacore_cli.episodes.moves import Move, code_names_of, names_in, names_of
from deltacore_cli.episodes.records import Step, as_step
from deltacore_cli.readers.shell import script
from deltacore_cli.readers.shell.diagnostics.diagnostic import Kind
from deltacore_cli.readers.tools import Effect

UNCHANGED = "it passed when tried again, with no change"

_SUMMARY = 200  # characters
_MORE = ", and more"
_ROOM = _SUMMARY - len(_MORE)
_WRITES = re.compile(r"(?:cat >>? ?\S++ << ?|cat << ?(?=\S++ >>? ?\S++\n))['\"]?(\w++).*+\n(?:.*+\n)*?\1\n")


class Remedy(NamedTuple):
    failure: int  # the row of the last failure that had the error
    steps: list[Step]  # the changes, and then the call that passed, if it did
    summary: str  # the changes, in a line
    explanation: str | None
    rows: list[int]  # all that it quotes
    last_step: int  # the row by whose reward it is judged
    passed: bool  # otherwise the call got past this error, and failed on another
    is_guess: bool  # whether it only came next, and so needs a reward or a repetition to bear it out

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
    by_move = {move: list(group) for move, group in groupby(chosen, lambda change: change.move)}
    by_move = {move: [] for move in _preparations(ending, chosen)} | by_move
    moves = [move for move in (*ending.between, closing) if move in by_move]
    steps = [step for move in moves for step in _steps(move, by_move[move], names)]
    done = [step["text"] for step in steps]
    summary = [_summed_up(move, by_move[move], names) for move in moves]
    last = _step(closing, correction or _passing(closing))
    if correction or ending.retry == Retry.OTHER:
        summary.append(_in_brief(last))
    if (correction or closing.passed) and _step(closing, closing.as_run) not in steps:
        steps.append(last)
    explanation = _explanation(ending, error, chosen, [*done, correction or ""])
    quoted = [move.row for move in moves] + [change.base.row for change in chosen if change.base]
    return Remedy(
        failure=ending.failure.row,
        steps=steps,
        summary=_joined(summary) or UNCHANGED,
        explanation=explanation and explanation.text,
        rows=sorted({ending.failure.row, *quoted, closing.row, *([explanation.row] if explanation else [])}),
        last_step=closing.row,
        passed=closing.passed,
        is_guess=endings.is_guess(ending, error),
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


def _preparations(ending: Ending, chosen: Sequence[Change]) -> Iterator[Move]:
    """The calls, such as `cd web`, that decided where and how a later command of the remedy ran."""
    commands = {change.move for change in chosen if change.command}
    known = ending.failure.entered
    for move in ending.between:
        commands.discard(move)
        if not move.failed and any(move.entered - known - later.entered for later in commands):
            known = known | move.entered
            yield move


def _steps(move: Move, made: Sequence[Change], names: set[str]) -> Iterator[Step]:
    """Its edits as a diff, and then its script, if that did more or the diff cannot tell what it did."""
    lines: list[str] = []
    is_told = bool(made) and all(change.path is not None for change in made)
    for path, group in groupby(made, lambda change: change.path):
        if path is not None:
            diff = diffs.shown([change.hunk for change in group if change.hunk], names)
            lines += [f"edit {path.removeprefix(f'{move.event.repo_path}/') or 'the open file'}", *diff]
            is_told &= bool(diff) or move.script is None
    if lines:
        yield _step(move, "\n".join(lines))
    if not is_told:
        yield _step(move, move.as_run)


def _summed_up(move: Move, made: Sequence[Change], names: set[str]) -> str:
    """Its script or, of an edit, the change that is tied closest."""
    main = max(made, key=lambda change: change.tie, default=None)
    if main is None or main.path is None:
        return _in_brief(_step(move, move.as_run))
    file = "/".join(main.path.split("/")[-2:]) or "the open file"
    return display.brief(f"in {file}, {diffs.in_words(main.hunk, names)}" if main.hunk else f"edit {file}", _ROOM)


def _in_brief(step: Step) -> str:
    """What a corrected command replaced is told only if there is room."""
    text = step["text"].replace(corrections.INSTEAD, " instead of ")
    step = step.copy()
    step["text"] = text if len(text) <= _ROOM else step["text"].partition(corrections.INSTEAD)[0]
    return records.in_line(step, _ROOM)


def _joined(parts: Sequence[str]) -> str:
    """As many as fit, each of them whole."""
    line = ""
    for part in dict.fromkeys(parts):
        longer = f"{line}, then {part}" if line else part
        if line and len(longer) > _ROOM:
            return line + _MORE
        line = longer
    return line


def _passing(closing: Move) -> str:
    """Without the file that its script begins by writing, which is given as a diff."""
    written = _WRITES.match(closing.script or "")
    rest = script.as_run(written.string[written.end() :]) if written else ""
    return rest if 0 < len(rest) <= _SUMMARY else closing.as_run


def _step(move: Move, text: str) -> Step:
    step = as_step(move.event)
    step["text"] = text
    return step
