from collections.abc import Iterator
from typing import Annotated

from deltacore_cli.commands import output
from deltacore_cli.commands.call import Call, Scheduler, command, flag, option
from deltacore_cli.commands.progress import progress
from deltacore_cli.core import display
from deltacore_cli.core.display import count
from deltacore_cli.core.settings import DEFAULT_MODEL
from deltacore_cli.sleep.report import SleepReport


@command
def sleep(
    call: Call,
    phase: Annotated[str, option("nrem, rem, all, or auto: NREM, and REM if it is due.", "PHASE")] = "auto",
    if_due: Annotated[bool, flag("--if-due", "Do nothing unless a sleep is due and no other is running.")] = False,
    dry_run: Annotated[bool, flag("--dry-run", "Say what would be learned, and change nothing.")] = False,
    news: Annotated[bool, flag("--news", "Print the news even with --quiet, for cron to mail.")] = False,
    scheduler: Scheduler = None,
) -> None:
    """Learn from what has been stored.

    NREM embeds deferred events, learns schemas and rules, and archives what has faded. With erasure.retention_days
    set, it first erases what is older. REM composes procedures, proposes hypotheses, checks vectors and calibration,
    and migrates a changed model; a store that is largely not English gets the multilingual one, unless you have
    chosen. It covers every project, stops no reader or writer, and may be killed at any time. `deltacore init`
    prints a cron line for it.

    \b
    Example:
      deltacore sleep
      deltacore sleep --if-due --quiet --store /srv/memory --news
    """
    with progress(wanted=not call.quiet) as show:
        memory = call.open(scheduler=scheduler)
        report = memory.sleep(phase=phase, if_due=if_due, dry_run=dry_run, on_progress=show)
    if report.rolled_back:
        output.note(f"warning: the old knowledge was kept: {report.reason}")
    if report.news and not call.json and (news or not call.quiet):
        for item in report.news:
            output.say(f"{item.headline}\n  {display.brief(item.example, 200)} [{item.id}]")
    call.report(report.to_dict(), "\n".join(_account(report)))


def _account(report: SleepReport) -> Iterator[str]:
    if report.expired:
        old = f"{count(report.expired, 'event')} older than erasure.retention_days"
        yield f"Would erase {old}." if report.dry_run else f"Erased {old}; certificate {report.certificate_id}."
    if report.new_model:
        yield (
            f"Much of this store is not English, so embedding.model {'would be' if report.dry_run else 'is now'} "
            f"{report.new_model}. For the English model: deltacore config set embedding.model {DEFAULT_MODEL}"
        )
    if not (report.phases or report.reason):
        return
    if report.reason and not report.rolled_back:
        yield f"{report.reason.capitalize()}."
        return
    phases = " and ".join(map(str.upper, report.phases))
    yield (
        f"{'Would sleep' if report.dry_run else 'Slept'} ({phases}) "
        f"on {count(report.events, 'new event')}: {count(report.schemas_created, 'new schema')}, "
        f"{report.schemas_updated:,} updated, {count(report.rules_created, 'new rule')}."
    )
    yield from (f"  - {display.brief(text, 400)}" for text in report.learned)
    checks = report.checks
    for number, sentence in (
        (report.embedded, "Embedded {}."),
        (report.archived, "Moved {} to the cold tier, where queries still find them."),
        (report.restored, "Moved {} back to the warm tier."),
    ):
        if number:
            yield sentence.format(count(number, "event"))
    if report.cycles_broken:
        yield f"Ignored {count(report.cycles_broken, 'causal link')} that made a cycle."
    if report.hypotheses or report.hypotheses_confirmed:
        yield (
            f"Hypotheses: {report.hypotheses:,} open, {report.hypotheses_confirmed:,} borne out; "
            "`deltacore schema list --include-synthetic` shows them."
        )
    if checks.get("predictions"):
        yield (
            f"Schemas foretold {checks['accuracy']:.0%} of {checks['predictions']:,} outcomes, and expected to get "
            f"{checks['accuracy_expected']:.0%}; {checks['schemas_lowered']} over-confident ones were lowered."
        )
    if checks.get("segments_reembedded"):
        yield f"Segments whose vectors had drifted, and were embedded again: {checks['segments_reembedded']}."
    if checks.get("ripple") not in (None, 1):
        yield f"Partial cues found {checks['ripple']:.0%} of the schemas tried."
    if report.diverged:
        yield f"These schemas were far from their events; see `deltacore audit why`: {', '.join(report.diverged)}."
