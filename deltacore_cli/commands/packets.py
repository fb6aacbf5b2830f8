"""Drawing what a query returns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from deltacore_cli.commands import output
from deltacore_cli.core import abbreviations, display
from deltacore_cli.episodes.records import in_line

if TYPE_CHECKING:
    from rich.text import Text

    from deltacore_cli.recall.packet import Memory, Packet

Shorten = Callable[[Iterable[str]], Mapping[str, str]]

_CALL, _QUOTE, _ENDING, _STEP, _LABEL = 140, 240, 120, 200, 40  # characters
_SENTENCE = 600  # a schema ends with its remedy
_MOST_LINKS = 3


def draw(packet: Packet, shorten: Shorten, *, explain: bool, include_weak: bool) -> None:
    from deltacore_cli.recall import prompts

    shown = prompts.unrepeated(packet.shown(include_weak=include_weak))
    if shown and not packet.answered:
        output.say(f"Nothing in memory surely answers this (match {packet.match:.2f}). The nearest, which may not:")
    if shown:
        short = shorten([id for memory in shown for id in _ids(memory)])
        cells = [_describe(memory, short, explain=explain) for memory in shown]
        if packet.query is None:
            output.table(["memory"], ([cell] for cell in cells))
        else:
            scores = (f"{memory.score:.2f}" for memory in shown)
            output.table(["score", "memory"], zip(scores, cells, strict=True), wide=["memory"])
    for remark in _remarks(packet, include_weak=include_weak):
        output.say(remark)


def _remarks(packet: Packet, *, include_weak: bool) -> Iterator[str]:
    left_out = len(packet.results) - len(packet.shown(include_weak=include_weak))
    if not packet.results:
        yield "No more results." if packet.offset and packet.total_matches else "Nothing matches."
    elif not packet.answered and left_out == len(packet.results):
        yield f"Nothing in memory answers this (match {packet.match:.2f})."
        yield f"--include-weak shows the nearest {left_out:,}."
    else:
        remarks = [] if packet.match is None or not packet.answered else [f"Match {packet.match:.2f}."]
        if left_out:
            remarks.append(f"--include-weak shows {display.count(left_out, 'weaker result')}.")
        if packet.count_exceeded and not (left_out and packet.results[-1].weak):
            remarks.append(
                f"{packet.total_matches:,} matches; --offset {packet.offset + len(packet.results)} shows the next."
            )
        if remarks:
            yield " ".join(remarks)
    if packet.cut_short:
        yield "The time budget ran out before every router had its say; --max-cost-ms raises it."


def _ids(memory: Memory) -> list[str]:
    linked = [memory.updated_by, *memory.later[:_MOST_LINKS], memory.answer and memory.answer.id]
    return [id for id in (memory.kind == "event" and memory.id, *linked) if id]


def _describe(memory: Memory, short: Mapping[str, str], *, explain: bool) -> Text:
    call, passage = _call_and_passage(memory)
    marks = ", ".join(_marks(memory))
    head = output.cell(f"[{marks}] " if marks else "", "magenta").append_text(output.cell(call or passage, "default"))
    if memory.count > 1:
        head.append(f" ×{memory.count:,}", "cyan")
    ended = "" if call else _ending(memory)
    fix = ", then ".join(in_line(step, _STEP) for step in memory.resolved_by)
    factors = ", ".join(f"{name} {part:+.2f}" for name, part in memory.factors.items() if abs(part) >= 0.005)
    return output.lines(
        output.cell(f"asked: {memory.question.text}", "cyan") if memory.question else None,
        head,
        output.cell(f"→ {passage}", "yellow") if call else None,
        output.cell(f"→ {display.brief(ended, _ENDING)}", "yellow") if ended else None,
        output.cell(f"resolved by: {fix}", "green") if fix else None,
        *_links(memory, short),
        output.cell(memory.advice, "dim"),
        output.cell(factors, "dim") if explain else None,
        output.cell(" · ".join(_whereabouts(memory, short)), "dim"),
    )


def _call_and_passage(memory: Memory) -> tuple[str | None, str]:
    """What matched. If that is in a result, what gave the result comes first."""
    from deltacore_cli.recall import snippets

    if memory.snippet is None:
        return None, memory.text if memory.kind in ("episode", "profile") else display.brief_prose(
            memory.text, _SENTENCE
        )
    if snippets.widened(memory.text, memory.snippet, 0) is None:
        return display.brief(memory.text, _CALL), _with_outcome(memory, memory.snippet)
    speaker = memory.actor or (memory.action if memory.snippet.startswith(snippets.CUT) else None)
    if speaker and not memory.snippet.lower().startswith(speaker.lower()):
        return None, f"{display.brief(speaker, _LABEL)}: {memory.snippet}"
    return None, memory.snippet


def _marks(memory: Memory) -> Iterator[str]:
    if memory.user:
        yield f"user {display.brief(memory.user, _LABEL)}"
    if memory.kind != "event":
        yield memory.kind
    yield from memory.flags
    if memory.status in ("validated", "superseded"):
        yield memory.status


def _ending(memory: Memory) -> str:
    """A transcript's outcome is a word or two, so the cause of anything but a plain success is in the result."""
    if memory.result is None or memory.outcome == "ok":
        return memory.outcome or ""
    return _with_outcome(memory, str(memory.result))


def _with_outcome(memory: Memory, result: str) -> str:
    outcome = display.brief(memory.outcome or "", _ENDING)
    return result if outcome in ("", "ok") or outcome[:-1] in result else f"{outcome}: {result}"


def _links(memory: Memory, short: Mapping[str, str]) -> Iterator[Text]:
    if memory.answer:
        yield output.cell(f"answer: {memory.answer.text}", "green").append_text(
            output.cell(f" ({short[memory.answer.id]})", "dim")
        )
    for said in memory.history[:_MOST_LINKS]:
        yield output.cell(f"earlier ({said.ts[:10]}): {display.brief(said.text, _QUOTE)}", "dim")
    if memory.updated_by:
        yield output.cell(f"updated by {short[memory.updated_by]}", "dim")
    elif memory.later:
        yield output.cell(f"later: {' '.join(short[id] for id in memory.later[:_MOST_LINKS])}", "dim")


def _whereabouts(memory: Memory, short: Mapping[str, str]) -> Iterator[str]:
    yield f"{display.minute(memory.ts)}Z"
    if memory.repo:
        yield f"in {display.brief(memory.repo, _LABEL)}"
    if memory.episode:
        yield f"episode {abbreviations.shortened([memory.episode])[memory.episode]}"
    if memory.kind != "episode":
        yield f"id {short.get(memory.id, memory.id)}"
