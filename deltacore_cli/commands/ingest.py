import signal
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event
from typing import Annotated

from deltacore_cli.commands import output
from deltacore_cli.commands.batch import SOME_REFUSED
from deltacore_cli.commands.call import Call, Scheduler, argument, command, flag, option
from deltacore_cli.commands.progress import RESUMABLE, progress
from deltacore_cli.core.display import count
from deltacore_cli.core.errors import UsageError
from deltacore_cli.intake.report import Ack, IngestReport

_REPORTS_PER_CAUSE = 100
_CAUSES_KEPT = 10_000


@command
def ingest(
    call: Call,
    files: Annotated[
        list[str] | None, argument("Files, gzipped or not, or folders; - or none for stdin.", "[FILE]...")
    ] = None,
    format: Annotated[
        str,
        option(
            "auto, jsonl, json, csv, tsv, text (a log), markdown, openai, anthropic, claude-code, codex, gemini, "
            "cursor, swe-agent, mini-swe-agent, chatgpt, claude-ai, otel, atif.",
            "FORMAT",
        ),
    ] = "auto",
    encoding: Annotated[str | None, option("For input that is not UTF-8 or UTF-16, e.g. cp1252.", "NAME")] = None,
    defer_embedding: Annotated[
        bool, flag("--defer-embedding", "Store and index by keyword now; leave vectors to `sleep`.")
    ] = False,
    ack: Annotated[bool, flag("--ack", "Print each event's id and status as JSON once it is durable.")] = False,
    keep_repeats: Annotated[
        bool | None,
        option(
            "Store equal lines of one input as separate events; the default for text and transcripts.",
            None,
            "--keep-repeats/--no-keep-repeats",
        ),
    ] = None,
    episode: Annotated[str | None, option("The episode of events that name none.", "ID")] = None,
    source: Annotated[str | None, option("The source of events that name none.", "NAME")] = None,
    entity: Annotated[str | None, option("The entity of events that name none.", "NAME")] = None,
    actor: Annotated[str | None, option("The actor of events that name none.", "NAME")] = None,
    scheduler: Scheduler = None,
) -> int:
    """Store events or transcripts from files, folders or a pipe.

    An event is a JSON object with `text` or `action`. OpenAI and Anthropic messages, the sessions of coding agents,
    ChatGPT and Claude.ai exports, OpenTelemetry spans and ATIF are recognised too, and reading one again adds only what
    is new. A line that cannot be stored, or whose source the operator has blocked, is reported by number, the rest are
    kept, and the exit code is 3. A pipe that stays open is committed as lines arrive, and at SIGTERM or Ctrl-C. The
    store is made if there is none.

    Transcripts in files are found by keyword as soon as they are read, and get their vectors afterwards. If that is
    stopped, the same command does what is left.

    \b
    Example:
      deltacore ingest events.jsonl
      deltacore ingest ~/.claude/projects
      tail -F app.log | deltacore ingest --format text --source app
    """
    if not files and sys.stdin.isatty():
        raise UsageError("there is no input; name a file, pipe events in, or give - to type them")
    inputs = [sys.stdin.buffer if name == "-" else name for name in files or ["-"]]
    causes = Counter[str]()
    with _stopping() as (stop, received), progress(wanted=not (call.quiet or ack)) as show:
        from deltacore_cli.readers import formats

        formats.check(inputs, format.lower(), encoding)  # before a store is made for nothing

        def on_ack(acks: list[Ack]) -> None:
            _report_refusals(acks, causes)
            if ack:
                output.emit(map(Ack.to_dict, acks))

        report = call.open(create=True, scheduler=scheduler).ingest_files(
            *inputs,
            format=format,
            encoding=encoding,
            defer_embedding=defer_embedding,
            keep_repeats=keep_repeats,
            episode=episode,
            source=source,
            entity=entity,
            actor=actor,
            on_ack=on_ack,
            stop=stop,
            on_progress=show,
        )
    if ack:
        output.emit([report.to_dict()])  # a reader of acks reads JSON to the end
    else:
        call.report(report.to_dict(), _summary(report))
    if received:
        if files and "-" not in files and not call.quiet:
            output.note(RESUMABLE)
        return 128 + received[0]
    return SOME_REFUSED if report.refusals else 0


def _report_refusals(acks: list[Ack], causes: Counter[str]) -> None:
    """`causes` counts the refusals so far, so that one fault on every line does not flood the terminal."""
    for ack in acks:
        if not ack.error:
            continue
        causes[ack.error] += 1
        message = f"{ack.input}, line {ack.line}: refused: {ack.error}"
        if causes[ack.error] < _REPORTS_PER_CAUSE:
            output.note(message)
        elif causes[ack.error] == _REPORTS_PER_CAUSE:
            output.note(f"{message} (further lines with this cause are only counted; --ack lists them)")
    if len(causes) > _CAUSES_KEPT:
        causes.clear()


@contextmanager
def _stopping() -> Iterator[tuple[Event, list[int]]]:
    """The first SIGINT or SIGTERM asks for a last commit. The second is not caught."""
    stop, received = Event(), list[int]()
    caught = [number for number in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(number) != signal.SIG_IGN]

    def handle(number: int, _: object) -> None:
        received.append(number)
        stop.set()
        signal.signal(number, signal.SIG_DFL)

    before = {number: signal.signal(number, handle) for number in caught}
    try:
        yield stop, received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _summary(report: IngestReport) -> str:
    stored = f"Stored {count(report.accepted, 'event')}"
    if report.rewards:
        stored += f" and {count(report.rewards, 'reward')}"
    if report.notes:
        stored += f" and {count(report.notes, 'other note')}"
    clauses = (
        (report.duplicates, f"skipped {count(report.duplicates, 'duplicate')}"),
        (report.private, f"skipped {count(report.private, 'private record')}"),
        (report.quarantined, f"held {count(report.quarantined, 'event')} for `deltacore review`"),
        (report.withheld, f"withheld {count(report.withheld, 'passage')} for `deltacore review`"),
        (report.redacted, f"redacted {count(report.redacted, 'credential')}"),
        (report.blocked, f"blocked {count(report.blocked, 'record')}"),
        (report.rejected, f"refused {count(report.rejected, 'record')}"),
        (report.unembedded, f"{report.unembedded:,} without vectors yet"),
    )
    return "; ".join([stored, *(clause for number, clause in clauses if number)]) + "."
