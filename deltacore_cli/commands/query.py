from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from inspect import Parameter
from typing import TYPE_CHECKING, Annotated, Any

from deltacore_cli.commands import output
from deltacore_cli.commands.batch import answer_groups, or_refusal
from deltacore_cli.commands.call import Call, Scheduler, argument, command_taking, flag, option
from deltacore_cli.commands.packets import draw
from deltacore_cli.core.bounds import Time
from deltacore_cli.core.errors import UsageError, did_you_mean, quote
from deltacore_cli.recall.query import Declared, Names, declared

if TYPE_CHECKING:
    from deltacore_cli.engine import DeltaCore
    from deltacore_cli.recall.packet import Packet

_PRESENTATION = ("explain", "format", "budget", "include_weak")
_CLUSTER_GROUP = 4096  # lines


def _parameter(name: str, field: Declared) -> Parameter:
    """Lists and times come as text, and the facade reads them."""
    help, metavar = field.option.help, field.option.metavar
    annotation: Any
    if name == "text":
        annotation = Annotated[list[str] | None, argument(help, metavar)]
    elif field.type is bool:
        annotation = Annotated[bool, flag(f"--{name.replace('_', '-')}", help)]
    else:
        type = {Names: list[str] | None, Time | None: str | None}.get(field.type, field.type)
        annotation = Annotated[type, option(help, metavar, *(("-k", "--k") if name == "k" else ()))]
    default = None if field.type == Names else field.default
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


@command_taking([_parameter(name, field) for name, field in declared().items()])
def query(
    call: Call,
    *,
    explain: Annotated[bool, flag("--explain", "Show the factors of each score.")] = False,
    format: Annotated[str, option("table, json, or prompt (a block for a model's context).", "FORMAT")] = "table",
    budget: Annotated[int | None, option("The most tokens that the prompt block may take.", "TOKENS")] = None,
    include_weak: Annotated[bool, flag("--include-weak", "Also show the nearest results that do not answer.")] = False,
    batch: Annotated[
        str | None, option("Answer a JSON object a line (`text`, and options by name); - for stdin.", "FILE")
    ] = None,
    scheduler: Scheduler = None,
    **options: Any,
) -> int:
    """Recall memories by meaning and by keyword.

    It finds events and schemas, and needs no sleep first. A failure comes with the steps that resolved it.
    Filters apply before the cut to k. Equal texts show once, with a count.

    \b
    Example:
      deltacore query "why did the deploy fail?" --since 7d --explain
      deltacore query "user's preferences" --format prompt --budget 500
    """
    text = " ".join(options["text"] or ()) or None
    options |= {
        "text": text,
        "explain": explain,
        "format": format.lower(),
        "budget": budget,
        "include_weak": include_weak,
    }
    if batch is not None and text:
        raise UsageError("give either TEXT or --batch, not both")
    if batch is None and scheduler is not None:
        raise UsageError("one query gains nothing from a cluster; give --batch, or leave out --scheduler")
    _check_presentation(options)
    memory = call.open(scheduler=scheduler)
    if batch is not None:
        memory.query_batch([])  # so that a cluster that cannot be used is known before the first line
        return answer_groups(batch, partial(_answers, memory, options), _CLUSTER_GROUP if scheduler else 1)
    packet = memory.query(**_arguments(options))
    prompt = _prompt(packet, options)
    if call.json or options["format"] == "json":
        output.emit([_document(packet, prompt)])
    elif prompt is None:
        draw(packet, memory.short_ids, explain=explain, include_weak=include_weak)
    elif prompt:
        output.say(prompt)
    else:
        output.note("No memory fits the budget." if packet.results else "Nothing matches.")
    return 0


def _answers(memory: DeltaCore, options: dict[str, Any], requests: list[dict[str, Any]]) -> Iterator[object]:
    merged = [or_refusal(partial(_merged, options), request) for request in requests]
    packets = memory.query_batch(_arguments(request) for request in merged if isinstance(request, dict))
    for request in merged:
        if isinstance(request, Exception):
            yield request
        elif isinstance(packet := next(packets), UsageError):
            yield packet
        else:
            yield _document(packet, _prompt(packet, request))


def _merged(options: dict[str, Any], request: dict[str, Any]) -> dict[str, Any]:
    for name in request:
        if name in ("project", "agent", "user", "store", "now", "scheduler"):
            raise UsageError(f"{name} holds for the whole batch; give it as --{name}")
        if name not in options:
            advice = did_you_mean(name, options, "`deltacore query --help` lists them")
            raise UsageError(f"unknown option {quote(name)}; {advice}")
    merged = options | {name: value for name, value in request.items() if value is not None}
    merged["format"] = str(merged["format"]).lower()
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


def _arguments(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name not in _PRESENTATION}


def _prompt(packet: Packet, options: dict[str, Any]) -> str | None:
    if options["format"] != "prompt":
        return None
    budget = None if options["budget"] is None else int(options["budget"])
    return packet.to_prompt(budget, include_weak=str(options["include_weak"]).lower() == "true")


def _document(packet: Packet, prompt: str | None) -> dict[str, Any]:
    return packet.to_dict() | ({} if prompt is None else {"prompt": prompt})
