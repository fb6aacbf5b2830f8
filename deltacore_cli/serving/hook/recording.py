"""What is stored of a prompt or a tool call: a bounded event, with nothing in it that was recalled."""

import json
import re
from itertools import islice
from typing import Any

from deltacore_cli import fence
from deltacore_cli.engine import DeltaCore
from deltacore_cli.errors import DeltaCoreError
from deltacore_cli.serving.briefs import SIGNATURE, excerpt, spelled
from deltacore_cli.serving.hook.request import AFTER, BEFORE, PROMPT, Request, whole
from deltacore_cli.trust import credentials

# In characters of JSON.
TEXT, ARGUMENTS, RESULT = 4000, 8000, 4000

_PER_MEMBER = 16  # characters of room that earn a list or an object one member
_DEEPEST = 12
_MARGIN = 20_000  # longer than any credential

_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (\d{1,3})\b")
_OUR_ANSWER = re.compile(rf'notice\\*": ?\\*"{SIGNATURE}')  # whatever name the server was given
_OUR_COMMAND = re.compile(r"""(?:^|[\s;&|(/'"])deltacore(?:_cli)?['"]? +[a-z]""")


def record(memory: DeltaCore, request: Request) -> None:
    if (event := _event(request)) is None:
        return
    # A prompt has loaded the model already. For a call it would be a cost, so its vector is left to sleep.
    report = memory.ingest(event | {"episode": request.session}, defer_embedding=request.event != PROMPT)
    if report.refusals:
        raise DeltaCoreError(f"the event was not stored: {report.refusals[0].error}")


def bounded(value: Any, size: int) -> Any:
    """The value, with its longest texts and lists cut until its JSON fits."""
    room = size
    while len(json.dumps(cut := _cut(value, room, _DEEPEST), ensure_ascii=False)) > size and room:
        room = room * 2 // 3
    return cut


def _event(request: Request) -> dict[str, Any] | None:
    if request.event == PROMPT:
        text = bounded(request.prompt, TEXT)
        return {"text": text, "actor": "user"} if text.strip() else None
    if request.event == BEFORE or _is_ours(request):
        return None
    call = {"id": request.call_id, "action": request.tool, "args": bounded(request.input, ARGUMENTS)}
    if request.interrupted:  # which says nothing of whether it works
        return call | {"outcome": "interrupted"}
    if request.event == AFTER:
        return call | {"outcome": "succeeded", "result": bounded(_output(request.response), RESULT)}
    code = _EXIT_CODE.match(request.error)
    ending = {"exit_code": int(code[1])} if code and int(code[1]) else {"outcome": "failed"}
    return call | ending | {"result": bounded(request.error, RESULT)}


def _is_ours(request: Request) -> bool:
    """Storing a call of DeltaCore would count a memory twice, or keep the very name that it had erased."""
    if request.tool.startswith("mcp__"):
        return request.calls_our_server or bool(_OUR_ANSWER.search(spelled(request.response)))
    command = request.input.get("command") if isinstance(request.input, dict) else None
    return isinstance(command, str) and bool(_OUR_COMMAND.search(command))


def _output(response: Any) -> Any:
    """What a shell printed, without the flags around it; or any other response, without its copy of a whole file."""
    match response:
        case {"stdout": str(out), "stderr": str(err)}:
            return "\n".join(filter(None, (out, err)))
        case dict():
            return {name: value for name, value in response.items() if name not in ("originalFile", "structuredPatch")}
    return response


def _cut(value: Any, room: int, depth: int) -> Any:
    members = room // _PER_MEMBER if depth else 0
    match value:
        case str():
            return _cut_text(value, room)
        case list():
            return [_cut(item, room, depth - 1) for item in value[:members]]
        case dict():
            return {_cut_text(name, room): _cut(item, room, depth - 1) for name, item in islice(value.items(), members)}
    return value


def _cut_text(text: str, room: int) -> str:
    text = whole(fence.strip(excerpt(text, room + 2 * _MARGIN)))
    # Half of a credential is no longer known for one, so these are redacted before the cut.
    return text if len(text) <= room else excerpt(credentials.redact(text)[0], room)
