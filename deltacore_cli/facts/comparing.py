"""How a later statement bears on an earlier one by the same person. Link freely, and replace only when sure."""

from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property
from itertools import pairwise, product
from typing import Protocol

from deltacore_cli.facts import markers, values, words
from deltacore_cli.facts.claims import About, Claim
from deltacore_cli.facts.markers import Change, Ended
from deltacore_cli.facts.questions import Question
from deltacore_cli.facts.statements import Statement
from deltacore_cli.facts.values import Kind


class Link(IntEnum):
    NONE = 0
    REPEATS = 1
    RELATED = 2  # it is about the same thing
    LIKELY = 3  # and answers the question as well, so it is the better guess
    REPLACES = 4


class Likeness(Protocol):
    """Cosines, which may cost a run of the model. So grammar is asked first."""

    def between(self, earlier: Statement, later: Statement) -> float: ...

    def to_question(self, statement: Statement) -> float: ...


_SAME_TOPIC, _NEAR_TOPIC = 0.45, 0.3
_ANSWERS = 0.3  # the least likeness to a question of what answers it
_AS_WELL = 0.15  # how much less like the question an update may be
_MOSTLY = 0.6

# Relations that hold of one thing at a time, by verb and preposition; and the changes that begin them.
_EXCLUSIVE = {
    **dict.fromkeys(("live in", "base in", "move to", "move into", "reloc to", "settl in"), "home"),
    **dict.fromkeys(("work at", "work for", "employ by", "employ at", "join"), "employer"),
    **dict.fromkeys(("work as", "promot to"), "role"),
    **{relation: relation for relation in ("live with", "drive", "marri to", "date", "report to", "studi at", "call")},
}
_NEEDS_A_NAME = ("move to", "move into", "join", "drive", "date", "call", "work at", "work for")


def link(earlier: Statement, later: Statement, likeness: Likeness, question: Question | None = None) -> Link:
    pair = _Pair(earlier, later, likeness, question)
    if pair.repeats():
        return Link.REPEATS
    if later.is_story or earlier.is_story:
        return Link.NONE
    if pair.ends():
        return Link.REPLACES
    if not pair.comparable and not pair.has_rival_answer:
        return Link.NONE
    if pair.reverses() or pair.recounts() or (not later.adds and (pair.refills() or pair.changes())):
        return Link.REPLACES
    if pair.answers_as_well():
        return Link.LIKELY
    return Link.RELATED if pair.is_related() else Link.NONE


class _Pair:
    def __init__(self, earlier: Statement, later: Statement, likeness: Likeness, question: Question | None) -> None:
        self.earlier, self.later, self.likeness, self.question = earlier, later, likeness, question
        self.common = words.shared(earlier.terms, later.terms)

    @cached_property
    def comparable(self) -> list[tuple[Claim, Claim]]:
        """The pairs of claims that have one subject, and are not about two things of a kind."""
        pairs = product(self.earlier.claims, self.later.claims)
        return [(old, new) for old, new in pairs if self._one_subject(old, new) and not self._contrast(old, new)]

    def repeats(self) -> bool:
        def said(statement: Statement) -> object:
            stance = [(claim.negated, claim.past) for claim in statement.claims]
            return statement.terms, statement.values, stance, statement.ended

        return self.earlier.terms == self.later.terms and said(self.earlier) == said(self.later)

    def ends(self) -> bool:
        """ "I no longer drink coffee", "Priya left"."""
        over = {stem for ended in self.earlier.ended for stem in ended.thing}
        return any(
            over.isdisjoint(ended.thing) and self._may_end(old, new) and _holds(old, ended)
            for new in (self.later.claims if self.later.ended and self.common else ())
            for ended in markers.ended(new)
            for old in self.earlier.claims
        )

    def reverses(self) -> bool:
        """ "I can't swim", and then "I can swim now"."""
        for old, new in self.comparable:
            if old.past or (new.past and not self.later.change):
                continue
            if markers.liking(old) * markers.liking(new) < 0 and _mostly_same(old.complement, new.complement):
                return True
            if old.negated != new.negated and _same_but_for_change(old.terms, new.terms) and not new.values:
                return True
        return False

    def recounts(self) -> bool:
        """The same measure has another value: "I weigh 92 kg", and then "I weigh 84 kg"."""
        for old, new in self.comparable:
            if not (rivals := values.rivals(old.values, new.values)) or old.negated or new.negated:
                continue
            if not (markers.is_running(old) and (markers.is_running(new) or self.later.change)):
                continue
            if self.later.adds and all(value.kind is not Kind.NUMBER for value, _ in rivals):
                continue
            has_unit = any(old_value.unit and new_value.unit for old_value, new_value in rivals)
            if _one_within_other(old.terms, new.terms) and (self.common or has_unit or not old.terms):
                return True
            if self.later.change and (self.common or has_unit) and self._topic >= _SAME_TOPIC:
                return True
            if self.later.change and self._both_answer() and self._topic >= _NEAR_TOPIC and old.verb == "be":
                return True
        return self.has_rival_answer and self._is_running_answer() and self._topic >= _SAME_TOPIC

    def refills(self) -> bool:
        """What has one value at a time has another: "My editor is Vim", "I live in Leeds"."""
        for old, new in self.comparable:
            if old.negated or new.negated:
                continue
            (relation, value), (new_relation, new_value) = _relation(old), _relation(new)
            is_current = not (new.past and new.verb in ("live", "work", "drive", "date", "report", "studi", "call"))
            if relation and relation == new_relation and is_current and not words.shared(value, new_value):
                return True
            if self._is_one_attribute(old, new) and not _one_within_other(old.complement, new.complement):
                are_names = old.names & old.complement and new.names & new.complement
                if are_names or "favourit" in old.subject or (self.later.change and not old.is_of_another_person):
                    return True
        return False

    def changes(self) -> bool:
        """It says that something changed, and is about what the earlier was about."""
        if not self.later.change or not (self.later.terms - self.earlier.terms or self.later.values):
            return False
        for old, new in self.comparable:
            change = markers.change(new.text)
            if not change or (old.past and not self.earlier.change) or (new.negated and not self.later.ended):
                continue
            if _keeps_value(old, new):
                continue
            if change is Change.STATED:
                if self._topic >= _SAME_TOPIC or (self._topic >= _NEAR_TOPIC and self._both_answer()):
                    return True
            elif _same_frame(old, new) and self._topic >= _SAME_TOPIC:
                return True
        return False

    def answers_as_well(self) -> bool:
        if self.has_rival_answer:
            return True
        if self.question is None or (self.question.kinds and self._answers(self.earlier) and not self.later.change):
            return False
        is_state = bool(self.later.change) or any(not new.past for _, new in self.comparable)
        return is_state and self._is_near() and self._both_answer() and self._topic >= _NEAR_TOPIC

    def is_related(self) -> bool:
        return len(self.common) > 1 and self._is_near() and self._topic >= _SAME_TOPIC + 0.1

    @cached_property
    def has_rival_answer(self) -> bool:
        """Each has a value of the kind that is asked for, beside the words of the question."""
        if self.question is None or not values.rivals(self._answers(self.earlier), self._answers(self.later)):
            return False
        if any(new.is_of_another_person and not self._mentions_subject(new) for new in self.later.claims if new.values):
            return False
        covered, also_covered = self._covered(self.earlier), self._covered(self.later)
        is_covered = len(covered) >= len(self.question.terms) / 2 and len(also_covered) >= _MOSTLY * len(covered)
        contrasted = all(self._contrast(old, new) for old, new in product(self.earlier.claims, self.later.claims))
        return bool(also_covered) and is_covered and not contrasted

    def _answers(self, statement: Statement) -> list[values.Value]:
        assert self.question is not None
        kinds, terms = self.question.kinds, self.question.terms | {"time"}
        given = [value for value in statement.values if not kinds or value.kind in kinds]
        return [value for value in given if not kinds or not value.unit or words.shared(value.unit, terms)]

    def _is_running_answer(self) -> bool:
        def is_running(statement: Statement) -> bool:
            answers = self._answers(statement)
            return any(markers.is_running(claim) for claim in statement.claims if set(claim.values) & set(answers))

        return is_running(self.earlier) and is_running(self.later)

    def _covered(self, statement: Statement) -> frozenset[str]:
        return words.shared(self.question.terms, statement.context) if self.question else frozenset()

    def _is_near(self) -> bool:
        """Whether it is worth asking the model."""
        return bool(self.common or self.later.change or self._covered(self.later))

    def _both_answer(self) -> bool:
        if self.question is None:
            return False
        old, new = self.likeness.to_question(self.earlier), self.likeness.to_question(self.later)
        return min(old, new) >= _ANSWERS and (new >= old - _AS_WELL or self.later.change is Change.STATED)

    @cached_property
    def _topic(self) -> float:
        return self.likeness.between(self.earlier, self.later)

    def _one_subject(self, old: Claim, new: Claim) -> bool:
        if old.about is About.POINTED or new.about is About.POINTED:
            return False
        if new.about is About.SPEAKER:
            is_own = old.about is About.SPEAKER or (old.about is About.OWNED and not old.is_of_another_person)
            return is_own or bool(words.shared(old.subject[-1:], new.terms))
        return self._mentions_subject(new) or self._acts_on(old, new)

    def _mentions_subject(self, new: Claim) -> bool:
        """Whether the earlier speaks of the later's subject, and of any person who is part of that."""
        known = words.shared(new.subject, self.earlier.context)
        people = words.stems(words.PEOPLE).intersection(new.subject)
        return bool(known) and people <= known and (new.head in known or len(known) > 1)

    def _acts_on(self, old: Claim, new: Claim) -> bool:
        """Another did something to the speaker's thing: "My doctor raised my dose"."""
        objects = [word for before, word in pairwise(new.predicate) if before in ("my", "our", "the")]
        is_changed = markers.change(new.text) is Change.STATED and not old.is_of_another_person
        return is_changed and bool(words.shared(words.stems(objects), old.terms))

    def _may_end(self, old: Claim, new: Claim) -> bool:
        if old.about in (About.OTHER, About.POINTED) or (old.negated and not markers.liking(old)):
            return False
        if new.about is About.SPEAKER:
            return not old.is_of_another_person or bool(words.shared(old.subject, new.terms) or old.names & new.names)
        return self._mentions_subject(new) or bool({"me", "us", "my", "our"}.intersection(new.predicate))

    def _contrast(self, old: Claim, new: Claim) -> bool:
        """ "My work email" and "my home email"; "for design" and "for tickets"."""
        earlier, later = self.earlier.terms, self.later.terms
        if old.subject and new.subject and words.shared(old.subject, frozenset(new.subject)):
            if len(words.shared(old.subject, later)) < len(old.subject):
                return len(words.shared(new.subject, earlier)) < len(new.subject)
        purpose, new_purpose = _purpose(old), _purpose(new)
        return bool(purpose and new_purpose) and not words.shared(purpose, later) | words.shared(new_purpose, earlier)

    def _is_one_attribute(self, old: Claim, new: Claim) -> bool:
        if not (old.verb == new.verb == "be" and old.subject and set(old.subject) == set(new.subject)):
            return False
        return not (old.past or new.past) and _preposition(old) == _preposition(new)


def _holds(old: Claim, ended: Ended) -> bool:
    """Whether the claim affirms what is ended. "A coffee shop" is not "coffee"."""
    known = words.shared(ended.thing, old.terms)
    if ended.names:
        return len(known & ended.names) > len(ended.names) / 2 or (ended.thing[-1] in known and len(ended.names) > 1)
    if len(known) > 1 or ended.thing == (ended.verb,):
        return len(known) >= _MOSTLY * len(ended.thing) or ended.thing[-1] in known
    tokens = [*old.text.split(), "."]
    heads = words.stems(word for word, following in pairwise(tokens) if not words.is_content(following))
    is_same_act = ended.verb == old.verb and len(ended.thing) == 1
    return ended.thing[-1] in known and (is_same_act or bool(words.shared(ended.thing[-1:], heads | set(old.subject))))


def _relation(claim: Claim) -> tuple[str | None, frozenset[str]]:
    """The exclusive relation that a claim states, and the stems of its value."""
    wording = f"{claim.verb} {_preposition(claim)}".strip()
    names = claim.names & claim.complement
    if wording == "live" and "alone" in claim.predicate:
        return "live with", claim.complement
    if wording not in _EXCLUSIVE or (wording in _NEEDS_A_NAME and not names) or not claim.complement:
        return None, frozenset()
    relation = _EXCLUSIVE[wording]
    # "In a flat" and "in Leeds" are both true.
    return (relation if names or relation != "home" else None), names or claim.complement


def _preposition(claim: Claim) -> str:
    first = next((word for word in claim.predicate if word not in words.ADVERBS and word != "back"), "")
    return first if first in words.PREPOSITIONS else ""


def _purpose(claim: Claim) -> frozenset[str]:
    return frozenset(_objects_of(claim, "for", "as")) & claim.terms - claim.names


def _objects_of(claim: Claim, *prepositions: str) -> Iterator[str]:
    is_object = False
    for word in claim.predicate:
        if is_object and words.is_content(word):
            yield words.stem(word)
        elif word not in words.DETERMINERS:
            is_object = word in prepositions and word != claim.predicate[0]


def _keeps_value(old: Claim, new: Claim) -> bool:
    """Whether the later names what the earlier did, and nothing in its place."""
    if old.values and set(old.values) <= set(new.values):
        return True
    return bool(old.names) and old.names <= new.names and not values.rivals(old.values, new.values)


def _same_frame(old: Claim, new: Claim) -> bool:
    """One verb, with something else in the place of its object."""
    is_exchanged = not _one_within_other(old.complement, new.complement)
    return is_exchanged and old.verb == new.verb and old.verb not in ("be", "have") and not markers.liking(old)


def _one_within_other(some: frozenset[str], others: frozenset[str]) -> bool:
    return len(words.shared(some, others)) == len(some) or len(words.shared(others, some)) == len(others)


def _mostly_same(some: frozenset[str], others: frozenset[str]) -> bool:
    return bool(some and others) and len(words.shared(some, others)) >= _MOSTLY * max(len(some), len(others))


def _same_but_for_change(some: frozenset[str], others: frozenset[str]) -> bool:
    return bool(some) and some - markers.CHANGE_TERMS == others - markers.CHANGE_TERMS
