from __future__ import annotations

import sys
from functools import partial
from typing import Annotated

from deltacore_cli.commands import output
from deltacore_cli.commands.call import Call, Scheduler, argument, command, flag, option
from deltacore_cli.commands.output import count
from deltacore_cli.commands.progress import progress
from deltacore_cli.erasure.report import DRY_RUN, INCOMPLETE, ErasureReport
from deltacore_cli.errors import DeltaCoreError, UsageError

LEFT_SOMETHING = 4
_EPISODES_SHOWN = 10


@command
def forget(
    call: Call,
    subject: Annotated[str | None, argument("A name, matched as whole words in any field.", "[SUBJECT]")] = None,
    alias: Annotated[list[str] | None, option("Another name for the subject; repeatable.", "TEXT")] = None,
    id: Annotated[list[str] | None, option("An event, or a written schema or rule; repeatable.", "ID", "--id")] = None,
    episode: Annotated[list[str] | None, option("All events of this episode; repeatable.", "ID")] = None,
    whole_episodes: Annotated[
        bool, flag("--whole-episodes", "Also erase the rest of each episode that matches.")
    ] = False,
    scope: Annotated[
        str, option("verified (the default), full, events-only or schemas-only.", "SCOPE", "--scope")
    ] = "verified",
    requester: Annotated[str | None, option("Who asked, for the certificate.", "WHO")] = None,
    dry_run: Annotated[bool, flag("--dry-run", "Show the plan and suggest aliases; change nothing.")] = False,
    yes: Annotated[bool, flag("--yes", "Do not ask first.")] = False,
    scheduler: Scheduler = None,
) -> int:
    """Erase a subject, and all that was learned from it.

    It covers every project unless --project is given, and cannot be undone. Every file is then decoded to verify
    it; the exit code is 4 if a trace is left, or a file cannot be read.

    \b
    Example:
      deltacore forget "Ann Lee" --dry-run
      deltacore forget "Ann Lee" --alias ann@example.com --whole-episodes --yes
    """
    erase = partial(
        call.open(scheduler=scheduler).forget,
        subject,
        alias=alias,
        id=id,
        episode=episode,
        whole_episodes=whole_episodes,
        scope=scope,
        requester=requester,
    )
    if dry_run or not yes:
        plan = erase(dry_run=True)
        if dry_run or plan.audit_result != DRY_RUN:
            call.answer(plan.to_dict(), lambda: _draw_plan(plan, scope, stderr=False))
            return LEFT_SOMETHING if plan.audit_result == INCOMPLETE else 0
        _confirm(plan, scope)
    with progress(wanted=not call.quiet) as show:
        report = erase(on_progress=show)
    call.report(report.to_dict(), _summary(report, scope))
    for residue in report.residue:
        output.note(f"left: {residue}")
    return LEFT_SOMETHING if report.audit_result == INCOMPLETE else 0


def _confirm(plan: ErasureReport, scope: str) -> None:
    if not sys.stdin.isatty():
        raise UsageError(f"this would erase {_extent(plan, scope)}, and there is no terminal to ask on; give --yes")
    _draw_plan(plan, scope, stderr=True)
    print("Erase them for good? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise DeltaCoreError("nothing was erased")


def _draw_plan(plan: ErasureReport, scope: str, *, stderr: bool) -> None:
    say = output.note if stderr else output.say
    for residue in plan.residue:
        say(str(residue))
    if plan.audit_result != DRY_RUN:
        say(_summary(plan, scope))
        return
    say(f"This would erase {_extent(plan, scope)}, in {count(len(plan.episodes), 'episode')}.")
    if plan.episodes:
        episodes = (
            [each.episode, each.project, each.matched, each.related] for each in plan.episodes[:_EPISODES_SHOWN]
        )
        output.table(["episode", "project", "matched", "related"], episodes, stderr=stderr)
        events = (
            ["matched" if each["erased"] else "related", output.brief(each["text"], 100), each["id"]]
            for each in plan.samples
        )
        output.table(["", "for example", "id"], events, wide=["for example"], stderr=stderr)
    if plan.related_events_kept:
        say(f"It would keep {count(plan.related_events_kept, 'related event')}; --whole-episodes erases those too.")
    if plan.suggested_aliases:
        say(f"Found only in these episodes, and so perhaps worth an --alias: {', '.join(plan.suggested_aliases)}")


def _summary(report: ErasureReport, scope: str) -> str:
    where = " within this project and agent" * report.scoped
    if report.certificate_id is None:
        unsure = f"{INCOMPLETE}: see what is left. " * (report.audit_result == INCOMPLETE)
        return f"{unsure}Nothing matches{where}, so nothing was erased."
    done = f"erased {_extent(report, scope)}{where}, and rewrote {count(report.files_rewritten, 'file')}"
    return f"{report.audit_result}: {done}.\nCertificate {report.certificate_id}"


def _extent(report: ErasureReport, scope: str) -> str:
    what = "what was derived from " if scope == "schemas-only" else ""
    notes = f" and {count(report.notes_matched, 'note')}" if report.notes_matched else ""
    return f"{what}{count(report.events_matched, 'event')}{notes}"
