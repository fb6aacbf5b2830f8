"""A command as a person would name it: the program and its subcommand, without `cd`, pipes and redirections."""

import re
from itertools import takewhile

from deltacore_cli.readers.shell import programs, script
from deltacore_cli.readers.shell.script import Command

_SUBCOMMAND = re.compile(r"[a-z][a-z0-9]*(?:[-_:][a-z0-9]+)*")
_RUNNERS = frozenset({"run", "exec", "compose", "tool", "mod", "pr", "issue"})  # the next word says what is done


def of_script(text: str) -> list[str]:
    """Those of its commands that do more than look, in order and once each."""
    return list(dict.fromkeys(name_of(command) for command in script.commands(text) if not programs.looks(command)))


def name_of(command: Command) -> str:
    if command.arguments[:1] == ["-m"]:
        return " ".join([command.program, *command.arguments[:2]])
    words = list(takewhile(_SUBCOMMAND.fullmatch, programs.subcommands(command)))
    return " ".join([command.program, *words[: 2 if words[:1] and words[0] in _RUNNERS else 1]])
