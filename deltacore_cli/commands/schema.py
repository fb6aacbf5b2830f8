from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated

from deltacore_cli.commands import output
from deltacore_cli.commands.call import Call, argument, command, flag, group, option
from deltacore_cli.core import display
from deltacore_cli.recall.packet import listed_schema

if TYPE_CHECKING:
    from deltacore_cli.recall.packet import Memory

_SHOWN = 50
_LONGEST = 700  # characters

Id = Annotated[str, argument("The schema.", "ID")]

schema = group(
    """List, write and compose schemas.

    A schema says: when this happens, doing that tends to work. Sleep learns them, and you may write your own.

    \b
    Example:
      deltacore schema list
    """
)


@schema.command("list")
@command
def list_all(
    call: Call,
    limit: Annotated[int | None, option("The first N; 50, or all with --json.", "N", "-n", "--limit", min=1)] = None,
    everything: Annotated[bool, flag("--all", "Also list those that only count events, as --json does.")] = False,
    include_synthetic: Annotated[bool, flag("--include-synthetic", "Also list sleep's hypotheses.")] = False,
    include_deltas: Annotated[bool, flag("--include-deltas", "Give all events of each, not the last three.")] = False,
) -> None:
    """List schemas: written ones, then those that tell most.

    \b
    Example:
      deltacore schema list -n 10
    """
    most = limit or (None if call.json else _SHOWN + 1)  # one more tells whether there are more
    schemas = call.open().schema_list(limit=most, include_synthetic=include_synthetic, include_deltas=include_deltas)
    if_empty = "There are no schemas yet; `deltacore sleep` learns them from events that recur."
    call.answer_list(schemas, partial(_draw, shown=limit or _SHOWN, everything=everything), if_empty, listed_schema)


@schema.command()
@command
def put(
    call: Call,
    pattern: Annotated[str | None, option("When it applies.", "TEXT")] = None,
    decision: Annotated[str | None, option("What to do then.", "TEXT")] = None,
    id: Annotated[str | None, option("Reword this schema, instead of writing a new one.", "ID")] = None,
) -> None:
    """Write a schema. The same pattern again makes a new version.

    \b
    Example:
      deltacore schema put --pattern "disk is full" --decision "prune old images"
    """
    _report(call, call.open().schema_put(pattern=pattern, decision=decision, id=id))


@schema.command()
@command
def history(call: Call, id: Id) -> None:
    """List a schema's versions, oldest first.

    \b
    Example:
      deltacore schema history s-5f1c09a7be42
    """
    versions = call.open().schema_history(id)
    if call.json:
        output.emit(entry.to_dict() for entry in versions)
    else:
        rows = (
            [entry.version, display.minute(entry.ts), entry.change, display.brief_prose(entry.text)]
            for entry in versions
        )
        output.table(["version", "when (UTC)", "change", "schema"], rows, wide=["schema"])


@schema.command()
@command
def rollback(
    call: Call,
    id: Id,
    version: Annotated[int | None, argument("The version; the one before if absent.", "[VERSION]")] = None,
) -> None:
    """Return a schema to an earlier version.

    A learned version then holds until the schema has twice the support that it has now.

    \b
    Example:
      deltacore schema rollback s-5f1c09a7be42 2
    """
    _report(call, call.open().schema_rollback(id, version))


@schema.command()
@command
def compose(
    call: Call,
    ids: Annotated[list[str], argument("Two or more schemas, in order.", "ID...")],
    form: Annotated[str, option("sequence, parallel, or conditional (if one fails, the next).", "FORM")] = "sequence",
) -> None:
    """Join schemas into a procedure.

    \b
    Example:
      deltacore schema compose s-5f1c09a7be42 s-0b77e31c9d10 --form conditional
    """
    _report(call, call.open().schema_compose(ids, form=form))


def _report(call: Call, memory: Memory) -> None:
    call.report(listed_schema(memory), f"{memory.id}: {display.brief_prose(memory.text)}")


def _draw(schemas: Sequence[Memory], shown: int, *, everything: bool) -> None:
    telling = schemas if everything else list(filter(_tells, schemas)) or schemas
    rows = (
        [
            number,
            output.lines(output.cell(display.brief_prose(memory.text, _LONGEST)), output.cell(_details(memory), "dim")),
        ]
        for number, memory in enumerate(telling[:shown], 1)
    )
    output.table(["", ""], rows)
    if len(telling) > shown:
        output.say("There are more; -n shows them.")
    elif len(telling) < len(schemas):
        output.say("The rest only count events; --all lists them.")


def _tells(memory: Memory) -> bool:
    assert memory.schema is not None
    return memory.schema["origin"] != "learned" or memory.schema["worth"] > 0


def _details(memory: Memory) -> str:
    schema = memory.schema
    assert schema is not None
    marks = (schema["origin"], schema["reliability"], memory.status)
    unusual = [mark for mark in marks if mark not in ("learned", "nominal", "unreviewed")]
    places = (memory.repo and f"in {memory.repo}", memory.user and f"user {memory.user}")
    return ", ".join(filter(None, (memory.id, *places, f"last seen {memory.ts[:10]}", *unusual)))
