from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Annotated

from deltacore_cli.commands import output
from deltacore_cli.commands.call import Call, argument, command, option
from deltacore_cli.core import display
from deltacore_cli.core.errors import UsageError

if TYPE_CHECKING:
    from rich.text import Text

    from deltacore_cli.recall.matches import Fix, Match

_CHUNK = 1 << 20  # bytes; of a longer input only the two ends are kept
_DIFF_STYLES = {"- ": "red", "+ ": "green"}


@command
def fix(
    call: Call,
    text: Annotated[list[str] | None, argument("The error, or all of the output; - for stdin.", "[TEXT|-]")] = None,
    repo: Annotated[str | None, option("Go only by what happened in this repository, or in none.", "REPO")] = None,
) -> None:
    """Say what resolved an error before.

    It gives the earlier error, the change or the commands, and the assistant's explanation. Without a remedy it
    may offer a guess, from an error that differs only in a name. The exit code is 0 either way.

    \b
    Example:
      deltacore fix "ModuleNotFoundError: No module named 'yaml'"
      npm test 2>&1 | deltacore fix
    """
    if not text and (sys.stdin is None or sys.stdin.isatty()):
        raise UsageError("there is no error to look up; give TEXT, or pipe in the output of what failed")
    printed = " ".join(text) if text and text != ["-"] else _piped()
    answer = call.open().fix(printed, repo=repo)
    call.answer(answer.to_dict(), lambda: _draw(answer))


def _piped() -> str:
    head, tail = sys.stdin.buffer.read(_CHUNK), b""
    while chunk := sys.stdin.buffer.read(_CHUNK):
        tail = (tail + chunk)[-_CHUNK:]
    return (head + tail).decode(errors="replace")


def _draw(answer: Fix) -> None:
    if answer.error is None:
        output.say("That names no error. Give the line that says why it failed.")
    elif not answer.matches:
        output.say(f"Not seen before: {answer.error}")
    for number, match in enumerate(answer.matches):
        if number:
            output.say("")
        output.fields(_fields(match))
    if answer.guess:
        output.say("\nA guess, which nothing has borne out: this other error is alike, and its remedy may carry over.")
        output.fields(_fields(answer.guess))


def _fields(match: Match) -> list[tuple[str, object]]:
    times = "once" if match.count == 1 else f"{match.count} times in {display.count(match.episodes, 'episode')}"
    if match.count_exceeded:
        times = f"at least {times}"
    origin = (display.minute(match.ts), match.repo and f"in {match.repo}", match.user and f"for {match.user}")
    steps = [_step(step["text"]) for step in match.steps]
    closing = steps.pop() if match.passed and len(steps) > 1 else None
    if not steps:
        steps = [output.cell("none is known", "dim")]
    elif match.passed and not closing and display.brief(match.steps[0]["text"], len(match.attempt)) == match.attempt:
        steps = [output.cell(match.summary)]
    return [
        ("error", output.cell(match.error, "red")),
        ("from", match.attempt),
        ("why", match.explanation),
        ("fix", output.lines(*steps)),
        ("passed", closing),
        ("seen", f"{times}; this one on {' '.join(filter(None, origin))}"),
        ("id", match.id),
    ]


def _step(text: str) -> Text:
    return output.lines(*(output.cell(line, _DIFF_STYLES.get(line[:2], "")) for line in text.split("\n")))
