"""Which tools are shells, and where each keeps its script."""

import re
import shlex

from deltacore_cli.core import regex
from deltacore_cli.readers.shell import script
from deltacore_cli.readers.transcripts.steps import Json, first, string

_SHELL_TOOL = regex.lazy(r"bash|shell|terminal|(?:exec|execute|run)_?(?:command|cmd)|(?:^|\.)exec$", re.IGNORECASE)


def command(tool: str, args: Json) -> str | None:
    """The script that a call ran, if its tool is a shell."""
    if tool == "code_execution_tool":  # Agent Zero's, which runs Python and Node.js too
        return string(args.get("code")) or None if args.get("runtime") == "terminal" else None
    command = first(args, "command", "cmd", "commands", "keystrokes") if _SHELL_TOOL.search(tool) else None
    if not isinstance(command, list):
        return string(command) or None
    words = list(map(string, command))
    return "\n".join(words) if "commands" in args else script.script_of(words) or shlex.join(words)
