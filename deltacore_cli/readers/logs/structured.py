"""Lines of structured logs: slog, zap, pino, structlog, ECS, Serilog, journald, Docker, Google Cloud and their like."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.readers import names
from deltacore_cli.readers.logs import levels
from deltacore_cli.readers.records import Inferred
from store_format.events import Event

# Keys in lower case, without `_`, `-` and `.`; the best first.
_MESSAGES = ("message", "msg", "@m", "renderedmessage", "shortmessage", "textpayload", "@mt", "messagetemplate")
_LESSER_MESSAGES = ("log", "event", "body")  # which other records have too
_LEVELS = ("levelname", "severitytext", "level", "loglevel", "linelevel", "severity", "@l", "lvl", "priority")
_MARKS = frozenset({"@t", "@timestamp", "realtimetimestamp", "logname"})  # a log, with no level
_NESTED = ("jsonPayload", "fields")  # Google's, and Rust's tracing
_TRACES = ("@x", "exception", "excinfo", "stacktrace", "stack", "errorstacktrace", "traceback")
_ONLY_OF_EVENTS = frozenset({"raw_text", "episode"})
_OF_EVENTS = _ONLY_OF_EVENTS | {"args", "outcome", "exit_code", "result", "actor"}
_HOLE = regex.lazy(r"\{[@$]?(\w+)[^{}]*\}")


class _Keys(NamedTuple):
    """Where records with the same keys have each part."""

    messages: tuple[str, ...]
    levels: tuple[str, ...]
    traces: tuple[str, ...]
    time: str | None
    is_marked: bool
    has_event_fields: bool
    may_be_log: bool


def read(record: Mapping[Any, Any]) -> Inferred | None:
    """None if it is no line of a log. Its other fields, whatever their names, become the event's `context`."""
    if not _keys(tuple(record)).may_be_log:
        return None
    fields = _flattened(record)
    keys = _keys(tuple(fields))
    name = next((name for name in keys.messages if _text(fields[name])), None)
    level = next(filter(None, (levels.of_value(fields[name]) for name in keys.levels)), None)
    is_marked = keys.is_marked or is_relayed(fields)
    if names.of_event_or_note(record):
        is_log = bool(name and level and keys.time and not keys.has_event_fields)
    else:
        is_log = bool((level or is_marked) and (name or keys.time))
    if not is_log:
        return None
    message = _text(fields.pop(name)) if name else _instead_of_message(fields, keys)
    time = names.unwrapped_time(fields.pop(keys.time)) if keys.time else None
    if name and names.squeezed(name) in ("@mt", "messagetemplate"):
        message = _rendered(message, fields)
    trace = next((name for name in keys.traces if "\n" in _text(fields[name])), None)
    text = f"{message}\n{_text(fields.pop(trace))}" if trace else message
    return Inferred({"raw_text": text, "context": fields or None}, time, level, is_log=True)


def is_relayed(fields: Mapping[str, Any]) -> bool:
    """Whether Docker, journald or Google Cloud has wrapped a line that a program wrote."""
    return fields.get("stream") in ("stdout", "stderr") or "__REALTIME_TIMESTAMP" in fields or "logName" in fields


def plain_message(unknown: Mapping[str, Any]) -> str | None:
    """The key that has the text of an event which is no line of a log, and has no other."""
    keys = _keys(tuple(unknown)).messages
    return next((name for name in keys if names.squeezed(name) in _MESSAGES and _text(unknown[name])), None)


def level_in(fields: Mapping[Any, Any]) -> str | None:
    """Of an event. Only by name, as a `level` or `priority` of 1 may mean anything there."""
    values = (fields[name] for name in _keys(tuple(fields)).levels if "level" in name.lower())
    return next(filter(None, (levels.of_word(value) for value in values if isinstance(value, str))), None)


def is_logged(event: Event) -> bool:
    """Whether it has a level and no action: it reports, and attempted nothing."""
    return bool(event.meta and not event.action and level_in(json.loads(event.meta)))


@lru_cache(maxsize=256)
def _keys(keys: tuple[object, ...]) -> _Keys:
    spelled = {names.squeezed(key).replace(".", ""): key for key in reversed(keys) if isinstance(key, str)}

    def among(wanted: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(spelled[name] for name in wanted if name in spelled)

    is_marked = bool(_MARKS & spelled.keys())
    level_keys = among(_LEVELS)
    if not (is_marked or among(_LEVELS[:-1])):
        level_keys = ()  # a ticket has a `priority` too
    messages = among(_MESSAGES + _LESSER_MESSAGES)
    of_events = _ONLY_OF_EVENTS if "msg" in spelled else _OF_EVENTS  # only a logger writes `msg`
    return _Keys(
        messages=messages,
        levels=level_keys,
        traces=among(_TRACES),
        time=next(iter(among(names.TIMES)), None),
        is_marked=is_marked,
        has_event_fields=any(names.canonical(key) in of_events for key in spelled.values()),
        may_be_log=bool(messages or level_keys or is_marked),
    )


def _flattened(record: Mapping[Any, Any]) -> dict[Any, Any]:
    """With the parts that libraries nest brought to the top."""
    fields = dict(record)
    for name in _NESTED:
        if isinstance(fields.get(name), dict):
            fields = fields.pop(name) | fields
    for outer, inner in (("log", "level"), ("error", "stack_trace"), ("err", "stack")):
        if isinstance(nested := fields.get(outer), dict) and inner in nested:
            fields[outer] = {name: value for name, value in nested.items() if name != inner}
            fields.setdefault(inner, nested[inner])
    if isinstance(fields.get("t"), dict) and (letter := str(fields.get("s"))[:1]) in levels.LETTERS:  # MongoDB's
        fields.setdefault("level", levels.LETTERS[letter])
    return fields


def _text(value: object) -> str:
    if isinstance(value, list) and all(type(byte) is int and byte in range(256) for byte in value):
        value = bytes(value).decode(errors="replace")  # as journald gives a message with colours
    return value.rstrip() if isinstance(value, str) else ""


def _instead_of_message(fields: Mapping[str, Any], keys: _Keys) -> str:
    """A line may be nothing but fields. One that is relayed may be empty."""
    if keys.messages and is_relayed(fields):
        return ""
    told = (*keys.levels, *keys.traces, keys.time)
    return " ".join(f"{name}={value}" for name, value in fields.items() if name not in told)


def _rendered(template: str, fields: Mapping[str, Any]) -> str:
    nested = fields.get("Properties")
    values = nested if isinstance(nested, dict) else fields
    return _HOLE.sub(lambda hole: str(values.get(hole[1], hole[0])), template)
