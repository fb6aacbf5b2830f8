from typing import Annotated

from deltacore_cli.commands.call import Call, argument, command, option


@command
def validate(
    call: Call,
    id: Annotated[str, argument("An event or a schema.", "ID")],
    status: Annotated[str, argument("validated, disputed or superseded.", "STATUS")],
    by: Annotated[str | None, option("The memory that disputes or supersedes it.", "ID")] = None,
) -> None:
    """Mark a memory as validated, disputed or superseded.

    A validated memory ranks higher, and a disputed one lower, with a flag. A superseded one is kept but not
    recalled or learned from, and that is final.

    \b
    Example:
      deltacore validate note-12 superseded --by note-40
    """
    verdict = call.open().validate(id, status, by=by)
    call.report(verdict, f"{id} is now {verdict['status']}; it was {verdict['previous']}.")
