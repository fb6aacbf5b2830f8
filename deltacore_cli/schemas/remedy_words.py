"""A remedy as a short phrase, which follows "resolved by"."""

import re
from collections.abc import Iterator
from itertools import accumulate
from pathlib import PurePosixPath

from deltacore_cli.core.display import brief
from deltacore_cli.episodes.corrections import INSTEAD
from deltacore_cli.episodes.failures import Failures
from deltacore_cli.episodes.moves import Move
from deltacore_cli.episodes.records import too_long
from deltacore_cli.episodes.remedies import Remedy
from deltacore_cli.readers import tools
from deltacore_cli.schemas.wording import code, listed

_HUNK = re.compile(r"^(?=[-+] )((?:- .*\n)*+)((?:\+ .*\n)*+)", re.MULTILINE)
_ARGUMENT = re.compile(r" (\w++)[:.\[]")
_CUT = re.compile(r"^(?:[-+] )?… \d", re.MULTILINE)
_CONTINUED = re.compile(r"(?<=[{(\[,:;|&])\n|\n(?=[})\]])")
_PHRASE = 240  # characters
_EXPLANATION = 300
_MOST_HUNKS = 3
_BRACKETS = 8  # characters; a shorter line may be the same by chance


def is_clear(remedy: Remedy) -> bool:
    """Whether a line can tell it: by quoting the change, or else what was said of it."""
    return bool(remedy.explanation) or not any(_is_intricate(step["text"]) for step in remedy.steps)


def of(remedy: Remedy, failures: Failures) -> str:
    failure, closing = failures.move(remedy.failure), failures.move(remedy.last_step)
    moves = {move.event.id: move for move in map(failures.move, remedy.rows)}
    phrases: list[str] = []
    is_intricate = False
    for step in remedy.steps:
        move, text = moves[step["id"]], step["text"]
        if move is closing and not _also_mends(text, remedy, failure, closing):
            phrases += _of_retry(text, failure, closing)
        elif text.startswith("edit ") and move.work.edits:
            phrases.append(_of_edit(text))
            is_intricate |= _is_intricate(text)
        else:
            phrases.append(_of_call(text, move))
    if is_intricate:
        files = {PurePosixPath(edit.path).name: None for move in moves.values() for edit in move.work.edits}
        reason = f': "{brief(remedy.explanation, _EXPLANATION)}"' if remedy.explanation else ""
        return f"a larger edit of {listed(list(files)[:2])}{reason}"
    return _joined(list(dict.fromkeys(phrases))) or "trying again, with no change"


def _also_mends(text: str, remedy: Remedy, failure: Move, closing: Move) -> bool:
    """Whether the script that passed held the remedy too, as `make clean && make` does."""
    is_whole = closing.script is not None and text == closing.as_run != failure.as_run
    return is_whole and (len(remedy.steps) == 1 or text in remedy.summary)


def _joined(phrases: list[str]) -> str:
    kept = _fitting(phrases)
    return ", then ".join(kept) + ("" if kept == phrases else ", among other steps")


def _fitting(phrases: list[str]) -> list[str]:
    """The first, and as many more as fit."""
    lengths = accumulate(map(len, phrases))
    return [phrase for phrase, length in zip(phrases, lengths, strict=True) if length <= _PHRASE] or phrases[:1]


def _of_retry(text: str, failure: Move, closing: Move) -> Iterator[str]:
    """How the call that passed differed from the one that failed, if it did."""
    if closing.script is not None:
        if INSTEAD in text:
            yield f"{_of_call(closing.as_run, closing)} instead"
        elif changes := _changes(text):
            yield listed(changes[:_MOST_HUNKS])
    elif closing.event.action != failure.event.action or not closing.event.action:
        yield f"{_of_call(text, closing)} instead"
    elif closing.event.attempt != failure.event.attempt:
        # The values belong to one customer or one job, and would mislead the next.
        named = set(_ARGUMENT.findall(text))
        arguments = [code(name) for name in tools.arguments_of(closing.event) if name in named]
        yield f"calling it again with a corrected {listed(arguments) or 'input'}"


def _of_call(text: str, move: Move) -> str:
    if move.script is not None:
        line = text.replace("\n", " ⏎ ")
        is_quotable = len(line) <= _PHRASE and text != too_long(move.event.id)
        return f"running `{line}`" if is_quotable else "running a long script"
    return f"'{brief(text, _PHRASE)}'" if move.event.raw_text else f"calling {move.event.action}"


def _of_edit(text: str) -> str:
    name = PurePosixPath(text.partition("\n")[0].removeprefix("edit ")).name
    changes = sorted(_changes(text), key=lambda change: "import " in change)  # an import only serves the rest
    if not changes:
        return f"editing {name}"
    kept = _fitting(changes)
    return f"{listed(kept)} in {name}" + ("" if kept == changes and not _CUT.search(text) else ", and more there")


def _is_intricate(diff: str) -> bool:
    """Whether a few quoted lines would not make it understood: it is long, or it moves lines."""
    removed, added = ({line[2:].strip() for line in diff.splitlines() if line.startswith(mark)} for mark in "-+")
    moved = {line for line in removed & added if len(line) > _BRACKETS}
    return bool(moved or _CUT.search(diff)) or len(_changes(diff)) > _MOST_HUNKS


def _changes(diff: str) -> list[str]:
    hunks = dict.fromkeys((_side(removed), _side(added)) for removed, added in _HUNK.findall(f"{diff}\n"))
    return [_change(old, new) for old, new in hunks if old != new]


def _side(marked: str) -> str:
    return _one_line("\n".join(line[2:] for line in marked.splitlines() if not _CUT.match(line)))


def _one_line(source: str) -> str:
    lines = "\n".join(filter(None, map(str.strip, source.replace("\\\n", " ").splitlines())))
    return _CONTINUED.sub(" ", lines).replace("\n", "; ")


def _change(old: str, new: str) -> str:
    if not (old and new):
        return f"adding {code(new)}" if new else f"removing {code(old)}"
    if new.startswith(f"{old} "):
        return f"adding {code(new.removeprefix(old))} to {code(old)}"
    return f"changing {code(old)} to {code(new)}"
