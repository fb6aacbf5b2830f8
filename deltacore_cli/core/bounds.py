"""Times that an option gives, such as `--since`."""

from datetime import date

from deltacore_cli.core.errors import UsageError
from deltacore_cli.core.times import Calendar

Time = str | float | date


def read(option: str, time: Time | None, calendar: Calendar, now: int, *, end: bool) -> int | None:
    """As the `end` of a period, a date, a month or a year includes all of it."""
    try:
        return None if time is None else calendar.parse_bound(time, now, end=end)
    except ValueError as error:
        raise UsageError(f"{option} {error}") from None
