"""Times as people write them. Inside, a time is microseconds since 1970, UTC; a store has a zone of its own."""

import math
import re
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import cached_property, lru_cache

from msgspec import Struct

from deltacore_cli.core import regex
from deltacore_cli.core.errors import quote

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_RANGE = range(-62_000_000_000 * SECOND, 253_000_000_000 * SECOND)  # a little inside what datetime can show
_YEARS = range(1900, 2100)
_UNITS = {"s": SECOND, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY, "mo": 30 * DAY, "y": 365 * DAY}
_AGE = regex.lazy(
    r"(\d{1,9}(?:\.\d+)?) ?(?:(mo)(?:nths?)?|(s)(?:ec(?:ond)?s?)?|(m)(?:in(?:ute)?s?)?|(h)(?:(?:ou)?rs?)?"
    r"|(d)(?:ays?)?|(w)(?:eeks?)?|(y)(?:ears?)?)(?: ago)?"
)
_NUMBER = regex.lazy(r"[-+]?\d+(?:\.\d+)?(?:[eE]\+?\d+)?")
_COMPACT_DATE = regex.lazy(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d(?:[0-2]\d[0-5]\d[0-5]\d)?")
# Text that reads as epoch seconds in 1970, and was more likely meant as something else.
_DOUBTFUL = {
    "a spreadsheet's day number or a clock time": regex.lazy(r"\+?0*[1-9]\d{4,5}(?:\.\d+)?|0\d{5}"),
    "a year": regex.lazy(r"(?:19|20)\d\d(?:\.\d\d?)?"),
    "a day and month or a clock time": regex.lazy(
        r"(?:0?[1-9]|[12]\d|3[01])\.(?:0?[1-9]|1[0-2])|(?:[01]?\d|2[0-3])\.[0-5]\d"
    ),
}
# Abbreviations with one common meaning. CST, IST and BST each have several.
ZONE_OFFSETS = dict(Z=0, UT=0, UTC=0, GMT=0, EST=-5, EDT=-4, CDT=-5, MST=-7, MDT=-6, PST=-8, PDT=-7)  # noqa: C408
ZONE_OFFSETS |= dict(CET=1, CEST=2, EET=2, EEST=3, JST=9, KST=9, AEST=10, AEDT=11)  # noqa: C408


def to_datetime(time: int) -> datetime:
    return _EPOCH + timedelta(microseconds=time)


def iso(time: int) -> str:
    return to_datetime(time).isoformat().replace("+00:00", "Z")


def find_zone(name: str) -> tzinfo:
    if name.upper() == "UTC":
        return UTC
    from zoneinfo import ZoneInfo, available_timezones

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        # Listing the zones is slow, so only a name that was not found pays for it.
        if spelled := next((zone for zone in available_timezones() if zone.lower() == name.lower()), None):
            return ZoneInfo(spelled)
        raise ValueError(f"{quote(name)} is not a time zone; use a name such as UTC or Europe/Paris") from None


def machine_zone() -> str:
    """The name of this machine's zone, for a new store to keep. UTC if it has no name, or its settings conflict."""
    from tzlocal import get_localzone_name

    try:
        name = (get_localzone_name() or "UTC").replace("Etc/UTC", "UTC")
        find_zone(name)
    except (KeyError, ValueError):
        return "UTC"
    return name


class Calendar(Struct, frozen=True, dict=True):
    """How to read a time that leaves something open. Its methods raise ValueError with the cause."""

    timezone: str = "UTC"
    date_order: str = "unknown"

    @cached_property
    def zone(self) -> tzinfo:
        return find_zone(self.timezone)

    def parse(self, value: object) -> int:
        if isinstance(value, str):
            time = self._from_text(value.strip())
        elif isinstance(value, datetime):
            time = self.from_datetime(value)
        elif isinstance(value, date):
            time = self._from_text(value.isoformat())
        elif isinstance(value, int) and value in _YEARS:
            raise ValueError(f"{value} may be a year; use ISO 8601")
        elif isinstance(value, int | float) and not isinstance(value, bool):
            time = self._from_number(value)
        else:
            raise ValueError(f"{quote(value)} is not a time; use ISO 8601, as in 2025-03-01T14:30:00Z")
        if time not in _RANGE:
            raise ValueError(f"{quote(value)} is out of the range of times")
        return time

    def parse_bound(self, value: object, now: int, *, end: bool = False) -> int:
        """A limit of a period: also an age such as `7d`, or days by name. As an `end`, it includes all of them."""
        if isinstance(value, int) and value in _YEARS:
            value = str(value)
        if not isinstance(value, str | date) or isinstance(value, datetime):
            return self.parse(value)
        text = str(value).strip()
        if age := _AGE.fullmatch(text.lower()):
            unit = next(filter(None, age.groups()[1:]))
            return max(now - round(float(age[1]) * _UNITS[unit]), _RANGE.start)
        if text.lower() == "now":
            return now
        if re.fullmatch(r"\d{4}", text):
            text += "-12-31" if end else "-01-01"
        elif ":" not in text and (named := self._days(text, now)):
            start, stop = named
            return stop - 1 if end else start
        try:
            time = self.parse(text)
        except ValueError as error:
            raise ValueError(f"{error}, a month such as 2025-03, or an age such as 7d") from None
        bare = ":" not in text and (not _NUMBER.fullmatch(text) or len(text) == 8)
        if end and bare and self.local(time).time() == datetime.min.time():
            return self.from_datetime(self.local(time) + timedelta(days=1)) - 1
        return time

    def midnight(self, day: date) -> int:
        """The time at which a day begins here."""
        return self.from_datetime(datetime.combine(day, datetime.min.time()))

    def _days(self, text: str, now: int) -> tuple[int, int] | None:
        from deltacore_cli.core import days

        named = days.meant_by(text, self.local(now).date())
        return named and (self.midnight(named.first), self.midnight(named.last + timedelta(days=1)))

    def local(self, time: int) -> datetime:
        return to_datetime(time).astimezone(self.zone)

    def from_datetime(self, moment: datetime) -> int:
        return ((moment if moment.tzinfo else moment.replace(tzinfo=self.zone)) - _EPOCH) // _MICROSECOND

    def _from_text(self, text: str) -> int:
        if _NUMBER.fullmatch(text):
            if doubt := next((kind for kind, form in _DOUBTFUL.items() if form.fullmatch(text)), None):
                raise ValueError(f"{quote(text)} may be {doubt}; use ISO 8601")
            return self._from_number(int(text) if text.isdigit() else float(text))
        try:
            return self.from_datetime(datetime.fromisoformat(text))
        except ValueError:
            return self.from_datetime(_spelled(text, self.date_order))

    def _from_number(self, number: float) -> int:
        if not abs(number) < 1e20 or math.isnan(number):
            raise ValueError(f"{quote(number)} is out of the range of times")
        if isinstance(number, int) and _COMPACT_DATE.fullmatch(digits := str(number)):
            return self.from_datetime(datetime.fromisoformat(f"{digits[:8]}T{digits[8:] or '00'}"))
        # Seconds, milliseconds, microseconds or nanoseconds: whichever gives a year before 5138.
        for limit, scale in ((1e11, SECOND), (1e14, 1000), (1e17, 1)):
            if abs(number) < limit:
                return round(number * scale)
        return int(number // 1000)


@lru_cache(maxsize=256)
def _spelled(text: str, date_order: str) -> datetime:
    from dateutil import parser

    plain = re.sub(r"\s+", " ", re.sub("[年月]", "-", text).replace("日", " "))
    plain = re.sub(r"(?<=/\d{4}):", " ", plain.strip("[]"))  # the common log format
    # dateutil reads GMT+2 the POSIX way, as two hours behind.
    plain = re.sub(r"(?:GMT|UTC) ?(?=[-+]\d)| ?\([^()]*\)$", "", plain)
    numeric = re.search(r"(?<![\d:./-])(\d\d?)([-./]) ?(\d\d?)\2 ?\d{2,4}(?!\d)", plain)
    day_first = bool(numeric and (date_order == "day-first" or (numeric[2] == "." and date_order == "unknown")))

    def read(default: datetime) -> datetime:
        return parser.parse(plain, default=default, dayfirst=day_first, tzinfos=_named_zone)

    try:
        if len(plain) > 80:
            raise ValueError
        moment, other = read(datetime(2000, 1, 1)), read(datetime(2004, 3, 3))  # noqa: DTZ001
    except LookupError as error:
        raise ValueError(f"{quote(text)} has the unknown or ambiguous zone {error}; use an offset") from None
    except (ValueError, ArithmeticError):
        raise ValueError(f"{quote(text)} is not a time; use ISO 8601, as in 2025-03-01T14:30:00Z") from None
    if moment != other:
        raise ValueError(f"{quote(text)} lacks a year, month or day; give the whole date")
    if numeric and not day_first and date_order == "unknown" and moment.month != moment.day <= 12:
        raise ValueError(
            f"{quote(text)} could be day-first or month-first; "
            "use ISO 8601, or `deltacore config set time.date_order day-first` (or month-first)"
        )
    return moment


def _named_zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    return None if name is None else timezone(timedelta(hours=ZONE_OFFSETS[name]))
