"""Readers of single values. Each takes what people send, and raises ValueError with the cause."""

import json
import math
import re
from datetime import date
from typing import Any

from deltacore_cli.core import regex
from deltacore_cli.core.errors import quote
from deltacore_cli.readers.json_reader import loads

_FLAGS = dict.fromkeys(("true", "yes", "y", "t", "1"), True) | dict.fromkeys(("false", "no", "n", "f", "0"), False)
_NOTHING = ("null", "none", "n/a", "#n/a", "na", "nan", "-")
# Digits in threes, and then perhaps decimals after the other mark.
_GROUPED = regex.lazy(r"([-+]?[1-9]\d{0,2}([,.'’\s])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")


def text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)
    raise ValueError(f"must be text, not {_kind(value)}")


def message(value: object) -> str:
    """Text, also as a chat API's list of content blocks or of strings. Blocks of other kinds say nothing."""
    if not isinstance(value, dict | list | tuple):
        return text(value)
    items = [value] if isinstance(value, dict) else value
    if not all(isinstance(item, str) or (isinstance(item, dict) and item.keys() & {"type", "text"}) for item in items):
        raise ValueError(f"must be text, or a list of strings or content blocks, not {quote(value)}")
    parts = (item if isinstance(item, str) else item.get("text") for item in items)
    if not (joined := "\n".join(part for part in parts if isinstance(part, str) and part.strip())):
        raise ValueError(f"has no text in {quote(value)}")
    return joined


def name(value: object) -> str:
    return text(value).strip()


def outcome(value: object) -> str:
    return encode(value) if isinstance(value, dict | list) else text(value)


def number(value: object) -> float | None:
    given = value
    if isinstance(value, str):
        spelled = value.strip().replace("\u2212", "-")
        if spelled.lower() in _NOTHING:
            return None
        digits = spelled.removesuffix("%").rstrip()
        if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", digits):
            raise ValueError(f"{quote(value)} is ambiguous; write it with a decimal point and no grouping")
        try:
            value = float(_ungrouped(digits)) / (100 if spelled.endswith("%") else 1)
        except ValueError:
            raise ValueError(f"must be a number, not {quote(value)}") from None
    if not isinstance(value, int | float):
        raise ValueError(f"must be a number, not {_kind(value)}")
    if not abs(value) < 1e15 or math.isnan(value):
        raise ValueError(f"must be a finite number, of less than 1e15, not {quote(given)}")
    return float(value)


def whole_number(value: object) -> int | None:
    amount = number(value)
    if amount is not None and (isinstance(value, bool) or not amount.is_integer()):
        raise ValueError(f"must be a whole number, not {quote(value)}")
    return None if amount is None else int(amount)


def share(value: object) -> float | None:
    amount = number(value)
    if amount is not None and not 0 <= amount <= 1:
        raise ValueError(f"must be from 0 to 1, not {quote(value)}")
    return amount


def flag(value: object) -> bool | None:
    spelled = name(value).lower()
    if spelled not in _FLAGS and spelled not in _NOTHING:
        raise ValueError(f"must be true or false, not {quote(value)}")
    return _FLAGS.get(spelled)


def names(value: object) -> list[str] | None:
    """A list, or one name."""
    items = value if isinstance(value, list | tuple) else [value]
    return list(dict.fromkeys(filter(None, (name(item) for item in items if item is not None)))) or None


def tags(value: object) -> list[str] | None:
    return names(re.split("[,;]", value) if isinstance(value, str) else value)


def members(value: object) -> dict[str, Any]:
    """An object, also one that was sent as a string of JSON."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        try:
            value = loads(value)
        except (ValueError, RecursionError):
            raise ValueError(f"must be an object, and {quote(value)} is not valid JSON") from None
    if not isinstance(value, dict):
        raise ValueError(f"must be an object, not {_kind(value)}")
    return value


def arguments(value: object) -> str | None:
    """Arguments are an object as a rule, but a command line or a list is kept as it came."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        try:
            value = members(value)
        except ValueError:
            return encode(value)
    return None if value in ({}, []) else encode(value)


def encode(value: object) -> str:
    """Canonical JSON, so that equal content is equal text."""
    try:
        return _ENCODER.encode(value)
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"cannot be written as JSON: {str(error).partition(':')[0]}") from None


def depth_exceeds(value: object, limit: int) -> bool:
    level = [value]
    for _ in range(limit):
        level = [
            item
            for nested in level
            for item in (nested.values() if isinstance(nested, dict) else nested)  # type: ignore[attr-defined]
            if isinstance(item, dict | list | tuple)
        ]
        if not level:
            return False
    return True


def _ungrouped(digits: str) -> str:
    grouped = _GROUPED.fullmatch(digits)
    if not grouped or (digits.count(".") == 1 and grouped[2] == "." and not grouped[3]):  # 1.250 is a decimal
        return digits.replace(",", ".")
    return f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"


def _plain(value: object) -> object:
    if isinstance(value, date):
        return value.isoformat()
    raise TypeError(f"it holds a value of type {type(value).__name__}")


def _kind(value: object) -> str:
    return "an object" if isinstance(value, dict) else "a list" if isinstance(value, list) else quote(value)


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, sort_keys=True, separators=(",", ":"), default=_plain)
