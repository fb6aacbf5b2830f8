from pathlib import Path

from msgspec.structs import replace

from deltacore_cli.readers.shell.outcome import INTERRUPTED, NOT_RUN
from deltacore_cli.readers.transcripts import cursor
from deltacore_cli.readers.transcripts.steps import Call, Json, Result, decoded, listed, members, string
from deltacore_cli.serving.hook.dialects.dialect import Dialect, text
from deltacore_cli.serving.hook.request import Moment, Reply, Request

_SHELL = "Shell"
_BEFORE_SHELL = "beforeShellExecution"  # the only event that can ask the user


class Cursor(Dialect):
    host = "cursor"
    moments = {
        "sessionStart": Moment.SESSION_START,
        "beforeSubmitPrompt": Moment.PROMPT,
        "preToolUse": Moment.BEFORE_CALL,
        _BEFORE_SHELL: Moment.BEFORE_CALL,
        "postToolUse": Moment.AFTER_CALL,
        "postToolUseFailure": Moment.AFTER_CALL,
        "afterAgentResponse": Moment.TURN_END,
        "sessionEnd": Moment.SESSION_END,
    }
    takes_context = frozenset({Moment.SESSION_START, Moment.BEFORE_CALL, Moment.AFTER_CALL})

    def request(self, payload: Json) -> Request | None:
        request = super().request(payload)
        return replace(request, gist=cursor.gist(request.call)) if request and request.call else request

    def session(self, payload: Json) -> str:
        return text(payload, "conversation_id") or super().session(payload)

    def folder(self, payload: Json) -> str:
        """A window with no folder open is in no repository."""
        root = string(next(iter(listed(payload.get("workspace_roots"))), ""))
        return text(payload, "cwd") or root or "/"

    def transcript(self, payload: Json) -> Path | None:
        """It holds no results, times or ids, so the requests tell more than it does."""
        return None

    def is_unattended(self, payload: Json) -> bool:
        return text(payload, "hook_event_name") != _BEFORE_SHELL

    def typed(self, payload: Json) -> str:
        return cursor.typed(text(payload, "prompt"))

    def proposed(self, payload: Json) -> Call:
        if payload["hook_event_name"] == _BEFORE_SHELL:
            return Call("", _SHELL, {"command": text(payload, "command")})
        return super().proposed(payload)

    def answer(self, payload: Json) -> str:
        return text(payload, "text")

    def ended(self, payload: Json, request: Request) -> Call:
        result = _failure(payload) if request.event == "postToolUseFailure" else _success(payload.get("tool_output"))
        return replace(self.proposed(payload), result=result)

    def response(self, request: Request, reply: Reply | None) -> Json:
        if request.moment is Moment.PROMPT:
            return {"continue": True}
        if reply and request.moment in (Moment.SESSION_START, Moment.AFTER_CALL):
            return {"additional_context": reply.context}
        if reply is None or reply.decision is None:
            return {}
        if reply.decision == "ask" and request.event == _BEFORE_SHELL:
            return {"permission": "ask", "user_message": reply.question, "agent_message": reply.context}
        if reply.decision == "ask" and request.call and request.call.name == _SHELL:
            return {}  # the event that can ask is still to come
        return {"permission": "deny", "agent_message": reply.context}


def _success(output: object) -> Result:
    """A command that exits with an error has still run, and so comes this way."""
    report = members(decoded(output))
    if type(code := report.get("exitCode")) is not int:
        return Result("", output, failed=False)
    printed = [string(report.get(stream)).rstrip() for stream in ("output", "stdout", "stderr")]
    return Result("", "\n".join(filter(None, printed)), exit_code=code)


def _failure(payload: Json) -> Result:
    if payload.get("is_interrupt"):
        return Result("", None, stopped=INTERRUPTED)
    if payload.get("failure_type") == "permission_denied":
        return Result("", None, stopped=NOT_RUN)
    return Result("", text(payload, "error_message"), failed=True)


DIALECT = Cursor()
