from typing import Annotated

from deltacore_cli.commands.call import Call, argument, command, option


@command
def validate(
    call: Call,
    id: Annotated[str, argument("An event or a schema.", "ID")],
    status: Annotated[str, argument("validated, disputed, outdated or superseded.", "STATUS")],
    by: Annotated[str | None, option("The memory that disputes, updates or supersedes it.", "ID")] = None,
) -> None:
    """Mark a memory as validated, disputed, outdated or superseded.

    A validated memory ranks higher, and nothing said so far replaces it. A disputed one ranks lower, with a flag.
    An outdated one is the history of the event given with --by. A superseded one is kept but not recalled or
    learned from, and that is final.

    \b
    Example:
      deltacore validate note-12 outdated --by note-40
      deltacore validate note-12 validated
    """
    verdict = call.open().validate(id, status, by=by)
    call.report(verdict, f"{id} is now {verdict['status']}; it was {verdict['previous']}.")
