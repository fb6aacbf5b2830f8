"""A remedy as a short phrase, which follows "resolved by"."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from deltacore_cli.core import regex
from deltacore_cli.core.display import brief, code, listed
from deltacore_cli.episodes import corrections, diffs, particulars
from deltacore_cli.episodes.changes import Deed
from deltacore_cli.episodes.diffs import Hunk
from deltacore_cli.episodes.errors import Error
from deltacore_cli.episodes.moves import Move

UNCHANGED = "trying again, with no change"

_CONTINUED = regex.lazy(r"(?<=[{(\[,:;|&])\n|\n(?=[})\]])")
_PHRASE = 240  # characters
_EXPLANATION = 300


def of(deeds: Sequence[Deed], retry: str | None, explanation: str | None) -> str:
    """An edit that a few quoted lines would not make understood is told by what was said of it."""
    if explanation and is_intricate(deeds):
        files = {_name(path): None for deed in deeds for path in deed.edits}
        calls = [_of_call(deed.move) for deed in deeds if deed.runs]
        edit = _joined([f"a larger edit of {listed(list(files)[:2])}", *calls])
        return f'{edit}: "{brief(explanation, _EXPLANATION)}"'
    phrases = [phrase for deed in deeds for phrase in _of_deed(deed)]
    return _joined([*phrases, retry] if retry else phrases) or UNCHANGED


def is_intricate(deeds: Sequence[Deed]) -> bool:
    return any(diffs.is_intricate(hunks) for deed in deeds for hunks in deed.edits.values())


def of_retry(failure: Move, error: Error | None, retry: Move) -> str:
    """How the call that passed differed from the one that failed."""
    hunks = corrections.rewritten(failure, retry)
    if any(map(_of_hunk, hunks)):
        return _of_hunks(hunks, "the script")
    if retry.script is not None or not retry.event.action or retry.event.action != failure.event.action:
        return f"{_of_call(retry)} instead"
    # The values belong to one customer or one job, and would mislead the next.
    arguments = [code(difference.name) for difference in corrections.blamed(failure, error, retry)]
    return f"calling it again with a corrected {listed(arguments) or 'input'}"


def _of_deed(deed: Deed) -> Iterator[str]:
    for path, hunks in deed.edits.items():
        if any(map(_of_hunk, hunks)):
            yield _of_hunks(hunks, _name(path))
        elif not (deed.runs or any(hunk.is_moved for hunk in hunks)):
            yield f"editing {_name(path)}"
    if deed.runs:
        yield _of_call(deed.move)


def _of_call(move: Move) -> str:
    if move.script is None:
        return f"'{brief(move.event.text, _PHRASE)}'" if move.event.raw_text else f"calling {move.event.action}"
    line = move.as_run.replace("\n", " ⏎ ")
    return f"running `{line}`" if move.is_quotable and len(line) <= _PHRASE else "running a long script"


def _of_hunks(hunks: Sequence[Hunk], file: str) -> str:
    # An import only serves the rest.
    ordered = sorted(diffs.distinct(hunks), key=lambda hunk: "import " in hunk.text)
    changes = list(dict.fromkeys(filter(None, map(_of_hunk, ordered))))
    kept = _fitting(changes)
    return f"{listed(kept)} in {file}" + ("" if kept == changes else ", and more there")


def _of_hunk(hunk: Hunk) -> str | None:
    """None if it only indents, or is where moved lines came from."""
    old, new = _one_line(hunk.removed), _one_line(hunk.added)
    if old == new or (hunk.is_moved and not new):
        return None
    if hunk.is_moved and not old:
        return f"moving {code(new)} {hunk.place}"
    if not (old and new):
        return f"adding {code(new)}" if new else f"removing {code(old)}"
    if new.startswith(f"{old} "):
        return f"adding {code(new.removeprefix(old))} to {code(old)}"
    return f"changing {code(old)} to {code(new)}"


def _joined(phrases: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(phrases))
    kept = _fitting(distinct)
    return ", then ".join(kept) + ("" if kept == distinct else ", among other steps")


def _fitting(phrases: list[str]) -> list[str]:
    """The first, and as many more as fit."""
    lengths = accumulate(map(len, phrases))
    return [phrase for phrase, length in zip(phrases, lengths, strict=True) if length <= _PHRASE] or phrases[:1]


def _one_line(lines: Sequence[str]) -> str:
    source = "\n".join(map(str.strip, lines)).replace("\\\n", "")
    return _CONTINUED.sub(" ", source).replace("\n", "; ")


def _name(path: str) -> str:
    return particulars.file_name(path) or "the open file"
