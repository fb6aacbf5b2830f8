"""The commands that did a project's work, each as a colleague would repeat it: without `cd`, pipes and redirections."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import PurePosixPath
from posixpath import basename
from typing import Literal, NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.readers import tools
from deltacore_cli.readers.shell import names, programs, script
from deltacore_cli.readers.shell.script import Command
from store_format.events import Event

Purpose = Literal["build", "test", "lint", "format", "other"]

FIELDS = ("action", "args", "result", "exit_code", "sign", "repo_path")

_PURPOSES: dict[Purpose, re.Pattern[str]] = {
    "format": regex.lazy(r"\b(?:\w*fmt|format|black|prettier|isort|gofumpt|goimports|spotless\w*)\b"),
    "test": regex.lazy(r"\b(?:(?:py|run|vi|c|unit|nex|doc|nose)?tests?|r?spec|jest|mocha|tox|nox|phpunit|e2e)(?:\b|_)"),
    "lint": regex.lazy(r"lint|\b(?:vet|clippy|mypy|pyright|ruff|flake8|rubocop|\w*check|pre-commit|biome|tsc)\b"),
    "build": regex.lazy(r"\b(?:build|compile|assemble|package|ninja|webpack|javac|rustc|gcc|clang)\b|^[cg]?make$"),
}
_INTERPRETER = regex.lazy(r"(?:python|pypy|node|ruby|perl|php|(?:ba|z|da)?sh)[\d.]*")
_SCRIPTS = (".py", ".js", ".mjs", ".rb", ".pl", ".php", ".sh")
_EVERYDAY = frozenset({"git", "hg", "svn", "jj", "gh", "glab", "kill", "pkill", "killall", "rmdir", "patch", "open"})
_SHELL_WORDS = frozenset({"exit", "return", "wait", "unset", "trap", "case", "local", "eval", "mktemp", "break"})
_TEMPORARY = regex.lazy(r"(?:/private)?/(?:tmp|var/folders)(?:/|$)|\$")
_THROWAWAY = regex.lazy(
    r"(?:^|[ /])(?:repro(?:duc(?:e|er|tion))?|scratch)(?:[_./\d]|$)"
    r"|(?:^| )(?:\./)?(?:te?mp|debug|probe|try|verify)(?:_\w++|\d*+)\.(?:py|m?js|ts|rb|php)$"
)
_NOT_INSTALLED = (126, 127)  # the shell's exit statuses


class Run(NamedTuple):
    row: int
    episode: int
    name: str  # equal for runs of one command, whatever its arguments
    line: str  # as it was typed
    launch: str  # the start of that, up to the program
    folder: str  # below the repository's top, if the script went there first
    sign: int  # 0 where the script failed, and another of its commands may be why
    started: bool


class Done(NamedTuple):
    """What one call did, as far as its own event tells."""

    runs: list[Run]  # with no row or episode
    files: list[tuple[str, bool]]  # that it edited, each with whether it was written whole
    top: str | None
    failed: bool


class Call(NamedTuple):
    row: int
    episode: int
    done: Done


def purpose_of(name: str) -> Purpose:
    return next((purpose for purpose, wording in _PURPOSES.items() if wording.search(name)), "other")


def is_throwaway(name: str) -> bool:
    """Whether a command or a folder is named as those are that people make to try something out."""
    return bool(_THROWAWAY.search(name))


def done_by(event: Event) -> Done:
    """From its `FIELDS`."""
    work = tools.work_of(event)
    text = tools.script_of(event) if work.commands else None
    files = [(edit.path, edit.whole) for edit in work.edits]
    return Done(list(_runs(text, event)) if text else [], files, event.repo_path, failed=event.sign < 0)


def of_calls(calls: Iterable[Call]) -> Iterator[Run]:
    """In order. A script that its episode wrote is a scratch file."""
    written: dict[int, set[str]] = defaultdict(set)
    for row, episode, done in calls:
        for path, is_whole in done.files:
            if is_whole:
                written[episode].add(basename(path))
        for run in done.runs:
            if basename(run.name.split()[0]) not in written[episode]:
                yield run._replace(row=row, episode=episode)


def _runs(text: str, event: Event) -> Iterator[Run]:
    working = list(_working(script.commands(text), event.repo_path))
    sign = event.sign if event.sign > 0 or len(working) == 1 else 0
    for command, folder in working:
        name, line, launch = _name(command, folder), _line(command), _line(command._replace(arguments=()))
        if name and not any(map(is_throwaway, (name, folder, line))):
            yield Run(0, 0, name, line, launch, folder, sign, _started(command, event))


def _working(commands: list[Command], top: str | None) -> Iterator[tuple[Command, str]]:
    """Those that do more than look or tidy, each with its folder. Work in a temporary folder is an experiment."""
    folder, piped = "", False
    for command in commands:
        if command.program in ("cd", "pushd") and command.arguments:
            target = command.arguments[0]
            if top and PurePosixPath(target).is_relative_to(top):
                folder = target.removeprefix(top).strip("/")
            elif _TEMPORARY.match(target):
                return
            else:
                folder = "" if target.startswith(("/", "~", "..", "-")) else str(PurePosixPath(folder, target))
        elif not piped and programs.works(command) and command.program not in _EVERYDAY | _SHELL_WORDS:
            yield command, "" if folder == "." else folder
        piped = command.operator == "|"


def _name(command: Command, folder: str) -> str | None:
    """None for code that is given inline, and for a question such as `--version`."""
    program, arguments = command.program, list(command.arguments)
    if _INTERPRETER.fullmatch(PurePosixPath(program).name):
        if arguments[:1] == ["-m"]:
            del arguments[0]
        if not arguments or arguments[0].startswith("-"):
            return None
        program = arguments.pop(0)
    if "--version" in arguments or arguments[:1] == ["version"] or _TEMPORARY.match(program) or not program.strip():
        return None
    if "/" in program or program.endswith(_SCRIPTS):
        program = str(PurePosixPath(folder, program))
    if purpose_of(PurePosixPath(program).name) == "test":  # what follows says which tests
        return program
    words = list(takewhile(lambda word: not word.startswith("-"), arguments))
    return names.name_of(command._replace(program=program, arguments=words))


def _line(command: Command) -> str:
    words = (command.program, *command.arguments)
    quoted = (shlex.quote(word) if re.search(r"[\s|&;()<>]|^$", word) else word for word in words)
    return " ".join([*command.variables, *quoted])


def _started(command: Command, event: Event) -> bool:
    program = re.escape(PurePosixPath(command.program).name)
    missing = rf"{program}: (?:command )?not found|command not found: {program}\b"
    if command.arguments[:1] == ["-m"]:
        missing += rf"|No module named '?{re.escape(''.join(command.arguments[1:2]))}\b"
    return event.exit_code not in _NOT_INSTALLED and not re.search(missing, (event.result or "")[:1000])
