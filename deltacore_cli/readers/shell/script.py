"""A shell script as its simple commands, each with what becomes of its exit status."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from deltacore_cli.core import regex

_TOKEN = regex.lazy(
    r"""(?P<comment>\#.*+) | \\\n
    | <<-?+[ \t]*+["'\\]?+(?P<heredoc>\w++)["']?+
    | (?P<redirection>(?:\d?+(?:<<<|>>|[<>]&?+)|&>>?+)[ \t]*+[^\s;&|()<>]*+)
    | (?P<operator>&&|\|\||\|&?+|[;&\n])
    | (?P<word>(?:'[^']*+'?+|"(?:\\[\s\S]|[^"\\])*+"?+|`[^`]*+`?+|\$\((?:[^()]|\([^()]*+\))*+\)?+|\\.|[^\s;&|()<>\\])++)
    """,
    re.VERBOSE,
)
_CLOSERS = frozenset({"done", "fi", "esac", "}"})
# What may stand before the program: a variable, a keyword, or a program that runs another, with its options.
_LEAD = regex.lazy(
    r"(?s)\w++=.*|-.*|[\d.]++[smh]?|\{\}?|!|if|then|elif|else|do|while|until|time|g?timeout|env|sudo|nice|nohup|exec"
    r"|stdbuf|xargs"
)
_SHELL = regex.lazy(r"(?:ba|da|k|z)?sh")
_SCRIPT_OPTION = regex.lazy(r"-[a-z]{0,3}c")
_SYSTEM_FOLDER = regex.lazy(r"^(?:/usr(?:/local)?|/opt/homebrew)?/s?bin/")
_SPELLING = regex.lazy(r"^.*\bbin/|^\./|(?:(?<=python)|(?<=pip))[\d.]++$")
_VARIABLE = regex.lazy(r"\w++=")
_TO_FILE = regex.lazy(r"[1&]?+(>>?+)\s*+(?!&|/dev/)(\S++)")
_FROM_FILE = regex.lazy(r"0?+<(?![<&])\s*+(?!/dev/)(\S++)")
_TRIMMING = regex.lazy(r"(?:2>&1 *+)?\| *+(?:tail|head)(?: ++-n)?(?: *+-?\d++)?|2>&1")
_TRIMMING_TOKENS = 5
_NEEDS_ITS_LINES = regex.lazy(r"#|(?:\b(?:do|then|else|in)|[{()]|\\[;&| ])[ \t]*+\n")
_DEEPEST = 3  # scripts within scripts


class Command(NamedTuple):
    program: str  # without its folder, if that is the system's: `bin/test` is not `test`
    arguments: Sequence[str]
    operator: str  # the one that follows it: `|`, `&&`, `||`, `;` or `&`
    variables: Sequence[str] = ()  # those that are set before it, as `NAME=value`
    heredoc: str | None = None
    target: str | None = None  # the file to which its output goes
    appends: bool = False  # to that file
    source: str | None = None  # the file from which its input comes
    launch: str = ""  # its program as it was typed, after any that run it: `sudo /usr/bin/python3`

    @property
    def invocation(self) -> tuple[object, ...]:
        """What it does, however its program was launched."""
        return _SPELLING.sub("", self.program), tuple(self.arguments), self.heredoc, self.source


class _Statement(Struct):
    words: list[str] = []
    redirections: list[str] = []
    heredoc: str | None = None
    operator: str = ";"


def commands(script: str, depth: int = 0) -> list[Command]:
    """In order. Those of `sh -c SCRIPT` stand in its place."""
    parsed: list[Command] = []
    for statement in _statements(script):
        words, operator = statement.words, statement.operator
        start = next((index for index, word in enumerate(words) if not _LEAD.fullmatch(word)), len(words))
        inner = script_of(words[start:])
        if inner and depth < _DEEPEST:
            parsed += commands(inner, depth + 1)
        elif words[start:] and words[start] not in _CLOSERS:
            parsed.append(_command(statement, start))
        if parsed and (inner or operator != ";"):  # as after `done` or a bracket
            parsed[-1] = parsed[-1]._replace(operator=operator)
    return parsed


def script_of(words: Sequence[str]) -> str | None:
    """The script in `bash -lc SCRIPT`."""
    if len(words) >= 3 and _SHELL.fullmatch(words[0].rpartition("/")[2]) and _SCRIPT_OPTION.fullmatch(words[1]):
        return words[2]
    return None


def as_run(script: str) -> str:
    """All of it, but for a last `2>&1 | tail`. It is put on one line only where that means the same."""
    script = script.strip()
    if "<<" in script:
        return script
    tokens = list(_TOKEN.finditer(script))
    starts = (token.start() for token in tokens[-_TRIMMING_TOKENS:] if not token["word"])
    script = script[: next((start for start in starts if _TRIMMING.fullmatch(script, start)), None)].rstrip()
    if _NEEDS_ITS_LINES.search(script) or any("\n" in (token["word"] or "") for token in tokens):
        return script
    lines = list(filter(None, map(str.strip, script.replace("\\\n", "").split("\n"))))
    ended = (line if line.endswith(("&", "|", ";")) else f"{line};" for line in lines[:-1])
    return " ".join([*ended, *lines[-1:]])


def deciding(script: Sequence[Command]) -> int:
    """The index at which the last `&&` list begins. A failure before it, or before a pipe, leaves no exit status."""
    breaks = (index + 1 for index, command in enumerate(script[:-1]) if command.operator not in ("&&", "|"))
    return max(breaks, default=0)


def _command(statement: _Statement, start: int) -> Command:
    words = statement.words
    to_file = next(filter(None, map(_TO_FILE.match, statement.redirections)), None)
    from_file = next(filter(None, map(_FROM_FILE.match, statement.redirections)), None)
    return Command(
        program=_SYSTEM_FOLDER.sub("", words[start]),
        arguments=words[start + 1 :],
        operator=statement.operator,
        variables=list(filter(_VARIABLE.match, words[:start])),
        heredoc=statement.heredoc,
        target=_unquoted(to_file[2]) if to_file else None,
        appends=bool(to_file and to_file[1] == ">>"),
        source=_unquoted(from_file[1]) if from_file else None,
        launch=" ".join(words[: start + 1]),
    )


def _statements(script: str) -> list[_Statement]:
    statements = [_Statement()]
    awaiting: list[tuple[_Statement, str]] = []  # their here-documents begin on the next line
    position = 0
    while token := _TOKEN.search(script, position):
        position, statement = token.end(), statements[-1]
        if word := token["word"]:
            statement.words.append(_unquoted(word))
        elif token["heredoc"]:
            awaiting.append((statement, token["heredoc"]))
        elif token["redirection"]:
            statement.redirections.append(token["redirection"])
        elif operator := token["operator"]:
            statement.operator = {"\n": ";", "|&": "|"}.get(operator, operator)
            statements.append(_Statement())
            while operator == "\n" and awaiting:
                reader, delimiter = awaiting.pop(0)
                reader.heredoc, position = _heredoc(script, position, delimiter)
    return statements


def _unquoted(word: str) -> str:
    return word[1:-1] if word[0] == word[-1] in "'\"" else word


def _heredoc(script: str, start: int, delimiter: str) -> tuple[str, int]:
    """Its text, and where the script goes on."""
    end = re.compile(rf"^\t*+{delimiter}$", re.MULTILINE).search(script, start)
    return (script[start : end.start()], end.end()) if end else (script[start:], len(script))
