"""How a later statement bears on an earlier one by the same person. Link freely, and replace only when sure."""

from enum import IntEnum
from functools import cached_property
from itertools import product

from deltacore_cli.facts import answers, frames, subjects, words
from deltacore_cli.facts.changes import Change
from deltacore_cli.facts.claims import About, Claim
from deltacore_cli.facts.likeness import Likeness
from deltacore_cli.facts.questions import Question
from deltacore_cli.facts.statements import Statement
from deltacore_cli.facts.values import Kind


class Link(IntEnum):
    NONE = 0
    REPEATS = 1
    RELATED = 2  # it is about the same thing
    LIKELY = 3  # and answers the question as well, so it is the better guess
    REPLACES = 4


_SAME_THING, _SAME_TOPIC, _NEAR_TOPIC = 0.6, 0.45, 0.3
_ANSWERS, _MAY_ANSWER = 0.4, 0.25  # the likeness to a question of what answers it
_AS_WELL = 0.15  # how much less like the question a statement may be, and answer it as well
_LEAST_TOPIC = {Change.STATED: 0.2, Change.CONTRASTED: _NEAR_TOPIC, Change.HINTED: _SAME_TOPIC}
_OPENING = 3  # characters
_BRIEF = 5  # terms of a claim that is about one thing only


def link(earlier: Statement, later: Statement, likeness: Likeness, question: Question | None = None) -> Link:
    if earlier.terms == later.terms and earlier.meaning == later.meaning:
        return Link.REPEATS
    if not (earlier.claims and later.claims):
        return _by_words_alone(earlier, later, likeness)
    pair = _Pair(earlier, later, likeness, question)
    if later.is_story or earlier.is_story or not (pair.common or later.change or (earlier.values and later.values)):
        return Link.NONE
    if pair.ends() or pair.reverses() or pair.recounts():
        return Link.REPLACES
    if not later.adds and (pair.refills() or pair.changes()):
        return Link.REPLACES
    if pair.answers_as_well():
        return Link.RELATED if later.adds and not pair.rival_answers else Link.LIKELY
    return Link.RELATED if pair.is_related() else Link.NONE


def _by_words_alone(earlier: Statement, later: Statement, likeness: Likeness) -> Link:
    """In another language nothing is sure. Two sentences that begin alike and differ little are about one thing."""
    is_alike = len(earlier.terms & later.terms) >= max(len(earlier.terms | later.terms) * 0.4, 2)
    if earlier.claims or later.claims or not is_alike or earlier.text[:_OPENING] != later.text[:_OPENING]:
        return Link.NONE
    if earlier.terms == later.terms:
        return Link.REPEATS
    return Link.LIKELY if likeness.both_answer(_ANSWERS) else Link.RELATED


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
            and (ended.names or self._is_brief(old) or self.likeness.topic >= _SAME_TOPIC)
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
            if new.change is not Change.STATED:
                rivals = [
                    (was, now) for was, now in rivals if answers.count_one_thing(self.earlier, was, self.later, now)
                ]
            if not rivals or (self.later.adds and all(value.kind is not Kind.NUMBER for value, _ in rivals)):
                continue
            if frames.have_one_measure(old, new) and self._is_one_measure(
                old, new, has_unit=any(before.unit & after.unit for before, after in rivals)
            ):
                return True
        is_running = any(answers.are_running(old, new) and self._is_known(new) for old, new in self.rival_answers)
        return (
            is_running
            and not self.later.adds
            and self.likeness.topic >= _SAME_TOPIC
            and self.likeness.both_answer(_ANSWERS)
        )

    def refills(self) -> bool:
        """What has one value at a time has another."""
        for old, new in self._comparable:
            if (
                frames.is_another_value(old, new)
                or frames.is_another_choice(old, new)
                or frames.names_a_new_one(old, new)
            ):
                return True
            # One may move to Linux, or join Toastmasters.
            if frames.is_another_holder(old, new) and (old.verb == new.verb or not self.likeness.are_remote):
                return True
        return False

    def changes(self) -> bool:
        """It says that something changed, and is about what the earlier was about."""
        for old, new in self._comparable:
            if new.change < Change.CONTRASTED or new.negated or frames.keeps_value(old, new):
                continue
            if not old.is_a_state or not (new.stems - old.stems):
                continue
            if new.change is Change.CONTRASTED:
                if frames.is_another_object(old, new) and self.likeness.topic >= self._least_topic(old, new):
                    return True
            elif not new.ended and (new.preposition or frames.common_matter(old, new) or not new.past):
                if self.likeness.topic >= self._least_topic(old, new):
                    return True
                if (
                    self._is_brief(old, new)
                    and self.likeness.topic >= _NEAR_TOPIC
                    and self.likeness.both_answer(_NEAR_TOPIC)
                ):
                    return True
        return False

    def answers_as_well(self) -> bool:
        question, earlier, later = self.question, self.earlier, self.later
        if question is None:
            return False
        if self.rival_answers:
            return self.likeness.both_answer(_NEAR_TOPIC)
        if not question.is_of_a_state:
            return False
        if question.kinds and answers.given(question, earlier) and not (later.change or answers.given(question, later)):
            return False
        rivals = [(old, new) for old, new in self._comparable if not frames.is_beside_the_point(old, new)]
        if any(self._may_change(old, new) for old, new in rivals):
            return True
        is_own = rivals or any(
            new.about is About.POINTED or (new.change and subjects.is_mentioned(earlier, new) and not self._comparable)
            for new in later.claims
        )
        is_current = any(new.change >= Change.CONTRASTED or self._is_alike(old, new) for old, new in rivals)
        is_current |= bool(later.change) and (question.stresses_now or later.change is Change.STATED)
        if not (is_own and is_current and answers.is_covered_as_well(question, earlier, later)):
            return False
        is_as_good = (
            self.likeness.both_answer(_ANSWERS) and self.likeness.later_fit >= self.likeness.earlier_fit - _AS_WELL
        )
        return is_as_good and self.likeness.topic >= _SAME_TOPIC

    def _may_change(self, old: Claim, new: Claim) -> bool:
        """The clearer the word of change, the less alike the two need be."""
        change = Change.STATED if new.ended else new.change
        if not (change and old.is_a_state and self._is_brief(old, new)):
            return False
        return (
            self.likeness.topic >= _LEAST_TOPIC[change]
            and self.likeness.both_answer(_MAY_ANSWER)
            and self.likeness.earlier_fit >= _ANSWERS
        )

    def is_related(self) -> bool:
        is_rival = any(
            self._is_alike(old, new) or (new.change >= Change.CONTRASTED and len(frames.common_matter(old, new)) > 1)
            for old, new in self._comparable
        )
        return is_rival and self.likeness.topic >= _SAME_THING

    def _is_alike(self, old: Claim, new: Claim) -> bool:
        """Two states in much the same words, of which the later has something new."""
        if not (old.is_a_state and new.is_a_state and self._is_brief(old, new) and new.stems - old.stems):
            return False
        return len(words.shared(old.terms, new.terms)) >= max(len(old.terms), len(new.terms)) / 2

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

    def _is_known(self, new: Claim) -> bool:
        """Whether its subject is the speaker, a pronoun, or what the earlier spoke of."""
        return not new.subject or subjects.is_mentioned(self.earlier, new)

    def _is_one_measure(self, old: Claim, new: Claim, *, has_unit: bool) -> bool:
        matter = frames.common_matter(old, new)
        if frames.have_one_frame(old, new) and (matter or len(self.earlier.claims) == len(self.later.claims) == 1):
            return bool(old.subject or old.complement or has_unit) or self.likeness.topic >= _NEAR_TOPIC
        if frames.is_within(old.terms, new.terms) and matter - {old.verb}:
            return self.likeness.topic >= _SAME_TOPIC
        if not (new.change >= Change.HINTED or new.ended or any(value.is_ordinal for value in new.values)):
            return False
        if matter - {old.verb} or (matter and self._is_brief(old, new)):
            return self.likeness.topic >= self._least_topic(old, new)
        return (
            self._is_brief(old, new) and self.likeness.topic >= _NEAR_TOPIC and self.likeness.both_answer(_NEAR_TOPIC)
        )

    def _is_brief(self, *claims: Claim) -> bool:
        """Then the sentences' likeness is that of the claims."""
        is_alone = len(self.earlier.terms) <= _BRIEF + 1 and len(self.later.terms) <= 2 * _BRIEF - 1
        return is_alone and all(len(claim.terms) <= _BRIEF for claim in claims)

    def _least_topic(self, old: Claim, new: Claim) -> float:
        """Long sentences are alike for sharing a field, and short ones only for sharing a fact."""
        return _SAME_TOPIC if self._is_brief(old, new) else _SAME_THING
