import json
from functools import partial
from typing import Annotated

from deltacore_cli.commands import output, timeline
from deltacore_cli.commands.call import Call, argument, command, option
from deltacore_cli.core import abbreviations
from deltacore_cli.core.errors import NotFoundError, quote


@command
def show(
    call: Call,
    id: Annotated[str, argument("The memory's id, or its beginning.", "ID")],
    around: Annotated[int | None, option("Show an event among N neighbours on each side.", "N", min=0)] = None,
) -> None:
    """Show one event, schema or rule in full.

    An event comes with its delta and its trust score. For one that is held, use `review --json`.

    \b
    Example:
      deltacore show deploy-41 --json
      deltacore show deploy-41 --around 3
    """
    memory = call.open()
    if around is not None:
        events = memory.show(id, around=around)
        ids = memory.short_ids(event["id"] for event in events)
        draw = partial(timeline.draw, ids=ids, full=False, marked=abbreviations.meant(id, ids))
        call.answer_list(events, draw, "", dict)
        return
    try:
        document = memory.show(id)
    except NotFoundError:
        if any(held["id"] == id for held in memory.review_list()):
            raise NotFoundError(f"{quote(id)} is held; `deltacore review --json` shows it in full") from None
        raise
    parts = ("delta", "trust", "schema", "rule")
    flat = {name: value for name, value in document.items() if name not in parts}
    flat |= {
        name: value
        for part in parts
        for name, value in document.get(part, {}).items()
        if name not in (*flat, "trigger", "result")
    }
    shown = [
        (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        for name, value in flat.items()
        if value not in (None, [], {})
    ]
    call.answer(document, lambda: output.fields(shown))
