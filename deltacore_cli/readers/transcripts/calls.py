"""From a call and its result to an event, for every transcript and for the hook."""

import re
import shlex

from deltacore_cli.core import fence
from deltacore_cli.readers.shell import script
from deltacore_cli.readers.transcripts import own_calls, results
from deltacore_cli.readers.transcripts.steps import Call, Json, Result, decoded, first, string

_SHELL_TOOL = re.compile(r"bash|shell|terminal|(?:exec|execute|run)_?(?:command|cmd)|(?:^|\.)exec$", re.IGNORECASE)


def event(call: Call) -> Json | None:
    """None for a call of DeltaCore itself."""
    given = decoded(call.args)
    args = given if isinstance(given, dict) else {} if given in (None, "", []) else {"input": given}
    if own_calls.is_ours(call, args):
        return None
    answer = _answer(call.result, command(call.name, args)) if call.result else {}
    return {"action": call.name, "args": args, **answer}


def command(tool: str, args: Json) -> str | None:
    """The script that a call ran, if its tool is a shell."""
    if tool == "code_execution_tool":  # Agent Zero's, which runs Python and Node.js too
        return string(args.get("code")) or None if args.get("runtime") == "terminal" else None
    command = first(args, "command", "cmd", "commands", "keystrokes") if _SHELL_TOOL.search(tool) else None
    if not isinstance(command, list):
        return string(command) or None
    words = list(map(string, command))
    return "\n".join(words) if "commands" in args else script.script_of(words) or shlex.join(words)


def _answer(result: Result, command: str | None) -> Json:
    if result.stopped:
        content, outcome, exit_code = results.shown(result.content), result.stopped, None
    else:
        content, outcome, exit_code = results.judge(result, command)
    if isinstance(content, str):
        content = fence.strip(content)
    if result.stopped and not content:
        return {"outcome": outcome}
    answer = {"result": "" if content is None else content, "outcome": outcome}
    return answer if exit_code is None else answer | {"exit_code": exit_code}
