"""The time with which a line of a log opens."""

from datetime import date, datetime, timedelta, timezone, tzinfo
from typing import NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.core.times import ZONE_OFFSETS

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR, _MONTH, _DAY = r"(?P<year>(?:19|20)\d\d)", r"(?P<month>[01]?\d)", r"(?P<day>[0-3]?\d)"
_NAMED_MONTH = rf"(?P<month>(?i:{'|'.join(_MONTHS)}))"
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?"
_CLOCK = (
    r"(?P<hour>[0-2]?\d)[:.](?P<minute>[0-5]\d)(?:[:.](?P<second>[0-5]\d)(?:[.,:](?P<fraction>\d{1,9}))?)?"
    r"(?: ?(?P<half>[AP]M))?"
)
_BARE_CLOCK = r"(?P<hour>[0-2]\d)(?P<minute>[0-5]\d)(?P<second>[0-5]\d)"
_ZONE = rf"(?: ?(?P<zone>[-+][01]\d:?[0-5]\d|(?:{'|'.join(ZONE_OFFSETS)})\b))?"
_FORMS = (
    rf"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}(?:[T_-]|,? ++){_CLOCK}{_ZONE}",  # ISO, and most libraries
    rf"{_WEEKDAY}{_NAMED_MONTH} ++{_DAY},? {_YEAR},? {_CLOCK}{_ZONE}",  # java.util.logging
    rf"{_WEEKDAY}{_NAMED_MONTH} ++{_DAY} {_CLOCK}{_ZONE} {_YEAR}",  # C's ctime
    rf"(?P<syslog>){_WEEKDAY}{_NAMED_MONTH} ++{_DAY} {_CLOCK}",
    rf"{_WEEKDAY}{_DAY}[-/ ]{_NAMED_MONTH}[-/ ]{_YEAR}[: ]{_CLOCK}{_ZONE}",  # Tomcat, Django, Redis
    rf"(?P<one>[0-3]?\d)(?P<mark>[-/.])(?P<other>[0-3]?\d)(?P=mark){_YEAR},? {_CLOCK}{_ZONE}",
    rf"(?P<year>\d\d)[-/](?P<month>[01]\d)[-/](?P<day>[0-3]\d) {_CLOCK}{_ZONE}",  # Hadoop and Spark
    rf"(?P<year>(?:20)?\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)[T -]{_CLOCK}{_ZONE}",
    rf"(?P<year>(?:20)?\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)[T -]{_BARE_CLOCK}{_ZONE}",
    rf"(?P<letter>[IWEF])(?P<month>[01]\d)(?P<day>[0-3]\d) {_CLOCK}",  # glog, and so Kubernetes
    rf"(?P<month>[01]\d)-(?P<day>[0-3]\d) {_CLOCK}",
    rf"{_CLOCK}(?<=\d\d:\d\d:\d\d[.,]\d\d\d)",  # Logback's default, which has no day
    rf"{_CLOCK}(?= [A-Z]{{3}}\])",  # and Serilog's
)
# A level, a host, a file or a container may come first. Plain words may not: "Moved to 2025-03-01 10:00" is prose.
_BEFORE = r"(?:(?:(?=\S*?[^\sA-Za-z:,])\S++|[A-Z]{1,8}:?)\s++){0,4}?(?:<\d{1,3}>|[\[(]|\w++=\"?)?"
_WEB_LOG = rf"(?:\S++ ){{3,4}}\[(?P<stamp>{_DAY}/{_NAMED_MONTH}/{_YEAR}:{_CLOCK}{_ZONE})"
_PATTERNS = (*(regex.lazy(rf"{_BEFORE}(?P<stamp>{form})(?![\d])") for form in _FORMS), regex.lazy(_WEB_LOG))
_ANY_CLOCK = regex.lazy(r"\d[:.][0-5]\d|\d{6}")
_EARLIER_DATE = regex.lazy(rf"\b{_YEAR}[-/.]\d\d[-/.]\d\d\b")
_REACH = 160  # characters
_MIDDAY = 12
_MONTHS_IN_YEAR = 12
_LEAP_CYCLE = 8  # years, within which 29 February comes round


class Stamp(NamedTuple):
    start: int
    end: int
    parts: dict[str, str | None]

    @property
    def letter(self) -> str | None:
        """The initial of a level, which glog joins to the month."""
        return self.parts.get("letter")

    @property
    def is_of_syslog(self) -> bool:
        return "syslog" in self.parts


def find(line: str) -> Stamp | None:
    if not _ANY_CLOCK.search(line, 0, _REACH):
        return None
    for pattern in _PATTERNS:
        if match := pattern.match(line, 0, _REACH):
            parts, start = match.groupdict(), match.start("stamp")
            if not parts.get("year") and (earlier := _EARLIER_DATE.search(line, 0, start)):
                parts["year"] = earlier["year"]
            return Stamp(start, match.end("stamp"), parts)
    return None


def moment(stamp: Stamp, latest: date, date_order: str) -> datetime | None:
    """None if it has no day. With no year, it is the last such day up to `latest`. Raises ValueError with the cause."""
    parts = stamp.parts
    if parts.get("one"):
        month, day = _month_and_day(parts, date_order)
    elif named := parts.get("month"):
        month, day = int(named) if named.isdigit() else _MONTHS.index(named.lower()) + 1, int(parts["day"] or "")
    else:
        return None
    hour = int(parts["hour"] or "")
    if half := parts.get("half"):
        hour = hour % _MIDDAY + (_MIDDAY if half == "PM" else 0)
    microsecond = int((parts.get("fraction") or "").ljust(6, "0")[:6])
    clock = (hour, int(parts["minute"] or ""), int(parts["second"] or 0), microsecond)
    return datetime(_year(parts.get("year"), month, day, latest), month, day, *clock, tzinfo=_zone(parts.get("zone")))


def _month_and_day(parts: dict[str, str | None], date_order: str) -> tuple[int, int]:
    one, other = int(parts["one"] or ""), int(parts["other"] or "")
    if date_order == "day-first" or one > _MONTHS_IN_YEAR or (date_order == "unknown" and parts["mark"] == "."):
        return other, one
    if date_order == "unknown" and one != other <= _MONTHS_IN_YEAR:
        raise ValueError("it could be day-first or month-first; set time.date_order")
    return one, other


def _year(written: str | None, month: int, day: int, latest: date) -> int:
    if written:
        return int(f"20{written}"[-4:])
    last = latest.year - ((month, day) > (latest.month, latest.day))
    is_leap_day = (month, day) == (2, 29)
    return next(year for year in range(last, last - _LEAP_CYCLE, -1) if not (is_leap_day and year % 4))


def _zone(name: str | None) -> tzinfo | None:
    if name is None:
        return None
    if name in ZONE_OFFSETS:
        return timezone(timedelta(hours=ZONE_OFFSETS[name]))
    offset = timedelta(hours=int(name[1:3]), minutes=int(name[-2:]))
    return timezone(-offset if name[0] == "-" else offset)
