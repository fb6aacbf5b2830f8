"""Drawing what a query returns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from deltacore_cli.commands import output
from deltacore_cli.core import display

if TYPE_CHECKING:
    from rich.text import Text

    from deltacore_cli.recall.packet import Memory, Packet


def draw(packet: Packet, *, explain: bool, include_weak: bool) -> None:
    if not packet.results:
        output.say("Nothing matches.")
        return
    scored = packet.query is not None
    headers = ["memory", "when (UTC), id"]
    rows = (_row(memory, scored=scored, explain=explain) for memory in packet.results)
    output.table(["score", *headers] if scored else headers, rows, wide=["memory"])
    if packet.count_exceeded:
        output.say(f"Showing the {'best' if scored else 'newest'} of {packet.total_matches:,} matches; -k shows more.")
    if packet.cut_short:
        output.say("The time budget ran out before every router had its say; --max-cost-ms raises it.")


def _row(memory: Memory, *, scored: bool, explain: bool) -> Sequence[object]:
    when = output.lines(output.cell(display.minute(memory.ts)), output.cell(memory.id, "dim"))
    cells = [_describe(memory, explain), when]
    return [f"{memory.score:.2f}", *cells] if scored else cells


def _marks(memory: Memory) -> Iterator[str]:
    if memory.user:
        yield f"user {display.brief(memory.user, 40)}"
    if memory.repo:
        yield f"in {display.brief(memory.repo, 40)}"
    if memory.kind != "event":
        yield memory.kind
    yield from memory.flags
    if memory.status in ("validated", "superseded"):
        yield memory.status


def _ending(memory: Memory) -> str:
    """A transcript's outcome is a word or two, so the cause of anything but a plain success is in the result."""
    if memory.result is None or memory.outcome == "ok":
        return memory.outcome or ""
    return f"{memory.outcome}: {memory.result}" if memory.outcome else str(memory.result)


def _describe(memory: Memory, explain: bool) -> Text:
    said = memory.snippet or display.brief(memory.text)
    if memory.actor and not said.lower().startswith(memory.actor.lower()):
        said = f"{display.brief(memory.actor, 40)}: {said}"
    marks = ", ".join(_marks(memory))
    head = output.cell(f"[{marks}] " if marks else "", "magenta").append_text(output.cell(said, "default"))
    fix = ", then ".join(display.brief(step["text"], 80) for step in memory.resolved_by)
    if memory.count > 1:
        head.append(f" ×{memory.count:,}", "cyan")
    ended = _ending(memory)
    factors = ", ".join(f"{name} {part:+.2f}" for name, part in memory.factors.items() if abs(part) >= 0.005)
    return output.lines(
        head,
        output.cell(f"→ {display.brief(ended, 120)}", "yellow") if ended else None,
        output.cell(f"resolved by: {fix}", "green") if fix else None,
        output.cell(memory.advice, "dim"),
        output.cell(factors, "dim") if explain else None,
    )
