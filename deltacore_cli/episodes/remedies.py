"""A remedy belongs to an error: what was changed between its last occurrence and the call that got past it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.episodes import changes, corrections, diffs, endings, explanations, phrases
from deltacore_cli.episodes.changes import Change, Deed, EarlierWrite
from deltacore_cli.episodes.endings import Ending, Retry
from deltacore_cli.episodes.errors import Error
from deltacore_cli.episodes.moves import Move, code_names_of, names_in, names_of
from deltacore_cli.episodes.records import Step, as_step
from deltacore_cli.readers.shell import script
from deltacore_cli.readers.shell.diagnostics.diagnostic import Kind
from deltacore_cli.readers.tools import Effect

_SHORT_SCRIPT = 200  # characters
_WRITES = regex.lazy(r"(?:cat >>? ?\S++ << ?|cat << ?(?=\S++ >>? ?\S++\n))['\"]?(\w++).*+\n(?:.*+\n)*?\1\n")


class Remedy(NamedTuple):
    failure: int  # the row of the last failure that had the error
    steps: list[Step]  # the changes, and then the call that passed, if it did
    summary: str  # the changes, in a phrase that follows "resolved by"
    is_clear: bool  # whether that tells it: by quoting the changes, or else what was said of them
    explanation: str | None
    rows: list[int]  # all that it quotes
    last_step: int  # the row by whose reward it is judged
    passed: bool  # otherwise the call got past this error, and failed on another
    is_guess: bool  # whether it only came next, and so needs a reward or a repetition to bear it out

    def resembles(self, other: "Remedy") -> bool:
        ours, theirs = (names_in(remedy.steps[0]["text"].partition(corrections.INSTEAD)[0]) for remedy in (self, other))
        return 2 * len(ours & theirs) >= max(len(ours), len(theirs))


def of(ending: Ending, error: Error | None, earlier_write: EarlierWrite) -> Remedy | None:
    """None where it cannot be told what helped: no remedy is better than a wrong one."""
    chosen = changes.select(ending, error, earlier_write)
    closing, correction = ending.closing, _correction(ending, error, chosen)
    if correction:
        is_the_remedy = ending.retry == Retry.CORRECTED and closing.script is not None
        chosen = [] if is_the_remedy else chosen or []
    if chosen is None or not (chosen or correction or _may_pass_unchanged(ending, error)):
        return None
    names = code_names_of(error) | names_in(error.diagnostic.source) if error else set()
    deeds = changes.deeds(ending, chosen)
    steps = [step for deed in deeds for step in _steps(deed, names)]
    done = [*(step["text"] for step in steps), correction or ""]
    if (correction or closing.passed) and _step(closing, closing.as_run) not in steps:
        steps.append(_step(closing, correction or _passing(closing)))
    retry = phrases.of_retry(ending.failure, error, closing) if correction or ending.retry == Retry.OTHER else None
    explanation = _explanation(ending, error, chosen, done)
    quoted = [deed.move.row for deed in deeds] + [change.base.row for change in chosen if change.base]
    return Remedy(
        failure=ending.failure.row,
        steps=steps,
        summary=phrases.of(deeds, retry, explanation and explanation.text),
        is_clear=bool(explanation) or not phrases.is_intricate(deeds),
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


def _correction(ending: Ending, error: Error | None, chosen: Sequence[Change] | None) -> str | None:
    """How the retry differed from the call that failed."""
    failure, closing = ending.failure, ending.closing
    is_set_otherwise = ending.retry == Retry.SAME and not closing.settings <= failure.settings
    if ending.retry == Retry.CORRECTED or is_set_otherwise or (not chosen and _is_launched_otherwise(ending)):
        return corrections.described(failure, error, closing)
    return None


def _is_launched_otherwise(ending: Ending) -> bool:
    """Whether all that changed is how the command was started: by `sudo`, or by another interpreter."""
    if any(move.work.edits or move.is_request for move in (*ending.between, ending.closing)):
        return False
    return any(
        retried.invocation == failed.invocation and retried.launch != failed.launch
        for failed in ending.failure.work.commands
        for retried in ending.closing.work.commands
    )


def _explanation(
    ending: Ending, error: Error | None, chosen: Sequence[Change], said: Sequence[str]
) -> explanations.Explanation | None:
    """What was said after the last change is about what came next."""
    last = chosen[-1].move if chosen else ending.closing
    remarks = ending.between[: ending.between.index(last)] if last in ending.between else ending.between
    names = names_in(" ".join(line for text in said for line in text.splitlines() if not line.startswith("edit ")))
    kinds = {other.signature for other in ending.failure.errors if other.diagnostic.kind == Kind.FINDING}
    return explanations.among(remarks, names | (names_of(error) if error else set()), must_name=len(kinds) > 1)


def _steps(deed: Deed, names: set[str]) -> Iterator[Step]:
    """Its edits as a diff, and then its script or call."""
    move, lines = deed.move, []
    for path, hunks in deed.edits.items():
        file = path.removeprefix(f"{move.event.repo_path}/") or "the open file"
        lines += [f"edit {file}", *diffs.shown(hunks, names)]
    if lines:
        yield _step(move, "\n".join(lines))
    if deed.runs:
        yield _step(move, move.as_run)


def _passing(closing: Move) -> str:
    """Without the file that its script begins by writing, which is given as a diff."""
    written = _WRITES.match(closing.script or "")
    rest = script.as_run(written.string[written.end() :]) if written else ""
    return rest if 0 < len(rest) <= _SHORT_SCRIPT else closing.as_run


def _step(move: Move, text: str) -> Step:
    step = as_step(move.event)
    step["text"] = text
    return step
