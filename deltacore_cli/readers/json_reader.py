"""JSON objects as records, however they are laid out: one on a line, pretty-printed, in an array or in a wrapper.

An array around them is passed over like the commas between them, so it may be of any size.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from deltacore_cli.core import regex
from deltacore_cli.readers import json_parts, strict_json
from deltacore_cli.readers.json_cursor import Cursor, Parsed
from deltacore_cli.readers.logs import structured
from deltacore_cli.readers.names import canonical
from deltacore_cli.readers.records import (
    Inferred,
    Mark,
    Part,
    Piece,
    Record,
    RefusedError,
    TooLargeError,
    check_text,
    not_an_object,
    too_large,
)
from store_format import users

Test = Callable[[object], bool]

_WRAPPERS = frozenset({"events", "data", "items", "records", "rows"})
_INHERITED = ("project", "agent", "user", "episode", "source", "repo", "branch")
_ARRAY_OPENING = regex.lazy(r"\[\s*(?:[{\]#]|//|\[\s*\{|$)")
_WRAPPER_KEY = regex.lazy(rf'"(?i:{"|".join(_WRAPPERS)})"\s*+:\s*+(?:\[|$)')
_NOT_AN_OBJECT = "it is not a JSON object; for plain lines give --format text"
_BLOCK_COMMENT = "it is a /* comment */, which JSON does not have; remove it, or begin each of its lines with //"


def loads(text: str) -> Any:
    return strict_json.DECODER.decode(text)


def read(pieces: Iterable[Piece], limit: int) -> Iterator[Record]:
    return (item for item in read_marked(pieces, limit, lambda _: False) if isinstance(item, Record))


def read_marked(pieces: Iterable[Piece], limit: int, is_transcript: Test) -> Iterator[Record | Part | Mark]:
    """Transcripts are left unwrapped and may come in parts, and there are marks between records."""
    cursor = Cursor(pieces, limit)
    array_line = 0  # on which the enclosing array opened, if there is one
    while (mark := cursor.peek()) is not None:
        line, margin, opening = cursor.line, cursor.indent, cursor.text
        if not mark:
            yield Mark.PAUSE
        elif mark == "]":
            cursor.step()
            array_line = 0
        elif mark == "[" and not array_line and cursor.match(_ARRAY_OPENING):
            cursor.step()
            array_line = line
            yield Mark.LIST
        else:
            try:
                if mark != "{" and not array_line:
                    raise RefusedError(_BLOCK_COMMENT if mark == "/" else _NOT_AN_OBJECT)
                yield from _value(cursor, is_transcript, in_array=bool(array_line))
            except RefusedError as refusal:
                # An oversized object may have been read past its key.
                is_far_in = cursor.line > line and not array_line
                remains = _Remains(margin, cursor.text, has_list=is_far_in or bool(_WRAPPER_KEY.search(opening)))
                last_line = cursor.skip_lines(remains.include)
                yield Record(line, _with_extent(refusal, line, last_line, in_array=bool(array_line)))
                if array_line == line:
                    array_line = 0
    if array_line:
        yield Record(array_line, RefusedError("this array never closes; the input may be cut short"))


class _Remains:
    """The lines that a broken value takes with it. The events of a wrapper must not be read without its scope."""

    def __init__(self, margin: int, first_line: str, *, has_list: bool) -> None:
        self._margin, self._previous, self._has_list = margin, first_line.strip(), has_list
        self._is_endless = False

    def include(self, line: str) -> bool:
        body, indent = line.strip(), len(line) - len(line.lstrip())
        # The elements of an array may line up under its `[{`, one column in.
        least_indent = self._margin + (2 if body.startswith("{") else 1)
        is_member = indent >= least_indent or body.startswith(('"', "}", ","))
        goes_on = self._previous.endswith(("[", ",")) or body.startswith("[") or body.endswith(",")
        if self._has_list and goes_on and not is_member:
            self._is_endless = True  # its elements are not indented, so nothing shows where it ends
        self._has_list = self._has_list or bool(_WRAPPER_KEY.search(body))
        self._previous = body
        return is_member or self._is_endless


def _value(cursor: Cursor, is_transcript: Test, *, in_array: bool) -> Iterator[Record | Part]:
    """The records of the value at the cursor. Raises RefusedError if its end cannot be found."""
    line, depth, mark = cursor.line, cursor.depth, cursor.peek()
    try:
        yield from _records(line, cursor.value(), cursor.limit, is_transcript)
    except TooLargeError:
        if mark != "{":
            raise
        try:
            yield from _in_parts(cursor, is_transcript)
        except TooLargeError:
            if not (in_array and cursor.skip_to_depth(depth)):
                raise
            yield Record(line, too_large(cursor.limit))


def _records(line: int, parsed: Parsed, limit: int, is_transcript: Test) -> list[Record]:
    value, size = parsed.value, len(parsed.text)
    try:
        check_text(parsed.text, limit)
    except RefusedError as refusal:
        return [Record(line, refusal.with_traceback(None))]
    if isinstance(value, list) and is_transcript({"messages": value}):
        value = {"messages": value}
    if not isinstance(value, dict):
        return [Record(line, not_an_object(value))]
    # One NaN among a transcript's metrics must not cost all of its steps.
    if parsed.doubt and not is_transcript(value):
        return [Record(line, parsed.doubt)]
    if (items := _wrapped_items(value)) is None or is_transcript(value):
        return [Record(line, value, size)]
    shared = _shared_fields(value)
    events = (_inherit(item, shared) if isinstance(item, dict) else not_an_object(item) for item in items)
    return [Record(line, event, size // len(items)) for event in events]


def _in_parts(cursor: Cursor, is_transcript: Test) -> Iterator[Record | Part]:
    line = cursor.line
    parts = json_parts.of_object(cursor)
    document = next(parts)
    if not is_transcript(document):
        raise too_large(cursor.limit)
    for following in parts:
        yield Part(line, document)
        document = following
    yield Record(line, document)


def _with_extent(refusal: RefusedError, line: int, last_line: int, *, in_array: bool) -> RefusedError:
    if last_line > line:
        return type(refusal)(f"{refusal}; lines {line} to {last_line} were not read")
    return type(refusal)(f"{refusal}; the rest of its line was not read" if in_array else str(refusal))


def _wrapped_items(outer: dict[str, Any]) -> list[object] | None:
    """The events of `{"events": [...]}`."""
    if "text" in outer or "raw_text" in outer or "action" in outer:
        return None
    lists = [value for name, value in outer.items() if isinstance(value, list) and name.lower() in _WRAPPERS]
    if len(lists) != 1 or any(canonical(name) in ("raw_text", "action", "reward") for name in outer):
        return None
    return None if structured.read(outer) else lists[0]


def _shared_fields(wrapper: dict[str, Any]) -> dict[str, Any]:
    shared = {name: value for name, value in wrapper.items() if canonical(name) in _INHERITED}
    if user := users.by_id(wrapper):
        return {name: value for name, value in shared.items() if canonical(name) != "user"} | {"user": user}
    return shared


def _inherit(item: dict[str, Any], shared: dict[str, Any]) -> dict[str, Any] | Inferred:
    """A wrapper's project must not be dropped, or its events would land in another."""
    if not shared:
        return item
    if line := structured.read(item):
        return line._replace(event=line.event | shared)
    stated = {canonical(name) for name, value in item.items() if value not in (None, "")}
    if users.by_id(item) or (isinstance(meta := item.get("meta"), dict) and users.by_id(meta)):
        stated.add("user")
    return item | {name: value for name, value in shared.items() if canonical(name) not in stated}
