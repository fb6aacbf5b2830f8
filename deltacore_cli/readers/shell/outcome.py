"""The outcome of a call of a shell.

An exit status is that of the last command, and so may be wrong both ways: `pytest | tail` exits 0 when tests fail,
and `grep` exits 1 when all is well. The output is read only where the status cannot be taken at its word.
"""

from collections.abc import Sequence
from typing import NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.readers.shell import programs, script
from deltacore_cli.readers.shell.script import Command

OK, FAILED = "ok", "failed"
RUNNING, INTERRUPTED, NOT_RUN, UNKNOWN = "running", "interrupted", "not run", "unknown"  # these have no sign

_NO_MATCH = (1, 123)  # the second is how `xargs` passes on the first
_STATUS = regex.lazy(r"\$\?|\$\{(?:\?|PIPESTATUS\[0\]|pipestatus\[1\])\}")


class Outcome(NamedTuple):
    outcome: str
    exit_code: int | None = None  # left out where it says the opposite


def judge(
    command: str,
    printed: str,
    exit_code: int | None = None,
    *,
    failed: bool | None = None,
    running: bool = False,
    timed_out: bool = False,
) -> Outcome:
    """`failed` is the host's own flag, if it has one. `running` is for a call that it has put in the background."""
    from deltacore_cli.readers.shell import output  # its patterns are slow to compile, and most need only our names

    if running:
        return Outcome(RUNNING)
    if timed_out or (failed and not exit_code):
        return Outcome(FAILED, exit_code or None)
    commands, lines = script.commands(command), output.lines_of(printed)
    if not exit_code and (echoed := _echoed_status(commands, lines)) is not None:
        commands, lines, exit_code = commands[:-1], lines[:-1], echoed
    if exit_code:
        is_answer = exit_code in _NO_MATCH and _is_negative_answer(commands, lines)
        return Outcome(OK) if is_answer else Outcome(FAILED, exit_code)
    has_status = exit_code is not None or failed is not None
    if _shows_failure(_masked(commands) if has_status else commands, lines):
        return Outcome(FAILED)
    return Outcome(RUNNING) if commands and commands[-1].operator == "&" else Outcome(OK, exit_code)


def _echoed_status(commands: Sequence[Command], lines: Sequence[str]) -> int | None:
    """The status that a closing `echo "exit: $?"` printed."""
    if len(commands) < 2 or commands[-1].program != "echo" or not lines:
        return None
    before, *after = _STATUS.split(" ".join(commands[-1].arguments))
    if len(after) != 1 or not lines[-1].startswith(before):
        return None
    status = lines[-1].removeprefix(before).removesuffix(after[0].rstrip())
    return int(status) if status.isdecimal() and len(status) <= 3 else None


def _is_negative_answer(commands: Sequence[Command], lines: Sequence[str]) -> bool:
    """Whether the status can only be that of a search which found nothing, or of a comparison."""
    from deltacore_cli.readers.shell import output

    deciders = [command for command in commands[script.deciding(commands) :] if command.operator != "|"]
    if not any(map(programs.asks, deciders)) or any(map(programs.works, deciders)):
        return False
    names = {command.program for command in commands}
    return not (any(output.is_complaint(line, names) for line in lines) or _shows_failure(commands, lines))


def _masked(commands: Sequence[Command]) -> list[Command]:
    """Those that may have failed although the script exited 0."""
    start = script.deciding(commands)
    return [command for index, command in enumerate(commands) if index < start or command.operator == "|"]


def _shows_failure(commands: Sequence[Command], lines: Sequence[str]) -> bool:
    from deltacore_cli.readers.shell import output

    # `rm x || true` is meant to fail at times. `pytest || true` has failed all the same.
    suspects = [command for command in commands if command.operator != "||" or programs.checks(command)]
    if not (suspects and lines):
        return False
    if any(map(programs.works, suspects)) and output.tells_of_failure(lines):
        return True
    names = {command.program for command in suspects}
    if not names.isdisjoint(("git", "gh")) and output.opens_with_refusal(lines):
        return True
    # A search that found something has worked, even if it could not read every file.
    return output.is_complaint(lines[0], names) and all(
        output.is_complaint(line, names) or line.lower().startswith(("usage:", "try '", " ", "\t")) for line in lines
    )
