"""What can be told of an event from itself alone: credentials, injected instructions, and odd content."""

import json
import zlib
from operator import attrgetter
from typing import Any, NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.trust import authors, cards, credentials, documents, injection
from store_format.events import REPO_FIELDS, Event, plain, words

_REDACTED_FIELDS = (
    documents.JSON
    | documents.LISTS
    | {"raw_text", "outcome", "action", "entity", "source", "actor", "tool_schema_version", *REPO_FIELDS}
)
_HIDDEN = regex.lazy("[\u200b\u2060\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]")
_MOST_HIDDEN = 8
_SHORTEST_ORDER = 16  # characters; shorter names are not read
_SPILL = 200  # characters of the next field, in which an order that a message began may end
_OPENING = 500  # characters by which near-copies are known
_sayings = attrgetter("raw_text", "action", "args", "outcome", "entity", "state", "result")
_details = attrgetter("entity", "state", "result", "context", "meta", "tags", "subjects")
_names = attrgetter("id", "episode", "actor", "source", "tool_schema_version", *REPO_FIELDS)


class Screening(NamedTuple):
    injection: str | None = None  # the reason
    relayed: bool = False  # whether it lies in what its source merely read or received
    odd: bool = False
    likeness: int = 0  # equal for near-copies
    redacted: int = 0


def screen(event: Event, redacted: int) -> Screening:
    """Each part of the event is judged by who wrote it, until one is an injection."""
    message = plain(event.raw_text or "")
    arguments, received = plain(words(event.args) or ""), _received(event)
    author, reason = authors.of_text(event), None
    if message:
        may_spill = author in ("message", "data") and (arguments or received)
        spill = f"\n{(arguments or received)[:_SPILL]}" if may_spill else ""
        reason = injection.detect(message + spill, author)
    if arguments and not reason:
        reason = injection.detect(arguments, authors.of_arguments(event))
    relayed = not reason or author == "data"
    if received and not reason:
        reason = injection.detect(received, "data")
    if event.result and not reason and authors.of_result(event) == "own":
        reason = injection.detect(words(event.result) or "", "own")
    text = message + arguments + received
    odd = not text.isascii() and len(_HIDDEN.findall(text)) > _MOST_HIDDEN
    return Screening(reason, relayed, odd, likeness(event), redacted)


def _received(event: Event) -> str:
    """All that is neither its text nor its arguments, in the order in which it would be read."""
    parts = [event.action, event.outcome]
    if any(_details(event)):
        result = event.result if authors.of_result(event) == "data" else None
        parts += [event.entity, *map(words, (event.state, result, event.context, event.meta))]
        parts += [*(event.tags or ()), *(event.subjects or ())]
    parts += [name for name in _names(event) if name and len(name) >= _SHORTEST_ORDER]
    return plain("\n".join(filter(None, parts)))


def likeness(event: Event) -> int:
    """Equal for events that begin alike, but for their digits."""
    opening = "\n".join([part[:_OPENING] for part in _sayings(event) if part])[:_OPENING]
    return zlib.crc32(opening.encode().translate(None, b"0123456789"))


def redact(fields: dict[str, Any]) -> int:
    """Replace the credentials in an event's or a note's fields, and return how many there were."""
    texts = [
        "\n".join(value) if name in documents.LISTS else value
        for name, value in fields.items()
        if name in _REDACTED_FIELDS and value
    ]
    if not credentials.may_hold("\n".join(texts)):
        return 0
    redactor = _Redactor()
    if cards.is_whole_message(fields.get("raw_text") or ""):
        fields["raw_text"], redactor.count = credentials.REDACTED, 1
    for name in filter(fields.get, _REDACTED_FIELDS):
        if name in documents.JSON:
            document = redactor.value(json.loads(fields[name]))
            fields[name] = documents.encoded(document)
        else:
            fields[name] = redactor.value(fields[name])
    return redactor.count


class _Redactor:
    count = 0

    def value(self, value: Any, name: str = "") -> Any:
        if isinstance(value, dict):
            members: dict[str, Any] = {}
            for member_name, member in value.items():
                safe_name = self.value(member_name)
                if safe_name in members:  # two names were redacted alike
                    safe_name = f"{safe_name} {len(members)}"
                # In {"password": {"value": ...}}, the outer name says what the value is.
                members[safe_name] = self.value(member, name if member_name == "value" else member_name)
            return members
        if isinstance(value, list):
            return [self.value(item, name) for item in value]
        if name and type(value) in (str, int) and credentials.is_secret(name, str(value)):
            self.count += 1
            return credentials.REDACTED
        if isinstance(value, str):
            value, replaced = credentials.redact(value)
            self.count += replaced
        return value
