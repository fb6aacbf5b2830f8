import json
from typing import Annotated

from deltacore_cli.commands import output
from deltacore_cli.commands.call import Call, argument, command


@command
def show(call: Call, id: Annotated[str, argument("The memory's id, as `query` lists it.", "ID")]) -> None:
    """Show one memory in full.

    \b
    Example:
      deltacore show deploy-41 --json
    """
    document = call.open().show(id)
    shown = [
        (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        for name, value in document.items()
    ]
    call.answer(document, lambda: output.fields(shown))
