"""JSON objects from a stream: one on a line, pretty-printed, or in an array of any size.

A line that is one whole object takes the fast path. Anything else goes through the scanner.
"""

import json
from collections.abc import Iterable, Iterator
from typing import Any, NoReturn

from deltacore_cli.errors import quote
from deltacore_cli.intake.json_scanner import Scanner
from deltacore_cli.intake.names import canonical
from deltacore_cli.intake.records import Piece, Record, RefusedError, check_text

_WRAPPERS = frozenset({"events", "data", "items", "records", "rows"})
_INHERITED = ("project", "agent", "episode", "source")


def read(pieces: Iterable[Piece], limit: int) -> Iterator[Record]:
    scanner = Scanner(_parse, limit)
    for piece in pieces:
        if not scanner.open and piece.starts and piece.ends and piece.text.startswith("{"):
            record = _parse(piece.line, piece.text, limit)
            if isinstance(record.value, dict):
                yield from _unwrapped(record)
                continue
        for record in scanner.scan(piece):
            yield from _unwrapped(record)
    for record in scanner.finish():
        yield from _unwrapped(record)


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


def _unwrapped(record: Record) -> Iterable[Record]:
    """The events of `{"events": [...]}`, or else the record."""
    outer = record.value
    if not isinstance(outer, dict) or "text" in outer or "raw_text" in outer or "action" in outer:
        return (record,)
    lists = [value for name, value in outer.items() if isinstance(value, list) and name.lower() in _WRAPPERS]
    if len(lists) != 1 or any(canonical(name) in ("raw_text", "action", "reward") for name in outer):
        return (record,)
    shared = {name: value for name, value in outer.items() if canonical(name) in _INHERITED}
    return (Record(record.line, _inherit(item, shared), record.size // len(lists[0])) for item in lists[0])


def _inherit(item: object, shared: dict[str, Any]) -> object:
    """A wrapper's project must not be dropped, or its events would land in another."""
    if not shared or not isinstance(item, dict):
        return item
    own = {canonical(name) for name, value in item.items() if value not in (None, "")}
    return item | {name: value for name, value in shared.items() if canonical(name) not in own}
