from typing import Annotated

from deltacore_cli.commands import output
from deltacore_cli.commands.call import Call, command, flag, group, option
from deltacore_cli.core import display

resident = group(
    """Start, stop and ask the process that keeps a store open.

    While it runs, commands and the hook skip their start-up, and give the same answers. The hook starts it, and it
    leaves when idle. Set DELTACORE_RESIDENT=0 to do without.

    \b
    Example:
      deltacore resident status
    """
)


@resident.command()
@command
def start(
    call: Call,
    idle_minutes: Annotated[float | None, option("Leave when idle so long; 15 if absent.", "N", min=0.01)] = None,
    foreground: Annotated[bool, flag("--foreground", "Be that process, as a service manager wants.")] = False,
) -> None:
    """Start the store's resident, unless it runs.

    \b
    Example:
      deltacore resident start --idle-minutes 120
    """
    from deltacore_cli.commands import run
    from deltacore_cli.serving.resident import control

    store, idle = call.open().path, idle_minutes or control.IDLE_MINUTES
    if foreground:
        control.serve(store, idle, run)
        return
    status = control.start(store, idle)
    call.report(status.to_dict(), f"The resident runs, as process {status.pid}.")


@resident.command()
@command
def stop(call: Call) -> None:
    """Stop the store's resident. It finishes the commands that it has begun.

    \b
    Example:
      deltacore resident stop
    """
    from deltacore_cli.serving.resident import control

    was = control.stop(call.open().path)
    summary = "The resident has been stopped." if was.running else "No resident was running."
    call.report({"running": False, "stopped": was.running}, summary)


@resident.command()
@command
def status(call: Call) -> None:
    """Say whether the store has a resident.

    \b
    Example:
      deltacore resident status --json
    """
    from deltacore_cli.serving.resident import control

    status = control.status(call.open().path)
    running = f"The resident runs as process {status.pid}, and has taken {display.count(status.commands, 'command')}."
    call.answer(status.to_dict(), lambda: output.say(running if status.running else "No resident is running."))
