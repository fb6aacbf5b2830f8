"""What a question is about, and what kind of answer it asks for. The forms are English ones."""

import re
from functools import cache
from typing import Literal

from deltacore_cli.core import regex
from store_format import languages, terms

Wanted = Literal["time", "number", "name"]

_LONGEST = 2000  # characters
# Words of asking. An answer has no need of them.
_ASKING = """
    happen go went gone going up done got get thing things anything something everything else tell told say said
    mention remind remember recall know knew show give please us all ever again kind type sort many much often
    just really exactly current currently now still these days recently lately one use used like also into
    previous previously former formerly original originally initially earlier before
"""
_OPENINGS = frozenset(terms.words("what which who whom whose where when why how is are was were do does did am can"))
_WANTED: dict[Wanted, str] = {
    "time": r"^\W*(?:since )?when\b|\b(?:how long (?:ago|ha[sd]|have|did|was)|wh(?:at|ich) (?:date|day|month|year))\b",
    "number": r"\bhow (?:many|much|old|long|often)\b|\bnumber\b|\bwhat time\b",
    "name": r"^\W*(?:who|where|which)\b|\b(?:names?|called)\b",
}
_COUNTS = "one two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty hundred thousand"
_AMOUNTS = frozenset(terms.words(f"{_COUNTS} once twice half dozen few couple first second third no none"))
_TIMES = regex.lazy(
    r"\d|(?i:day\b|night|morning|noon|evening|morrow|week|month|year|hour|minute|\b(?:ago|last|next|recently|just)\b)"
)
_INITIALS = regex.lazy(r"[A-Z]{2,3}s?")
_PROPER = regex.lazy(r"(?<=[\w,] )[\"']?([A-Z][\w-]+)")


def topic(text: str) -> list[str]:
    """Its terms, but for those of asking."""
    subject = re.sub(r"(?i)\bat first\b", "", text[:_LONGEST])
    return [term for term in dict.fromkeys(terms.terms(subject)) if term not in _asking()]


def is_question(text: str) -> bool:
    """Or else it is some keywords, a request or a remark."""
    words = terms.words(text[:_LONGEST])
    return text.rstrip().endswith("?") or (bool(words) and words[0] in _OPENINGS)


def is_english(text: str, *, in_doubt: bool) -> bool:
    """A short one may have no small word of any language."""
    if languages.in_latin_letters(text):
        return False
    return not languages.ENGLISH.isdisjoint(terms.words(text[:_LONGEST])) or (in_doubt and text.isascii())


def wanted(text: str) -> Wanted | None:
    lowered = text[:_LONGEST].lower()
    return next((kind for kind, form in _WANTED.items() if re.search(form, lowered)), None)


def names(text: str) -> list[str]:
    """Proper names, and whatever has a digit, such as a code. "TV" and "GP" have capitals, and are no names."""
    proper = (name for name in _PROPER.findall(text[:_LONGEST]) if not _INITIALS.fullmatch(name))
    return [*proper, *identifiers(text)]


def identifiers(text: str) -> list[str]:
    return [word for word in text[:_LONGEST].split() if any(map(str.isdigit, word))]


def could_give(passage: str, kind: Wanted, question: str) -> bool:
    """Whether the passage holds anything of the kind that is wanted."""
    if kind == "name":
        return any(name not in question for name in _PROPER.findall(passage))
    if kind == "time" and _TIMES.search(passage):
        return True
    return bool(re.search(r"\d", passage)) or not _AMOUNTS.isdisjoint(terms.words(passage))


@cache
def _asking() -> frozenset[str]:
    return frozenset(terms.terms(_ASKING))
