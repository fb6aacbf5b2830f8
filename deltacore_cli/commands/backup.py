from typing import Annotated

from deltacore_cli.commands.call import Call, argument, command


@command
def backup(call: Call, directory: Annotated[str, argument("A new or empty directory.", "DIR")]) -> None:
    """Copy the whole store, while it is in use.

    The copy is a store, as of one commit, and every file is verified on the way. A later `forget` does not
    reach it.

    \b
    Example:
      deltacore backup /backups/memory-$(date +%F)
    """
    size = call.open().backup(directory)
    call.report({"store": directory, "bytes": size}, f"Copied {size:,} bytes to {directory}")
