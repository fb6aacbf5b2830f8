"""One thing that a program reports as wrong."""

import re
from enum import Enum
from typing import NamedTuple

from deltacore_cli.core import regex


class Kind(Enum):
    FINDING = "finding"  # of a compiler or a linter, at a place in a file
    EXCEPTION = "exception"
    TEST = "test"
    COMPLAINT = "complaint"  # of a shell, a tool or a service


class Diagnostic(NamedTuple):
    kind: Kind
    text: str  # as it was printed
    message: str  # that, without its place; of a test, its name
    paths: tuple[str, ...] = ()  # the files that it points at, the nearest first
    source: str = ""  # the line of code that it quotes
    rule: str = ""  # a linter's
    causes: tuple[str, ...] = ()  # what a test said as it failed, or what an exception wraps
    subject: str = ""  # the path that a call was given, if the message means that and does not name it


def any_of(*patterns: str) -> re.Pattern[str]:
    return regex.lazy("|".join(patterns))
