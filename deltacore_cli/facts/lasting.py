"""Which statements are worth keeping about a person. Most of what is said only moves the conversation along."""

from deltacore_cli.core import regex
from deltacore_cli.facts import frames, markers, words
from deltacore_cli.facts.changes import Change
from deltacore_cli.facts.claims import About, Claim
from deltacore_cli.facts.statements import Statement

_LONGEST = 240  # characters
_POINTING = frozenset(("this", "that", "those", "it", "them", "you", "your", "here", "there", "how", "what", "why"))
_BEGINNING = words.stems(("start", "begin", "enrol"))
_PASSING_TIME = regex.lazy(r"\b(?:today|tonight|right now|this (?:morning|afternoon|evening))\b")


def is_fact(statement: Statement) -> bool:
    return len(statement.text) <= _LONGEST and not statement.is_story and any(map(_lasts, statement.claims))


def is_news(statement: Statement) -> bool:
    """Whether it is worth keeping beside an earlier fact on its matter, though it tells of an occasion."""
    is_told = any(claim.change or claim.ended or claim.values for claim in statement.claims)
    return len(statement.text) <= _LONGEST and is_told and not statement.is_story


def is_preference(statement: Statement) -> bool:
    return len(statement.text) <= _LONGEST and statement.is_preference


def is_biographical(statement: Statement) -> bool:
    """Of the speaker, and not of the work in hand, where "we have two tests" is true for an hour."""
    return any(
        frames.relation(claim)[0] or (claim.words[0] == "my" and claim.verb == "be" and claim.names & claim.complement)
        for claim in statement.claims
        if claim.words[:1] in (("i",), ("my",)) and _lasts(claim)
    )


def _lasts(claim: Claim) -> bool:
    if claim.about not in (About.SPEAKER, About.OWNED) or not (claim.complement or claim.values):
        return False
    opening = [word for word in claim.predicate if word not in words.ADVERBS][:3]
    if not _POINTING.isdisjoint(opening) or markers.is_courtesy(claim) or _PASSING_TIME.search(claim.text):
        return False
    if claim.change is Change.STATED or claim.ended or frames.relation(claim)[0]:
        return True
    if claim.verb in _BEGINNING and claim.preposition == "at" and claim.names & claim.complement:
        return True
    is_passing = markers.is_passing(claim)
    if claim.perfect:
        return bool(frames.lasting_values(claim)) or ("been" in claim.words and not is_passing)
    return not claim.past and not is_passing
