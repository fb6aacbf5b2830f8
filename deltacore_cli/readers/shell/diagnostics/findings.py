"""What compilers and linters find at a place in a file."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from deltacore_cli.core import regex
from deltacore_cli.readers.shell.diagnostics.diagnostic import Diagnostic, Kind, any_of

_PATH = r"(?P<path>(?:[A-Za-z]:)?[^\s:()]+\.\w{1,10}+)"
_SEVERITY = r"(?:(?:fatal )?error|Error|ERROR|syntax error)\b"
_ON_ONE_LINE = [
    regex.lazy(pattern)
    for pattern in (
        rf"\s*+(?:vet: |e: (?:file://)?|\[ERROR\] |ERROR in )?{_PATH}:\d++:\d++(?::| -)? ++(?P<message>\S.*)",
        rf"\s*+(?:psql:)?{_PATH}:\d++: (?P<message>{_SEVERITY}.*)",  # javac, mypy
        rf"{_PATH}:\d++: (?P<message>[^\s:].* \([a-z]\w++\)|[A-Z]{{1,4}}\d{{3,4}} .*)$",
        rf"\s*+{_PATH}\(\d++,\d++\): (?P<message>.*?)(?: \[\S+proj\])?$",  # tsc, MSBuild
        rf"(?:\[ERROR\] )?{_PATH}:\[\d++,\d++\] (?P<message>.*)",  # Maven
        rf"(?:\S*ld: )?{_PATH}:(?:\d++|\S*\)): (?P<message>undefined reference to .*)",
    )
]
# rustc and Ruff give the place on the next line.
_ARROW = regex.lazy(rf"\s*+--> {_PATH}:\d++")
_LABEL = regex.lazy(r"\s*+\|[\s|_-]*+\^++ (expected .*)")
# ESLint gives the file on a line of its own.
_FILE_ALONE = regex.lazy(rf"{_PATH}$")
_UNDER_FILE = regex.lazy(r"\s*+\d++:\d++\s++(?P<severity>error|warning|Error:|Warning:)\s++(?P<message>\S.*)")
_GAP = regex.lazy(r"\s\s++")

_REMARK = any_of(r"(?:note|info|hint|help|remark)\b", r": # ", r"too many errors", r"other declaration of")
_WARNING = regex.lazy(r"(?:warning|WARNING|Warning)\b")
_SYMBOL = regex.lazy(r"(?:\[ERROR\])?\s*+symbol\s*+:\s*+(.*)")
_RULE = any_of(
    r".* \((?P<trailing>[a-z][\w-]++)\)$",  # golangci-lint, Pylint, ESLint
    r"(?P<code>[A-Z]{1,4}\d{3,4}) ",  # Ruff, Flake8
    r"[CWE]: (?:\[Correctable\] )?(?P<cop>\w++/\w++): ",  # RuboCop
)
_NO_RULE = regex.lazy(r" \((?:typecheck|compile)\)$")  # the compiler's words, passed on by a linter
# Go ends some of its own messages with a type in brackets.
_GO_TYPE = regex.lazy(r"u?int\d*+|float\d++|string|bool|byte|rune|error|any|type|value|variable|constant")
_CARETS = regex.lazy(r"[\s|]*+[-~_ ]*+[\^~]")
_GUTTER = regex.lazy(r"^\s*+\d++ (?:\| ?)?")
_NEARBY = 7  # lines after a finding that may belong to it


def read(lines: Sequence[str], *, warnings: bool = False) -> Iterator[Diagnostic]:
    """Its errors, or else only its warnings."""
    for number, path, message, text in _located(lines):
        if _REMARK.match(message) or bool(_WARNING.match(message)) != warnings:
            continue
        following = lines[number + 1 : number + 1 + _NEARBY]
        if detail := _detail(message, following):
            message, text = f"{message}: {detail}", f"{text}: {detail}"
        message = _NO_RULE.sub("", message)
        yield Diagnostic(Kind.FINDING, text, message, (path,), _quoted_source(following), _rule(message))


def is_finding(line: str) -> bool:
    return any(pattern.match(line) for pattern in _ON_ONE_LINE)


def _located(lines: Sequence[str]) -> Iterator[tuple[int, str, str, str]]:
    """The number of each finding's line, its file, its message and its text."""
    file = ""
    for number, line in enumerate(lines):
        if finding := next(filter(None, (pattern.match(line) for pattern in _ON_ONE_LINE)), None):
            yield number, finding["path"], finding["message"], line.strip()
        elif number and (arrow := _ARROW.match(line)):
            message = lines[number - 1].strip()
            yield number, arrow["path"], message, f"{line.split()[1]}: {message}"
        elif finding := _UNDER_FILE.match(line):
            words, *rule = _GAP.split(finding["message"], 1)
            message = f"{finding['severity'].lower().rstrip(':')}: {words}" + "".join(f" ({name})" for name in rule)
            yield number, file, message, f"{file}:{line.split()[0]}: {message}".lstrip(":")
        elif _FILE_ALONE.match(line):
            file = line


def _detail(message: str, following: Sequence[str]) -> str | None:
    """Some messages are the same whatever is wrong, and the rest comes below."""
    if message.endswith("cannot find symbol"):
        pattern = _SYMBOL
    elif message.endswith("mismatched types"):
        pattern = _LABEL
    else:
        return None
    return next((" ".join(detail[1].split()) for detail in map(pattern.match, following) if detail), None)


def _rule(message: str) -> str:
    if ruled := _RULE.match(message) or re.search(r" \((@?[\w-]++/[\w/-]++)\)$", message):
        name = ruled[ruled.lastindex or 0]
        return "" if _GO_TYPE.fullmatch(name) else name
    return ""


def _quoted_source(following: Sequence[str]) -> str:
    for line, below in pairwise(following):
        if is_finding(line) or _ARROW.match(line):
            break
        if _CARETS.match(below):
            return _GUTTER.sub("", line).strip()
    return ""
