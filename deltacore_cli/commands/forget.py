from __future__ import annotations

import sys
from functools import partial
from typing import Annotated

import typer

from deltacore_cli.commands import erasure_text, output
from deltacore_cli.commands.call import Call, Scheduler, argument, command, flag, option
from deltacore_cli.commands.progress import progress
from deltacore_cli.core import display
from deltacore_cli.core.display import count
from deltacore_cli.core.errors import DeltaCoreError, UsageError
from deltacore_cli.erasure.report import DRY_RUN, INCOMPLETE, ErasureReport, scope_name

LEFT_SOMETHING = 4
_EPISODES_SHOWN = 50


@command
def forget(
    call: Call,
    context: typer.Context,
    subject: Annotated[str | None, argument("A name, an address or an id, in any field.", "[SUBJECT]")] = None,
    alias: Annotated[list[str] | None, option("Another name for the subject; repeatable.", "TEXT")] = None,
    id: Annotated[list[str] | None, option("An event, or a written schema or rule; repeatable.", "ID", "--id")] = None,
    episode: Annotated[list[str] | None, option("All events of this episode; repeatable.", "ID")] = None,
    until: Annotated[str | None, option("All events up to this time or age, such as 2024-12 or 90d.", "TIME")] = None,
    certificate: Annotated[
        str | None, option("With --whole-episodes: erase what this erasure left of its episodes.", "ID")
    ] = None,
    mentions_only: Annotated[
        bool, flag("--mentions-only", "Erase what names the subject, and accept that other details stay.")
    ] = False,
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

    It covers every project unless --project is given, and cannot be undone. --user alone erases all that is that
    user's. Doubtful matches are shown and kept. Every file is then decoded to verify it; the exit code is 4 if a
    trace or a personal detail is left, or a file cannot be read.

    \b
    Example:
      deltacore forget "Ann Lee" --dry-run
      deltacore forget "Ann Lee" --alias ann@example.com --whole-episodes --yes
      deltacore forget --user u-1842 --yes
      deltacore forget --until 1y --project support
    """
    erase = partial(
        call.open(scheduler=scheduler).forget,
        subject,
        alias=alias,
        id=id,
        episode=episode,
        user=erasure_text.user_named(call, context),
        until=until,
        certificate=certificate,
        whole_episodes=whole_episodes,
        mentions_only=mentions_only,
        scope=scope,
        requester=requester,
    )
    if dry_run or not yes:
        plan = erasure_text.for_store(erase(dry_run=True), call.store)
        if dry_run or plan.audit_result != DRY_RUN:
            call.answer(plan.to_dict(), lambda: _draw_plan(plan, scope, stderr=False))
            return LEFT_SOMETHING if plan.audit_result == INCOMPLETE else 0
        _confirm(plan, scope)
    with progress(wanted=not call.quiet) as show:
        report = erasure_text.for_store(erase(on_progress=show), call.store)
    call.report(report.to_dict(), _summary(report, scope))
    for line in erasure_text.what_is_left(report):
        output.note(line)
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
    if plan.audit_result == DRY_RUN:
        _draw_extent(plan, scope, stderr=stderr)
    else:
        say(_summary(plan, scope))
    for line in erasure_text.what_is_left(plan):
        say(line)


def _draw_extent(plan: ErasureReport, scope: str, *, stderr: bool) -> None:
    say = output.note if stderr else output.say
    say(f"This would erase {_extent(plan, scope)}, in {count(len(plan.episodes), 'episode')}.")
    if plan.episodes:
        episodes = (
            [episode.episode, episode.project, episode.user, episode.matched, episode.related, episode.personal]
            for episode in plan.episodes[:_EPISODES_SHOWN]
        )
        output.table(["episode", "project", "user", "matched", "related", "personal"], episodes, stderr=stderr)
        if (more := len(plan.episodes) - _EPISODES_SHOWN) > 0:
            say(f"And {count(more, 'more episode')}; --json has them all.")
        events = (
            ["matched" if sample["erased"] else "related", display.brief(sample["text"], 100), sample["id"]]
            for sample in plan.samples
        )
        output.table(["", "for example", "id"], events, wide=["for example"], stderr=stderr)
    if plan.later_events is not None:
        say(
            f"It would keep {count(plan.later_events, 'later event')}." if plan.later_events else "That is every event."
        )
    if plan.related_events_kept:
        say(f"It would keep {count(plan.related_events_kept, 'related event')}; --whole-episodes erases those too.")
    if plan.personal_events_kept:
        say(f"It would keep {count(plan.personal_events_kept, 'event')} with personal details, and be incomplete.")
    if plan.suggested_aliases:
        say(f"Found only in these episodes, and so perhaps worth an --alias: {', '.join(plan.suggested_aliases)}")


def _summary(report: ErasureReport, scope: str) -> str:
    where = " within this scope" if report.scoped else ""
    if report.certificate_id is None:
        unsure = f"{INCOMPLETE}: see what is left. " if report.audit_result == INCOMPLETE else ""
        surely = " for sure" if report.doubtful else ""
        return f"{unsure}Nothing{_period(report)} matches{surely}{where}, so nothing was erased."
    done = f"erased {_extent(report, scope)}{where}, and rewrote {count(report.files_rewritten, 'file')}"
    return f"{report.audit_result}: {done}.\nCertificate {report.certificate_id}"


def _extent(report: ErasureReport, scope: str) -> str:
    what = "what was derived from " if scope_name(scope) == "schemas-only" else ""
    notes = f" and {count(report.notes_matched, 'note')}" if report.notes_matched else ""
    return f"{what}{count(report.events_matched, 'event')}{notes}{_period(report)}"


def _period(report: ErasureReport) -> str:
    return f" up to {report.until[:19]}Z" if report.until else ""
