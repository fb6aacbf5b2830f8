"""A retry that differs from the call that failed, in the very thing that the error spoke of."""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from deltacore_cli.core import display, regex
from deltacore_cli.episodes import diffs
from deltacore_cli.episodes.diffs import Hunk
from deltacore_cli.episodes.errors import Error
from deltacore_cli.episodes.moves import Move, words_in
from deltacore_cli.readers import tools
from deltacore_cli.readers.shell import names, programs
from deltacore_cli.readers.shell.diagnostics.diagnostic import Kind
from deltacore_cli.readers.tools import Effect
from store_format.terms import STOP_WORDS

INSTEAD = "\ninstead of: "

_WITHIN = 3  # calls of the same tool; any later one is other work
_ALIKE = 0.5  # the share of a failed call's words that its correction keeps
_MOST_DIFFERENCES = 3
_DEEPEST = 3
_VALUE = 80  # characters
_TOKEN = regex.lazy(r"[^\s'\"=;&|()]++")
_ID_ARGUMENT = regex.lazy(r"(?:^id|_id|Id)$")
_NAMES_NO_WORD = regex.lazy(r"parse error|syntax error|bad substitution|no matches found|usage: ")


class Difference(NamedTuple):
    name: str
    before: object
    after: object


def is_correction(failure: Move, error: Error, between: Sequence[Move], move: Move) -> bool:
    if not move.event.action or move.event.action != failure.event.action or failure.effect == Effect.EDITS:
        return False
    if sum(other.event.action == move.event.action and other.effect == failure.effect for other in between) >= _WITHIN:
        return False
    if failure.script is None or move.script is None:
        return move.passed and _corrects_arguments(failure, error, move)
    # An error in the code is not mended by another command, and after an edit or a request that is for other work.
    is_in_code = error.diagnostic.kind in (Kind.FINDING, Kind.TEST) and not _is_told_to_mend(failure, move)
    if is_in_code or any(other.work.edits or other.is_request for other in (failure, *between, move)):
        return False
    reached_tests = any(other.diagnostic.kind == Kind.TEST for other in move.errors) and not move.has(error)
    return (move.passed or reached_tests) and move.effect == failure.effect and _corrects_script(failure, error, move)


def described(failure: Move, error: Error | None, retry: Move) -> str:
    if failure.script is None or retry.script is None:
        parts = [part for difference in blamed(failure, error, retry) for part in _narrowed(difference, _DEEPEST)]
        said = (f"{name}: {_shown(new)} instead of {_shown(old)}" for name, old, new in parts[:_MOST_DIFFERENCES])
        return f"{retry.event.action} with {', '.join(said)}"
    if changed := rewritten(failure, retry):
        return "\n".join(["run it with this change", *diffs.shown(changed, set())])
    return f"{retry.as_run}{INSTEAD}{failure.tried}"


def blamed(failure: Move, error: Error | None, retry: Move) -> list[Difference]:
    """The arguments that were changed, of those that the error speaks of."""
    return [difference for difference in _differences(failure, retry) if error and _is_blamed(error, difference)]


def rewritten(failure: Move, retry: Move) -> list[Hunk]:
    """How two scripts differ, if both have several lines."""
    before, after = ((move.script or "").strip() for move in (failure, retry))
    changed = list(diffs.hunks(before, after)) if "\n" in before and "\n" in after else []
    return [diffs.marked(hunk, changed) for hunk in changed]


def _corrects_script(failure: Move, error: Error, retry: Move) -> bool:
    """Whether something was added to the command, or what the error quotes was replaced or put in."""
    before, after = (set(_TOKEN.findall(move.script or "")) for move in (failure, retry))
    kept, dropped = before & after, before - after
    if any(programs.narrows(retried, failed) for failed in failure.checks for retried in retry.checks):
        return False
    if not dropped:
        return before != after and not _only_hides(retry.script or "")
    if failure.effect == Effect.LOOKS and "no such file" in error.text.lower():
        return False  # a guess at a name was wrong, and the next guess teaches nothing
    if after <= before and not all(word.startswith("-") for word in dropped):
        return False  # the command that failed was only left out
    quoted = {word.strip(":,.`") for word in _TOKEN.findall(error.text)}
    is_blamed = bool((before ^ after) & quoted - STOP_WORDS or _NAMES_NO_WORD.search(error.signature))
    keeps_target = any("/" in word or "." in word[1:] for word in kept)
    is_same_program = bool(set(names.of_script(failure.script or "")) & set(names.of_script(retry.script or "")))
    is_alike = len(kept) >= _ALIKE * len(before) or keeps_target or is_same_program
    return (is_blamed and is_alike) or _is_by_another_program(failure, retry)


def _is_by_another_program(failure: Move, retry: Move) -> bool:
    """As `pnpm install` is, after `npm install`."""
    if len(failure.work.commands) != 1 or len(retry.work.commands) != 1:
        return False
    (failed,), (retried,) = failure.work.commands, retry.work.commands
    has_subcommand = " " in names.name_of(failed) and " " in names.name_of(retried)
    return has_subcommand and failed.program != retried.program and failed.arguments == retried.arguments


def _is_told_to_mend(failure: Move, retry: Move) -> bool:
    """As `eslint --fix .` is, after `eslint .`."""
    return any(
        programs.mends(retried) and retried.program == failed.program and {*failed.arguments} < {*retried.arguments}
        for failed in failure.work.commands
        for retried in retry.work.commands
    )


def _only_hides(script: str) -> bool:
    return any(muffler in script for muffler in ("|| true", "2>/dev/null", "--help"))


def _corrects_arguments(failure: Move, error: Error, retry: Move) -> bool:
    """Whether an argument that the error speaks of was changed, in what is still the same request."""
    if retry.event.entity != failure.event.entity or tools.path_of(failure.event):
        return False
    mended = {difference.name: difference for difference in blamed(failure, error, retry)}
    if any(map(_is_respelling, mended.values())):
        return True
    others = (difference for difference in _differences(failure, retry) if difference.name not in mended)
    is_for_another = any(_ID_ARGUMENT.search(name) and before for name, before, _ in others)
    rest_before, rest_after = _words(failure, without=mended), _words(retry, without=mended)
    return bool(mended) and not is_for_another and len(rest_before & rest_after) > _ALIKE * len(rest_before)


def _words(call: Move, without: Collection[str]) -> set[str]:
    values = (str(value) for name, value in tools.arguments_of(call.event).items() if name not in without)
    return set(_TOKEN.findall(" ".join(values)))


def _differences(failure: Move, retry: Move) -> Iterator[Difference]:
    before, after = tools.arguments_of(failure.event), tools.arguments_of(retry.event)
    differences = (Difference(name, before.get(name), after.get(name)) for name in before | after)
    return (difference for difference in differences if difference.before != difference.after)


def _is_blamed(error: Error, difference: Difference) -> bool:
    """Whether an error speaks of an argument: by its name, or by a value such as `gift_card_17`."""
    said, value = error.text.casefold(), difference.before
    is_label = isinstance(value, str) and len(value) > 2 and " " not in value
    if isinstance(value, str) and len(value) > 2 and value.casefold() in said:
        return True
    words = words_in(f"{difference.name} {value if is_label else ''}")
    return any(word.removesuffix("s") in said for word in words)


def _is_respelling(difference: Difference) -> bool:
    """As `#W17` is of `W17`."""
    if not (isinstance(difference.before, str) and isinstance(difference.after, str)):
        return False
    shorter, longer = sorted((difference.before.casefold(), difference.after.casefold()), key=len)
    return len(shorter) > 2 and shorter in longer


def _narrowed(difference: Difference, depth: int) -> Iterator[Difference]:
    """The parts that differ, of two lists or objects of one shape."""
    name, before, after = difference
    if depth and isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        parts = [Difference(f"{name}[{place}]", *pair) for place, pair in enumerate(zip(before, after, strict=True))]
    elif depth and isinstance(before, dict) and isinstance(after, dict):
        parts = [Difference(f"{name}.{key}", before.get(key), after.get(key)) for key in before | after]
    else:
        yield difference
        return
    for part in parts:
        if part.before != part.after:
            yield from _narrowed(part, depth - 1)


def _shown(value: object) -> str:
    return "nothing" if value is None else display.brief(json.dumps(value, ensure_ascii=False), _VALUE)
