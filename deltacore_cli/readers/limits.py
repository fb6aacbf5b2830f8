"""How large a record may be. An export's may be larger than what it was made from."""

from collections.abc import Mapping

from deltacore_cli.core import regex
from deltacore_cli.core.scope import Scope

_EXPORTED_LINE = regex.lazy(r'\{"(?:id|type)": ?".*?", ?"ts": ?"[^"]*", ?"(?:recorded_at|project)"')
# An export adds ids and times to a record, and may write in six characters what came in one.
_ADDED_BYTES, _MOST_GROWTH = 4096, 6


def for_file(first_line: str, limit: int, scope: Scope) -> int:
    return _raised(limit, scope) if _EXPORTED_LINE.match(first_line) else limit


def for_record(record: object, limit: int, scope: Scope) -> int:
    return _raised(limit, scope) if isinstance(record, Mapping) and "recorded_at" in record else limit


def _raised(limit: int, scope: Scope) -> int:
    return limit if scope.source else _MOST_GROWTH * limit + _ADDED_BYTES
