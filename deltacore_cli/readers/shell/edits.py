"""What a script does to files. An agent that has only a shell edits by `cat > f <<EOF`, `sed -i` and patches."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.readers import patches
from deltacore_cli.readers.patches import Edit
from deltacore_cli.readers.shell import programs, script
from deltacore_cli.readers.shell.script import Command

_IN_PLACE = regex.lazy(r"-[Eenprsz0]*+i\S*|--in-place\S*")
_SUBSTITUTION = regex.lazy(r"[\d,$ ]*+s([/|#@,])((?:\\.|(?!\1).)*+)\1((?:\\.|(?!\1).)*+)\1\w*+", re.DOTALL)
_INSERTION = regex.lazy(r"(?:[\d,$]++|/(?:\\.|[^/\\])*+/) ?[aic]\\?\n?(.*)", re.DOTALL)
_ESCAPE = regex.lazy(r"\\(\W)")
_SENDING = frozenset({"POST", "PUT", "PATCH", "DELETE", "-d", "--data"})
_DELETING = frozenset({"-delete", "--delete", "-D", "-d", "rm"})
# SWE-agent's editor: the lines after this one are the file's, and no commands.
_WINDOW_EDIT = regex.lazy(r"edit \d++:\d++[^\n]*+\n(.*)\nend_of_edit\s*+", re.DOTALL)


class Work(NamedTuple):
    """A script, less what only looks."""

    edits: list[Edit]
    commands: list[Command]  # those that are no edits


def work_of(text: str) -> Work:
    if window := _WINDOW_EDIT.fullmatch(text):
        return Work([Edit("", after=window[1])], [])
    work, piped = Work([], []), ""
    for command in script.commands(text):
        given = command.heredoc or _echoed(command) or piped
        if edits := list(_edits(command, given)):
            work.edits.extend(edits)
        elif _changes(command) or not programs.looks(command):
            work.commands.append(command)
        piped = given if command.operator == "|" and command.program in ("cat", "echo", "printf") else ""
    return work


def _edits(command: Command, given: str) -> Iterator[Edit]:
    """`given` is the text that it is fed, or prints."""
    program, arguments = command.program, command.arguments
    if program in ("sed", "gsed", "perl") and any(map(_IN_PLACE.fullmatch, arguments)):
        yield from _in_place(arguments)
    elif program in ("patch", "apply_patch") or (program == "git" and "apply" in arguments[:1]):
        yield from patches.edits(given or "\n".join(arguments))
    elif program == "str_replace_editor":
        yield from _by_editor(arguments)
    elif program == "tee" and given:
        paths = (word for word in arguments if not word.startswith(("-", "/dev/")))
        yield from (Edit(path, after=given, whole="-a" not in arguments) for path in paths)
    elif command.target and programs.looks(command):
        yield Edit(command.target, after=given, whole=bool(given) and not command.appends)


def _changes(command: Command) -> bool:
    """Whether a program that mostly looks is told to change something."""
    if command.program in ("curl", "gh"):
        return not _SENDING.isdisjoint(command.arguments)
    return command.program in ("find", "git") and not _DELETING.isdisjoint(command.arguments)


def _echoed(command: Command) -> str:
    if command.program not in ("echo", "printf"):
        return ""
    return " ".join(word for word in command.arguments if word not in ("-e", "-n")).replace("\\n", "\n")


def _in_place(arguments: Sequence[str]) -> Iterator[Edit]:
    operands = [word for word in arguments if word and not word.startswith("-")]
    count = max(arguments.count("-e"), 1)
    for path in operands[count:]:
        for expression in operands[:count]:
            if substitution := _SUBSTITUTION.fullmatch(expression):
                yield Edit(path, _literal(substitution[2]), _literal(substitution[3]))
            elif insertion := _INSERTION.fullmatch(expression):
                yield Edit(path, after=_literal(insertion[1]))
            else:
                yield Edit(path)


def _literal(pattern: str) -> str:
    return _ESCAPE.sub(r"\1", pattern.replace("\\n", "\n"))


def _by_editor(arguments: Sequence[str]) -> Iterator[Edit]:
    options = dict(zip(arguments[2::2], arguments[3::2], strict=False))
    if "--file_text" in options:
        yield Edit(arguments[1], after=options["--file_text"], whole=True)
    elif "--old_str" in options or "--new_str" in options:
        yield Edit(arguments[1], options.get("--old_str", ""), options.get("--new_str", ""))
