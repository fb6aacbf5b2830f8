"""mini-swe-agent's trajectories: chats in which a command may be a block of code, and the user the shell."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from deltacore_cli.core import regex
from deltacore_cli.readers import names
from deltacore_cli.readers.transcripts import chat, openai, results
from deltacore_cli.readers.transcripts.prompts import between, element
from deltacore_cli.readers.transcripts.steps import (
    Call,
    Entry,
    Json,
    Message,
    Recast,
    Result,
    Step,
    Turn,
    listed,
    members,
    objects,
    string,
)

_BLOCKS = (
    ("```mswea_bash_command", "\n```"),
    ("```bash", "\n```"),
    ("<mswea_bash_command>", "</mswea_bash_command>"),
)
_RETURN_CODE = regex.lazy(r"(?:<exception>.*+\s*+)?<returncode>(-?\d{1,10})</returncode>\s*+")
_USERS_WORDS = regex.lazy(r"(?:Interrupted by user|The user added a new task): ")
_REJECTION = regex.lazy(r"Commands? not executed\.(?: The user rejected your commands? with the following message:)?")
_FORMAT_ERROR = regex.lazy(r"Please always provide EXACTLY ONE action|Format error")


class _Run:
    """Follows the messages of a run, to know which command a message answers."""

    def __init__(self) -> None:
        self._command = ""
        self._has_task = False

    def steps(self, message: Json) -> Message:
        role = openai.role_of(message)
        if role == "system":
            self._command, self._has_task = "", False
        if _is_response(message):
            return [step for item in objects(message.get("output")) for step in openai.steps(item)]
        extra = members(message.get("extra"))
        steps = openai.steps(message)
        if any(isinstance(step, Call) for step in steps):
            return steps
        return [Recast(step, self._meant(step, extra)) for step in steps]

    def _meant(self, step: Step, extra: Json) -> Step | None:
        if isinstance(step, Result):
            return _result(step, extra)
        if not (isinstance(step, Turn) and step.actor in ("user", "assistant", "exit")):
            return step
        if step.actor == "assistant" or extra.get("actions"):  # a user may type a command too
            thought, self._command = _split(step.text)
            return replace(step, text=thought) if thought else None
        command, self._command = self._command, ""
        if self._has_task or step.actor != "user":
            return _answer(step, command, extra)
        self._has_task = True
        task = element(step.text, "pr_description") or between(step.text, "this issue:", "\nYou can execute bash")
        return replace(step, text=task or step.text)


class Trajectory(chat.Conversations):
    def __init__(self, path: Path | None = None) -> None:
        super().__init__(path)
        self._run = _Run()

    @staticmethod
    def recognises(value: Json) -> bool:
        is_named = string(value.get("trajectory_format")).startswith("mini-swe-agent")
        is_named |= "mini_version" in members(value.get("info"))
        return (is_named or any(map(_is_observation, objects(value.get("messages"))))) and not names.of_event(value)

    def read(self, value: Json) -> Iterator[Entry]:
        reply = {"role": "assistant", "content": ""}
        messages = [reply | message if _is_response(message) else message for message in listed(value.get("messages"))]
        return super().read(value | {"messages": messages})

    def steps(self, message: Json) -> Message:
        return self._run.steps(message)


class Messages(chat.Messages):
    """Its first releases saved only the list."""

    lines_are_events = True

    def __init__(self, path: Path | None = None) -> None:
        super().__init__(path)
        self._run = _Run()

    @staticmethod
    def recognises(value: Json) -> bool:
        return _is_observation(value) and chat.is_message(value)

    def steps(self, message: Json) -> Message:
        return self._run.steps(message)


def _is_response(message: object) -> bool:
    """A reply of the Responses API is saved whole."""
    return members(message).get("object") == "response"


def _is_observation(message: Json) -> bool:
    return message.get("role") == "user" and bool(_RETURN_CODE.match(string(results.shown(message.get("content")))))


def _split(reply: str) -> tuple[str, str]:
    """Its thought and its command."""
    for opening, closing in _BLOCKS:
        if command := between(reply, opening, closing):
            thought = reply.partition(opening)[0].rstrip() + reply.rpartition(closing)[2]
            return thought.strip().removeprefix("THOUGHT:").strip(), command
    return reply.strip(), ""


def _answer(turn: Turn, command: str, extra: Json) -> Step | None:
    """What follows a reply, in the user's name or as the run's exit."""
    if words := _USERS_WORDS.match(turn.text):
        return replace(turn, text=turn.text[words.end() :])
    if rejection := _REJECTION.match(turn.text):
        reason = turn.text[rejection.end() :].strip() if rejection[0].endswith(":") else ""
        if not command:
            return replace(turn, text=reason) if reason else None
        result = results.declined(Result("", None), reason)
    elif not command or extra.get("interrupt_type") == "FormatError" or _FORMAT_ERROR.match(turn.text):
        return replace(turn, actor="tool")
    else:
        result = _result(Result("", turn.text), extra)
    return Call("", "bash", {"command": command}, result, awaited=False, ts=turn.ts)


def _result(result: Result, extra: Json) -> Result:
    if extra.get("exception_info") == "action was not executed":
        return results.declined(result, "")
    text = string(results.shown(result.content))
    code, output = extra.get("returncode"), extra.get("raw_output")
    if stated := _RETURN_CODE.match(text):
        rest = text[stated.end() :]
        code, text = int(stated[1]), (element(rest, "output") or "") if rest.startswith("<output>") else rest
    if type(code) is not int:
        return result
    # The raw output may be of any length, where the model saw only its ends.
    is_whole = isinstance(output, str) and len(output) <= len(string(result.content))
    return replace(result, content=output if is_whole and not extra.get("exception_info") else text, exit_code=code)
