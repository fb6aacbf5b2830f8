from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

from deltacore_cli.commands import output
from deltacore_cli.commands.call import Call, argument, command, flag, option
from deltacore_cli.errors import UsageError, nearest, quote

if TYPE_CHECKING:
    from rich.text import Text

    from deltacore_cli.engine import DeltaCore
    from deltacore_cli.recall.packet import Memory, Packet

_PRESENTATION = ("explain", "format", "budget")


@command
def query(
    call: Call,
    text: Annotated[list[str] | None, argument("What to recall; if absent, list the newest.", "[TEXT]")] = None,
    k: Annotated[int, option("How many results; 10 if absent.", "N", "-k", "--k")] = 10,
    kind: Annotated[list[str] | None, option("Only event, schema, rule or belief; repeatable.", "KIND")] = None,
    entity: Annotated[str | None, option("Only about this entity.", "NAME")] = None,
    action: Annotated[str | None, option("Only with this action.", "NAME")] = None,
    episode: Annotated[str | None, option("Only from this episode.", "ID")] = None,
    since: Annotated[str | None, option("Only from this time on; also an age, such as 7d.", "TIME")] = None,
    until: Annotated[str | None, option("Only up to this time; a date includes its day.", "TIME")] = None,
    as_of: Annotated[str | None, option("Answer as if nothing had happened after this time.", "TIME")] = None,
    outcome: Annotated[str | None, option("Only success, or only failure.", "SIGN")] = None,
    tag: Annotated[list[str] | None, option("Only with this tag; repeat to require several.", "TAG")] = None,
    from_agent: Annotated[list[str] | None, option("Only from this agent; repeatable.", "NAME")] = None,
    min_confidence: Annotated[float | None, option("Only with at least this confidence.", "0..1")] = None,
    sort: Annotated[str, option("Order the results by score, or by time (newest first).", "BY")] = "score",
    rerank: Annotated[bool, flag("--rerank", "Reorder with a cross-encoder; needs the extra `models`.")] = False,
    explain: Annotated[bool, flag("--explain", "Show the factors of each score.")] = False,
    format: Annotated[str, option("table, json, or prompt (a block for a model's context).", "FORMAT")] = "table",
    budget: Annotated[int | None, option("The most tokens that the prompt block may take.", "TOKENS")] = None,
    batch: Annotated[
        str | None, option("Answer a JSON object a line (`text`, and options by name); - for stdin.", "FILE")
    ] = None,
) -> int:
    """Recall memories by meaning and by keyword.

    Filters apply before the cut to k. Equal texts show once, with a count.

    \b
    Example:
      deltacore query "why did the deploy fail?" --since 7d --explain
      deltacore query "user's preferences" --format prompt --budget 500
    """
    options = {name: value for name, value in locals().items() if name not in ("call", "batch")}
    options["text"] = " ".join(text) if text else None
    if batch is not None and text:
        raise UsageError("give either TEXT or --batch, not both")
    _check_presentation(options)
    memory = call.open()
    if batch is not None:
        from deltacore_cli.commands.batch import answer_each

        return answer_each(batch, lambda request: _document(*_ask(memory, _merged(options, request))))
    packet, prompt = _ask(memory, options)
    if call.json or format == "json":
        output.emit([_document(packet, prompt)])
    elif prompt is None:
        _draw(packet, explain)
    elif prompt:
        output.say(prompt)
    else:
        output.note("No memory fits the budget." if packet.results else "Nothing matches.")
    return 0


def _merged(options: dict[str, Any], request: dict[str, Any]) -> dict[str, Any]:
    for name in request:
        if name in ("project", "agent", "store", "now"):
            raise UsageError(f"{name} holds for the whole batch; give it as --{name}")
        if name not in options:
            raise UsageError(f"unknown option {quote(name)}; did you mean {nearest(name, options)}?")
    merged = options | {name: value for name, value in request.items() if value is not None}
    _check_presentation(merged)
    return merged


def _check_presentation(options: dict[str, Any]) -> None:
    format, budget = options["format"], options["budget"]
    if format not in ("table", "json", "prompt"):
        raise UsageError(f"format must be table, json or prompt, not {quote(format)}")
    if budget is not None and format != "prompt":
        raise UsageError("budget limits the prompt block; add --format prompt")
    if budget is not None and not (str(budget).isdecimal() and int(budget)):
        raise UsageError(f"budget must be a whole number from 1 up, not {quote(budget)}")


def _ask(memory: DeltaCore, options: dict[str, Any]) -> tuple[Packet, str | None]:
    packet = memory.query(**{name: value for name, value in options.items() if name not in _PRESENTATION})
    budget = options["budget"] and int(options["budget"])
    return packet, packet.to_prompt(budget) if options["format"] == "prompt" else None


def _document(packet: Packet, prompt: str | None) -> dict[str, Any]:
    return packet.to_dict() | ({} if prompt is None else {"prompt": prompt})


def _draw(packet: Packet, explain: bool) -> None:
    if not packet.results:
        output.say("Nothing matches.")
        return
    scored = packet.query is not None
    output.table(
        ["score"] * scored + ["memory", "when (UTC), id"],
        (
            [f"{memory.score:.2f}"] * scored
            + [
                _describe(memory, explain),
                output.lines(output.cell(output.minute(memory.ts)), output.cell(memory.id, "dim")),
            ]
            for memory in packet.results
        ),
        wide=["memory"],
    )
    if packet.count_exceeded:
        output.say(f"Showing the {'best' if scored else 'newest'} of {packet.total_matches:,} matches; -k shows more.")


def _describe(memory: Memory, explain: bool) -> Text:
    said = output.brief(memory.text)
    if memory.actor and not said.lower().startswith(memory.actor.lower()):
        said = f"{output.brief(memory.actor, 40)}: {said}"
    head = output.cell(said)
    if memory.count > 1:
        head.append(f" ×{memory.count:,}", "cyan")
    ended = memory.outcome if memory.outcome is not None else memory.result
    factors = ", ".join(f"{name} {part:+.2f}" for name, part in memory.factors.items() if abs(part) >= 0.005)
    return output.lines(
        head,
        None if ended is None else output.cell(f"→ {output.brief(str(ended), 120)}", "yellow"),
        output.cell(factors, "dim") if explain else None,
    )
