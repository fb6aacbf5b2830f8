"""The wording by which a sentence says that something changed, ended, was added or is liked."""

import re
from collections.abc import Iterator
from enum import IntEnum
from itertools import dropwhile, takewhile

from msgspec import Struct

from deltacore_cli.facts import words
from deltacore_cli.facts.claims import About, Claim


class Change(IntEnum):
    NONE = 0
    HINTED = 1  # "now" may contrast with before, or only say when
    STATED = 2


class Ended(Struct, frozen=True):
    """What a sentence says is over: "the Corolla" in "I sold the Corolla"."""

    verb: str | None  # stems, as is the rest
    thing: tuple[str, ...]
    names: frozenset[str]


_CHANGED = (
    "switched|changed|moved|relocated|replaced|swapped|traded|upgraded|downgraded|migrated|transferred|renamed|"
    "rescheduled|postponed|promoted|updated|corrected|reverted|raised|lowered|increased|decreased|reduced|doubled|"
    "halved|became|become|shifted|extended"
)
_STATED = re.compile(
    rf"\b(?:{_CHANGED}|instead|rather than|from now on|going forward|no longer|any ?more|used to|"
    r"(?:went|gone|is|are|am|come|came|put|pushed|brought)(?: \w+){0,2} (?:up|down|back|forward) to|grown to|"
    r"just turned|correction|change of plans?)\b"
)
_HINTED = re.compile(
    r"(?<!right )(?<!for )\b(?:now|nowadays|these days|currently|lately|new|started|actually|finally|recently|again)\b"
)
_ADDED = re.compile(
    r"\b(?:also|as well|in addition|additionally|another|on top of|besides|on the side)\b|\btoo(?: ,|$)"
)
_RUNNING = re.compile(
    r"\b(?:so far|to date|in total|total|already|now|currently|up to|down to|reached|hit|since|(?:makes|brings)|"
    r"best|record|most|(?:high|low|long|fast|heavi|bigg)est|(?:last|past) \w+ (?:week|month|year)s)\b"
)
_STORY = re.compile(
    r"\b(?:when (?:i|we) (?:was|were)|as a (?:kid|child|teen\w*|student)|back (?:in|then)|years ago|growing up|"
    r"in my (?:teens|\w+ties|youth)|my (?:first|old|former|previous|last) \w+ was)\b"
)

_ENDS_OBJECT = re.compile(
    r"\b(?:(?:quit|left|sold|cancell?ed|closed|dropped|ditched|replaced|swapped|traded|ended|deleted|removed|"
    r"uninstalled|divorced|finished|(?:gave|given) (?:up|away)|(?:went|gone|me|came|come) off|(?:got|gotten) rid of|"
    r"(?:broke|broken|split) up with|done with|(?:resigned|retired|graduated|unsubscribed) from|instead of|"
    rf"rather than|(?:{_CHANGED})(?: \w+){{0,3}}? (?:from|off|out of))|(?<=, )not) "
)
_ENDS_ACTION = re.compile(
    r"\b(?:no longer|stopped|(?<!am )(?<!be )(?<!get )(?<!got )(?<!getting )used to|not(?=.* any ?(?:more|longer)\b)) "
)
_ENDS_SUBJECT = re.compile(
    r"\b(?:left|quit|retired|resigned|died|passed away|moved out|(?:broke|broken|split) up|divorced|separated|"
    r"closed(?: down)?|ended|expired|(?:is|are|was|has|have) (?:gone|over|cancell?ed))"
    r"(?= (?:,|and|in|on|last|this|now|yesterday|recently|today|\w+ \w+ ago)\b|$)"
)
_MISLAID = re.compile(
    r"(?:left|dropped) (?:my|our|the|a|it)\b(?: \w+){0,2} (?:at|on|off|in(?! (?:\d|\w+(?:ber|ary))))\b"
)

_LIKING = words.stems("prefer like love enjoy adore".split())  # noqa: SIM905
_DISLIKING = words.stems("hate dislike detest avoid loathe".split())  # noqa: SIM905
_FOND = re.compile(
    r"\b(?:favou?rite|preferred|fan of|fond of|keen on|drawn to|obsessed with|am (?:\w+ )?into|would rather)\b"
)
_AVERSE = re.compile(r"\b(?:not stand|allergic)\b")
_HABIT = re.compile(r"^(?:i|we) (?:always|never) (?!\w+ed\b|thought|knew|said)|^(?:always|never) use\b")
_NO_TASTE = frozenset(("it", "that", "this", "those", "these", "them", "how", "what", "your", "you", "where", "when"))

# Stems by which an index finds the turns that may change something, or state a preference.
CHANGE_TERMS = words.stems(
    [*_CHANGED.split("|"), *"longer anymore instead quit left sold stopped cancelled gave started used".split()]  # noqa: SIM905
) | {"now", "longer", "anymor", "instead", "left", "sold", "gave"}
PREFERENCE_TERMS = (
    _LIKING
    | _DISLIKING
    | {
        *(
            "favourit",
            "favorit",
            "fan",
            "fond",
            "keen",
            "drawn",
            "obsess",
            "rather",
            "stand",
            "allerg",
            "alway",
            "never",
        )
    }
)


def change(text: str) -> Change:
    return Change.STATED if _STATED.search(text) else Change.HINTED if _HINTED.search(text) else Change.NONE


def adds(text: str) -> bool:
    return bool(_ADDED.search(text))


def is_running(claim: Claim) -> bool:
    """Whether its numbers are a state or a total, which a later one replaces. Those of occasions add up."""
    return not claim.past or bool(_RUNNING.search(claim.text) or _STATED.search(claim.text))


def is_story(text: str) -> bool:
    return bool(_STORY.search(text))


def liking(claim: Claim) -> int:
    """1 for a liking, -1 for an aversion, and 0 for what is neither."""
    if claim.about not in (About.SPEAKER, About.OWNED):
        return 0
    if _AVERSE.search(claim.text):
        return 1 if claim.negated and "allergic" in claim.text else -1
    sign = 1 if claim.verb in _LIKING or _FOND.search(claim.text) else -1 if claim.verb in _DISLIKING else 0
    return -sign if claim.negated else sign


def is_preference(claim: Claim) -> bool:
    """ "I love how you put that" is a courtesy."""
    if claim.past or not claim.complement or claim.predicate[0] in _NO_TASTE:
        return False
    return bool(liking(claim) or _HABIT.match(claim.text))


def ended(claim: Claim) -> Iterator[Ended]:
    text = claim.text
    is_denied = claim.negated and not _ENDS_ACTION.search(text)
    if is_denied or _MISLAID.search(text):
        return
    for match in _ENDS_OBJECT.finditer(text):
        if thing := _thing(text[match.end() :].split()):
            yield Ended(None, thing, claim.names.intersection(thing))
    for match in _ENDS_ACTION.finditer(text):
        rest = list(dropwhile(_is_padding, text[match.end() :].split()))
        verb = words.stem(rest[0]) if rest and words.is_content(rest[0]) else None
        if thing := _thing(rest[bool(verb) :]) or (() if verb is None or _points(rest) else (verb,)):
            yield Ended(verb, thing, claim.names.intersection(thing))
    if match := _ENDS_SUBJECT.search(text):
        thing = claim.subject or tuple(map(words.stem, filter(words.is_content, text[: match.start()].split())))
        if thing:
            yield Ended(None, thing, claim.names.intersection(thing))


def _is_padding(word: str) -> bool:
    return word in words.ADVERBS or word in words.SELF or word in ("think", "need", "to", "so")


def _points(action: list[str]) -> bool:
    return len(action) > 1 and action[1] in ("it", "them", "that", "this", "me", "you")


def _thing(following: list[str]) -> tuple[str, ...]:
    """The stems of the first noun phrase, with what "of" or "about" joins to it."""
    opening = words.DETERMINERS | words.PREPOSITIONS | words.ADVERBS | words.COPULAS | {"have"}
    phrase = takewhile(
        lambda word: words.is_content(word) or word in ("of", "about", "'s", "the"),
        dropwhile(lambda word: word in opening and word not in ("this", "that"), following),
    )
    named = takewhile(lambda word: word not in ("last", "next"), phrase)
    return tuple(words.stem(word) for word in named if words.is_content(word))
