"""Conversations of OpenAI or Anthropic messages: held in one object, or a message a record."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from deltacore_cli.core import regex
from deltacore_cli.core.errors import quote
from deltacore_cli.readers import names
from deltacore_cli.readers.records import RefusedError
from deltacore_cli.readers.transcripts import openai
from deltacore_cli.readers.transcripts.steps import (
    Call,
    Ending,
    Entry,
    Format,
    Heading,
    Json,
    Message,
    Prompt,
    first,
    listed,
    members,
    objects,
    string,
    time_of,
)
from store_format import users

_LISTS = ("messages", "traj", "trajectory", "conversation", "history", "input", "prompt")
_REPLIES = ("output", "completion")
_EPISODE = ("episode", "session", "session_id", "sessionId", "conversation_id", "conversationId", "thread_id")
_LABEL = regex.lazy(r"(?:\w+_)?id|\w+Id|trial|seed")
_OF_A_MESSAGE = frozenset({"role", "content", "id", "ts", "time", "timestamp", "user"})


def is_message(value: Json) -> bool:
    """One that also has a field of an event, such as `outcome` or `episode`, was written as an event."""
    return openai.role_of(value) in openai.ROLES and all(
        field is None or name in _OF_A_MESSAGE for name, field in names.layout(tuple(value))
    )


class _Chat(Format):
    """An agent that writes more into its messages than their roles say has a format that reads them its own way."""

    def steps(self, message: Json) -> Message:
        return openai.steps(message)


class Conversations(_Chat):
    """A saved conversation, a request, a response, or a request with its response."""

    @staticmethod
    def recognises(value: Json) -> bool:
        return not names.of_event(value) and any(map(_holds_messages, _exchange(value)))

    def read(self, value: Json) -> Iterator[Entry]:
        asked, replies = _exchange(value)
        yield Heading(
            string(first(value, *_EPISODE)).strip(),
            labels={name: label for name, label in value.items() if _LABEL.fullmatch(name) and string(label)},
            scope={name: value[name] for name in ("project", "agent", "source") if isinstance(value.get(name), str)}
            | _user(value, _request(value), *objects(asked)),
            ts=time_of(value),
            resends=bool(replies) and any(map(_is_reply, objects(asked))),
        )
        if prompt := openai.steps({"role": "system", "content": first(_request(value), "system", "instructions")}):
            yield prompt
        for number, message in enumerate(asked + replies, 1):
            if isinstance(message, dict) and (openai.role_of(message) or string(message.get("type"))):
                yield self.steps(message)
                yield from openai.unread(message)
            else:
                yield RefusedError(f"its message {number} has no role: {quote(message)}")
        holders = (value, *(members(value.get(name)) for name in ("reward_info", "metadata", "info")))
        reward = next((holder["reward"] for holder in holders if holder.get("reward") is not None), None)
        yield Ending(reward, ongoing=bool(replies), final=bool(members(value.get("info")).get("exit_status")))


class Messages(_Chat):
    """A message is also a plain event, so only the call of a tool shows that messages are a transcript."""

    def __init__(self, path: Path | None = None) -> None:
        super().__init__(path)
        self._heading = Heading()
        self._opening: Prompt | None = None
        self._begun = False
        self._users: dict[str, Mapping[str, str]] = {}  # of each episode: a reply need not name its user again

    @staticmethod
    def recognises(value: Json) -> bool:
        if "role" not in value:
            return openai.is_item(value) and not names.of_event(value)
        if isinstance(value.get("content"), str) and "tool_calls" not in value and "function_call" not in value:
            return False
        return is_message(value) and any(isinstance(step, Call) for step in openai.steps(value))

    def accepts(self, value: Json) -> bool:
        return is_message(value) or ("role" not in value and "type" in value and _says_nothing_else(value))

    def read(self, value: Json) -> Iterator[Entry]:
        steps = openai.steps(value)
        episode, user = string(first(value, *_EPISODE)).strip(), _user(value)
        if episode and episode != self._heading.episode:
            self._heading = Heading(episode, scope=user or self._users.get(episode, {}))
        elif user:
            self._heading = Heading(self._heading.episode, scope=user)
        self._users[self._heading.episode] = self._heading.scope
        prompt = Prompt(steps[0].text) if steps and isinstance(steps[0], Prompt) else None
        if not self._begun:
            self._opening, self._begun = prompt, True
        elif prompt and prompt == self._opening and not self._heading.episode:
            yield Ending()  # conversations that were written one after another
        yield self._heading
        yield self.steps(value)
        yield from openai.unread(value)


def _user(*holders: Json) -> dict[str, str]:
    """As a part of a scope: the first user that any of them names."""
    user = next(filter(None, map(users.named_in, holders)), None)
    return {"user": user} if user else {}


def _says_nothing_else(item: Json) -> bool:
    return (openai.is_item(item) and not isinstance(item.get("action"), str)) or not names.of_event_or_note(item)


def _request(value: Json) -> Json:
    inner = members(first(value, "request", "body", "params"))
    return inner if inner.keys() & set(_LISTS) else value


def _holds_messages(value: object) -> bool:
    """A `type` of `system` or `tool` shows nothing by itself: a plain event may have one."""
    return any(
        (openai.role_of(message) and ("role" in message or message["type"] in ("human", "ai")))
        or openai.is_item(message)
        for message in objects(value)
    )


def _is_reply(message: Json) -> bool:
    return openai.role_of(message) == "assistant" or string(message.get("type")).endswith("_call")


def _exchange(value: Json) -> tuple[list[object], list[object]]:
    """The messages that were sent, and those of the response."""
    request, response = _request(value), members(value.get("response")) or value
    response = members(response.get("body")) or response
    replies = [
        *next((response[name] for name in _REPLIES if _holds_messages(response.get(name))), ()),
        *(choice["message"] for choice in objects(response.get("choices"))[:1] if "message" in choice),
        *([response] if response is not value and "role" in response else ()),
    ]
    if asked := next((listed(request[name]) for name in _LISTS if _holds_messages(request.get(name))), None):
        return asked, replies
    text = first(request, "input", "prompt")
    return [{"role": "user", "content": text}] if replies and isinstance(text, str) else [], replies
