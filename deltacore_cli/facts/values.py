"""Numbers, times and codes in a clause, each with what it measures."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import takewhile
from typing import NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.facts import words


class Kind(Enum):
    NUMBER = auto()
    MONEY = auto()
    DURATION = auto()
    FREQUENCY = auto()
    CLOCK = auto()  # a time of day, or a time taken
    WEEKDAY = auto()
    DATE = auto()
    CODE = auto()  # a phone number, an address, a version


class Value(NamedTuple):
    kind: Kind
    amount: str
    unit: frozenset[str] = frozenset()  # the stems of what a number counts; none if that goes without saying
    is_ordinal: bool = False  # "my fifth" is a total, even in the past tense


_CARDINALS = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty""".split()  # noqa: SIM905
_ORDINALS = "second third fourth fifth sixth seventh eighth ninth tenth".split()  # noqa: SIM905
_SPELLED = {
    **{word: str(number) for number, word in enumerate(_CARDINALS, 1)},
    **{word: str(number) for number, word in enumerate(_ORDINALS, 2)},
    "thirty": "30",
    "forty": "40",
    "fifty": "50",
    "sixty": "60",
    "dozen": "12",
    "hundred": "100",
}
_NUMBER = rf"(?:\d[\d,.]*+k?|{words.any_of(_SPELLED)})"
_PERIOD = "(?:second|minute|min|hour|day|night|week|weekend|month|year)"
MONTH = "(?:january|february|march|april|may|june|july|august|september|october|november|december)"
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?"
# The first that matches at a place is taken. What tells when a thing happened is no value of it.
_WHEN = (
    rf"{_NUMBER} {_PERIOD}s? ago|(?:last|past|next) {_NUMBER} {_PERIOD}s?|(?:in|since|of) (?:19|20)\d\d"
    r"|(?:last|this|next) \w+day"
)
_FORMS = {
    Kind.FREQUENCY: rf"(?:once|twice|{_NUMBER} (?:times|days|nights)) (?:an?|per|every|each) (?:{_NUMBER} )?{_PERIOD}s?"
    rf"|every (?:other |{_NUMBER} )?(?:{_PERIOD}|morning|evening)s?|daily|(?:bi)?weekly|fortnightly|monthly",
    Kind.CLOCK: r"\d\d?(?::\d\d){1,2}(?: ?[ap]m)?|\d\d? ?[ap]m|noon|midnight",
    Kind.WEEKDAY: "(?:mon|tues|wednes|thurs|fri|satur|sun)days?",
    Kind.DATE: rf"{_DAY} (?:of )?{MONTH}|{MONTH} {_DAY}|\d\d?/\d\d?(?:/\d+)?|\d{{4}}-\d\d-\d\d",
    Kind.DURATION: rf"(?:\d+-\d+|{_NUMBER}|(?:(?<=for )|(?<=been )|(?<=about )|(?<=over ))an?) {_PERIOD}s?(?! old)",
    Kind.MONEY: rf"[$€£]{_NUMBER}|{_NUMBER} (?:dollars|euros|bucks|usd|eur|gbp)",
    Kind.NUMBER: rf"\d{{1,2}}-\d{{1,2}}|{_NUMBER}(?:st|nd|rd|th|%|[a-z]{{1,3}})?",
    Kind.CODE: r"(?=\S*[\d@])\S++",
}
_VALUE = regex.lazy(
    rf"(?<!\S)(?:{_WHEN}|{'|'.join(f'(?P<{kind.name}>{form})' for kind, form in _FORMS.items())})(?!\S)"
)
_HINT = regex.lazy(rf"[\d@]|day|ly\b|\b(?:once|twice|every|noon|midnight|{_PERIOD}|{words.any_of(_SPELLED)})\b")
_UNIT_WORDS = 3
_OF_WHOSE = words.DETERMINERS | {"'s"}


class Valued(NamedTuple):
    values: tuple[Value, ...]
    rest: list[str]  # the words that are no part of a value


def read(clause: Sequence[str]) -> Valued:
    """The words are in lower case."""
    text = " ".join(clause)
    if not _HINT.search(text):
        return Valued((), list(clause))
    return Valued(tuple(_values(text)), _VALUE.sub(",", text).split())


def _values(text: str) -> Iterator[Value]:
    for match in _VALUE.finditer(text):
        is_difference = text.endswith(" by ", 0, match.start())
        if not match.lastgroup or (is_difference and match.lastgroup not in ("CLOCK", "DATE", "WEEKDAY")):
            continue
        kind, amount = Kind[match.lastgroup], " ".join(_SPELLED.get(word, word) for word in match[0].split())
        if kind is Kind.WEEKDAY:
            yield Value(kind, amount.removesuffix("s"))
        elif kind is not Kind.NUMBER:
            yield Value(kind, amount)
        elif number := _number(match[0], text[: match.start()].split()[-1:], text[match.end() :].split()):
            yield number


def _number(written: str, before: list[str], after: list[str]) -> Value | None:
    """What it counts follows it, as in "3 hens", or is joined to it, or comes before, as in "chapter 4"."""
    if after[:1] == ["of"] and written != "one":
        after = [word for word in after[1 : 2 * _UNIT_WORDS] if word not in _OF_WHOSE]
    counted = list(takewhile(_may_be_counted, after[:_UNIT_WORDS]))
    is_pronoun = written == "one" and (not counted or not words.DETERMINERS.isdisjoint(before))
    if is_pronoun:
        return None
    amount = _SPELLED.get(written) or written.rstrip("abcdefghijlmnopqrstuvwxyz%")
    suffix = "" if written in _SPELLED else written[len(amount) :]
    is_ordinal = suffix in ("st", "nd", "rd", "th") or written in _ORDINALS
    if suffix and is_ordinal and not counted and before == ["the"]:
        return Value(Kind.DATE, amount)
    if suffix and not is_ordinal:
        counted = [suffix]
    return Value(Kind.NUMBER, amount.replace(",", ""), words.stems(counted) - {"differ", "more", "other"}, is_ordinal)


def _may_be_counted(word: str) -> bool:
    return word not in ("last", "next") and (words.is_content(word) or word in ("new", "days"))


def rivals(earlier: Sequence[Value], later: Sequence[Value]) -> list[tuple[Value, Value]]:
    """Pairs that measure alike and differ. A later value that was given before is no rival."""
    given = {value.amount for value in earlier}
    return [(old, new) for new in later if new.amount not in given for old in earlier if _measure_alike(old, new)]


def _measure_alike(old: Value, new: Value) -> bool:
    if old.kind is not new.kind:
        return {old.kind, new.kind} == {Kind.NUMBER, Kind.MONEY} and not (old.unit or new.unit)
    if old.kind is Kind.CODE:
        return _shape(old.amount) == _shape(new.amount)
    if ("-" in old.amount) != ("-" in new.amount) and not old.unit & new.unit and old.kind is Kind.NUMBER:
        return False  # a score is no count
    return not (old.unit and new.unit) or bool(words.shared(old.unit, new.unit))


def _shape(code: str) -> tuple[bool, bool]:
    return "@" in code, any(map(str.isalpha, code))
