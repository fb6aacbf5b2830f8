"""A log as events: one for each line, or for a trace with the line that announced it."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec import Struct

from deltacore_cli.core import regex
from deltacore_cli.readers import json_reader
from deltacore_cli.readers.logs import gist, headers, levels, stamps, structured, traces
from deltacore_cli.readers.records import HOLD_TICKS, Dating, Inferred, Piece, Record, RefusedError, check_text
from deltacore_cli.trust import private

_TICKS_WITHIN_TRACE = 10 * HOLD_TICKS  # for one that is plainly unfinished
_JSON_OPENING = regex.lazy(r'\s*+[\[\s]*+[{"#/]')  # or of a comment before it
_OF_PYTHON = regex.lazy(r"(?:DEBUG|INFO|WARNING|ERROR|CRITICAL):[\w.]++:")  # its default layout, which has no time
_GRAVE = ("warning", *levels.FAILURES)


class _Line(NamedTuple):
    number: int
    text: str
    message: str
    time: object = None
    level: str | None = None
    has_header: bool = False  # of its own. A relay such as syslog or Docker puts one on every line of a trace
    context: dict[str, Any] | None = None
    container: str = ""


class _Entry(Struct):
    first: _Line
    texts: list[str]
    size: int
    trace: traces.Trace | None = None
    has_frames: bool = False

    @property
    def may_go_on(self) -> bool:
        return bool(self.trace or self.first.level in _GRAVE or _is_half_of_java_header(self.first))

    def takes(self, line: _Line) -> bool:
        """A line with a level of its own begins another entry."""
        if (line.has_header and line.level) or line.container != self.first.container:
            return False
        if self.trace and self.trace.takes(line.message):
            return True
        if traces.opens(line.message):
            if self.trace:
                return not self.has_frames and self._goes_on_with(line)
            self.trace = traces.Trace(line.message)
            return True
        if self._goes_on_with(line):
            return True
        if self.trace and self.has_frames:
            return False
        if _is_half_of_java_header(self.first) and line.level and len(self.texts) == 1:
            self.first = self.first._replace(level=line.level)
            return True
        is_indented = self.first.time is not None and line.message[:1].isspace()
        return is_indented or traces.is_frame(line.message) or not line.message.strip()

    def _goes_on_with(self, line: _Line) -> bool:
        """Where a logger puts a header on each entry, a line with none is the rest of an error's message."""
        is_loggers = self.first.has_header and self.first.level in levels.FAILURES and self.first.context is None
        return is_loggers and not (line.has_header or line.level or line.context)

    def add(self, line: _Line) -> None:
        self.texts.append(line.message)
        self.size += len(line.message.encode()) + 1
        if traces.is_frame(line.message):
            self.has_frames, self.trace = True, self.trace or traces.Trace("")


def is_log(line: str) -> bool:
    """Whether an input that begins so is one."""
    if record := _object(line):
        return structured.read(record) is not None
    return not _JSON_OPENING.match(line) and bool(
        headers.split(line).stamp or traces.opens(line) or _OF_PYTHON.match(line)
    )


def read(pieces: Iterable[Piece], limit: int, dating: Dating, *, with_events: bool = False) -> Iterator[Record]:
    """`with_events` takes any other JSON object for an event, and not for a line of text."""
    visible, entry = private.Lines(), None
    last_time: object = None  # which a line with none takes, unless it came later
    ticks = 0
    for piece in pieces:
        line: _Line | list[Record] | None = None
        if not piece.text:
            ticks, last_time = ticks + 1, None
            is_unfinished = entry and entry.trace and entry.trace.awaits_end
            if ticks < (_TICKS_WITHIN_TRACE if is_unfinished else HOLD_TICKS):
                continue
        elif piece.starts:
            ticks, line = 0, _parsed(piece, visible.public(piece.text).rstrip(), limit, dating, with_events)
        if entry and isinstance(line, _Line) and entry.size + len(piece.text) <= limit and entry.takes(line):
            entry.add(line)
            continue
        if entry:
            yield _record(entry, last_time)
        entry = None
        if isinstance(line, list):
            yield from line
        elif line and line.text.strip():
            last_time = line.time or last_time
            entry = _Entry(line, [line.text], len(piece.text))
            entry.trace = traces.Trace(line.message) if traces.opens(line.message) else None
            if not entry.may_go_on:  # and so it need not wait for the next line
                yield _record(entry, last_time)
                entry = None
    if entry:
        yield _record(entry, last_time)


def _record(entry: _Entry, last_time: object) -> Record:
    first, text = entry.first, "\n".join(entry.texts).strip()
    event: dict[str, Any] = {"raw_text": text, **({"context": first.context} if first.context else {})}
    level = first.level or ("error" if entry.trace and gist.of_trace(text) else None)
    inferred = Inferred(event, first.time or last_time, level, is_log=True)
    return Record(first.number, inferred, len(text) + len(json.dumps(first.context) if first.context else ""))


def _parsed(piece: Piece, text: str, limit: int, dating: Dating, with_events: bool) -> _Line | list[Record]:
    try:
        check_text(piece.text, limit)
    except RefusedError as refusal:
        return [Record(piece.line, refusal)]
    if record := _object(text):
        if outer := structured.read(record):
            return _of_structured(piece.line, outer, is_relayed=structured.is_relayed(record))
        if with_events:
            return list(json_reader.read([piece], limit))
    stamp, level, message = headers.split(text)
    time = None
    try:
        time = stamp and stamps.moment(stamp, dating.latest, dating.date_order)
    except ValueError as error:
        dating.warn(f"the time that a line begins with was not used: {error}")
    container = headers.container_of(text)
    message = message if stamp else text.removeprefix(container)
    return _Line(piece.line, text, message, time, level, has_header=bool(stamp), container=container)


def _of_structured(number: int, outer: Inferred, *, is_relayed: bool) -> _Line:
    """Docker and journald relay what a program wrote, which may be a structured line itself, or have a level."""
    text, context = outer.event["raw_text"], outer.event["context"] or {}
    if (record := _object(text)) and (inner := structured.read(record)):
        text, context = inner.event["raw_text"], context | (inner.event["context"] or {})
        return _Line(number, text, text, inner.time or outer.time, inner.level, has_header=True, context=context)
    stamp, level, _ = headers.split(text.partition("\n")[0])
    if is_relayed:
        level = outer.level if outer.level in _GRAVE else level
        return _Line(number, text, text, outer.time, level, has_header=bool(stamp), context=context)
    return _Line(number, text, text, outer.time, outer.level or "info", has_header=True, context=context)


def _object(text: str) -> dict[str, Any] | None:
    if text.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            record: dict[str, Any] = json.loads(text, parse_constant=str)
            return record
    return None


def _is_half_of_java_header(line: _Line) -> bool:
    """java.util.logging gives the time and the method on one line, and the level and the message on the next."""
    return line.level is None and line.time is not None and any(half in line.text[:30] for half in (" AM ", " PM "))
