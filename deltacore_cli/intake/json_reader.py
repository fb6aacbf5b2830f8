"""JSON objects from a stream: one on a line, pretty-printed, or in an array of any size.

A line that is one whole object takes the fast path. Anything else goes through a scanner that follows only
strings and brackets, to find where each record ends; the JSON parser then judges that record alone.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NoReturn

from deltacore_cli.errors import quote
from deltacore_cli.intake.records import Piece, Record, RefusedError, check_text, too_large

_STRUCTURE = re.compile(r'["{}\[\]]')
_STRING_BODY = re.compile(r'(?:[^"\\]++|\\.)*+', re.DOTALL)
_BETWEEN = re.compile(r"[\s,]*")
_ARRAY_OPENING = re.compile(r"\[\s*(?:[{\]]|$)")
_SCALAR = re.compile(r'(?:"(?:[^"\\]++|\\.)*+"|[^,\]{"]++)++')
_WRAPPERS = ("events", "data", "items", "records", "rows")
_NOT_AN_OBJECT = "it is not a JSON object; for plain lines give --format text"


def read(pieces: Iterable[Piece], limit: int) -> Iterator[Record]:
    scanner = _Scanner(limit)
    for piece in pieces:
        if piece.starts and piece.ends and piece.text.startswith("{"):
            record = _parse(piece.line, piece.text, limit)
            if isinstance(record.value, dict):
                # Even in the midst of a record: that one was cut short, and this is its neighbour.
                if scanner.open and scanner.flush_left:
                    yield from scanner.scan(piece)
                    continue
                if scanner.open:
                    yield scanner.abandon()
                yield from _unwrapped(record)
                continue
        for record in scanner.scan(piece):
            yield from _unwrapped(record)
    yield from scanner.finish()


def loads(text: str) -> Any:
    """Strict where silence would lose data: no NaN, and no key twice."""
    return _DECODER.decode(text)


def _no_constant(name: str) -> NoReturn:
    raise RefusedError(f"{name} is not a JSON value; write null or a finite number")


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        for name, value in pairs:
            if members[name] != value:
                raise RefusedError(f"the key {quote(name)} is given twice, with different values")
    return members


_DECODER = json.JSONDecoder(parse_constant=_no_constant, object_pairs_hook=_no_repeats, strict=False)


def _parse(line: int, text: str, limit: int) -> Record:
    try:
        check_text(text, limit)
        return Record(line, loads(text), len(text))
    except RefusedError as refusal:
        return Record(line, refusal.with_traceback(None))
    except json.JSONDecodeError as error:
        where = f"line {line + error.lineno - 1}, " * (error.lineno > 1) + f"column {error.colno}"
        cause = f"it is not valid JSON: {error.msg.removesuffix(' at')} at {where}"
    except RecursionError:
        cause = "it is nested too deeply"
    except ValueError:
        cause = "it holds a number with too many digits"
    return Record(line, RefusedError(cause))


def _unwrapped(record: Record) -> Iterator[Record]:
    """The events of `{"events": [...]}`, or else the record."""
    match record.value:
        case dict(members) if len(members) == 1:
            ((name, inner),) = members.items()
            if name.lower() in _WRAPPERS and isinstance(inner, list):
                yield from (Record(record.line, item, record.size // len(inner)) for item in inner)
                return
    yield record


class _Scanner:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._array_line = 0  # where the enclosing array opened, if there is one
        self._skipping = False  # the rest of a refused line
        self._reset()

    def _reset(self) -> None:
        self.open = 0  # the depth of brackets within the current record
        self.flush_left = False  # whether its inner lines are not indented
        self._line = self._indent = self._size = 0
        self._parts: list[str] = []
        self._in_string = self._escaped = False

    def scan(self, piece: Piece) -> Iterator[Record]:
        text, at = piece.text, 0
        if piece.starts:
            self._skipping = self._in_string = self._escaped = False
            body = text.lstrip()
            indent = len(text) - len(body)
            if self.open and body and indent <= self._indent:
                if body[0] == "{" and not self.flush_left:
                    yield self.abandon()
                elif body[0] == '"' and self._parts and self._parts[0].strip() == "{":
                    self.flush_left = True
                elif body[0] not in '"}],' and self._size and len(self._parts) <= 1:
                    yield self.abandon()
            if not self.open:
                self._indent = indent
        while at < len(text) and not self._skipping:
            if self.open:
                start, at = at, self._advance(text, at)
                self._keep(text[start:at])
                if not self.open:
                    yield self._complete()
                elif piece.ends and (self._in_string or self._size > self._limit) and self._line == piece.line:
                    yield self._complete()  # a string cannot span lines, so there is no need to wait for more
            else:
                at = yield from self._between(piece, at)

    def _between(self, piece: Piece, at: int) -> Any:
        """Pass over what lies between records. Returns where to go on."""
        text = piece.text
        at = _end(_BETWEEN, text, at)
        if at == len(text):
            return at
        if text[at] == "{" or (text[at] == "[" and self._array_line):
            self.open, self._line = 1, piece.line
            self._keep(text[at])
        elif _ARRAY_OPENING.match(text, at):
            self._array_line = piece.line
        elif text[at] == "]" and self._array_line:
            self._array_line = 0
        else:
            yield Record(piece.line, RefusedError(_NOT_AN_OBJECT))
            if self._array_line:
                return max(_end(_SCALAR, text, at), at + 1)
            self._skipping = True
        return at + 1

    def _advance(self, text: str, at: int) -> int:
        """Follow the record to its end, or to the end of the text."""
        while at < len(text) and self.open:
            if self._in_string:
                at = _end(_STRING_BODY, text, at + self._escaped)
                self._escaped = text[at : at + 1] == "\\"
                self._in_string = text[at : at + 1] != '"'
                at += 1
            elif found := _STRUCTURE.search(text, at):
                at = found.end()
                self._in_string = found[0] == '"'
                self.open += (found[0] in "{[") - (found[0] in "}]")
            else:
                return len(text)
        return min(at, len(text))

    def _keep(self, text: str) -> None:
        self._size += len(text)
        if self._size > self._limit:
            self._parts = []
        elif len(self._parts) == 1 and not self._parts[0].endswith("\n"):
            self._parts[0] += text  # the first part is the whole first line
        else:
            self._parts.append(text)

    def _complete(self) -> Record:
        if self._size > self._limit:
            record = Record(self._line, too_large(self._limit))
        else:
            record = _parse(self._line, "".join(self._parts).rstrip(), self._limit)
        indent = self._indent
        self._reset()
        self._indent = indent
        return record

    def abandon(self) -> Record:
        """Refuse a record that never closed."""
        return self._complete()

    def finish(self) -> Iterator[Record]:
        if self.open:
            yield self.abandon()
        elif self._array_line:
            yield Record(self._array_line, RefusedError("this array never closes; the input may be cut short"))


def _end(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at
