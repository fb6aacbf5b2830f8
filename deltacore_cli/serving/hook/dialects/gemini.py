from pathlib import Path

from msgspec.structs import replace

from deltacore_cli.readers.transcripts import gemini
from deltacore_cli.readers.transcripts.steps import Call, Json, members, objects, seconds, time_of
from deltacore_cli.serving.hook.dialects.dialect import Dialect, latest_lines, text
from deltacore_cli.serving.hook.request import Moment, Reply, Request


class Gemini(Dialect):
    host = "gemini"
    moments = {
        "SessionStart": Moment.SESSION_START,
        "BeforeAgent": Moment.PROMPT,
        "BeforeTool": Moment.BEFORE_CALL,
        "AfterTool": Moment.AFTER_CALL,
        "AfterAgent": Moment.TURN_END,
        "PreCompress": Moment.BEFORE_COMPACTION,
        "SessionEnd": Moment.SESSION_END,
    }

    can_ask = False  # in a script it would wait for an answer for ever, and a request does not say if it is in one

    def request(self, payload: Json) -> Request | None:
        request = super().request(payload)
        if request and request.moment in (Moment.PROMPT, Moment.SESSION_START):
            return replace(request, compacted=_last_summary(request.transcript))
        return request

    def moment(self, payload: Json) -> Moment | None:
        """An automatic PreCompress comes before every request to the model, whether or not anything is compacted."""
        moment = super().moment(payload)
        return None if moment is Moment.BEFORE_COMPACTION and payload.get("trigger") == "auto" else moment

    def typed(self, payload: Json) -> str:
        return gemini.typed(text(payload, "prompt"))

    def answer(self, payload: Json) -> str:
        return text(payload, "prompt_response")

    def ended(self, payload: Json, request: Request) -> Call:
        """The request gives the call no id. The transcript has one, from when the call was scheduled."""
        proposed, answer = self.proposed(payload), members(payload.get("tool_response"))
        error = members(answer.get("error")).get("message")
        response = {"error": error} if error else {"output": answer.get("llmContent")}
        message = next(latest_lines(request.transcript, '"toolCalls"'), {})
        for call in objects(message.get("toolCalls")):
            if (call.get("name"), call.get("args")) == (proposed.name, proposed.args) and not call.get("result"):
                ended = call | {"status": "error" if error else "success", "result": response}
                return _as_read(request, message | {"toolCalls": [ended]})
        return replace(proposed, result=gemini.ended(proposed.name, response))

    def response(self, request: Request, reply: Reply | None) -> Json:
        """Never nothing: Gemini CLI would then show the user whatever is on stderr."""
        if reply is None or request.moment is not Moment.BEFORE_CALL:
            return super().response(request, reply) or {}
        if reply.decision is None:
            return {}  # there is no way to tell the model before a call
        return {"decision": "deny", "reason": reply.context}


def _last_summary(transcript: Path | None) -> float | None:
    for message in latest_lines(transcript, gemini.END_OF_SUMMARY):
        parts = objects(message.get("content"))
        if message.get("type") == "user" and any(gemini.END_OF_SUMMARY in text(part, "text") for part in parts):
            return seconds(time_of(message))
    return None


def _as_read(request: Request, message: Json) -> Call:
    reader = gemini.Gemini()
    entries = reader.read({"sessionId": request.session, "projectHash": "", "messages": [message | {"type": "gemini"}]})
    return next(step for entry in entries if isinstance(entry, list) for step in entry if isinstance(step, Call))


DIALECT = Gemini()
