from typing import Annotated

from deltacore_cli.commands import output
from deltacore_cli.commands.call import Call, argument, command
from deltacore_cli.errors import UsageError

_SHOWN = 50


@command
def review(
    call: Call,
    id: Annotated[str | None, argument("An event; if absent, list those that are held.", "[ID]")] = None,
    decision: Annotated[str | None, argument("approve or reject.", "[DECISION]")] = None,
) -> None:
    """List held events, or approve or reject one.

    A held event is neither recalled nor learned from; --json lists each in full, with its trust score. Any event
    may be rejected: what was derived from it is then tainted, until the next sleep derives it again.

    \b
    Example:
      deltacore review
      deltacore review page-17 reject
    """
    if id is not None and decision is None:
        raise UsageError("say what to do with it: approve or reject")
    if id is not None and decision is not None:
        done = call.open().review(id, decision)
        call.report(done, f"{id} is {done['status']}.")
        return
    held = call.open().review_list()
    if call.json:
        output.emit(held)
    elif not held:
        output.say("Nothing is held.")
    else:
        rows = (
            [
                output.lines(
                    output.cell(
                        output.brief(f"{each['text']} → {each['result']}" if "result" in each else each["text"])
                    ),
                    output.cell(each["reason"], "yellow"),
                ),
                output.lines(output.cell(each["id"]), output.cell(each["source"], "dim")),
            ]
            for each in held[:_SHOWN]
        )
        output.table(["held event", "id, source"], rows, wide=["held event"])
        if len(held) > _SHOWN:
            output.say(f"And {len(held) - _SHOWN:,} more; --json prints all.")
