"""What a question asks for, as far as that bears on which of two statements answers it."""

import re
from enum import Enum, auto

from msgspec import Struct

from deltacore_cli.core import regex
from deltacore_cli.facts import words
from deltacore_cli.facts.values import Kind


class Wanted(Enum):
    CURRENT = auto()
    PREVIOUS = auto()
    FIRST = auto()


class Question(Struct, frozen=True, kw_only=True):
    text: str
    terms: frozenset[str]
    kinds: frozenset[Kind]  # of value that would answer it
    counts: bool  # it names what is counted: "how many hens"
    asks_when: bool  # something happened, which no later change alters
    stresses_now: bool  # so whoever asks expects a change
    is_in_the_past: bool
    is_of_a_state: bool  # and not of what happened
    asks_what_holds: bool  # of a state, and neither for advice nor for a sum of occasions
    is_of_oneself: bool
    wanted: Wanted
    before: frozenset[str]  # the stems of X in "before X"


_READ = 400  # characters
_PRESENT = regex.lazy(r"\b(?:now|nowadays|current(?:ly)?|these days|at the moment|still|latest|most recent(?:ly)?)\b")
_FIRST = regex.lazy(
    r"\b(?:at first|original(?:ly)?|initial(?:ly)?|(?:to|in|at) (?:the )?(?:begin|start)\w*|(?:i|we|my|our) first)\b"
)
_PREVIOUS = regex.lazy(
    r"\b(?:used? to|previous(?:ly)?|former(?:ly)?|earlier|back then|in the past(?! (?:\w+ )?(?:day|week|month|year))|"
    r"(?:was|were) (?:my|our|the) (?:old|last)|prior to|before)\b"
)
_IN_THE_PAST = regex.lazy(r"\b(?:did|was|were|had|used)\b|^(?!.*\b(?:do|does|is|are|am|should|can)\b)")
_HAPPENED = regex.lazy(r"\b(?:did|was|were|had|would|ha(?:s|ve) (?:\w+ ){1,2}(?:\w+e[dn]|done|read|made))\b")
_ADVICE = regex.lazy(r"\b(?:should|could|(?:can|will) you(?! (?:tell|remind))|how (?:can|to)|total|altogether)\b")
_ASKS = regex.lazy(r"\b(?:what|which|who|whose|where|when|how)\b|^(?:am|is|are|do|does|have|has)\b")
_KINDS = {
    r"how often|how frequently|times (?:a|per)|more (?:often|frequently)": {Kind.FREQUENCY, Kind.WEEKDAY},
    r"how long|how many (?:minute|hour|day|week|month|year)s": {Kind.DURATION},
    r"how (?:many|old|far|tall|big)": {Kind.NUMBER},
    r"how much": {Kind.NUMBER, Kind.MONEY, Kind.DURATION},
    r"when|what time|(?:what|which) (?:day|date)": {Kind.CLOCK, Kind.WEEKDAY, Kind.DATE},
}
_ASKING = words.stems(
    """time times long often far old day total number previous former earlier first original initial prior used
    latest tell remind remember know""".split()  # noqa: SIM905
)


def read(text: str) -> Question:
    tokens = [token.lower() for token in words.tokens(text[:_READ])]
    plain = " ".join(tokens)
    kinds = next((kinds for asking, kinds in _KINDS.items() if re.search(rf"\b(?:{asking})\b", plain)), set())
    # "What do I run before committing?" asks about the present.
    is_in_the_past = bool(_IN_THE_PAST.search(plain)) and not _PRESENT.search(plain)
    is_of_a_state = not _HAPPENED.search(plain) or bool(_PRESENT.search(plain) or "recent" in tokens)
    return Question(
        text=text,
        terms=words.stems(tokens) - _ASKING,
        kinds=frozenset(kinds),
        counts="how many" in plain,
        asks_when=bool(re.match(r"when did\b", plain)),
        stresses_now=bool(_PRESENT.search(plain)),
        is_of_a_state=is_of_a_state,
        asks_what_holds=is_of_a_state and _asks_what_holds(tokens),
        is_of_oneself=not (words.SELF | words.POSSESSIVES).isdisjoint(tokens),
        is_in_the_past=is_in_the_past,
        wanted=_wanted(plain) if is_in_the_past else Wanted.CURRENT,
        before=words.stems(re.split(r"\b(?:before|prior to)\b|$", plain, maxsplit=1)[1].split()),
    )


def _asks_what_holds(tokens: list[str]) -> bool:
    """Its first verb is in the present."""
    plain = " ".join(tokens)
    verb = next((word for word in tokens if word in words.AUXILIARIES or words.is_past(word)), "is")
    is_perfect = verb in ("have", "has") and any(map(words.is_past, tokens)) and "got" not in tokens
    return verb in words.AUXILIARIES and not is_perfect and bool(_ASKS.search(plain)) and not _ADVICE.search(plain)


def _wanted(plain: str) -> Wanted:
    return Wanted.FIRST if _FIRST.search(plain) else Wanted.PREVIOUS if _PREVIOUS.search(plain) else Wanted.CURRENT
