"""What can be told of an event from itself alone: credentials, injected instructions, and odd content."""

import json
import re
import zlib
from itertools import chain
from typing import Any, NamedTuple

from deltacore_cli.trust import credentials, injection
from store_format.events import JSON_FIELDS, Event, words

_REDACTED = (
    "raw_text",
    "outcome",
    "action",
    "entity",
    "source",
    "actor",
    "tool_schema_version",
    "detail",
    *JSON_FIELDS,
)
_HIDDEN = re.compile("[\u200b\u2060\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]")
_MOST_HIDDEN = 8
_LISTS = ("tags", "subjects", "causes")


class Screening(NamedTuple):
    injection: str | None = None  # the reason
    relayed: bool = False  # whether it lies in what came back, so that its source may merely have read it
    odd: bool = False
    likeness: int = 0  # equal for near-copies
    redacted: int = 0


def screen(event: Event, redacted: int) -> Screening:
    passage = event.passage
    names = (event.id, event.episode, event.actor, event.source, event.tool_schema_version)
    rest = (
        event.labels,
        words(event.meta),
        *(event.subjects or ()),
        *(name for name in names if name and len(name) > 15),
    )
    text = "\n".join([passage, *filter(None, rest)])
    reason = injection.detect(text)
    relayed = bool(reason and event.result and injection.detect(words(event.result) or ""))
    odd = not text.isascii() and len(_HIDDEN.findall(text)) > _MOST_HIDDEN
    return Screening(reason, relayed, odd, likeness(passage), redacted)


def likeness(passage: str) -> int:
    return zlib.crc32(passage[:500].encode().translate(None, b"0123456789"))


def redact(fields: dict[str, Any]) -> int:
    """Replace the credentials in an event's or a note's fields, and return how many there were."""
    lists = filter(None, map(fields.get, _LISTS))
    if not credentials.may_hold("\n".join(chain(filter(None, map(fields.get, _REDACTED)), *lists))):
        return 0
    redactor = _Redactor()
    for name in filter(fields.get, _REDACTED):
        if name in (*JSON_FIELDS, "detail"):
            fields[name] = json.dumps(
                redactor.value(json.loads(fields[name])), ensure_ascii=False, sort_keys=True, separators=(",", ":")
            )
        else:
            fields[name] = redactor.value(fields[name])
    fields |= {name: redactor.value(fields[name]) for name in filter(fields.get, _LISTS)}
    return redactor.count


class _Redactor:
    count = 0

    def value(self, value: Any, name: str = "") -> Any:
        if isinstance(value, dict):
            members: dict[str, Any] = {}
            for own, item in value.items():
                safe = self.value(own)
                members[f"{safe} {len(members)}" if safe in members else safe] = self.value(
                    item, name if own == "value" else own
                )
            return members
        if isinstance(value, list):
            return [self.value(item, name) for item in value]
        if name and type(value) in (str, int) and credentials.is_secret(name, str(value)):
            self.count += 1
            return "[REDACTED]"
        if isinstance(value, str):
            value, found = credentials.redact(value)
            self.count += found
        return value
