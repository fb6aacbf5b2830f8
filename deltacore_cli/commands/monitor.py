from __future__ import annotations

from typing import TYPE_CHECKING

from deltacore_cli.commands import output
from deltacore_cli.commands.call import Call, command

if TYPE_CHECKING:
    from deltacore_cli.inspection.monitor import Status


@command
def monitor(call: Call) -> None:
    """Show what the store holds, and how it is doing.

    \b
    Example:
      deltacore monitor --json | jq .events_total
    """
    status = call.open().monitor()
    call.answer(status.to_dict(), lambda: _draw(status))


def _draw(status: Status) -> None:
    from rich.filesize import decimal

    sizes = ", ".join(f"{name} {decimal(size)}" for name, size in status.bytes.items())
    span = [output.minute(ts) for ts in (status.oldest_event, status.newest_event) if ts]
    latency = f"median {status.retrieval_p50_ms} ms, 95th percentile {status.retrieval_p95_ms} ms"
    output.fields(
        [
            ("store", f"{status.store} (format {status.format})"),
            ("scope", f"project {status.project}" + (f", agent {status.agent}" if status.agent else "")),
            ("events", f"{status.events_total:,} in {output.count(status.episodes_total, 'episode')}"),
            ("span", " to ".join(span) + " UTC" if span else None),
            ("model", status.model or "none in use yet"),
            (
                "disk",
                f"{decimal(sum(status.bytes.values()))} in {output.count(status.segments, 'segment')}: {sizes}",
            ),
            ("queries", latency if status.queries else "none yet"),
            *(("warning", output.cell(warning, "yellow")) for warning in status.warnings),
        ]
    )
