"""The names of an event's fields, however they are spelled."""

import re
from collections.abc import Mapping
from functools import lru_cache

from deltacore_cli.core.documents import EVENT_FIELDS, NOTE_TARGETS

# In order of precedence. Where a record has two names for one field, the later is kept in `meta`.
_ALIASES = {
    "text": "raw_text",
    "content": "raw_text",
    "timestamp": "ts",
    "time": "ts",
    "session": "episode",
    "role": "actor",
    "speaker": "actor",
}
# Other names of an event's time, squeezed; the best first. It stays in `meta` too.
TIMES = (
    *("ts", "timestamp", "time", "@timestamp", "@t", "realtimetimestamp", "asctime", "timemillis", "datetime"),
    *("eventtime", "occurredat", "loggedat", "sentat", "createdat", "created", "createtime", "date", "t"),
    *("instant", "timestampseconds"),
)


def unwrapped_time(value: object) -> object:
    """MongoDB, Log4j and Google give a time as an object."""
    if isinstance(value, dict):
        seconds, nanoseconds = (
            value.get("epochSecond", value.get("seconds")),
            value.get("nanoOfSecond", value.get("nanos", 0)),
        )
        if isinstance(seconds, int) and isinstance(nanoseconds, int):
            return seconds + nanoseconds / 1e9
        return value.get("$date", value)
    return value


def squeezed(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name.lower())


_FIELDS = {squeezed(name): name for name in EVENT_FIELDS} | _ALIASES
_PRECEDENCE = {name: rank for rank, name in enumerate(_FIELDS)}


def canonical(name: str) -> str | None:
    """The field that a key names: `Raw Text`, `rawText` and `TEXT` are all `raw_text`."""
    return _FIELDS.get(squeezed(name))


@lru_cache(maxsize=256)
def layout(keys: tuple[str, ...]) -> tuple[tuple[str, str | None], ...]:
    """Each key of a record with its field, best claim first. Records of one input mostly share their keys."""
    ranked = sorted(keys, key=lambda key: (_PRECEDENCE.get(squeezed(key), len(_FIELDS)), key not in EVENT_FIELDS))
    return tuple((key, canonical(key)) for key in ranked)


def of_event(record: Mapping[str, object]) -> bool:
    """Whether a record has the text or action of an event. In a transcript such a key holds an object, if anything."""
    return any(
        field in ("raw_text", "action") and record[key] is not None and not isinstance(record[key], dict)
        for key, field in layout(tuple(record))
    )


def of_plain_event(record: Mapping[str, object]) -> bool:
    """Whether a record is an event at a glance. One with `content` may be a message of a transcript."""
    return type(record.get("text") or record.get("raw_text") or record.get("action")) is str


def of_note(record: Mapping[str, object]) -> bool:
    return str(record.get("type")).strip().lower() in NOTE_TARGETS


def of_event_or_note(record: Mapping[str, object]) -> bool:
    return of_event(record) or of_note(record)
