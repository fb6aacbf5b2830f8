"""Edits that were made on the way to a remedy, and are no part of it."""

from collections.abc import Sequence
from typing import NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.episodes.diffs import Hunk
from deltacore_cli.episodes.errors import Error
from deltacore_cli.readers.shell.diagnostics.diagnostic import Kind

_PRINTS = regex.lazy(
    r"\s*+(?:p?print|console\.(?:log|debug|dir|trace)|(?:fmt|log)\.Print(?:f|ln)?|fmt\.Fprint(?:f|ln)?\(os\.Stderr"
    r"|t\.Logf?|e?println!|dbg!|puts|System\.(?:out|err)\.print(?:f|ln)?|var_dump|breakpoint|debugger"
    r"|(?:\w++\.)?_?s?log(?:ger|ging)?\.[Dd]ebugf?|sys\.stderr\.write|traceback\.print_\w++)(?!\w| ?=)"
)


class Edited(NamedTuple):
    row: int
    path: str
    hunk: Hunk


def among(edits: Sequence[Edited], error: Error | None) -> set[Edited]:
    """Of edits in order: those that were taken back, and prints that were put in or taken out."""
    detours = {edit for edit in edits if _only_prints(edit.hunk) and not _is_blamed(edit.hunk, error)}
    standing: dict[tuple[object, ...], Edited] = {}
    for edit in edits:
        row, path, hunk = edit
        # The same lines among other neighbours, or within one call, were moved and not taken back.
        undone = standing.pop((path, hunk.added, hunk.removed, _neighbour(hunk)), None)
        if undone and undone.row != row:
            detours |= {undone, edit}
        else:
            standing[path, hunk.removed, hunk.added, _neighbour(hunk)] = edit
    return detours


def _neighbour(hunk: Hunk) -> tuple[str, ...]:
    return () if hunk.removed and hunk.added else hunk.around[:1]


def _only_prints(hunk: Hunk) -> bool:
    return not (hunk.removed and hunk.added) and all(map(_PRINTS.match, (*hunk.removed, *hunk.added)))


def _is_blamed(hunk: Hunk, error: Error | None) -> bool:
    """A print may itself be what a compiler, a linter or an exception points at."""
    if error is None:
        return False
    is_quoted = error.diagnostic.source in map(str.strip, hunk.removed)
    return is_quoted or (error.diagnostic.kind == Kind.FINDING and bool(hunk.removed))
