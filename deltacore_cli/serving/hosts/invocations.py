"""The commands in a host's settings that run DeltaCore."""

import re
import shlex
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import PurePath

from msgspec import Struct

from deltacore_cli.core import regex
from deltacore_cli.serving.program import program

NEVER_BLOCK = " || exit 1"

_FLAGS = frozenset({"--allow-forget", "--quiet", "--json"})
_PYTHON = r"python[\d.]*(?: -P)? -m deltacore_cli"
_PACKAGE = r"deltacore(?:[-_]cli)?(?:[@=\[]\S+)?"  # with any version or extras
_RUNNER = r"(?:uvx|uv(?: tool)? run|(?:pipx|poetry|pdm|pipenv) run)(?: [^\s;&|<>]+)*?"  # with its options
_PROGRAM = regex.lazy(rf"(?:{_RUNNER} )?(?:deltacore|{_PYTHON})|{_RUNNER} {_PACKAGE}")


class Invocation(Struct, frozen=True):
    program: list[str]
    subcommand: str
    options: dict[str, str | None]  # a flag has no value

    @classmethod
    def of_this_installation(cls, subcommand: str, options: Mapping[str, str | None]) -> "Invocation":
        return cls(program(), subcommand, dict(options))

    @property
    def words(self) -> list[str]:
        options = [word for option in self.options.items() for word in option if word is not None]
        return [*self.program, self.subcommand, *options]


def in_line(line: object, subcommand: str) -> Invocation | None:
    if not isinstance(line, str):
        return None
    try:
        return in_words(shlex.split(line.removesuffix(NEVER_BLOCK)), subcommand)
    except ValueError:
        return None


def is_part_of(line: object, subcommand: str) -> bool:
    """Whether a line runs our command among other things, as after `cd` or into a log."""
    if not isinstance(line, str) or in_line(line, subcommand):
        return False
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        return False
    return any(
        second == subcommand and re.fullmatch(_PACKAGE, PurePath(first).name) for first, second in pairwise(words)
    )


def in_words(words: Sequence[str], subcommand: str) -> Invocation | None:
    """None for any other command, and for one that does more than run ours: that is its owner's own work."""
    if subcommand not in words[1:]:
        return None
    position = words.index(subcommand, 1)
    if not _PROGRAM.fullmatch(" ".join(PurePath(word).name or word for word in words[:position])):
        return None
    options: dict[str, str | None] = {}
    rest = iter(words[position + 1 :])
    for word in rest:
        name, equals, value = word.partition("=")
        if not name.startswith("--"):
            return None
        if name in _FLAGS:
            options[name] = None
        else:
            options[name] = value if equals else next(rest, "")
    return Invocation(list(words[:position]), subcommand, options)
