from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from deltacore_cli.commands import output
from deltacore_cli.commands.call import Call, command, flag, option
from deltacore_cli.core import display
from deltacore_cli.core.errors import UsageError, quote

if TYPE_CHECKING:
    from rich.text import Text

    from deltacore_cli.inspection.briefing.records import Brief, Item

_LONGEST_TASK = 4000  # characters
_HEADINGS = {
    "instructions": "Standing instructions",
    "facts": "Facts",
    "commands": "Usual commands",
    "errors": "Errors that recur",
    "episodes": "Recent episodes",
}


@command
def brief(
    call: Call,
    repo: Annotated[
        str | None, option("A repository's name, or any path inside; if absent, the one around here.", "REPO")
    ] = None,
    all_repos: Annotated[bool, flag("--all-repos", "Of every repository, also when run inside one.")] = False,
    budget: Annotated[int | None, option("About how long it may be; 1000 if absent.", "TOKENS", min=1)] = None,
    format: Annotated[str, option("table, json, or prompt (a block for a model's context).", "FORMAT")] = "table",
    task: Annotated[
        str | None, option("Give only what helps with this request, as the hook does; - for stdin.", "TEXT")
    ] = None,
) -> None:
    """Say what a newcomer should know: instructions, commands and errors.

    It gives standing instructions, a user's current facts, how to build, test and lint here, recurring errors with
    their fixes, and recent episodes. It needs no sleep first.

    \b
    Example:
      deltacore brief
      deltacore brief --user ann --format prompt --budget 500
    """
    if (format := format.lower()) not in ("table", "json", "prompt"):
        raise UsageError(f"format must be table, json or prompt, not {quote(format)}")
    if repo is not None and all_repos:
        raise UsageError("give either --repo or --all-repos, not both")
    memory = call.open()
    if repo is None and not all_repos:
        repo = memory.known_repo(os.curdir)
    if task is None:
        briefing = memory.brief(repo=repo, budget=budget)
        document, prompt = briefing.to_dict(), briefing.to_prompt()
    else:
        reminders = memory.remind(_read(task), repo=repo)
        document, prompt = reminders.to_dict(), reminders.to_prompt(budget)
    if call.json or format == "json":
        output.emit([document | {"prompt": prompt} if format == "prompt" else document])
    elif task is None and format == "table":
        _draw(briefing)
    elif prompt:
        output.say(prompt)
    elif not call.quiet:
        output.note("There is nothing to tell.")


def _read(task: str) -> str:
    return sys.stdin.buffer.read(4 * _LONGEST_TASK).decode(errors="replace") if task == "-" else task


def _draw(briefing: Brief) -> None:
    from rich.table import Table

    about = " and ".join(filter(None, (briefing.repo, briefing.user and f"the user {briefing.user}")))
    if not (briefing or briefing.omitted):
        output.say(f"There is nothing to tell{about and f' of {about}'} yet.")
    elif about:
        output.draw(output.cell(f"About {about}", "bold"))
    gap = "\n" if about else ""
    for section, heading in _HEADINGS.items():
        if items := getattr(briefing, section):
            table = Table.grid(padding=(0, 2))
            table.add_column(no_wrap=True, width=10)
            table.add_column(overflow="fold")
            for item in items:
                table.add_row(_margin(item), output.lines(*_body(item, briefing.short_ids[item.cited])))
            output.draw(output.cell(f"{gap}{heading}", "bold"))
            output.draw(table)
            gap = "\n"
    if briefing.omitted:
        output.say(f"\n{sum(briefing.omitted.values()):,} more did not fit; --budget gives more room.")


def _margin(item: Item) -> Text:
    from deltacore_cli.inspection.briefing.records import Command

    return output.cell((item.purpose or "other") if isinstance(item, Command) else item.ts[:10], "cyan")


def _body(item: Item, id: str) -> Iterator[Text]:
    from deltacore_cli.inspection.briefing import records

    remarks: list[object] = [item.repo and f"in {item.repo}", item.user and f"user {item.user}"]
    details: list[str | None] = []
    match item:
        case records.Instruction():
            remarks += [
                item.origin != "user" and f"{item.origin}'s rule",
                item.count > 1 and f"said {item.count} times",
            ]
        case records.CurrentFact():
            remarks.append(item.actor)
            details = [item.earlier and f"earlier: {item.earlier}"]
        case records.Command():
            remarks += [display.count(item.count, "run"), item.failures and f"{item.failures:,} failed"]
        case records.RecurringError():
            remarks.append(display.count(item.count, "time"))
            details = [item.fix and f"resolved by: {item.fix}"]
        case records.RecentEpisode():
            remarks.append(item.branch and f"on {item.branch}")
            details = [item.answer and f"ended: {item.answer}", item.file_names and f"changed: {item.file_names}"]
    cited = ", ".join(str(remark) for remark in (*remarks, id) if remark)
    yield output.cell(item.text).append_text(output.cell(f"  ({cited})", "dim"))
    yield from (output.cell(detail, "green") for detail in details if detail)
