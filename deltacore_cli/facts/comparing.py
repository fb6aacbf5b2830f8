"""How a later statement bears on an earlier one by the same person. Link freely, and replace only when sure."""

from enum import IntEnum

from deltacore_cli.facts import doubting, replacing
from deltacore_cli.facts.likeness import Likeness
from deltacore_cli.facts.pairs import ANSWERS, Pair
from deltacore_cli.facts.questions import Question
from deltacore_cli.facts.statements import Statement

_OPENING = 3  # characters
_SHARED = 0.4  # of all the terms of two sentences


class Link(IntEnum):
    NONE = 0
    REPEATS = 1
    RELATED = 2  # it is about the same thing
    LIKELY = 3  # and answers the question as well, so it is the better guess
    REPLACES = 4


def link(earlier: Statement, later: Statement, likeness: Likeness, question: Question | None = None) -> Link:
    if earlier.terms == later.terms and earlier.meaning == later.meaning:
        return Link.REPEATS
    if not (earlier.claims and later.claims):
        return _by_words_alone(earlier, later, likeness)
    pair = Pair(earlier, later, likeness, question)
    if later.is_story or earlier.is_story or not (pair.common or later.change or (earlier.values and later.values)):
        return Link.NONE
    if replacing.is_sure(pair):
        return Link.REPLACES
    if question and doubting.answers_as_well(pair, question):
        return Link.RELATED if later.adds and not pair.rival_answers else Link.LIKELY
    return Link.RELATED if doubting.is_related(pair) else Link.NONE


def _by_words_alone(earlier: Statement, later: Statement, likeness: Likeness) -> Link:
    """In another language nothing is sure. Two sentences that begin alike and differ little are about one thing."""
    is_alike = len(earlier.terms & later.terms) >= max(_SHARED * len(earlier.terms | later.terms), 2)
    if earlier.claims or later.claims or not is_alike or earlier.text[:_OPENING] != later.text[:_OPENING]:
        return Link.NONE
    if earlier.terms == later.terms:
        return Link.REPEATS
    return Link.LIKELY if likeness.both_answer(ANSWERS) else Link.RELATED
