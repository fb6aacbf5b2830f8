"""The wording by which a clause says that something changed, or ended."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import dropwhile, takewhile
from typing import NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.facts import values, words


class Change(IntEnum):
    NONE = 0
    HINTED = 1  # "new", "started"
    CONTRASTED = 2  # "now", "these days"
    STATED = 3  # "switched", "instead"


class Ended(NamedTuple):
    """What is over: "the Corolla" in "I sold the Corolla"."""

    verb: str | None  # a stem, as are the rest
    thing: tuple[str, ...]
    names: frozenset[str]
    by: str = ""  # the words that end it


_CHANGED = (
    "switched|changed|moved|relocated|replaced|swapped|traded|upgraded|downgraded|migrated|transferred|renamed|"
    "rescheduled|postponed|promoted|updated|corrected|reverted|lowered|increased|decreased|reduced|doubled|halved|"
    "became|become|shifted|extended"
)
_USED_TO = r"(?<!am )(?<!be )(?<!is )(?<!are )(?<!get )(?<!got )(?<!getting )(?<!not )used to"
_DEGREES = {
    Change.STATED: regex.lazy(
        rf"\b(?:{_CHANGED}|{_USED_TO}|instead|rather than|from now on|going forward|no longer|any ?more|just turned|"
        r"(?:went|gone|is|are|am|come|came|put|pushed|brought)(?: \w+){0,2} (?:up|down|back|forward) to|"
        r"(?:grown|grew|rose|risen|fell|fallen|dropped) to|(?:raised|cut|bumped)(?: \S+){0,4} to|correction|"
        rf"(?:pushed|delayed|put off)(?: \S+){{0,4}} (?:to|until) (?:the )?(?:{values.MONTH}|\w+day|\d\S*)|"
        r"change of plans?)\b"
    ),
    Change.CONTRASTED: regex.lazy(r"\b(?:(?<!right )(?<!for )now|nowadays|these days|currently|at the moment)\b"),
    Change.HINTED: regex.lazy(
        r"\b(?:lately|new|started|actually|finally|recently|again|just \w+ed|just got|got \w+ed|went)\b"
    ),
}

_ENDS_OBJECT = regex.lazy(
    r"\b(?:(?:quit|left|sold|cancell?ed|closed|dropped|ditched|replaced?|swapped|traded|ended|deleted|removed|"
    r"uninstalled|divorced|finished|(?:gave|given) (?:up|away)|(?:went|gone|me|came|come) off|(?:got|gotten) rid of|"
    r"(?:broke|broken|split) up with|done with|(?:resigned|retired|graduated|unsubscribed) from|instead of|"
    rf"rather than|(?:{_CHANGED})(?: \w+){{0,3}}? (?:from|off|out of))|(?<=, )not) (?!an? |some |his |her |their )"
)
_ENDS_ACTION = regex.lazy(rf"\b(?:no longer|stopped(?! by| at| for| to)|{_USED_TO}|not(?=.* any ?(?:more|longer)\b)) ")
_ENDS_SUBJECT = regex.lazy(
    r"\b(?:left|quit|retired|resigned|died|passed away|moved out|(?:broke|broken|split) up|divorced|separated|"
    r"closed(?: down)?|ended|expired|(?:is|are|was|were|has|have)(?: been)? (?:gone|over|cancell?ed|stolen|sold))"
    r"(?= (?:,|and|in|on|last|this|now|yesterday|recently|today|\w+ \w+ ago)\b|$)"
)
_ONLY_LEAVING = regex.lazy(
    r"(?:left|dropped) (?:my|our|the|it)\b(?: \w+){0,2} (?:at|on|off|behind|with|in (?:the|my|a))\b|"
    r"left (?:\w+ ){1,2}(?:early|late|at|around|for (?:the|a))\b"
)
_REMAINING = regex.lazy(r"\b(?:have|has|had|got|is|are) (?:\S+ ){1,5}(?<!just )(?<!now )(?<!finally )(?<!and )left $")
_BEFORE_NOUN = words.DETERMINERS | words.PREPOSITIONS | words.ADVERBS | words.COPULAS | {"have"}
_BEFORE_ACTION = words.ADVERBS | words.SELF | {"think", "need", "to", "so"}

# Stems by which an index finds the turns that may change something.
TERMS = frozenset(
    map(words.stem, [*_CHANGED.split("|"), "now", "longer", "anymore", "instead", "quit", "stopped", "cancelled"])
) | {"left", "sold", "gave", "start"}


def degree(text: str) -> Change:
    return next((change for change, wording in _DEGREES.items() if wording.search(text)), Change.NONE)


def ended(text: str, subject: Sequence[str], names: frozenset[str]) -> Iterator[Ended]:
    if _ONLY_LEAVING.search(text):
        return
    for match in _ENDS_OBJECT.finditer(text):
        if _REMAINING.search(text, 0, match.end()) and match[0] == "left ":
            continue
        if thing := _thing(text[match.end() :].split()):
            yield Ended(None, thing, names.intersection(thing), match[0].strip())
    for match in _ENDS_ACTION.finditer(text):
        action = list(dropwhile(_BEFORE_ACTION.__contains__, text[match.end() :].split()))
        verb = words.stem(action.pop(0)) if action and words.is_content(action[0]) else None
        has_pronoun = not {"it", "them", "that", "this", "me", "you", "her", "him"}.isdisjoint(action[:2])
        is_stranded = len(action) == 1 and action[0] in words.PREPOSITIONS  # "the drums I used to play on"
        if not {"his", "her", "their"}.isdisjoint(action[:2]):
            continue  # whose they are is not known
        if thing := _thing(action) or ((verb,) if verb and not has_pronoun and not is_stranded else ()):
            yield Ended(verb, thing, names.intersection(thing))
    if ending := _ENDS_SUBJECT.search(text):
        # In "Sara and I broke up" the subject is the speaker, and what ends is Sara.
        thing = tuple(subject) or tuple(sorted(names & words.stems(text[: ending.start()].split())))
        if thing:
            yield Ended(None, thing, names.intersection(thing))


def denies_change(text: str, *, negated: bool) -> bool:
    """As "I haven't switched" does."""
    return negated and not _ENDS_ACTION.search(text)


def _thing(following: Sequence[str]) -> tuple[str, ...]:
    """The stems of the first noun phrase, with what "of" or "about" joins to it."""

    def is_part(word: str) -> bool:
        return word not in ("last", "next") and (words.is_content(word) or word in ("of", "about", "'s", "the"))

    phrase = takewhile(is_part, dropwhile(lambda word: word in _BEFORE_NOUN and word != "this", following))
    return tuple(words.stem(word) for word in phrase if words.is_content(word))
