"""One clause as a claim: of whom or what it speaks, in which tense, and what it says of that."""

from collections.abc import Sequence
from enum import Enum, auto
from itertools import takewhile

from msgspec import Struct

from deltacore_cli.core import regex
from deltacore_cli.facts import changes, values, words
from deltacore_cli.facts.changes import Change, Ended
from deltacore_cli.facts.values import Value


class About(Enum):
    SPEAKER = auto()
    OWNED = auto()  # "my rent", "our daughter"
    NAMED = auto()  # "the deadline", "Priya"
    OTHER = auto()  # "she", "everyone"
    POINTED = auto()  # "it", "that"


PEOPLE = words.stems(words.PEOPLE)


class Claim(Struct, frozen=True, kw_only=True):
    about: About
    subject: tuple[str, ...]  # stems
    verb: str  # a stem
    predicate: tuple[str, ...]  # the words after the verb
    words: tuple[str, ...]  # all of them, in lower case
    text: str  # those, with a space between
    stems: frozenset[str]
    terms: frozenset[str]  # the stems of all but its values
    complement: frozenset[str]  # those after the verb
    names: frozenset[str]  # those that are capitalised
    values: tuple[Value, ...]
    negated: bool
    past: bool  # in the simple past, which tells of an occasion and not of a state
    perfect: bool  # "have done"
    change: Change
    ended: tuple[Ended, ...]

    @property
    def head(self) -> str | None:
        return self.subject[-1] if self.subject else None

    @property
    def preposition(self) -> str:
        """That which follows the verb, if one does."""
        first = next((word for word in self.predicate if word not in words.ADVERBS and word != "back"), "")
        return first if first in words.PREPOSITIONS else ""

    @property
    def people(self) -> frozenset[str]:
        return PEOPLE.intersection(self.subject)

    @property
    def is_of_someone_close(self) -> bool:
        return bool(self.people)

    @property
    def is_of_another_person(self) -> bool:
        is_called = self.about is About.NAMED and self.words[0] != "the" and self.verb != "be" and not self.values
        return self.about is About.OTHER or is_called or self.is_of_someone_close

    @property
    def is_a_state(self) -> bool:
        """Or the change that began one."""
        return self.change is Change.STATED or not (self.past or self.perfect)


_BEFORE_VERB = words.AUXILIARIES | words.ADVERBS | {"no", "both", "all"}
_MAIN_VERBS = words.AUXILIARIES | {"think", "thinks", "thought", "say", "says", "said", "told", "claims", "assumed"}
_INVERTED = regex.lazy(
    r"(?:\w+ly (?:, )?(?=[a-z]))?([A-Z]\S*(?: \S+){0,3}?|[a-z]+(?= is (?:now )?my favou?rite)) "
    r"(?:is|has become|became) ((?:now )?(?:my|our)(?: [^\s,]+){1,4}?)( these days| at the moment)?"
)
_LONGEST_SUBJECT = 9  # words
_LONGEST_OPENING = 5  # words before "I", as in "this term I teach"


def read(written: Sequence[str]) -> Claim:
    clause = _upright(written)
    lower = [word.lower() for word in clause]
    about, start, stop = _subject(lower)
    helpers = list(takewhile(_BEFORE_VERB.__contains__, lower[stop:]))
    verb, predicate = _verb(helpers, lower[stop + len(helpers) :])
    valued = values.read(lower)
    terms = words.stems(valued.rest)
    is_first_a_name = about is About.NAMED or (about is About.SPEAKER and lower[1:2] == ["and"])
    capitalised = (word.lower() for word in clause[0 if is_first_a_name else 1 :] if not word.islower())
    tensed = next((word for word in helpers if word in words.AUXILIARIES), verb)
    text, names = " ".join(lower), words.stems(capitalised) & terms
    subject = tuple(words.stem(word) for word in lower[start:stop] if words.is_content(word))
    negated = not {"not", "never", "no"}.isdisjoint([*helpers, *predicate[:1]])
    is_unchanged = changes.denies_change(text, negated=negated)
    return Claim(
        about=about,
        subject=subject,
        verb=words.stem(verb),
        predicate=tuple(predicate),
        words=tuple(lower),
        text=text,
        stems=words.stems(lower) if valued.values else terms,
        terms=terms,
        complement=words.stems(predicate) & terms,
        names=names,
        values=valued.values,
        negated=negated,
        past=tensed in ("was", "were", "had", "did") or words.is_past(tensed),
        perfect=tensed in ("have", "has") and verb not in ("have", "got"),
        change=Change.NONE
        if is_unchanged
        else changes.degree(text.replace("new ", "") if "New" in clause[1:] else text),
        ended=() if is_unchanged else tuple(changes.ended(text, subject, names)),
    )


def _upright(clause: Sequence[str]) -> Sequence[str]:
    """With the attribute first, as in "my favourite food is Sushi" for "Sushi is my favourite food"."""
    inverted = _INVERTED.fullmatch(" ".join(clause))
    if not inverted or not all(words.is_content(word.lower()) for word in inverted[1].split()):
        return clause
    attribute = inverted[2].split()
    adverbs = [word for word in attribute if word in words.ADVERBS]
    return [
        *(word for word in attribute if word not in adverbs),
        "is",
        *inverted[1].split(),
        *adverbs,
        *(inverted[3] or "").split(),
    ]


def _verb(helpers: Sequence[str], rest: Sequence[str]) -> tuple[str, Sequence[str]]:
    """The main verb, which may be the last of the auxiliaries, and the words after it."""
    last = next((word for word in reversed(helpers) if word in words.AUXILIARIES), None)
    following = rest[0] if rest else ""
    if last in words.COPULAS and not (following.endswith("ing") or words.is_participle(following)):
        return "be", rest
    if last in ("have", "has", "had") and not words.is_participle(following):
        return "have", rest
    if last in ("do", "does", "did") and following != "like" and not words.is_content(following or "it"):
        return "do", rest
    return following, rest[1:]


def _subject(lower: Sequence[str]) -> tuple[About, int, int]:
    """What the clause is about, and where the words for that start and stop."""
    opening = lower[: _LONGEST_OPENING + 1]
    speaker = next((position for position, word in enumerate(opening) if word in words.SELF), None)
    if speaker is not None and _MAIN_VERBS.isdisjoint(opening[:speaker]):
        return About.SPEAKER, speaker + 1, speaker + 1
    start = len(list(takewhile(lambda word: word in words.ADVERBS or not word[-1].isalnum(), lower[:-1])))
    if not words.POSSESSIVES.isdisjoint(lower[start + 1 : -2]) and lower[start] not in words.POSSESSIVES:
        start = _owned_subject(lower, start)
    first = lower[start]
    if first in words.OTHERS or first in ("a", "an", "some"):
        return About.OTHER, start + 1, start + 1
    if first in words.POINTERS:
        return About.POINTED, start + 1, start + 1
    if first in words.DETERMINERS:
        return About.OWNED if first in words.POSSESSIVES else About.NAMED, start + 1, _verb_at(lower, start + 1)
    # With no subject, as in "Sold the car" or "Call me Tom", it is the speaker's.
    second = lower[start + 1] if start + 1 < len(lower) else ""
    if words.is_past(first) or not words.is_content(first) or second in words.DETERMINERS | {"me", "to"}:
        return About.SPEAKER, start, start
    stop = _verb_at(lower, start)
    is_verb = stop < len(lower) and (
        lower[stop] in _BEFORE_VERB or words.is_past(lower[stop]) or lower[stop][-1] == "s"
    )
    return (About.NAMED, start, stop) if is_verb else (About.SPEAKER, start, start)


def _owned_subject(lower: Sequence[str], start: int) -> int:
    """Where "my ... is" begins after an opening phrase, or else `start`."""
    for position in range(start + 1, len(lower) - 2):
        if lower[position] in words.AUXILIARIES:
            break
        if lower[position] in words.POSSESSIVES and lower[position - 1] not in words.PREPOSITIONS:
            verb = _verb_at(lower, position + 1)
            if verb < len(lower) and lower[verb] in words.AUXILIARIES:
                return position
    return start


def _verb_at(lower: Sequence[str], start: int) -> int:
    """Where the noun phrase that begins at `start` gives way to its verb."""
    stop = min(len(lower), start + _LONGEST_SUBJECT)
    for position in range(start + 1, stop):
        word = lower[position]
        if word in _BEFORE_VERB or (words.is_past(word) and lower[position - 1] not in ("new", "old", "'s")):
            return position
        if word == "'s" or (words.is_content(word) and not word[0].isdigit() and word[0] not in "$€£"):
            continue
        follows_verb = position - start > 1 and lower[position - 1].endswith("s")
        copula = next((later for later in range(position, stop) if lower[later] in words.AUXILIARIES), None)
        if copula and not follows_verb:
            return copula
        stop = position
        break
    inflected = (position for position in range(start + 1, stop) if lower[position].endswith("s"))
    return next((position for position in inflected if lower[position] != "'s"), max(stop - 1, start + 1))
