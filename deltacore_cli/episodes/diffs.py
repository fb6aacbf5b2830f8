"""An edit as a short diff. Comments and debugging prints are no part of a remedy."""

import difflib
import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from deltacore_cli.core import display, regex

_MOST_COMPARED = 2000  # lines of each side, since a diff may cost their product
_AROUND = 2  # unchanged lines, on each side of a hunk
_SIDE = 5  # lines that are shown of what a hunk removes, and of what it adds
_MOST_SHOWN = 16  # lines
_WIDTH = 160
_FEW_HUNKS = 3
_BRACKETS = 6  # characters; a shorter line may be the same by chance
_COMMENT = regex.lazy(r"\s*+(?:#(?:\s|$)|//|/\*|\*(?:\s|/|$)|--\s)")
_DIRECTIVE = regex.lazy(r"nolint|noqa|nosec|eslint-|@ts-|type: ?ignore|pylint:|rubocop:|shellcheck |go:\w|coding[:=]")
_DEBUGGING = regex.lazy(r"(?:print|console\.log|Print(?:f|ln)|dbg!|puts)\b.*DEBUG")


class Hunk(NamedTuple):
    removed: tuple[str, ...]
    added: tuple[str, ...]
    around: tuple[str, ...] = ()
    place: str = ""  # of its added lines, as "below `set_up()`"
    is_moved: bool = False  # whether it adds lines that another hunk removes, or only removes lines that another adds

    @property
    def text(self) -> str:
        return "\n".join((*self.removed, *self.added))

    @property
    def gist(self) -> tuple[str, str]:
        """What is the same wherever the change is made."""
        return "".join("".join(self.removed).split()), "".join("".join(self.added).split())


def hunks(before: str, after: str) -> Iterator[Hunk]:
    old, new = (tuple(filter(_matters, text.splitlines()[:_MOST_COMPARED])) for text in (before, after))
    for tag, old_start, old_end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if tag != "equal":
            around = old[max(old_start - _AROUND, 0) : old_start] + old[old_end : old_end + _AROUND]
            place = _place(new, new_start, new_end) if new_start < new_end else ""
            yield Hunk(old[old_start:old_end], new[new_start:new_end], around, place)


def marked(hunk: Hunk, of_its_file: Sequence[Hunk]) -> Hunk:
    """With whether it is part of a move. Either half alone would read as another change."""
    others = [other for other in of_its_file if other != hunk]
    if hunk.added:
        gone = _telling([line for other in others for line in other.removed]) - _telling(hunk.removed)
        return hunk._replace(is_moved=not gone.isdisjoint(_telling(hunk.added)))
    put_back = _telling([line for other in others for line in other.added])
    return hunk._replace(is_moved=set() < _telling(hunk.removed) <= put_back)


def distinct(changed: Sequence[Hunk]) -> list[Hunk]:
    """A change that is made in many places is given once."""
    return list({hunk.gist: hunk for hunk in changed}.values())


def is_intricate(changed: Sequence[Hunk]) -> bool:
    """Whether a few quoted lines would not make it understood: it is long, or it wraps lines that stay."""
    is_long = any(len(side) > _SIDE + 1 for hunk in changed for side in (hunk.removed, hunk.added))
    wraps = any(_telling(hunk.removed) & _telling(hunk.added) for hunk in changed)
    return is_long or wraps or len(distinct(changed)) > _FEW_HUNKS


def shown(changed: Sequence[Hunk], names: set[str]) -> list[str]:
    """Where not all fits, the lines that hold one of `names` are kept, and then what was added."""
    drawn = {hunk: _drawn(hunk, names) for hunk in distinct(changed)}
    kept: set[Hunk] = set()
    for hunk in sorted(drawn, key=lambda hunk: (not _holds(hunk.text, names), not hunk.added, not hunk.is_moved)):
        if sum(len(drawn[other]) for other in (*kept, hunk)) <= _MOST_SHOWN:
            kept.add(hunk)
    lines = [line for hunk in drawn if hunk in kept for line in drawn[hunk]]
    if left_out := len(drawn) - len(kept):
        lines.append(f"… {display.count(left_out, 'more change')}")
    return lines


def _telling(lines: Sequence[str]) -> set[str]:
    return {line for line in map(str.strip, lines) if len(line) > _BRACKETS}


def _place(lines: Sequence[str], start: int, end: int) -> str:
    """By the first line of the statement above, and not by the arguments or the bracket that it ends with."""
    depth = _indent(lines[start])
    statements = (line for line in reversed(lines[:start]) if _indent(line) <= depth and any(map(str.isalpha, line)))
    if statement := next(statements, None):
        return f"below {display.code(statement)}"
    return f"above {display.code(lines[end])}" if lines[end:] else "elsewhere"


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _matters(line: str) -> bool:
    is_comment = _COMMENT.match(line) and not _DIRECTIVE.search(line[:_WIDTH])
    return bool(line.strip()) and not (is_comment or _DEBUGGING.search(line[:_WIDTH]))


def _drawn(hunk: Hunk, names: set[str]) -> list[str]:
    removed, added = _window(hunk.removed, names), _window(hunk.added, names)
    code = textwrap.dedent("\n".join(line.expandtabs(2) for line in (*removed, *added))).split("\n")
    lines = [f"@@ moved {hunk.place}"] if hunk.is_moved and hunk.added else []
    for mark, side, whole in (("-", code[: len(removed)], hunk.removed), ("+", code[len(removed) :], hunk.added)):
        lines += [f"{mark} {line if len(line) <= _WIDTH else line[:_WIDTH] + '…'}" for line in side]
        if len(whole) > len(side):
            lines.append(f"{mark} … {display.count(len(whole) - len(side), 'more line')}")
    return lines


def _window(lines: Sequence[str], names: set[str]) -> Sequence[str]:
    if len(lines) <= _SIDE + 1:
        return lines
    first = next((number for number, line in enumerate(lines) if _holds(line, names)), 0)
    start = min(max(first - 1, 0), len(lines) - _SIDE)
    return lines[start : start + _SIDE]


def _holds(text: str, names: set[str]) -> bool:
    return not names.isdisjoint(re.findall(r"\w++", text.casefold()))
