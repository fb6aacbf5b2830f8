from __future__ import annotations

import signal
import sys
import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from deltacore_cli.commands import output
from deltacore_cli.commands.call import Call, command, flag, option
from deltacore_cli.core.display import count, listed, minute
from deltacore_cli.core.errors import UsageError

if TYPE_CHECKING:
    from rich.table import Table

    from deltacore_cli.engine import DeltaCore
    from deltacore_cli.inspection.monitor import Status
    from deltacore_cli.news.records import News

_STDOUT = Path("-")
_INTERVAL = 2.0
_PROJECTS_NAMED = 5
_SHORTEST, _LONGEST = 0.1, 86_400


@command
def monitor(
    call: Call,
    watch: Annotated[bool, flag("--watch", "Refresh until Ctrl-C; in a pipe, a line each time.")] = False,
    interval: Annotated[float | None, option("The wait between refreshes; 2 if absent.", "SECONDS")] = None,
    prometheus: Annotated[bool, flag("--prometheus", "Print metrics in Prometheus's text format.")] = False,
    html: Annotated[
        Path | None, option("Write a page for a browser; - for standard output.", "FILE", readable=False)
    ] = None,
) -> None:
    """Show what the store holds, and how it is doing.

    The page of --html holds stored text, and `forget` does not reach it. With --watch it is written again at each
    refresh.

    \b
    Example:
      deltacore monitor --json | jq .events_total
      deltacore monitor --watch --interval 5
      deltacore monitor --html memory.html
    """
    if prometheus and (call.json or watch or html):
        raise UsageError("--prometheus does not go with --json, --watch or --html; leave one out")
    if html == _STDOUT and (call.json or watch):
        raise UsageError("--html - does not go with --json or --watch; give it a file")
    if interval is not None and not (watch and _SHORTEST <= interval <= _LONGEST):
        raise UsageError(f"--interval goes with --watch, and takes {_SHORTEST} to {_LONGEST:,} seconds")

    memory = call.open()
    read = memory.monitor if html is None else lambda: _write_page(memory, html)
    if watch:
        _watch(call, memory, _every(interval or _INTERVAL, read))
        return
    status = read()
    if prometheus:
        from deltacore_cli.serving.prometheus import render

        sys.stdout.buffer.write(render(status))
    elif html is None:
        news = memory.headlines()
        document = status.to_dict() | {"news": [item.to_dict() for item in news]}
        call.answer(document, lambda: output.fields([*_news(news), *_fields(status), *_warnings(status)]))
    elif html != _STDOUT:
        call.report(status.to_dict(), f"Wrote {html}. It holds stored text, and `forget` does not reach it.")


def _write_page(memory: DeltaCore, path: Path) -> Status:
    from deltacore_cli.serving.page import document

    overview = memory.overview()
    if path == _STDOUT:
        sys.stdout.buffer.write(document.render(overview).encode())
    elif path.resolve().is_relative_to(memory.path.resolve()):
        raise UsageError(f"{path} lies inside the store; give --html a file outside it")
    else:
        document.save(document.render(overview), path)
    return overview.status


def _every(seconds: float, read: Callable[[], Status]) -> Iterator[Status]:
    while True:
        yield read()
        time.sleep(seconds)


def _watch(call: Call, memory: DeltaCore, statuses: Iterator[Status]) -> None:
    if call.json:
        for status in statuses:
            output.emit([status.to_dict()])
    elif sys.stdout.isatty() and (console := output.console()).is_interactive:
        from rich.live import Live

        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # to give the screen back first
        with Live(console=console, screen=True, auto_refresh=False, redirect_stderr=False) as live:
            console.show_cursor()  # or Ctrl-Z would leave the shell without one
            for status in statuses:
                live.update(_frame(status, memory.headlines()), refresh=True)
    else:
        for status in statuses:
            output.say(_line(status))


def _frame(status: Status, news: list[News]) -> Table:
    """Warnings come first, since a short terminal cuts off the end."""
    from rich.table import Column, Table

    frame = Table.grid(Column(style="bold", no_wrap=True), Column(overflow="fold"), padding=(0, 3))
    clock = output.cell(f"{status.ts[:19].replace('T', ' ')} UTC; Ctrl-C to stop", "dim")
    for name, value in [("watching", clock), *_warnings(status), *_news(news), *_fields(status)]:
        if value is not None:
            frame.add_row(name, output.cell(value))
    return frame


def _line(status: Status) -> str:
    figures = {
        "events": status.events_total,
        "schemas": status.schemas_total,
        "rules": status.rules_total,
        "held": status.quarantined,
        "unslept": status.unslept_events,
        "warnings": len(status.warnings),
    }
    return " ".join([f"{status.ts[:19]}Z", *(f"{name}={value}" for name, value in figures.items())])


def _fields(status: Status) -> list[tuple[str, object]]:
    from rich.filesize import decimal

    sizes = ", ".join(f"{name} {decimal(size)}" for name, size in status.bytes.items())
    span = [minute(ts) for ts in (status.oldest_event, status.newest_event) if ts]
    latency = f"median {status.retrieval_p50_ms} ms, 95th percentile {status.retrieval_p95_ms} ms"
    doubts = f"{status.stale_beliefs:,} stale, {status.contradicted_beliefs:,} contradicted"
    episodes = f"{count(status.episodes_total, 'episode')} ({status.rewarded_episodes:,} rewarded)"
    unembedded = f"; {count(status.unembedded, 'event')} without a vector" if status.unembedded else ""
    return [
        ("store", f"{status.store} (format {status.format})"),
        ("scope", ", ".join(f"{part} {name}" for part, name in status.scope.items())),
        ("events", f"{status.events_total:,} in {episodes}"),
        ("elsewhere", _elsewhere(status.other_projects)),
        ("held", f"{count(status.quarantined, 'event')} for review" if status.quarantined else "none"),
        ("span", " to ".join(span) + " UTC" if span else None),
        ("knowledge", f"{count(status.schemas_total, 'schema')}, {count(status.concepts_total, 'concept')}"),
        ("rules", f"{status.rules_total:,} in force, {status.rules_in_review:,} in review"),
        ("beliefs", f"{status.beliefs_total:,} ({doubts})"),
        *((f"{tier} tier", _contents(counts)) for tier, counts in status.tiers.items()),
        ("last sleep", f"{_when(status.last_sleep)}; {count(status.unslept_events, 'event')} since"),
        ("last REM", _when(status.last_rem) if status.last_sleep else None),
        ("next sleep", f"due {_when(status.next_sleep)}; REM {_when(status.next_rem)}" if status.next_sleep else None),
        ("drift", None if status.drift is None else f"{status.drift:.2f}"),
        ("model", status.model + unembedded if status.model else "none in use yet"),
        ("disk", f"{decimal(sum(status.bytes.values()))} in {count(status.segments, 'segment')}: {sizes}"),
        ("queries", f"{latency}, of the last {status.queries:,}" if status.queries else "none yet"),
    ]


def _elsewhere(projects: dict[str, int]) -> str | None:
    named = [f"{name} ({events:,})" for name, events in islice(projects.items(), _PROJECTS_NAMED)]
    if len(projects) > _PROJECTS_NAMED:
        named.append(f"{len(projects) - _PROJECTS_NAMED:,} more")
    events = count(sum(projects.values()), "event")
    return f"{events} in other projects: {listed(named)}; --project NAME shows one" if projects else None


def _contents(tier: dict[str, int]) -> str:
    return ", ".join(count(number, kind.removesuffix("s")) for kind, number in tier.items() if number) or "empty"


def _news(news: list[News]) -> list[tuple[str, object]]:
    return [("news", output.cell(item.headline, "red" if item.failure else "")) for item in news]


def _warnings(status: Status) -> list[tuple[str, object]]:
    return [("warning", output.cell(warning, "yellow")) for warning in status.warnings]


def _when(ts: str | None) -> str:
    return f"{minute(ts)} UTC" if ts else "never"
