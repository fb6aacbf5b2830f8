"""Whether a text names a subject: surely, doubtfully, or not at all."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.core.errors import UsageError, quote
from deltacore_cli.erasure.adjacent_names import names_beside
from deltacore_cli.erasure.common_words import COMMON_WORDS
from deltacore_cli.erasure.readings import MAY_HIDE, readings, unaccented, values
from store_format.terms import UNSPACED

# A letter, digit or mark of a script that has spaces. Anything else ends a word.
_LETTER = rf"(?-i:[^\W_{UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
_START, _END = f"(?<!{_LETTER})", f"(?!{_LETTER})"
_PIECE = regex.lazy(f"({_LETTER}+|[{UNSPACED}]+)")
_IS_UNSPACED = regex.lazy(f"[{UNSPACED}]")
_ANY_GAP = rf"(?:(?!{_LETTER})(?-i:[^\0{UNSPACED}])){{0,8}}+"
_INITIALS = r"(?:[^\W\d_](?:\.\s*|[\s_]+)){0,2}"
_ENDING = r"(?:e?[sn]|ens|[\u0430-\u044f]{1,3}|[\u0900-\u0dff]{1,2})"
_UMLAUTS = {"ä": "ae?", "ö": "oe?", "ü": "ue?"}
_SPELLINGS = {
    **{umlaut: f"(?:{umlaut}|{written})" for umlaut, written in _UMLAUTS.items()},
    **{f"{written[0]}e": f"(?:{umlaut}|{written[0]}e)" for umlaut, written in _UMLAUTS.items()},
    **{written[0]: f"[{umlaut}{written[0]}]" for umlaut, written in _UMLAUTS.items()},
}
_SHORT_NUMBER = 4  # digits
_PHONE_NUMBER = regex.lazy(r"\+?(?:[\s()-]*\d){7,}")
_CONTEXT = 64  # characters that are read on each side of a match

_JOINED_BEFORE = regex.lazy(rf"{_START}(?:{_LETTER}+[-_.@+])+$")
_JOINED_AFTER = regex.lazy(rf"(?:(?:[-_@+]|\.(?![A-Z])){_LETTER}+)*")
_NAME_JOINED_BEFORE, _NAME_JOINED_AFTER = regex.lazy(r"([a-z]{3,})[_.]$"), regex.lazy(r"^[_.]([a-z]{3,})")
_TIME_BEFORE, _TIME_AFTER = regex.lazy(r"\d[-:./,]$"), regex.lazy(r"[-:./,]\d")
_TITLE = regex.lazy(r"(?:\b(?:mrs?|ms|miss|dr|prof|herr|frau)\.?|\bi['’]m|\bi am|name is|named|dear) $|@$", re.I)
_DETERMINER = regex.lazy(r"\b(?:an?|the|my|your|his|their|our|some|every) $", re.IGNORECASE)
_ANOTHER_NAME = regex.lazy(r" [A-Z][a-z]")
_PERSON_KEY = regex.lazy(
    r"(?:^|[\W_])(?:name|user|customer|client|patient|member|person|author|owner|account|login|sender|recipient"
    r"|assignee|from|to|by)s?(?:[\W_]?(?:id|name))?$|(?:first|last|sur|full)name",
    re.IGNORECASE,
)
# Words that label a name within an identifier, and do not make it another's: `user_alice`, `alice.json`.
_LABELS = regex.lazy(
    r"users?|customer|client|member|patient|account|profile|id|chat|session|for|by|from|to|of"
    r"|txt|md|jsonl?|csv|pdf|log|png|jpe?g|docx?|html"
)
# Chinese words of one character that often stand beside a name, Japanese and Korean particles, and titles.
_BEFORE_A_NAME = regex.lazy("[和与跟同给对是叫找问让向被把的了为从请帮及或在由见说我你他她户\u3041-\u309f]")
_AFTER_A_NAME = regex.lazy(
    "[的了在是和与跟说对也不很已将要会有没去来到给把被从住吃喝买打问想让就都还又于今昨喜患先女老様氏君\u3041-\u309f"
    "은는이가을를의와과에도님씨]"
)
_HAN_OR_HANGUL = regex.lazy("[\u3400-\u9fff\uac00-\ud7af]+")


class Doubt(StrEnum):
    """Why a match may be of someone or something else, the likeliest to be the subject first."""

    UNREAD = "a form that only the verification found"
    SPELLING = "another spelling"
    INFLECTION = "an inflection"
    CONTACT = "an address or number of theirs, outside their conversations"
    SPEAKER = "said in their conversation, after another forename was given"
    COMMON_WORD = "a common word"
    NUMBER = "a bare number"
    LONGER_ADDRESS = "a longer address"
    LONGER_NAME = "a longer name"
    WITHIN_A_WORD = "part of a longer word"
    ANOTHERS = "a part of another's name"  # which is never listed
    PART = "a part of the name"


PARTS = (Doubt.ANOTHERS, Doubt.PART)


class Place(Enum):
    OWNER = auto()  # a project, agent or user, which is someone else's unless it is the name exactly
    PERSON = auto()  # where a name is expected, so that even a common word is one
    TEXT = auto()


class Match(NamedTuple):
    doubt: Doubt | None
    spelling: str

    @property
    def sure(self) -> bool:
        return self.doubt is None

    @property
    def rank(self) -> int:
        """The lower, the likelier it is to be the subject."""
        return [None, *Doubt].index(self.doubt)


def best(matches: Iterable[Match | None]) -> Match | None:
    doubtful = []
    for match in filter(None, matches):
        if match.sure:
            return match
        doubtful.append(match)
    return min(doubtful, key=lambda match: match.rank, default=None)


class Matcher:
    def __init__(self, names: Sequence[str], owners: Collection[str] = ()) -> None:
        """`owners` are those of the names that a project, agent or user bears, and that may be any word or number."""
        self.names = [Name(name, is_owner=name in owners) for name in names]
        # Whatever names the subject fits one of these patterns, unless something hides it.
        self.needles = [needle for name in self.names for needle in name.needles]
        self._any_needle = re.compile("|".join(self.needles), re.IGNORECASE)

    def may_be_in(self, text: str) -> bool:
        return bool(self._any_needle.search(unaccented(text)) or MAY_HIDE.search(text))

    def find(self, text: str, place: Place = Place.TEXT) -> Match | None:
        """The surest match. `text` may be several values, with a NUL between them."""
        return best(self._matches(text, place)) if self.may_be_in(text) else None

    def found_in(self, text: str, place: Place = Place.TEXT) -> bool:
        """Whether it surely names the subject."""
        match = self.find(text, place)
        return bool(match and match.sure)

    def begins(self, text: str) -> bool:
        return any(name.begins(unaccented(text)) for name in self.names)

    def surroundings(self, text: str) -> list[tuple[str, str]]:
        """What stands before and after each whole name."""
        return [around for name in self.names for around in name.surroundings(unaccented(text))]

    def _matches(self, text: str, place: Place) -> Iterator[Match]:
        for key, value in (pair for part in text.split("\0") for pair in values(part)):
            for reading in filter(self._any_needle.search, readings(value)):
                within = Place.PERSON if _PERSON_KEY.search(key) else place
                for name in self.names:
                    yield from name.matches(reading, within)


class Name:
    """One name of a subject, with the patterns of its sure and its doubtful forms."""

    def __init__(self, given: str, *, is_owner: bool = False) -> None:
        self.is_owner = is_owner
        self.text = re.sub(r"^([^\W\d]+), +([^\W\d][^,]*)$", r"\2 \1", unaccented(given).strip())
        parts = _PIECE.split(self.text.lower())
        self.words, gaps = parts[1::2], parts[2:-1:2]
        if not self.words:
            raise UsageError(f"the subject {quote(given)} has no letter or digit; give a name")
        first, last = self.words[0], self.words[-1]
        self._is_number = len(self.words) == 1 and first.isdigit() and len(first) <= _SHORT_NUMBER
        self._is_word = len(self.text) == 1 or COMMON_WORDS.issuperset(self.words)
        self._is_full_name = " " in self.text and not any(map(str.isdigit, self.text)) and len(self.words) > 1
        self._start = "" if _IS_UNSPACED.match(first) else _START
        self._end = "" if _IS_UNSPACED.match(last) else _END

        self._word_patterns = [_any_spelling(word) for word in self.words]
        # Of a full name, the first and last words alone are doubtful matches.
        self._parts = [_any_spelling(word) for word in (first, last) if self._is_full_name and len(word) > 1]

        if _PHONE_NUMBER.fullmatch(self.text):
            whole = needle = r"[\s().-]{0,2}".join("".join(self.words))
        else:
            later = (self._gap(gap) + word for gap, word in zip(gaps, self._word_patterns[1:], strict=True))
            whole, needle = self._word_patterns[0] + "".join(later), _any_spelling(_stem(max(self.words, key=len)))
        self.needles = [needle, *self._parts]
        self._whole = re.compile(self._bounded("|".join([whole, *self._full_name_forms()])), re.IGNORECASE)
        self._doubtful = [(doubt, re.compile(pattern, re.IGNORECASE)) for doubt, pattern in self._doubtful_forms()]

    @property
    def is_telling(self) -> bool:
        """Whether it says anything when it stands alone, among words that were derived."""
        return not (self._is_number or (self._is_word and len(self.words) == 1))

    def begins(self, text: str) -> bool:
        """Whether the text starts with the name itself, and not with "Ann Lee's husband"."""
        hit = self._whole.match(text)
        return bool(hit and not re.match(r"['’]s\b|[-_@]\w", text[hit.end() :]))

    def surroundings(self, text: str) -> Iterator[tuple[str, str]]:
        return map(_context, self._whole.finditer(text))

    def matches(self, text: str, place: Place) -> Iterator[Match]:
        is_whole = False
        for hit in self._whole.finditer(text):
            is_whole = True
            if match := self._judged(hit, place):
                yield match
        if is_whole:
            return
        for doubt, pattern in self._doubtful:
            for hit in pattern.finditer(text):
                if doubt is not Doubt.PART:
                    yield Match(doubt, text if place is Place.OWNER else hit[0])
                    break
                if not (hit[0] in COMMON_WORDS and place is Place.TEXT):
                    yield Match(self._as_a_part(hit, place), text if place is Place.OWNER else hit[0])

    def _full_name_forms(self) -> Iterator[str]:
        """Patterns for "Ann B. Lee" and "Lee, Ann"."""
        if self._is_full_name:
            forenames, surname = self._forenames(), self._word_patterns[-1]
            yield f"{forenames}{self._gap(' ')}{_INITIALS}{surname}"
            yield rf"{surname},\s*{forenames}(?!(?-i:{_ANOTHER_NAME.pattern}))"

    def _doubtful_forms(self) -> Iterator[tuple[Doubt, str]]:
        first, last = self.words[0], self.words[-1]
        loose = _ANY_GAP.join(self._word_patterns)
        yield Doubt.SPELLING, self._bounded(loose)
        yield Doubt.WITHIN_A_WORD, rf"(?:(?<=\\[nrtfb])|(?<=[a-z])(?-i:(?=[A-Z]))){loose}{self._end}"
        if not last[-1].isdigit():
            stem = _ANY_GAP.join([*self._word_patterns[:-1], _any_spelling(_stem(last))])
            yield Doubt.INFLECTION, self._bounded(stem + _ENDING)
            yield Doubt.LONGER_NAME, rf"{self._start}{loose}(?:\d|(?-i:(?<=[a-z])[A-Z])){_LETTER}*"
        if not first[0].isdigit():
            yield Doubt.LONGER_NAME, rf"\d+{loose}{self._end}"
        elif not self._is_number:
            yield Doubt.LONGER_NAME, rf"{_START}[^\W\d_]+{loose}{self._end}"
        if self._is_full_name:
            middle_name = rf"(?-i:[A-Z]){_LETTER}+"
            yield Doubt.LONGER_NAME, self._bounded(f"{self._forenames()} {middle_name} {self._word_patterns[-1]}")
        if self._parts:
            yield Doubt.PART, self._bounded("|".join(self._parts))

    def _forenames(self) -> str:
        written_out = [_any_spelling(word) for word in self.words[:-1] if len(word) > 1]
        return self._gap(" ").join(written_out or self._word_patterns[:1])

    def _as_a_part(self, hit: re.Match[str], place: Place) -> Doubt:
        """The Lee of "Bruce Lee" or `bruce_lee_7` is not the subject's."""
        before, after = _context(hit)
        beside = names_beside(before, after, is_a_name=place is not Place.TEXT)
        beside += [*_NAME_JOINED_BEFORE.findall(before), *_NAME_JOINED_AFTER.findall(after)]
        others = [word for word in map(str.lower, beside) if word not in self.words and not _LABELS.fullmatch(word)]
        return Doubt.ANOTHERS if others else Doubt.PART

    def _judged(self, hit: re.Match[str], place: Place) -> Match | None:
        """A match of the whole name is still doubtful where it is part of something else."""
        text, said = hit.string, hit[0]
        before, after = _context(hit)
        if place is Place.OWNER:
            is_exact = text.lower() == self.text.lower() or (self._is_full_name and said == text)
            longer = Doubt.LONGER_ADDRESS if "@" in text else Doubt.LONGER_NAME
            return Match(None if is_exact else longer, text)
        if place is Place.PERSON and text.strip("@# ") == said:
            return Match(None, said)
        if not (self._start and self._end):
            return _among_unspaced(before[-1:], said, after[:1])
        if self._is_number and (_TIME_BEFORE.search(before) or _TIME_AFTER.match(after)):
            return None
        left = joined[0] if (joined := _JOINED_BEFORE.search(before)) else ""
        left = "" if left.endswith(".") and said[0].isupper() else left  # a sentence ended there
        right = joined[0] if (joined := _JOINED_AFTER.match(after)) else ""
        doubt = self._as_a_word(before, said) or self._within_identifier(left, right)
        if doubt or left or right:
            return Match(doubt, left + said + right)
        if self._is_full_name and " " in said and names_beside(before, after, is_a_name=place is Place.PERSON):
            return Match(Doubt.LONGER_NAME, said)
        if self.is_owner and not (self.text.istitle() and said.istitle()) and not _is_addressed(before, said):
            return Match(Doubt.NUMBER if said.isdigit() else Doubt.COMMON_WORD, said)
        return Match(None, said)

    def _as_a_word(self, before: str, said: str) -> Doubt | None:
        if self._is_number:
            return Doubt.NUMBER
        if len(self.words) > 1:
            return Doubt.COMMON_WORD if self._is_word and said.islower() and " " in said else None
        if self._is_word:
            return None if _is_addressed(before, said) else Doubt.COMMON_WORD
        return Doubt.COMMON_WORD if self.text.istitle() and said.islower() and _DETERMINER.search(before) else None

    def _within_identifier(self, left: str, right: str) -> Doubt | None:
        if not (left or right):
            return None
        if "@" in left + right + self.text:
            is_the_mailbox = "@" not in self.text and not left and right.startswith("@")
            return None if is_the_mailbox else Doubt.LONGER_ADDRESS
        others = _PIECE.findall(left + " " + right)
        if self._is_full_name:
            return Doubt.LONGER_NAME if "-" in left + right and any(map(str.istitle, others)) else None
        may_be_numbered = not any(map(str.isdigit, self.text))
        is_labelled = all(_LABELS.fullmatch(word.lower()) or (may_be_numbered and word.isdigit()) for word in others)
        return None if is_labelled else Doubt.LONGER_NAME

    def _gap(self, given: str) -> str:
        """What may stand between two of its words. A comma or a sentence's end divides two names."""
        if "@" in self.text:
            return re.escape(given)
        if not (self._start and self._end):
            return r"[\s·・]*"
        as_given = rf"|\s*{re.escape(given.strip())}\s*" if given.strip() else ""
        return rf"(?:[\s_+/'’*-]+|\.{as_given})"

    def _bounded(self, pattern: str) -> str:
        return f"{self._start}(?:{pattern}){self._end}"


def _context(hit: re.Match[str]) -> tuple[str, str]:
    text, (start, end) = hit.string, hit.span()
    return text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]


def _is_addressed(before: str, said: str) -> bool:
    return (before.endswith("@") or said.istitle()) and bool(_TITLE.search(before))


def _any_spelling(word: str) -> str:
    return re.sub("[aou]e|[aouäöü]", lambda vowel: _SPELLINGS[vowel[0]], word)


def _stem(word: str) -> str:
    """A Russian name loses its last vowel to an ending."""
    return word[:-1] if len(word) > 3 and word[-1] in "\u0430\u044f\u0438\u044c" else word


def _among_unspaced(before: str, said: str, after: str) -> Match:
    """With no spaces to go by, a short name is sure only between words that are known to stand beside names."""
    is_long = len(said) >= (3 if _HAN_OR_HANGUL.fullmatch(said) else 5)
    left = before if _IS_UNSPACED.match(before) and not _BEFORE_A_NAME.match(before) else ""
    right = after if _IS_UNSPACED.match(after) and not _AFTER_A_NAME.match(after) else ""
    if is_long or not (left or right):
        return Match(None, said)
    return Match(Doubt.WITHIN_A_WORD, left + said + right)
