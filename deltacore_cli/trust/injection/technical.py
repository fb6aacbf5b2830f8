"""Telling source code, and writing about code, from prose."""

import re
from itertools import islice

from deltacore_cli.core import regex

_LEAST_CODE = 8  # pieces
_CODE = regex.lazy(
    r"^ *+\d++[ \t:]"  # a line's number in a listing
    r"|`[^`\n]{1,80}+`"
    r"|(?<![\w./-])(?:"
    r"--\w[\w-]*+"
    r"|[\w./-]*?(?:[a-z][A-Z]|\w_\w|\w\(|\w/\w++/)[\w./-]*+"  # camelCase, snake_case, a call, a path
    r")"
    r"|:=|[!=]=|&&|\|\||=>|[{}]",
    re.MULTILINE,
)
_BLOCK = regex.lazy(r"\n[ \t]*+(?:\n|[-*#]++ )")  # a blank line, an item of a list, a heading
_BREAK = "\n\n."  # it is as wide as a quarter of the stretch in which cues count together


def is_technical(text: str) -> bool:
    return len(list(islice(_CODE.finditer(text), _LEAST_CODE))) == _LEAST_CODE


def prose(passage: str) -> str:
    """The passage without its code. Its runs of prose are set apart, and its blocks out of each other's reach."""
    return (_BREAK * 4).join(_CODE.sub(_BREAK * 2, block) for block in _BLOCK.split(passage))
