from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

from deltacore_cli.commands import output
from deltacore_cli.commands.call import Call, argument, command, flag, group, option
from deltacore_cli.core import display

if TYPE_CHECKING:
    from deltacore_cli.recall.packet import Memory

Id = Annotated[str, argument("The rule.", "ID")]
Type = Annotated[str, argument("deny, require or prefer.", "TYPE")]
Text = Annotated[
    str, argument("The rule in words. Without --keyword or --action, it applies to the act that it names.", "TEXT")
]
Keywords = Annotated[list[str] | None, option("A word or phrase; any one of them will do.", "K")]
Action = Annotated[str | None, option("Only for this action.", "A")]
After = Annotated[str | None, option("For require: what must come first in the episode.", "A")]

rule = group(
    """List, add, approve and retire rules.

    A rule denies an action, requires something before it, or prefers it. Sleep learns them, `check` applies
    them, and yours outrank the learned ones. A user's standing instructions and declined calls are rules too,
    and give cautions.

    \b
    Example:
      deltacore rule list
    """
)


@rule.command("list")
@command
def list_all(
    call: Call,
    everything: Annotated[
        bool, flag("--all", "Also list candidates that are only observed, and rules that were retired or replaced.")
    ] = False,
) -> None:
    """List the rules in force or in review, strongest first.

    \b
    Example:
      deltacore rule list --all
    """
    hint = "" if everything else ", and --all lists candidates"
    if_empty = f"There are no rules yet. `deltacore sleep` learns them{hint}."
    call.answer_list(call.open().rule_list(include_all=everything), _draw, if_empty, _document)


@rule.command()
@command
def add(
    call: Call,
    type: Type,
    text: Text,
    keyword: Keywords = None,
    action: Action = None,
    after: After = None,
    priority: Annotated[int | None, option("The highest decides; 100 if absent.", "N")] = None,
) -> None:
    """Add a rule. It holds at once.

    \b
    Example:
      deltacore rule add deny "Never force-push" --keyword "push --force"
      deltacore rule add require "Test first" --action deploy --after run_tests
    """
    _report(call, call.open().rule_add(type, text, keyword=keyword, action=action, after=after, priority=priority))


@rule.command()
@command
def adopt(
    call: Call,
    type: Type,
    text: Text,
    keyword: Keywords = None,
    action: Action = None,
    after: After = None,
) -> None:
    """Add a rule that an agent sets for itself. It only cautions, and only that agent.

    \b
    Example:
      deltacore rule adopt deny "Never edit the lock file" --keyword uv.lock --agent coder
    """
    _report(call, call.open().rule_adopt(type, text, keyword=keyword, action=action, after=after))


@rule.command()
@command
def approve(call: Call, id: Id) -> None:
    """Put a candidate, or a rule in review or retired, fully in force.

    \b
    Example:
      deltacore rule approve r-77c0e1d2a9b3
    """
    _report(call, call.open().rule_approve(id))


@rule.command()
@command
def retire(call: Call, id: Id) -> None:
    """Take a rule out of force. Sleep does not bring it back.

    \b
    Example:
      deltacore rule retire r-77c0e1d2a9b3
    """
    _report(call, call.open().rule_retire(id))


def _report(call: Call, memory: Memory) -> None:
    document = _document(memory)
    call.report(document, f"{memory.id} {document['type']}, {memory.status}: {display.brief(memory.text)}")


def _document(memory: Memory) -> dict[str, Any]:
    common = {
        name: getattr(memory, name)
        for name in ("id", "kind", "text", "status", "action", "agent", "user", "repo", "confidence")
    }
    return common | (memory.rule or {}) | {"evidence": memory.provenance}


def _draw(rules: Sequence[Memory]) -> None:
    output.table(["type", "rule", "id"], map(_row, rules), wide=["rule"])


def _row(memory: Memory) -> list[object]:
    document = _document(memory)
    terms = {
        "action": document["action"],
        "keywords": ", ".join(document["keywords"]),
        "after": document["after"],
        "priority": document["priority"],
    }
    written = ""
    if document["origin"] in ("operator", "agent"):
        written = "; ".join(f"{name} {value}" for name, value in terms.items() if value)
    text = display.placed(memory.text, memory.repo)
    status = "yours" if written and memory.status == "hardened" else memory.status
    if document["origin"] not in ("operator", "learned"):
        status = document["origin"] if memory.status == "confirmed" else memory.status
        repeats = document["cases"] > 1 and f"{document['cases']} times"
        written = "; ".join(filter(None, (written, memory.user and f"of {memory.user}", repeats, memory.ts[:10])))
    return [
        output.lines(output.cell(document["type"]), output.cell(status, "dim")),
        output.lines(output.cell(display.brief(text)), output.cell(display.brief(written), "dim")),
        memory.id,
    ]
