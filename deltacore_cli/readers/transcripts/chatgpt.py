"""The `conversations.json` of ChatGPT's export: a tree of messages for each conversation."""

from collections.abc import Iterator

from deltacore_cli.core import regex
from deltacore_cli.readers import names
from deltacore_cli.readers.transcripts import branches
from deltacore_cli.readers.transcripts.results import failed_status
from deltacore_cli.readers.transcripts.steps import (
    Call,
    Ending,
    Entry,
    Format,
    Heading,
    Json,
    Prompt,
    Result,
    Turn,
    Unread,
    first,
    listed,
    members,
    string,
)

_THOUGHTS = ("thoughts", "reasoning_recap")
_INSTRUCTIONS = ("user_profile", "user_instructions", "model_set_context")
_TEXTS = ("parts", "text", "result", "summary")
_CITATION = regex.lazy(r" ?(?:\ue200[^\ue200\ue201]*+\ue201|【\d[^【】]*+】)")


class ChatGpt(Format):
    @staticmethod
    def recognises(value: Json) -> bool:
        messages = (members(members(node).get("message")) for node in members(value.get("mapping")).values())
        is_conversation = any("author" in message for message in messages) or {"mapping", "current_node"} <= set(value)
        return is_conversation and not names.of_event(value)

    def read(self, value: Json) -> Iterator[Entry]:
        nodes = {id: members(node) for id, node in members(value.get("mapping")).items()}
        parents = {id: string(node.get("parent")) for id, node in nodes.items()}
        last = string(value.get("current_node"))
        if last not in nodes:
            last = max(reversed(nodes), key=lambda id: _time(members(nodes[id].get("message"))) or 0, default="")
        messages = [members(nodes[id].get("message")) for id in branches.leading_to(last, parents)]
        yield Heading(string(first(value, "conversation_id", "id")).strip(), ts=_time(value))
        for before, message, after in zip([{}, *messages], messages, [*messages[1:], {}], strict=False):
            # A tool may answer in several messages, of which the later ones are often empty.
            if message and (_role(message) != "tool" or _is_call(before) or _text(members(message.get("content")))):
                yield from _entries(message, is_answered=_role(after) == "tool")
        yield Ending()


def _entries(message: Json, *, is_answered: bool) -> Iterator[Entry]:
    content, metadata, role = members(message.get("content")), members(message.get("metadata")), _role(message)
    id, ts, text = string(message.get("id")), _time(message), _text(content)
    if instructions := "\n".join(filter(None, (string(content.get(name)) for name in _INSTRUCTIONS))):
        yield [Prompt(instructions, ts)]
    elif role == "tool":
        failed = failed_status(members(metadata.get("aggregate_result")).get("status"))
        failed = failed or content.get("content_type") == "system_error" or None
        yield [Result("", text, failed, ts=ts)]
    elif _is_call(message):
        yield [Call("", string(message["recipient"]), text, awaited=is_answered, ts=ts, event_id=id)]
    elif content.get("content_type") in _THOUGHTS or metadata.get("is_visually_hidden_from_conversation"):
        return
    elif role not in ("user", "assistant", "system") or content.keys().isdisjoint((*_TEXTS, *_INSTRUCTIONS)):
        yield Unread(1)
    elif text:
        yield [Prompt(text, ts) if role == "system" else Turn(role, _CITATION.sub("", text) or text, ts, id)]


def _text(content: Json) -> str:
    """A part that is an object is an image or a sound, or the words that were spoken."""
    spoken = (string(part) or string(members(part).get("text")) for part in listed(content.get("parts")))
    return ("\n".join(filter(None, spoken)) or string(first(content, *_TEXTS[1:]))).strip()


def _is_call(message: Json) -> bool:
    return _role(message) == "assistant" and string(message.get("recipient")) not in ("", "all")


def _role(message: Json) -> str:
    return string(members(message.get("author")).get("role"))


def _time(holder: Json) -> float | None:
    time = holder.get("create_time")
    return time if type(time) in (int, float) else None
