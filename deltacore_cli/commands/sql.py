import math
from datetime import date, time
from decimal import Decimal
from itertools import islice
from typing import Annotated

from deltacore_cli.commands import output
from deltacore_cli.commands.call import Call, argument, command
from deltacore_cli.core import display

_SHOWN = 200
_UNWRAPPED = 30  # characters: a time, an id or a name is never broken
_GAP = 3


@command
def sql(call: Call, statement: Annotated[str, argument("One SELECT, in DuckDB's dialect.", "STATEMENT")]) -> None:
    """Run a read-only SQL query over the scope.

    The tables are events, notes, schemas, members, versions, links, concepts, rules and beliefs. They hold only
    what the scope may see, and no file can be read or written. `DESCRIBE events` lists a table's columns.

    \b
    Example:
      deltacore sql "SELECT action, avg(credit) FROM events GROUP BY 1"
    """
    rows = call.open().sql(statement)
    if call.json:
        output.emit(map(_plain, rows))
    elif shown := list(islice(rows, _SHOWN)):
        _draw(shown)
        if more := sum(1 for _ in rows):
            output.say(f"And {display.count(more, 'more row')}; --json prints all.")
    else:
        output.say("No rows.")


def _draw(rows: list[dict[str, object]]) -> None:
    """A table if every column can be read in it, and otherwise each row as a block of its own."""
    from rich import box
    from rich.cells import cell_len
    from rich.table import Column, Table

    headers, cells = list(rows[0]), [list(map(_shown, row.values())) for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(headers, *cells, strict=True)]
    console = output.console()
    if sum(min(width, _UNWRAPPED) + _GAP for width in widths) - _GAP <= console.width:
        columns = (
            Column(output.cell(header), no_wrap=width <= _UNWRAPPED, overflow="fold")
            for header, width in zip(headers, widths, strict=True)
        )
        table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for texts in cells:
            table.add_row(*map(output.cell, texts))
        console.print(table)
        return
    for number, row in enumerate(rows, 1):
        console.rule(f"row {number}", align="left", style="dim")
        output.fields((header, _shown(value)) for header, value in row.items() if value is not None)
    if empty := [header for header in headers if all(row[header] is None for row in rows)]:
        console.print(output.cell(f"Null in all these rows: {', '.join(empty)}.", "dim"))


def _shown(value: object) -> str:
    if isinstance(value, float):
        value = round(value, 4) if abs(value) >= 0.01 else float(f"{value:.3g}")
    return "" if value is None else display.inert(display.brief(str(_plain(value))))


def _plain(value: object) -> object:
    """A value that JSON can hold."""
    match value:
        case dict():
            return {name: _plain(item) for name, item in value.items()}
        case list() | tuple():
            return list(map(_plain, value))
        case date() | time():
            return value.isoformat().replace("+00:00", "Z")
        case bytes():
            return value.hex()
        case Decimal():
            return int(value) if value == value.to_integral_value() else float(value)
        case float():
            return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)
