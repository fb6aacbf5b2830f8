from collections.abc import Iterator
from typing import Annotated

from deltacore_cli.commands import output
from deltacore_cli.commands.call import Call, argument, command, flag
from deltacore_cli.commands.progress import RESUMABLE, progress
from deltacore_cli.core.display import count

_MOST_WARNINGS = 10  # years of transcripts may have hundreds


@command
def setup(
    call: Call,
    host: Annotated[str, argument("claude-code, codex, gemini or cursor.", "HOST")],
    dry_run: Annotated[bool, flag("--dry-run", "Show the changes, and make none.")] = False,
    remove: Annotated[bool, flag("--remove", "Take the hooks and the server out again; the store is kept.")] = False,
    defer_embedding: Annotated[
        bool, flag("--defer-embedding", "Import by keyword only; leave vectors to the first `sleep`.")
    ] = False,
) -> None:
    """Give a coding agent a memory, in one step.

    It makes a store, adds the hooks and the MCP server to the host's settings for your account, and imports the
    host's past transcripts. All else in the settings stays as it is, and it is safe to repeat. Without --store it
    takes the store of an earlier setup, or the one around here, or else ~/.deltacore.

    \b
    Example:
      deltacore setup claude-code --dry-run
      deltacore setup codex --store ~/memory
    """
    from deltacore_cli.serving.hosts import installing

    if remove:
        report = installing.remove(host, dry_run=dry_run)
    else:
        scope = {"project": call.project, "agent": call.agent, "user": call.user}
        try:
            with progress(wanted=not call.quiet) as show:
                report = installing.setup(
                    host,
                    store=call.store,
                    now=call.now,
                    dry_run=dry_run,
                    defer_embedding=defer_embedding,
                    on_progress=show,
                    **scope,
                )
        except KeyboardInterrupt:
            output.note(RESUMABLE)
            raise
    for warning in report.warnings[:_MOST_WARNINGS]:
        output.note(f"warning: {warning}")
    if (unshown := len(report.warnings) - _MOST_WARNINGS) > 0:
        output.note(f"warning: {unshown:,} more; --json gives them all")

    def account() -> Iterator[str]:
        for change in report.changes:
            yield change.diff if dry_run else f"Changed {change.file}"
        if not report.changes:
            yield "The settings need no change."
        transcripts = count(report.transcripts, "transcript")
        if remove:
            yield from [f"The store at {report.store} is kept."] if report.store else []
        elif dry_run:
            yield f"Would {'make' if report.store_created else 'use'} the store at {report.store}"
            yield f"Would read {transcripts}."
        else:
            yield f"{'Made' if report.store_created else 'Uses'} the store at {report.store}"
            yield f"Imported {count(report.events_imported, 'new event')} from {transcripts}."
        if report.next_step:
            yield f"{report.next_step} `deltacore doctor` checks that all works."

    call.report(report.to_dict(), "\n".join(account()))
