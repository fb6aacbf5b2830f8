"""Spans, from whichever way they were exported: OTLP JSON, Tempo, Jaeger, Zipkin, or an SDK's own dump."""

import base64
import re
from collections.abc import Iterator
from datetime import UTC, datetime

from msgspec import Struct

from deltacore_cli.core import regex
from deltacore_cli.readers.transcripts.steps import Json, first, listed, members, objects, string

LISTS = ("resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans", "instrumentationLibrarySpans")
_HOLDERS = (*LISTS, "spans", "data", "traces", "trace", "result")
_TRACE_ID = ("traceId", "traceID", "trace_id")
_SPAN_ID = ("spanId", "spanID", "span_id", "id")
_BASE64_ID = regex.lazy(r"[A-Za-z0-9+/]{11}=|[A-Za-z0-9+/]{22}==")
_LATEST = 4 * 10**15  # microseconds; the year 2096


class Span(Struct, frozen=True):
    trace: str
    id: str
    parent: str
    name: str
    start: int  # microseconds since 1970, or 0
    end: int
    attributes: Json
    events: list[tuple[str, Json]]
    error: str | None  # what went wrong, perhaps empty, if it failed


def within(value: Json, depth: int = 5) -> Iterator[Json]:
    """The spans of an export, which may be one span."""
    if first(_context(value), *_TRACE_ID) and first(_context(value), *_SPAN_ID) and "spans" not in value:
        if value.keys() & {"name", "operationName"}:
            yield value
    elif depth:
        for name in _HOLDERS:
            for inner in objects(value.get(name)) or objects([value.get(name)]):
                yield from within(inner, depth - 1)


def parse(span: Json) -> Span:
    attributes = _attributes(first(span, "attributes", "tags"))
    events = [
        (string(event.get("name")), _attributes(event.get("attributes"))) for event in objects(span.get("events"))
    ]
    for log in objects(span.get("logs")):
        fields = _attributes(log.get("fields"))
        events.append((string(fields.get("event")), fields))
    parent = first(span, "parentSpanId", "parent_span_id", "parent_id", "parentId") or next(
        (first(link, *_SPAN_ID) for link in objects([span.get("parent"), *listed(span.get("references"))])), None
    )
    start = _time(first(span, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", "timestamp"))
    duration = span["duration"] if type(span.get("duration")) is int and 0 < span["duration"] < _LATEST else 0
    return Span(
        _id(first(_context(span), *_TRACE_ID), 32),
        _id(first(_context(span), *_SPAN_ID), 16),
        _id(parent, 16),
        string(first(span, "name", "operationName")),
        start,
        _time(first(span, "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")) or start + duration,
        attributes,
        events,
        _error(span, attributes, events),
    )


def _context(span: Json) -> Json:
    context = members(first(span, "context", "spanContext"))
    return context if first(context, *_TRACE_ID) else span


def _id(value: object, digits: int) -> str:
    """In hexadecimal, so that two exports of one trace agree."""
    if type(value) is int:
        return f"{value:0{digits}x}"
    text = string(value)
    return base64.b64decode(text).hex() if _BASE64_ID.fullmatch(text) else text.lower().removeprefix("0x")


def _time(value: object) -> int:
    try:
        if isinstance(value, str) and not value.isdigit():
            moment = datetime.fromisoformat(value)
            return max(round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1e6), 0)
        if isinstance(value, list):
            seconds, nanoseconds = map(int, value)  # JavaScript's pair
            value = seconds * 10**9 + nanoseconds
        number = int(value) if isinstance(value, str | int | float) else 0
    except (ValueError, TypeError, OverflowError):
        return 0
    # The unit is the one that gives the latest time in this century.
    units = (number * 10**6, number * 10**3, number, number // 10**3)
    return next((time for time in units if 0 < time < _LATEST), 0)


def _attributes(given: object) -> Json:
    if isinstance(given, dict):
        return given
    return {string(pair.get("key")): _value(pair.get("value")) for pair in objects(given)}


def _value(value: object) -> object:
    """OTLP wraps each value in an object that names its type."""
    if not isinstance(value, dict):
        return value
    kind, inner = next(iter(value.items()), ("", None))
    if kind.startswith("array"):
        return [_value(item) for item in listed(members(inner).get("values"))]
    if kind.startswith("kvlist"):
        return _attributes(members(inner).get("values"))
    return int(string(inner)) if kind.startswith("int") and re.fullmatch(r"-?\d{1,19}", string(inner)) else inner


def _error(span: Json, attributes: Json, events: list[tuple[str, Json]]) -> str | None:
    status = members(span.get("status"))
    code = first(status, "code", "status_code") or span.get("status_code") or attributes.get("otel.status_code")
    flagged = attributes.get("error") not in (None, False, "false") or attributes.get("error.type")
    if not (flagged or string(code) == "2" or string(code).upper().endswith("ERROR")):
        return None
    raised = next((fields for name, fields in events if name == "exception"), {})
    causes = (
        first(status, "message", "description"),
        first(span | attributes, "status_message", "otel.status_description", "error.message"),
        first(raised, "exception.message", "exception.type"),
        first(attributes, "error.type", "error"),
    )
    return next(filter(None, map(string, causes)), "")
