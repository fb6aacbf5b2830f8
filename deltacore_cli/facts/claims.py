"""One clause as a claim: of whom or what it speaks, in which tense, and what it says of that."""

from collections.abc import Sequence
from enum import Enum, auto
from itertools import takewhile

from msgspec import Struct

from deltacore_cli.facts import values, words
from deltacore_cli.facts.values import Value


class About(Enum):
    SPEAKER = auto()
    OWNED = auto()  # "my rent", "our daughter"
    NAMED = auto()  # "the deadline", "Priya"
    OTHER = auto()  # "she", "everyone"
    POINTED = auto()  # "it", "that"


class Claim(Struct, frozen=True, kw_only=True):
    about: About
    subject: tuple[str, ...]  # stems
    verb: str  # a stem, or "be"
    predicate: tuple[str, ...]  # the words after the verb
    text: str  # all its words, in lower case and with a space between
    terms: frozenset[str]  # the stems of all but its values
    names: frozenset[str]  # the stems of what is capitalised
    values: tuple[Value, ...]
    negated: bool
    past: bool  # in the simple past, which tells of an occasion and not of a state

    @property
    def head(self) -> str | None:
        return self.subject[-1] if self.subject else None

    @property
    def complement(self) -> frozenset[str]:
        return words.stems(self.predicate) & self.terms

    @property
    def is_of_another_person(self) -> bool:
        is_called = self.about is About.NAMED and self.names.issuperset(self.subject) and self.verb != "be"
        return self.about is About.OTHER or is_called or not _PEOPLE.isdisjoint(self.subject)


_PEOPLE = words.stems(words.PEOPLE)
_BEFORE_VERB = words.AUXILIARIES | words.ADVERBS | {"no", "both", "all"}
_LONGEST_SUBJECT = 9  # words
_LONGEST_OPENING = 5  # words before "I", as in "this term I teach"


def read(clause: Sequence[str]) -> Claim:
    lower = [word.lower() for word in clause]
    about, start, stop = _subject(lower, clause)
    helpers = list(takewhile(_BEFORE_VERB.__contains__, lower[stop:]))
    verb, predicate = _verb(helpers, lower[stop + len(helpers) :])
    valued = values.read(lower)
    terms = words.stems(valued.rest)
    is_first_a_name = about is About.NAMED or (about is About.SPEAKER and lower[1:2] == ["and"])
    capitalised = (word.lower() for word in clause[0 if is_first_a_name else 1 :] if not word.islower())
    tensed = next((word for word in helpers if word in words.AUXILIARIES), verb)
    return Claim(
        about=about,
        subject=tuple(words.stem(word) for word in lower[start:stop] if words.is_content(word)),
        verb=verb if verb == "be" else words.stem(verb),
        predicate=tuple(predicate),
        text=" ".join(lower),
        terms=terms,
        names=words.stems(capitalised) & terms,
        values=valued.values,
        negated=not {"not", "never", "no"}.isdisjoint([*helpers, *predicate[:1]]),
        past=tensed in ("was", "were", "had", "did") or words.is_past(tensed),
    )


def _verb(helpers: Sequence[str], rest: Sequence[str]) -> tuple[str, Sequence[str]]:
    """The main verb, which may be the last of the auxiliaries, and the words after it."""
    last = next((word for word in reversed(helpers) if word in words.AUXILIARIES), None)
    following = rest[0] if rest else ""
    if last in words.COPULAS and not (following.endswith("ing") or words.is_participle(following)):
        return "be", rest
    if last in ("have", "has", "had") and not words.is_participle(following):
        return "have", rest
    return following, rest[1:]


def _subject(lower: Sequence[str], written: Sequence[str]) -> tuple[About, int, int]:
    """What the clause is about, and where the words for that start and stop."""
    opening = lower[: _LONGEST_OPENING + 1]
    speaker = next((position for position, word in enumerate(opening) if word in words.SELF), None)
    if speaker is not None and words.AUXILIARIES.isdisjoint(opening[:speaker]):
        return About.SPEAKER, speaker + 1, speaker + 1
    start = len(list(takewhile(lambda word: word in words.ADVERBS or not word[-1].isalnum(), lower[:-1])))
    if not words.POSSESSIVES.isdisjoint(lower[start + 1 : -2]) and lower[start] not in words.DETERMINERS:
        start = _owned_subject(lower, start)
    first = lower[start]
    if first in words.OTHERS:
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
