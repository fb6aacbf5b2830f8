"""What our plugin tells of Agent Zero's calls. Its results are a terminal's screen, or a sentence."""

import re

from deltacore_cli.core import regex
from deltacore_cli.readers.shell import outcome as shell
from deltacore_cli.readers.transcripts.steps import Call, Json, Result, members, string
from deltacore_cli.serving.hook.dialects.dialect import Dialect, text
from deltacore_cli.serving.hook.request import Moment, Reply, Request

_CODE_TOOL = "code_execution_tool"
_LONGEST_PROMPT = 500
_STILL_RUNNING = regex.lazy(r"\[SYSTEM: (?:Returning control|Potential dialog|Terminal session \S+ might)[^\]]*+\]\s*$")
_SHELL_PROMPT = regex.lazy(r"(?:\(\S+\) )?[\w.-]++@[^:\s]++:[^$#\n]*+[$#]\s*$")
_IPYTHON_ERROR = regex.lazy(r"^(?:\w+ +Traceback \(most recent|(?:Syntax|Indentation)Error: )", re.MULTILINE)
_REFUSAL = regex.lazy(
    r"error (?:reading|writing|patching) |unknown method '|Tool \S+ not found|(?:~~~json\s*)?\{\s*\"system_warning\""
)


class AgentZero(Dialect):
    host = "agent-zero"
    moments = {"tool_execute_after": Moment.AFTER_CALL}
    takes_context = frozenset()

    def ended(self, payload: Json, request: Request) -> Call:
        tool, args = self.proposed(payload).name, members(payload.get("tool_args"))
        return Call("", tool, args, _result(payload, tool, args))

    def response(self, request: Request, reply: Reply | None) -> None:
        return None


def _result(payload: Json, tool: str, args: Json) -> Result:
    said = text(payload, "result").strip()
    if payload.get("interrupted"):
        return Result("", None, stopped=shell.INTERRUPTED)
    if error := text(payload, "error"):
        return Result("", error, failed=True)
    if _REFUSAL.match(said):
        return Result("", said.partition("\n")[0] if said.startswith("Tool ") else said, failed=True)
    if tool != _CODE_TOOL:
        return Result("", said)
    if _STILL_RUNNING.search(said):
        return Result("", said, running=True)
    printed = _without_prompt(said)
    exit_code = code if type(code := payload.get("exit_code")) is int else None
    if args.get("runtime") == "terminal":
        outcome, exit_code = shell.judge(string(args.get("code")), printed, exit_code)
        return Result("", printed, outcome == shell.FAILED, exit_code, running=outcome == shell.RUNNING)
    has_raised = exit_code is None and _IPYTHON_ERROR.search(printed)
    return Result("", printed, True if has_raised else None, exit_code)


def _without_prompt(screen: str) -> str:
    prompt = _SHELL_PROMPT.search(screen, max(len(screen) - _LONGEST_PROMPT, 0))
    return screen[: prompt.start()].rstrip() if prompt else screen


DIALECT = AgentZero()
