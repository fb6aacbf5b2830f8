"""The time of an event that has no `ts`. One that cannot be used costs a warning, and never the event."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.core.errors import quote
from deltacore_cli.readers import names

_NAMED_AS_TIME = regex.lazy(r"(?:[Tt]ime(?:stamp)?|[Dd]ate|_at|[a-z]At)$")
_WRITTEN_AS_TIME = regex.lazy(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\w:.,+ -]{0,20}$")
_HAS_DATE = regex.lazy(r"(?<!\d)(?:(?:19|20)\d\d|1\d{9})|\d[-/.]\d\d?[-/.]\d")
_LEAST_NUMBER = 1e9  # seconds, in 2001


class Found(NamedTuple):
    time: int | None = None
    warning: str | None = None


def of_value(value: object, parse: Callable[[object], int]) -> Found:
    try:
        return Found(None if value in (None, "") else parse(value))
    except ValueError as error:
        return Found(warning=f"a record is dated by its arrival, as its time {error}")


def of_fields(unknown: Mapping[str, Any], parse: Callable[[object], int]) -> Found:
    """From those fields that are no event's own."""
    unknown = {name: names.unwrapped_time(value) for name, value in unknown.items()}
    times = {names.squeezed(name): name for name, value in unknown.items() if _may_be_time(name, value)}
    if best := next((times[name] for name in names.TIMES if name in times), None):
        return of_value(unknown[best], parse)
    if other := next(iter(times.values()), None):
        return Found(warning=f"events are dated by their arrival, and not by {quote(other)}; to use it, name it ts")
    return Found()


def _may_be_time(name: str, value: object) -> bool:
    """A `duration_time` of 12 is none, and nor is a `created` of true."""
    if isinstance(value, dict | list) or (isinstance(value, int | float) and value < _LEAST_NUMBER):
        return False
    is_named = names.squeezed(name) in names.TIMES or _NAMED_AS_TIME.search(name)
    return bool(_HAS_DATE.search(str(value)) if is_named else _WRITTEN_AS_TIME.match(str(value)))
