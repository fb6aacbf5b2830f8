import signal
from typing import Annotated

from msgspec.structs import replace

from deltacore_cli.commands.call import Call, command, flag, option
from deltacore_cli.core import extras
from deltacore_cli.core.scope import DEFAULT_PROJECT


@command
def mcp(
    call: Call,
    source: Annotated[str, option("The source of all that it stores; `mcp` if absent.", "NAME")] = "mcp",
    allow_forget: Annotated[bool, flag("--allow-forget", "Offer the tool `forget`, within the scope.")] = False,
) -> None:
    """Serve the store to an MCP client, over stdin and stdout.

    The tools are brief, recall, fix, episodes, show, belief, check, remember, add_rule, reward and validate. The
    scope is the one given here, and no call can leave it. It needs the extra `mcp`.

    \b
    Example:
      claude mcp add deltacore -- deltacore mcp --store ~/memory --project shop
    """
    extras.require("mcp", "`deltacore mcp`")
    # Unless a project is named, an erasure covers all of them.
    bound = replace(call, project=DEFAULT_PROJECT) if call.project is None else call
    memory = bound.open(source=source)

    from deltacore_cli.serving.mcp_server.server import Server

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the SDK's reader would hold Ctrl-C up until the next line
    Server(memory, requester=source, erasure=allow_forget).run()
