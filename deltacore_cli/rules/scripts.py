"""The commands that a script runs, each as its words. The time is linear, and a malformed script is read as it comes.

shlex will not do: it stops at a quote left open, and knows neither substitutions nor here-documents.
"""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec import Struct

from deltacore_cli.core import regex

Command = list[str]

_DEEPEST = 8  # scripts within scripts

_BARE_TOKEN = regex.lazy(
    r"""(?P<space>[^\S\n]+)
      | (?P<escaped>\\.)
      | (?P<literal>'[^']*')
      | (?P<quote>")
      | (?P<document><<-?[ \t]*\\?["']?(?P<delimiter>[A-Za-z_][\w-]*)["']?)
      | (?P<redirection><<<|&>>?|\d?[<>]+[&|]?)
      | (?P<opening>\$?\(|`)
      | (?P<closing>\))
      | (?P<separator>[;&|\n])
      | (?P<text>[^\s\\'"<>()`$;&|]+|.)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED_TOKEN = regex.lazy(r'(?P<escaped>\\.)|(?P<quote>")|(?P<opening>\$\(|`)|(?P<text>[^\\"`$]+|.)', re.DOTALL)
_LINE = regex.lazy(r".*\n?")
_ASSIGNMENT = regex.lazy(r"[A-Za-z_]\w*=")
_SQL_ASIDE = regex.lazy(r"--.*|/\*(?s:.*?)(?:\*/|\Z)|'[^']*'")


class _Wrapper(NamedTuple):
    """A program that runs the rest of its line."""

    valued: str = ""  # its options that take a value
    operands: int = 0  # the words between its options and the command


_CONTAINER = _Wrapper("-e -u -w -v -p --env --user --workdir --volume --name --network", operands=1)
_WRAPPERS = {
    **dict.fromkeys(("!", "{", "if", "then", "elif", "else", "while", "until", "do"), _Wrapper()),
    **dict.fromkeys(("builtin", "busybox", "command", "exec", "nohup", "setsid", "time", "npx", "uvx"), _Wrapper()),
    **dict.fromkeys(("poetry run", "pipenv run", "pipx run", "bundle exec", "pnpm exec", "compose"), _Wrapper()),
    **dict.fromkeys(("python -m", "python3 -m"), _Wrapper()),
    **dict.fromkeys(("sudo", "doas"), _Wrapper("-u -g -h -p -C -D --user --group")),
    **dict.fromkeys(("docker exec", "docker run", "podman exec", "podman run", "compose exec"), _CONTAINER),
    **dict.fromkeys(("nice", "ionice", "stdbuf", "watch"), _Wrapper("-n -c -i -o -e")),
    **dict.fromkeys(("chroot", "flock", "taskset"), _Wrapper("-w", operands=1)),
    "env": _Wrapper("-u -C --unset --chdir"),
    "kubectl exec": _Wrapper("-n -c --namespace --container", operands=1),
    "ssh": _Wrapper("-i -p -l -o -F -J -L -R", operands=1),
    "timeout": _Wrapper("-s -k --signal --kill-after", operands=1),
    "uv run": _Wrapper("--with --python --project --extra --group"),
    "xargs": _Wrapper("-n -I -P -L -d -a -s"),
}
# Programs whose arguments are scripts, and programs that only keep the text that they are given.
_INTERPRETERS = frozenset("sh bash zsh dash ksh fish su eval trap ssh watch psql mysql sqlite3 duckdb".split())  # noqa: SIM905
_KEEPERS = frozenset({"cat", "tee", "git", "gh"})
_INTRODUCERS = frozenset({"-exec", "-execdir", "-ok"})  # of find


def commands(script: str) -> Iterator[Command]:
    return _commands(script, _DEEPEST)


def statements(sql: str) -> Iterator[Command]:
    """The statements of SQL, where a line's end ends nothing."""
    return filter(None, map(str.split, _SQL_ASIDE.sub(" ", sql).split(";")))


def unwrapped(words: Command, depth: int = _DEEPEST) -> Iterator[Command]:
    """A command, and those that it runs in its turn: `sudo sh -c "rm x"` is also `sh` and `rm`."""
    start = 0
    for _ in range(2 * _DEEPEST):
        while start < len(words) and _ASSIGNMENT.match(words[start]):
            start += 1
        if start == len(words):
            return
        command = words[start:]
        yield command
        if depth:
            yield from _in_arguments(command, depth - 1)
        if not (skipped := _wrapper_length(command)):
            return
        start = min(start + skipped, len(words))


def program(command: Command) -> str:
    return PurePosixPath(command[0]).name if "/" in command[0] else command[0]


def _commands(script: str, depth: int) -> Iterator[Command]:
    parser = _Parser(script)
    for words in parser.commands():
        yield from unwrapped(words, depth)
    if depth:
        for document in parser.documents:
            yield from _commands(document, depth - 1)


def _in_arguments(command: Command, depth: int) -> Iterator[Command]:
    """The commands among a command's arguments."""
    name = program(command)
    if name in _INTERPRETERS:
        for argument in command[1:]:
            if not argument.startswith("-"):
                yield from _commands(argument, depth)
    elif name == "find":
        starts = [position for position, word in enumerate(command) if word in _INTRODUCERS]
        for start, end in zip(starts, [*starts[1:], len(command)], strict=False):
            yield from unwrapped(command[start + 1 : end], depth)


def _wrapper_length(command: Command) -> int:
    """How many words come before the command that this one wraps; 0 if it wraps none."""
    name = program(command)
    if wrapper := _WRAPPERS.get(" ".join([name, *command[1:2]])):
        length = 2
    elif wrapper := _WRAPPERS.get(name):
        length = 1
    else:
        return 1 if command[:2] == ["docker", "compose"] else 0
    valued, operands = wrapper.valued.split(), wrapper.operands
    while length < len(command):
        if command[length].startswith("-"):
            length += 2 if command[length] in valued else 1
        elif operands:
            length, operands = length + 1, operands - 1
        else:
            break
    return length


class _Level(Struct):
    """The script, or a substitution or subshell within it, as far as it has been read."""

    closer: str = ""
    words: Command = []
    pieces: list[str] = []  # of the word being read
    quoted: bool = False
    redirected: bool = False  # whether that word is a file to redirect to

    def end_word(self) -> None:
        if self.pieces:
            if not self.redirected:
                self.words.append("".join(self.pieces))
            self.pieces, self.redirected = [], False

    def end_command(self) -> Command:
        self.end_word()
        words, self.words, self.redirected = self.words, [], False
        return words


class _HereDocument(Struct):
    delimiter: str
    only_kept: bool  # as by `cat`, so that nothing runs it


class _Parser:
    def __init__(self, script: str) -> None:
        self.documents: list[str] = []  # the here-documents that something may run
        self._script = script
        self._position = 0
        self._levels = [_Level()]
        self._awaited: list[_HereDocument] = []  # those that this line has opened

    def commands(self) -> Iterator[Command]:
        while token := self._next_token():
            self._position = token.end()
            if command := self._take(token):
                yield command
        for level in self._levels:
            yield level.end_command()

    def _next_token(self) -> re.Match[str] | None:
        pattern = _QUOTED_TOKEN if self._levels[-1].quoted else _BARE_TOKEN
        return pattern.match(self._script, self._position)

    def _take(self, token: re.Match[str]) -> Command | None:
        """Returns the command that the token ends, if any."""
        level, text = self._levels[-1], token[0]
        if text == level.closer and not level.quoted:
            return self._levels.pop().end_command()
        match token.lastgroup:
            case "text" if text.startswith("#") and not (level.pieces or level.quoted):
                end = self._script.find("\n", self._position)
                self._position = end if end >= 0 else len(self._script)
            case "text":
                level.pieces.append(text)
            case "literal":
                level.pieces.append(text[1:-1])
            case "escaped" if text != "\\\n":
                level.pieces.append(text[1])
            case "quote":
                level.quoted = not level.quoted
            case "space":
                level.end_word()
            case "redirection":
                level.end_word()
                level.redirected = text != "<<<"
            case "document":
                level.end_word()
                self._awaited.append(_HereDocument(token["delimiter"], not _KEEPERS.isdisjoint(level.words[:2])))
            case "opening" if len(self._levels) < 8 * _DEEPEST:
                self._levels.append(_Level("`" if text == "`" else ")"))
            case "opening" | "closing" | "separator":
                if text == "\n":
                    self._read_documents()
                elif text == "|" and self._awaited:
                    self._awaited[-1].only_kept = False
                return level.end_command()
        return None

    def _read_documents(self) -> None:
        for document in self._awaited:
            start = end = self._position
            for line in _LINE.finditer(self._script, start):
                end, self._position = line.span()
                if line[0].strip() == document.delimiter:
                    break
            if not document.only_kept:
                self.documents.append(self._script[start:end])
        self._awaited = []
