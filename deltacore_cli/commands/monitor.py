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
    doubts = f"{status.stale_beliefs:,} stale, {status.contradicted_beliefs:,} contradicted"
    output.fields(
        [
            ("store", f"{status.store} (format {status.format})"),
            ("scope", f"project {status.project}" + (f", agent {status.agent}" if status.agent else "")),
            ("events", f"{status.events_total:,} in {output.count(status.episodes_total, 'episode')}"),
            ("span", " to ".join(span) + " UTC" if span else None),
            ("rewards", f"for {output.count(status.rewarded_episodes, 'episode')}"),
            (
                "knowledge",
                f"{output.count(status.schemas_total, 'schema')}, {output.count(status.concepts_total, 'concept')}",
            ),
            ("rules", f"{status.rules_total:,} in force, {status.rules_in_review:,} in review"),
            (
                "beliefs",
                f"{status.beliefs_total:,} ({doubts})",
            ),
            *(
                (f"{tier} tier", ", ".join(output.count(n, kind[:-1]) for kind, n in held.items() if n) or "empty")
                for tier, held in status.tiers.items()
            ),
            ("last sleep", f"{_when(status.last_sleep)}; {output.count(status.unslept_events, 'event')} since"),
            (
                "next sleep",
                f"due {_when(status.next_sleep)}; REM {_when(status.next_rem)}" if status.next_sleep else None,
            ),
            ("drift", None if status.drift is None else f"{status.drift:.2f}"),
            ("model", status.model or "none in use yet"),
            (
                "disk",
                f"{decimal(sum(status.bytes.values()))} in {output.count(status.segments, 'segment')}: {sizes}",
            ),
            ("queries", latency if status.queries else "none yet"),
            *(("warning", output.cell(warning, "yellow")) for warning in status.warnings),
        ]
    )


def _when(ts: str | None) -> str:
    return f"{output.minute(ts)} UTC" if ts else "never"
