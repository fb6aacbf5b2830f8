"""Changes to files, and the patches that state them: unified diffs, and those of `apply_patch`."""

import re
from itertools import pairwise
from typing import NamedTuple

from deltacore_cli.core import regex

_FILE = regex.lazy(r"\*\*\* (Add|Update|Delete) File: (.+)")
_NO_FILE = "/dev/null"


class Edit(NamedTuple):
    path: str  # empty where the tool edits whichever file is open
    before: str = ""  # both may hold unchanged lines around the change
    after: str = ""
    whole: bool = False  # whether `after` is all of the file


class _Hunk(NamedTuple):
    path: str
    whole: bool
    lines: list[str]

    def side(self, mark: str) -> str:
        return "\n".join(line[1:] for line in self.lines if line[:1] in (mark, " ", ""))


def edits(patch: str, path: str | None = None) -> list[Edit]:
    """One for each hunk. `path` is the file of a patch that names none."""
    hunks = [] if path is None else [_Hunk(path, False, [])]
    lines = iter(pairwise([*patch.splitlines(), ""]))
    for line, following in lines:
        if header := _FILE.match(line):
            hunks.append(_Hunk(header[2].strip(), header[1] != "Update", []))
        elif line.startswith("--- ") and following.startswith("+++ "):
            old, new = _path(line), _path(following)
            hunks.append(_Hunk(old if new == _NO_FILE else new, _NO_FILE in (old, new), []))
            next(lines, None)
        elif hunks and line.startswith("@@"):
            if hunks[-1].lines:
                hunks.append(hunks[-1]._replace(lines=[]))
        elif hunks:
            hunks[-1].lines.append(line)
    changes = (Edit(hunk.path, hunk.side("-"), hunk.side("+"), hunk.whole) for hunk in hunks)
    return [edit for edit in changes if edit.whole or edit.before != edit.after]


def _path(header: str) -> str:
    return re.sub(r"^[ab]/", "", header[4:].partition("\t")[0].strip())
