import shlex
from typing import Annotated

from msgspec.structs import replace

from deltacore_cli.commands.call import Call, argument, command, option
from deltacore_cli.core import display
from deltacore_cli.serving.program import program


@command
def init(
    call: Call,
    directory: Annotated[str | None, argument("Where to make it; ./.deltacore if absent.", "[DIR]")] = None,
    domain: Annotated[str | None, option("Add starter schemas for coding or ops.", "NAME")] = None,
) -> None:
    """Make a store, and print its cron line.

    A DIR that is absent or empty becomes the store; any other gets a .deltacore inside. A store that is
    already there is left as it is.

    \b
    Example:
      deltacore init ~/agents/memory --domain coding
    """
    from deltacore_cli.schemas import priors

    if domain is not None:
        priors.load(domain.lower())  # before a store is made for nothing
    memory = replace(call, store=directory or call.store or ".").open(create=True)
    memory.monitor()  # an existing store must open
    sleep = [*program(), "sleep", "--if-due", "--quiet", "--store", str(memory.path), "--news"]
    cron = f"*/10 * * * * {shlex.join(sleep)}".replace("%", r"\%")
    zone = memory.config_get("time.timezone")
    if memory.created:
        summary = f"Its time zone is {zone}; `deltacore config set time.timezone NAME` changes it.\n"
    else:
        summary = f"There is already a store at {memory.path}\n"
    added = [] if domain is None else memory.add_priors(domain)
    if added:
        summary += f"It has {display.count(len(added), 'prior')} for {domain}.\n"
    call.report(
        {"store": str(memory.path), "created": memory.created, "timezone": zone, "priors": len(added), "cron": cron},
        f"{summary}To let it learn, add this line with `crontab -e`:\n{cron}",
    )
