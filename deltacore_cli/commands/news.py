from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from deltacore_cli.commands import output
from deltacore_cli.commands.call import Call, command, option
from deltacore_cli.core import abbreviations, display

if TYPE_CHECKING:
    from rich.text import Text

    from deltacore_cli.news.records import News


@command
def news(
    call: Call,
    since: Annotated[str, option("The start of the period, or an age; 24h if absent.", "TIME")] = "24h",
    k: Annotated[int, option("How many; 20 if absent.", "N", "-k", min=1)] = 20,
) -> None:
    """Show what logs have never said before, and what has surged.

    The most pressing come first, each with an example. It needs no `sleep`.

    \b
    Example:
      deltacore news
      deltacore news --since 1h --json | jq -r 'select(.failure) | .pattern'
    """
    call.answer_list(call.open().news(since=since, k=k), _draw, "Nothing is new, and nothing has surged.")


def _draw(items: Sequence[News]) -> None:
    ids = abbreviations.shortened(item.id for item in items)
    rows = ((output.cell(item.kind, "bold"), f"{item.count:,}", _described(item, ids[item.id])) for item in items)
    output.table(["", "count", "what, and an example"], rows, wide=["what, and an example"])


def _described(item: News, id: str) -> Text:
    before = f" · {item.earlier:,} before" if item.earlier else ""
    example = display.brief(item.example, 200)
    return output.lines(
        output.cell(display.brief(item.pattern, 200), "red" if item.failure else ""),
        output.cell(example, "dim") if example != item.pattern else None,
        output.cell(f"{display.minute(item.first)}Z · {display.brief(item.source, 40)} · id {id}{before}", "dim"),
    )
