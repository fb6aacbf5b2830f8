"""How a later statement bears on an earlier one by the same person. Link freely, and replace only when sure."""

from enum import IntEnum
from functools import cached_property
from itertools import product
from typing import Protocol

from deltacore_cli.facts import answers, frames, subjects, words
from deltacore_cli.facts.claims import About, Claim
from deltacore_cli.facts.changes import Change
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


_SAME_THING, _SAME_TOPIC, _NEAR_TOPIC = 0.6, 0.45, 0.3
_ANSWERS, _MAY_ANSWER = 0.4, 0.25  # the likeness to a question of what answers it
_AS_WELL = 0.15  # how much less like the question a statement may be, and answer it as well
_BRIEF = 5  # terms of a claim that is about one thing only


def link(earlier: Statement, later: Statement, likeness: Likeness, question: Question | None = None) -> Link:
    if earlier.terms == later.terms and earlier.meaning == later.meaning:
        return Link.REPEATS
    pair = _Pair(earlier, later, likeness, question)
    if later.is_story or earlier.is_story or not (pair.common or later.change or later.values):
        return Link.NONE
    if pair.ends() or pair.reverses() or pair.recounts():
        return Link.REPLACES
    if not later.adds and (pair.refills() or pair.changes()):
        return Link.REPLACES
    if pair.answers_as_well():
        return Link.RELATED if later.adds and not pair.rival_answers else Link.LIKELY
    return Link.RELATED if pair.is_related() else Link.NONE


class _Pair:
    def __init__(self, earlier: Statement, later: Statement, likeness: Likeness, question: Question | None) -> None:
        self.earlier, self.later, self.likeness, self.question = earlier, later, likeness, question
        self.common = words.shared(earlier.stems, later.stems)

    def ends(self) -> bool:
        """As "I no longer drink coffee" and "Priya left" do."""
        over = {stem for ended in self.earlier.ended for stem in ended.thing}
        return any(
            over.isdisjoint(ended.thing)
            and subjects.may_end(self.earlier, old, new)
            and subjects.affirms(old, ended)
            and not subjects.differ(self.earlier, old, self.later, new)
            and (ended.names or self._is_brief(old) or self._topic >= _SAME_TOPIC)
            for new in (self.later.claims if self.common else ())
            for ended in new.ended
            for old in self.earlier.claims
        )

    def reverses(self) -> bool:
        return any(frames.reverses(old, new) for old, new in self._comparable)

    def recounts(self) -> bool:
        """The same measure has another value: "I weigh 92 kg", and then "I weigh 84 kg"."""
        for old, new in self._comparable:
            rivals = frames.rival_values(old, new)
            if not rivals or (self.later.adds and all(value.kind is not Kind.NUMBER for value, _ in rivals)):
                continue
            if self._is_one_measure(old, new, has_unit=any(before.unit & after.unit for before, after in rivals)):
                return True
        is_running = any(answers.are_running(old, new) for old, new in self.rival_answers)
        return is_running and not self.later.adds and self._topic >= _SAME_TOPIC and self._both_answer(_ANSWERS)

    def refills(self) -> bool:
        """What has one value at a time has another."""
        return any(frames.is_another_holder(*claims) or frames.is_another_value(*claims) for claims in self._comparable)

    def changes(self) -> bool:
        """It says that something changed, and is about what the earlier was about."""
        for old, new in self._comparable:
            if new.change < Change.CONTRASTED or new.negated or frames.keeps_value(old, new):
                continue
            if not old.is_a_state or not (new.stems - old.stems):
                continue
            if new.change is Change.CONTRASTED:
                if frames.is_another_object(old, new) and self._topic >= self._least_topic(old, new):
                    return True
            elif not new.ended and (new.preposition or frames.common_matter(old, new) or not new.past):
                if self._topic >= self._least_topic(old, new):
                    return True
                if self._is_brief(old, new) and self._topic >= _NEAR_TOPIC and self._both_answer(_NEAR_TOPIC):
                    return True
        return False

    def answers_as_well(self) -> bool:
        question, earlier, later = self.question, self.earlier, self.later
        if question is None:
            return False
        if self.rival_answers:
            return self._both_answer(_NEAR_TOPIC)
        if question.kinds and answers.given(question, earlier) and not (later.change or answers.given(question, later)):
            return False
        changed = [(old, new) for old, new in self._comparable if new.change >= Change.CONTRASTED or new.ended]
        if any(old.is_a_state and self._is_brief(old, new) for old, new in changed):
            return (
                self._topic >= _MAY_ANSWER - 0.05 and self._both_answer(_MAY_ANSWER) and self._fit(earlier) >= _ANSWERS
            )
        is_own = self._comparable or any(new.about is About.POINTED for new in later.claims)
        is_current = later.change or any(not new.past for _, new in self._comparable)
        if not (is_own and is_current and answers.is_covered_as_well(question, earlier, later)):
            return False
        is_as_good = self._both_answer(_ANSWERS) and self._fit(later) >= self._fit(earlier) - _AS_WELL
        return is_as_good and self._topic >= _SAME_TOPIC

    def is_related(self) -> bool:
        has_matter = any(len(frames.common_matter(old, new)) > 1 for old, new in self._comparable)
        return has_matter and self._topic >= _SAME_THING

    @cached_property
    def rival_answers(self) -> list[tuple[Claim, Claim]]:
        return answers.rivals(self.question, self.earlier, self.later) if self.question else []

    @cached_property
    def _comparable(self) -> list[tuple[Claim, Claim]]:
        earlier, later = self.earlier, self.later
        return [
            (old, new)
            for old, new in product(earlier.claims, later.claims)
            if subjects.are_one(earlier, old, new) and not subjects.differ(earlier, old, later, new)
        ]

    def _is_one_measure(self, old: Claim, new: Claim, *, has_unit: bool) -> bool:
        matter = frames.common_matter(old, new)
        if frames.have_one_frame(old, new) and (matter or len(self.earlier.claims) == len(self.later.claims) == 1):
            return bool(old.subject or old.complement or has_unit) or self._topic >= _NEAR_TOPIC
        if frames.is_within(old.terms, new.terms) and matter - {old.verb}:
            return self._topic >= _SAME_TOPIC
        if not (new.change >= Change.HINTED or new.ended or any(value.is_ordinal for value in new.values)):
            return False
        if matter - {old.verb} or (matter and self._is_brief(old, new)):
            return self._topic >= self._least_topic(old, new)
        return self._is_brief(old, new) and self._topic >= _NEAR_TOPIC and self._both_answer(_NEAR_TOPIC)

    def _is_brief(self, *claims: Claim) -> bool:
        """Then the sentences' likeness is that of the claims."""
        is_alone = len(self.earlier.terms) <= _BRIEF + 1 and len(self.later.claims) <= 3
        return is_alone and all(len(claim.terms) <= _BRIEF for claim in claims)

    def _least_topic(self, old: Claim, new: Claim) -> float:
        """Long sentences are alike for sharing a field, and short ones only for sharing a fact."""
        return _SAME_TOPIC if self._is_brief(old, new) else _SAME_THING

    def _both_answer(self, least: float) -> bool:
        return self.question is not None and self._fit(self.earlier) >= least and self._fit(self.later) >= least

    def _fit(self, statement: Statement) -> float:
        return self.likeness.to_question(statement)

    @cached_property
    def _topic(self) -> float:
        return self.likeness.between(self.earlier, self.later)
