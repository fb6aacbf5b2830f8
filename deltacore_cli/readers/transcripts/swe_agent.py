"""SWE-agent's trajectories. Their history looks like a chat, but its user is the terminal."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from deltacore_cli.core import regex
from deltacore_cli.readers import names
from deltacore_cli.readers.transcripts import chat, openai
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
    objects,
    string,
)

_TERMINAL_PROMPT = regex.lazy(r"^(?:\(Open file: .*+\n)?(?:\(Current directory: .*+\n)?bash-\$\Z", re.MULTILINE)
_STEP = frozenset({"action", "observation", "response", "thought"})


class SweAgent(chat.Conversations):
    def __init__(self, path: Path | None = None) -> None:
        super().__init__(path)
        self._action = ""  # the last that was written as text, until its observation has come
        self._has_task = False

    @staticmethod
    def recognises(value: Json) -> bool:
        in_history = any({"role", "agent", "action"} <= message.keys() for message in objects(value.get("history")))
        in_steps = any(step.keys() >= _STEP for step in objects(value.get("trajectory")))
        return (in_history or in_steps) and not names.of_event(value)

    def read(self, value: Json) -> Iterator[Entry]:
        *entries, ending = super().read(value)
        yield from entries
        # The history ends before the last action is answered.
        for step in objects(value.get("trajectory"))[-1:] if "info" in value else ():
            if self._action and self._action == string(step.get("action")).strip():
                yield [self._observed(string(step.get("observation")))]
        yield ending

    def steps(self, message: Json) -> Message:
        if openai.role_of(message) == "system":
            self._action, self._has_task = "", False
        steps = [Recast(step, self._meant(step, message)) for step in openai.steps(message)]
        if openai.role_of(message) == "assistant" and not (message.get("tool_calls") or message.get("is_demo")):
            self._action = string(message.get("action")).strip()
        return steps

    def _meant(self, step: Step, message: Json) -> Step | None:
        if message.get("is_demo"):
            return None
        if isinstance(step, Result) and isinstance(step.content, str):
            return replace(step, content=_output(step.content))
        if not isinstance(step, Turn):
            return step
        if step.actor == "assistant":
            thought = string(message.get("thought", step.text)).strip()
            return replace(step, text=thought) if thought else None
        if self._action:
            return self._observed(step.text)
        if self._has_task:
            return replace(step, actor="tool")  # such as a complaint about the form of a reply
        self._has_task = True
        task = element(step.text, "pr_description") or between(step.text, "\nISSUE:\n", "\nINSTRUCTIONS:")
        return replace(step, text=task or step.text)

    def _observed(self, observation: str) -> Call:
        action, self._action = self._action, ""
        return Call("", "bash", {"command": action}, Result("", _output(observation)), awaited=False)


def _output(observation: str) -> str:
    return _TERMINAL_PROMPT.sub("", observation.rstrip().removeprefix("OBSERVATION:\n")).rstrip()
