from typing import Annotated

from deltacore_cli.commands import output
from deltacore_cli.commands.call import Call, command, flag


@command
def export(
    call: Call,
    all_projects: Annotated[bool, flag("--all-projects", "Export every project of the store.")] = False,
) -> None:
    """Print events and notes as JSONL that `ingest` reads back.

    \b
    Example:
      deltacore export --all-projects | gzip > memory.jsonl.gz
      deltacore ingest memory.jsonl.gz --store /srv/new
    """
    output.emit(call.open().export(all_projects=all_projects))
