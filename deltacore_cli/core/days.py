"""The days that words name: "yesterday", "last Friday", "three weeks ago", "in early March", "2025-05-14"."""

import re
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from typing import NamedTuple

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905

_LONGEST = 4000  # characters
_YEARS_BACK = 10
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_COUNTS = {word: (count, count) for count, word in enumerate(_NUMBERS, 1)}  # the least and the most that each means
_COUNTS |= {"a couple of": (2, 3), "a couple": (2, 3), "couple of": (2, 3), "a few": (2, 5), "few": (2, 5)}
_COUNTS |= {"several": (3, 7), "a": (1, 1)}
_UNIT_DAYS = {"day": 1, "week": 7, "fortnight": 14, "month": 30, "year": 365}
_STEPS = {"last": -1, "previous": -1, "past": -1, "this": 0, "next": 1, "coming": 1}
_NO_DATE = ("every", "each", "a", "black", "good", "cyber")  # before a weekday
_DAYS_FROM_TODAY = {
    -2: "(?:the )?day before yesterday|vorgestern|anteayer|avant-hier|前天",
    -1: "yesterday|last night|gestern|ayer|ontem|вчера|昨天|昨日|昨晚",
    0: "today|tonight|this (?:morning|afternoon|evening)|heute|hoy|hoje|aujourd'hui|сегодня|今天|今日",
    2: "(?:the )?day after tomorrow|后天",
    1: "tomorrow|demain|завтра|明天|明日",
}
# The days of a month, from the first to the last.
_PARTS = {"early": (1, 10), "beginning": (1, 10), "start": (1, 10), "mid": (11, 20), "middle": (11, 20)}
_PARTS |= {"late": (21, 31), "end": (21, 31), "first half": (1, 15), "second half": (16, 31)}
_PARTS |= {"first week": (1, 7), "second week": (8, 14), "third week": (15, 21), "last week": (22, 31)}
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}  # their first months, in the north

_COUNT = rf"(\d{{1,3}}|{'|'.join(_COUNTS)})"
_UNIT = f"({'|'.join(_UNIT_DAYS)})s?"
_STEP = f"({'|'.join(_STEPS)})"
_MONTH = "(sept|" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS) + ")"
_DAY = r"([0-3]?\d)(?:st|nd|rd|th)?"
_YEAR = r"((?:19|20)\d\d)"
_LEADS = "in|on|of|for|during|since|before|after|until|between|from|and|to|last|this|next"
# Compiling every form would cost each query milliseconds, so a text must first show a sign of one.
_SIGNS = (*(name[:3] for name in MONTHS), *_UNIT_DAYS, *_SEASONS, "19", "20", "night", "morning", "noon", "evening")
_SIGNS += ("morrow", "gestern", "heute", "ayer", "hoy", "hoje", "ontem", "hier", "aujourd", "demain")


class Days(NamedTuple):
    first: date
    last: date
    doubtful: int = 0  # of its last days, those that some people would not count

    @classmethod
    def of_month(cls, year: int, month: int, months: int = 1) -> "Days":
        """The month may lie outside 1 to 12."""
        start, stop = (divmod(12 * year + month - 1 + step, 12) for step in (0, months))
        return cls(date(start[0], start[1] + 1, 1), date(stop[0], stop[1] + 1, 1) - timedelta(1))


class Mention(NamedTuple):
    start: int  # in the text
    stop: int
    meanings: list[Days]  # the likeliest first: "in March" may be any March
    is_relative: bool  # whether its words would mean other days on another day


def mentions(text: str, today: date) -> list[Mention]:
    """In the order of the text."""
    lowered = text[:_LONGEST].replace("İ", "I").lower()  # that letter alone would become two
    if lowered.isascii() and not any(sign in lowered for sign in _SIGNS):
        return []
    named: list[Mention] = []
    for pattern, read, is_relative in _FORMS:
        for match in re.finditer(rf"(?<![a-zа-я\d_/.])(?:{pattern})(?:(?<=[月日号])|(?![a-zа-я\d_]))", lowered):
            is_new = not any(match.start() < other.stop and other.start < match.end() for other in named)
            if is_new and (meanings := _meanings(read, today, match)):
                named.append(Mention(*match.span(), meanings, is_relative))
    return sorted(named)


def meant_by(text: str, today: date) -> Days | None:
    """If the whole text names some days."""
    for phrase in (text, f"in {text}"):
        for mention in mentions(phrase, today):
            if phrase[: mention.start] in ("", "in ") and mention.stop == len(phrase):
                return mention.meanings[0]
    return None


Reader = Callable[..., Iterator[Days]]


def _meanings(read: Reader, today: date, match: re.Match[str]) -> list[Days]:
    try:
        return list(read(today, *match.groups()))
    except (ValueError, OverflowError):  # such as 31 June
        return []


def _numeric(today: date, year: str | None, month: str, day: str | None) -> Iterator[Days]:
    if not 1 <= int(month) <= len(MONTHS):
        return
    days = (int(day), int(day)) if day else (1, 31)
    yield from _of_a_month(today, int(month), days, year, None)


def _spelled(
    today: date, lead: str | None, part: str | None, before: str | None, name: str, *rest: str
) -> Iterator[Days]:
    after, year, year_step = rest
    if not (lead or part or before or after or year or year_step):
        return  # "may" and "march" are verbs too
    if name in ("may", "march", "mar") and lead in ("this", "and", "to", "for") and not (before or after or year):
        return
    if year_step:
        year = str(today.year + _STEPS[year_step])
    day = before or after
    month = [month[:3] for month in MONTHS].index(name[:3]) + 1
    yield from _of_a_month(today, month, (int(day), int(day)) if day else _PARTS.get(part or "", (1, 31)), year, lead)


def _of_a_month(today: date, month: int, days: tuple[int, int], year: str | None, lead: str | None) -> Iterator[Days]:
    def within(year: int) -> Days | None:
        whole = Days.of_month(year, month)
        if not 1 <= days[0] <= whole.last.day:
            return None
        return Days(date(year, month, days[0]), date(year, month, min(days[1], whole.last.day)))

    return _yearly(today, within, year, lead)


def _season(today: date, lead: str | None, name: str, year: str | None) -> Iterator[Days]:
    if year or lead in _STEPS:
        yield from _yearly(today, lambda year: Days.of_month(year, _SEASONS[name], 3), year, lead)


def _yearly(today: date, within: Callable[[int], Days | None], year: str | None, lead: str | None) -> Iterator[Days]:
    """Without a year: the latest that has begun, then the next, then earlier ones."""
    years = [int(year)] if year else range(today.year + 1, today.year - _YEARS_BACK - 1, -1)
    possible = list(filter(None, map(within, years)))
    begun = [days for days in possible if days.first <= today]
    coming = [days for days in possible if days.first > today][-1:]
    if year:
        yield from possible
    elif lead == "last":
        yield from [days for days in begun if days.last < today][:1]
    elif lead == "next":
        yield from coming
    else:
        yield from (*begun[:1], *coming, *(() if lead == "this" else begun[1:]))


def _year(today: date, year: str) -> Iterator[Days]:
    yield Days.of_month(int(year), 1, 12)


def _near_day(today: date, *phrases: str | None) -> Iterator[Days]:
    for phrase, offset in zip(phrases, _DAYS_FROM_TODAY, strict=True):
        if phrase:
            yield Days(today + timedelta(offset), today + timedelta(offset))


def _count(words: str | None) -> tuple[int, int]:
    return _COUNTS.get(words or "one") or (int(words or 1), int(words or 1))


def _ago(today: date, count: str, unit: str) -> Iterator[Days]:
    """It is as vague as its unit: "two weeks ago" is any day that is nearer to two than to one or three."""
    (least, most), length = _count(count), _UNIT_DAYS[unit]
    yield Days(today - timedelta(most * length + length // 2), today - timedelta(least * length - length // 2))


def _up_to_today(today: date, count: str | None, unit: str) -> Iterator[Days]:
    yield Days(today - timedelta(_count(count)[1] * _UNIT_DAYS[unit]), today)


def _weekday(today: date, lead: str | None, name: str, week_step: str | None) -> Iterator[Days]:
    if lead in _NO_DATE:
        return
    offset = WEEKDAYS.index(name) - today.weekday()
    if week_step:
        offsets = [offset + 7 * _STEPS[week_step]]
    elif _STEPS.get(lead or "") == -1:
        offsets = [offset % 7 - 7]
    elif _STEPS.get(lead or "") == 1:
        offsets = [offset % 7 or 7]
    else:
        offsets = [offset % 7 - 7, offset % 7] if offset else [0, -7]
    yield from (Days(today + timedelta(days), today + timedelta(days)) for days in offsets)


def _calendar_unit(today: date, step_name: str | None, unit: str) -> Iterator[Days]:
    step = _STEPS[step_name or "last"]
    monday = today + timedelta(7 * step - today.weekday())
    if unit == "week":  # to many, its Sunday opens the next
        yield Days(monday, monday + timedelta(6), doubtful=1 if step else 0)
    elif unit == "weekend":
        yield Days(monday + timedelta(5), monday + timedelta(6))
        if not step:  # early in a week, "this weekend" is the one just gone
            yield Days(monday - timedelta(2), monday - timedelta(1))
    elif unit == "month":
        yield Days.of_month(today.year, today.month + step)
    else:
        yield Days.of_month(today.year + step, 1, 12)


# Of two that overlap, the earlier in this list counts. The switch says whether it is relative.
_FORMS: list[tuple[str, Reader, bool]] = [
    (rf"{_YEAR}[-/](\d\d?)(?:[-/](\d\d?))?(?:t[\d:.]+z?)?(?![-/.]\d)", _numeric, False),
    (rf"(?:{_YEAR}年)?(\d\d?)月(?:(\d\d?)[日号])?", _numeric, False),
    (
        rf"(?:({_LEADS}) )?(?:the )?(?:({'|'.join(_PARTS)})(?: of | |-))?(?:{_DAY} (?:of )?)?{_MONTH}"
        rf"(?:\.? (?:the )?{_DAY}(?!\d|:\d))?(?:,? ?(?:of )?{_YEAR}|,? (?:of )?(last|this|next) year)?",
        _spelled,
        False,
    ),
    (rf"(?:{_STEP} )?({'|'.join(_SEASONS)})(?: (?:of )?{_YEAR})?(?! boot)", _season, False),
    (rf"(?:in|of|during|since|before|after) {_YEAR}(?![-/.]\d)", _year, False),
    ("|".join(f"({phrases})" for phrases in _DAYS_FROM_TODAY.values()), _near_day, True),
    (rf"{_COUNT} {_UNIT} (?:ago|back)", _ago, True),
    (rf"(?:the )?(?:last|past) {_COUNT} {_UNIT}", _up_to_today, True),
    (rf"(?:the past|(?<=in )the last|(?<=over )the last) (){_UNIT}(?! of)", _up_to_today, True),
    (rf"(?:({'|'.join([*_STEPS, *_NO_DATE])}) )?({'|'.join(WEEKDAYS)})(?: (?:of )?{_STEP} week)?", _weekday, True),
    (rf"(?:this )?{_STEP} (weekend|week|month|year)(?! of)", _calendar_unit, True),
    (r"(?:over|at|on) the ()(weekend)(?! of)", _calendar_unit, True),
]
