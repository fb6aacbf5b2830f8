"""Codex's calls. In code mode the model calls only `exec`, with a script, and the real calls are told beside it."""

import shlex

from msgspec.structs import replace

from deltacore_cli.core import regex
from deltacore_cli.readers.shell import script
from deltacore_cli.readers.shell.outcome import INTERRUPTED, NOT_RUN, UNKNOWN
from deltacore_cli.readers.transcripts import results
from deltacore_cli.readers.transcripts.steps import Call, Json, Result, Time, first, members, string

# The items that are calls, as a stream and a rollout name them: the tool, and the field that holds its arguments.
_TOOLS = {
    **dict.fromkeys(("command_execution", "CommandExecution"), ("shell", "command")),
    **dict.fromkeys(("file_change", "FileChange"), ("apply_patch", "changes")),
    "web_search": ("web_search", "query"),
}
_MCP_CALLS = ("mcp_tool_call", "McpToolCall")
_SCRIPT_COMPLETED = "Script completed"
_SCRIPT_HEADER = r"(?:Script failed\nWall time .*+\nOutput:\s*+Script error:\s*+)?"
_REFUSED = regex.lazy(rf"{_SCRIPT_HEADER}(?:[\w ]{{1,20}} blocked by PreToolUse hook|[\w ]{{0,20}}rejected by user)")
_ABORTED = regex.lazy(rf"{_SCRIPT_HEADER}(?:Wall time: .*+\n)?aborted(?: by user|$)")


class Calls:
    """Those of one rollout."""

    def __init__(self) -> None:
        self._direct: set[str] = set()  # ids; each of these is also told as an item
        self._scripts: dict[str, Call] = {}  # those that have not ended, by id
        self._told: set[str] = set()  # the scripts among them that have made a call

    def made(self, call: Call, item: Json) -> list[Call]:
        call = replace(call, event_id=call.call_id)
        if item.get("type") == "custom_tool_call" and call.name == "exec":
            self._scripts[call.call_id] = call
            return []
        self._direct.add(call.call_id)
        return [call]

    def completed(self, item: Json, ts: Time) -> list[Call]:
        id, call = string(item.get("id")), of_item(item)
        if not call or id in self._direct:
            return []
        # A store may hold the script itself, from a reading that did not know its calls.
        script_id = next(reversed(self._scripts), "")
        self._told.add(script_id)
        return [replace(call, ts=ts, event_id=id, alias=script_id)]

    def answered(self, result: Result) -> list[Call | Result]:
        """A script is a step only if it tells what its calls do not: that it failed, or all that there is to know."""
        result = ended(result)
        if not (script := self._scripts.pop(result.call_id, None)):
            return [result]
        if string(results.shown(result.content)).startswith(_SCRIPT_COMPLETED):
            if script.call_id in self._told:
                return []
            if "tools." in string(script.args):  # it completes whatever their exit codes
                result = replace(result, stopped=UNKNOWN)
        return [replace(script, result=result, awaited=False)]


def of_item(item: Json) -> Call | None:
    """The call of a completed item, with its result."""
    kind = string(first(item, "type", "item_type"))
    if kind in _MCP_CALLS:
        name, args = f"mcp__{string(item.get('server'))}__{string(item.get('tool'))}", item.get("arguments")
    elif kind in _TOOLS:
        name, field = _TOOLS[kind]
        args = {field: _script(item.get(field)) if kind == "CommandExecution" else item.get(field)}
    else:
        return None
    answer, status, code = members(item.get("result")), item.get("status"), item.get("exit_code")
    content = first(item, "aggregated_output", "error", "stderr", "stdout") or answer.get("content")
    failed = results.failed_status(status) or answer.get("isError") is True or None
    result = Result("", content, failed, code if type(code) is int else None)
    return Call("", name, args, replace(result, stopped=NOT_RUN) if status == "declined" else result, awaited=False)


def ended(result: Result) -> Result:
    """A call that a hook or the user refused or stopped has not failed."""
    text = string(results.shown(result.content))
    return replace(result, stopped=NOT_RUN if _REFUSED.match(text) else INTERRUPTED if _ABORTED.match(text) else "")


def _script(command: object) -> object:
    if not isinstance(command, list):
        return command
    words = list(map(string, command))
    return script.script_of(words) or shlex.join(words)
