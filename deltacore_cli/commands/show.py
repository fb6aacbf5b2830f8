import json
from typing import Annotated

from deltacore_cli.commands import output
from deltacore_cli.commands.call import Call, argument, command


@command
def show(call: Call, id: Annotated[str, argument("The memory's id, as `query` lists it.", "ID")]) -> None:
    """Show one memory in full: an event with its delta, a schema or a rule.

    \b
    Example:
      deltacore show deploy-41 --json
    """
    document = call.open().show(id)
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
