"""When a later statement may have replaced an earlier one."""

from itertools import product

from deltacore_cli.facts import answers, frames, subjects, words
from deltacore_cli.facts.changes import Change
from deltacore_cli.facts.claims import About, Claim
from deltacore_cli.facts.pairs import ANSWERS, NEAR_TOPIC, SAME_THING, SAME_TOPIC, Pair
from deltacore_cli.facts.questions import Question
from deltacore_cli.facts.statements import Statement

_MAY_ANSWER = 0.25
_AS_WELL = 0.15  # how much less like the question a statement may be, and answer it as well
# The clearer the word of change, the less alike two statements need be.
_LEAST_TOPIC = {Change.STATED: 0.2, Change.CONTRASTED: NEAR_TOPIC, Change.HINTED: SAME_TOPIC}


def answers_as_well(pair: Pair, question: Question) -> bool:
    earlier, later, likeness = pair.earlier, pair.later, pair.likeness
    if pair.rival_answers:
        return likeness.both_answer(NEAR_TOPIC)
    lacks_the_value = question.kinds and answers.given(question, earlier) and not answers.given(question, later)
    if not question.is_of_a_state or (lacks_the_value and not later.change):
        return False
    rivals = [(old, new) for old, new in pair.comparable if not frames.is_beside_the_point(old, new)]
    if any(_may_change(pair, old, new) for old, new in rivals):
        return True
    is_announced = later.change is Change.STATED or (later.change and question.stresses_now)
    is_current = any(new.change >= Change.CONTRASTED or _are_alike(pair, old, new) for old, new in rivals)
    if not (is_current or (is_announced and (rivals or _may_be_of_its_subject(pair)))):
        return False
    if not (answers.is_covered_as_well(question, earlier, later) and likeness.both_answer(ANSWERS)):
        return False
    return likeness.later_fit >= likeness.earlier_fit - _AS_WELL and likeness.topic >= SAME_TOPIC


def is_related(pair: Pair) -> bool:
    is_rival = any(
        _are_alike(pair, old, new) or (new.change >= Change.CONTRASTED and len(frames.common_matter(old, new)) > 1)
        for old, new in pair.comparable
    )
    return is_rival and pair.likeness.topic >= SAME_THING


def names_another(earlier: Statement, later: Statement) -> bool:
    """By grammar alone, which cannot tell whether the two names are of one kind."""
    return not later.adds and any(
        frames.puts_name_for_name(old, new)
        and (subjects.are_one(earlier, old, new) or _may_fill_a_role(old, new))
        and not subjects.differ(earlier, old, later, new)
        for old, new in product(earlier.claims, later.claims)
    )


def _may_fill_a_role(old: Claim, new: Claim) -> bool:
    """ "My manager is Priya" is about its speaker as much as about her."""
    return old.about is About.OWNED and old.verb == "be" and not old.preposition and new.about is About.SPEAKER


def _may_change(pair: Pair, old: Claim, new: Claim) -> bool:
    change, likeness = Change.STATED if new.ended else new.change, pair.likeness
    if not (change and old.is_a_state and pair.are_brief(old, new) and pair.may_be_one_fact(old, new)):
        return False
    return (
        likeness.topic >= _LEAST_TOPIC[change] and likeness.earlier_fit >= ANSWERS and likeness.both_answer(_MAY_ANSWER)
    )


def _may_be_of_its_subject(pair: Pair) -> bool:
    """Where a pronoun stands for it, in either."""
    return any(
        new.about is About.POINTED or (new.change and not pair.comparable and subjects.is_mentioned(pair.earlier, new))
        for new in pair.later.claims
    )


def _are_alike(pair: Pair, old: Claim, new: Claim) -> bool:
    """Two states in much the same words, of which the later has something new."""
    if not (old.is_a_state and new.is_a_state and pair.are_brief(old, new) and new.stems - old.stems):
        return False
    return len(words.shared(old.terms, new.terms)) >= max(len(old.terms), len(new.terms)) / 2
