"""Whether two claims are about one person or thing."""

from collections.abc import Iterator
from itertools import pairwise

from deltacore_cli.facts import markers, words
from deltacore_cli.facts.changes import Change, Ended
from deltacore_cli.facts.claims import PEOPLE, About, Claim
from deltacore_cli.facts.statements import Statement

_MOSTLY = 0.6
_UNKNOWN = (About.POINTED, About.OTHER)
_WAYS = ("out", "back", "there")
_DISPOSALS = (
    "left",
    "sold",
    "closed",
    "dropped",
    "deleted",
    "removed",
    "replace",
    "replaced",
)  # a liking outlasts these


def are_one(earlier: Statement, old: Claim, new: Claim) -> bool:
    if old.about in _UNKNOWN or new.about is About.POINTED:
        return False
    if new.about is About.SPEAKER:
        is_own = old.about is About.SPEAKER or (old.about is About.OWNED and not old.is_of_another_person)
        return is_own or bool(words.shared(old.subject[-1:], new.terms))
    return is_mentioned(earlier, new) or _acts_on(old, new)


def is_mentioned(earlier: Statement, new: Claim) -> bool:
    """Whether the earlier speaks of the later's subject, and of any person who is part of that."""
    known = words.shared(new.subject, earlier.context)
    owners = PEOPLE.intersection(new.subject) | words.stems(word for word, mark in pairwise(new.words) if mark == "'s")
    return bool(known) and owners.intersection(new.subject) <= known and (new.head in known or len(known) > 1)


def _acts_on(old: Claim, new: Claim) -> bool:
    """Another changed the speaker's thing: "My doctor raised my dose"."""
    owned = ("my", "our", "the") if new.about is About.NAMED and not new.is_of_another_person else ("my", "our")
    objects = words.stems(word for before, word in pairwise(new.predicate) if before in owned)
    return new.change is Change.STATED and not old.is_of_another_person and bool(words.shared(objects, old.terms))


def differ(earlier: Statement, old: Claim, later: Statement, new: Claim) -> bool:
    """Two things of a kind: "my work email" and "my home email"; a tool "for design" and one "for tickets"."""

    def are_apart(of_old: frozenset[str], of_new: frozenset[str]) -> bool:
        return bool(of_old - words.shared(of_old, later.terms) and of_new - words.shared(of_new, earlier.terms))

    if markers.is_temporary(new) and not markers.is_temporary(old):
        return True  # the exception leaves the rule standing
    subject, new_subject = frozenset(old.subject), frozenset(new.subject)
    if words.shared(subject, new_subject) and (are_apart(subject, new_subject) or _way(old) != _way(new)):
        return True
    for noun in old.terms & new.terms:
        known, added = _qualifiers(old, noun), _qualifiers(new, noun)
        singles_out = "other" in known ^ added or (noun in PEOPLE and not added <= earlier.terms)
        if singles_out or are_apart(known, added):
            return True
    purpose, new_purpose = _purpose(old), _purpose(new)
    is_kept = words.shared(purpose, later.terms) or words.shared(new_purpose, earlier.terms)
    return bool(purpose and new_purpose) and not is_kept


def _qualifiers(claim: Claim, noun: str) -> frozenset[str]:
    """The word between "my" and a noun."""
    triples = zip(claim.words, claim.words[1:], claim.words[2:], strict=False)
    return words.stems(word for owner, word, head in triples if owner in words.POSSESSIVES and words.stem(head) == noun)


def _way(claim: Claim) -> set[str]:
    """The direction that is part of its subject, as in "my flight back"."""
    subject = claim.words[: len(claim.words) - len(claim.predicate)]
    return {word for noun, word in pairwise(subject) if word in _WAYS and words.stem(noun) in claim.subject}


def _purpose(claim: Claim) -> frozenset[str]:
    return frozenset(_objects_of(claim, "for", "as")) & claim.terms - claim.names


def _objects_of(claim: Claim, *prepositions: str) -> Iterator[str]:
    is_object = False
    for word in claim.predicate[1:]:
        if is_object and words.is_content(word):
            yield words.stem(word)
        elif word not in words.DETERMINERS:
            is_object = word in prepositions


def may_end(earlier: Statement, old: Claim, new: Claim) -> bool:
    """That my father quit smoking says nothing of my pipe."""
    if old.about in _UNKNOWN or (old.negated and not markers.liking(old)):
        return False
    if new.about is About.SPEAKER:
        return not old.is_of_another_person or bool(words.shared(old.subject, new.terms) or old.names & new.names)
    is_own = new.about is About.OWNED and not new.is_of_another_person
    return is_mentioned(earlier, new) or (old.about is About.SPEAKER and (is_own or "me" in new.predicate))


def affirms(old: Claim, ended: Ended) -> bool:
    """Whether a claim holds of what is ended. "A coffee shop" is not "coffee", nor is "iced coffee"."""
    is_under_way = old.about is About.SPEAKER and any(
        word.endswith("ing") and words.stem(word) == old.verb for word in old.words
    )
    if (ended.by == "finished" and not is_under_way) or (ended.by in _DISPOSALS and markers.liking(old)):
        return False
    known = words.shared(ended.thing, old.stems)
    if ended.names:
        return len(known & ended.names) > len(ended.names) / 2 or (ended.thing[-1] in known and len(ended.names) > 1)
    if ended.thing == (ended.verb,):
        return bool(words.shared(ended.thing, old.complement if old.verb == "be" else frozenset([old.verb])))
    if len(known) > 1:
        return len(known) >= _MOSTLY * len(ended.thing) or ended.thing[-1] in known
    heads = words.stems(word for word, following in pairwise([*old.words, "."]) if not words.is_content(following))
    is_same_act = ended.verb == old.verb
    is_head = bool(words.shared(ended.thing[-1:], heads.union(old.subject)))
    return len(ended.thing) == len(known) == 1 and (is_same_act or is_head)
