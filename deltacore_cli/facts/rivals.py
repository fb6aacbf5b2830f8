"""Turns in which one person answers the same question at different times, by their vectors.

People seldom say that something has changed: they speak of the new state in passing. That is too little to call the
earlier turn outdated, and enough to put the later one first.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deltacore_cli.facts import subjects, words
from deltacore_cli.facts.claims import Claim
from deltacore_cli.facts.questions import Question
from deltacore_cli.facts.speech import Speech, Utterance
from store_format.arrays import Array

# A turn's affinity is its cosine with the question plus that with the turn that was found.
_LEAST_AFFINITY, _CLEAR_AFFINITY = 0.45, 0.7
_AS_NEAR = 0.05  # below the greatest affinity
_MOST = 3  # turns as near as the nearest; where there are more, they only share a field
_LEAST_FIT = 0.15
# How much less like the question a turn may be. Other matters water down the cosine of a longer one.
_WORSE_FIT, _WORSE_FIT_OF_A_SENTENCE = 0.3, 0.12
_WORDS_MISSED = 1  # of those of the question that the found turn has
_BRIEF_QUESTION = 3  # terms. A longer one asks for a detail, which a turn that lacks its words hardly gives
_ONESELF = frozenset(("me", "us"))


class Rival(NamedTuple):
    said: Utterance  # the statement of its turn that is most to the point
    is_clear: bool  # enough to be named as a statement about the same thing


def of(speech: Speech, own: Sequence[Utterance], question: Question, asked: Array) -> list[Rival]:
    """The turns of other conversations that answer as this one does, oldest first.

    Only the speaker's nearest count, earlier or later. So the current fact, whose nearest turn is the one that it
    updates, does not give way to a later turn that merely resembles it.
    """
    row = own[0].row
    if all(said.may_be_logged for said in own) or (vector := speech.vector(row)) is None:
        return []
    rows, (fits, likenesses) = speech.elsewhere(row, np.stack([asked, vector]))
    affinities = fits + likenesses
    nearest = np.flatnonzero(affinities >= max(affinities.max(initial=0) - _AS_NEAR, _LEAST_AFFINITY))
    rivals = []
    for position in nearest if len(nearest) <= _MOST else ():
        other = speech.said([int(rows[position])])
        allowance = _WORSE_FIT_OF_A_SENTENCE if _are_sentences(own, other) else _WORSE_FIT
        is_fit = fits[position] >= max(float(asked @ vector) - allowance, _LEAST_FIT)
        if other and is_fit and _has_the_words(question, own, other):
            earlier, later = sorted((own, other), key=lambda turn: turn[0].order)
            if news := _news(question, earlier, later):
                said = _most_to_the_point(question, news if later is other else other)
                rivals.append(Rival(said, is_clear=bool(affinities[position] >= _CLEAR_AFFINITY)))
    return sorted(rivals, key=lambda rival: rival.said.order)


def _has_the_words(question: Question, found: Sequence[Utterance], other: Sequence[Utterance]) -> bool:
    in_found, in_other = (len(words.shared(question.terms, _terms(turn))) for turn in (found, other))
    if len(question.terms) > _BRIEF_QUESTION and in_other < len(question.terms) / 2:
        return False
    return in_other >= in_found - _WORDS_MISSED


def _terms(turn: Sequence[Utterance]) -> frozenset[str]:
    statements = [said.statement for said in turn]
    if not statements[0].claims:
        return words.stems(word.lower() for word in words.tokens(statements[0].text))
    return frozenset().union(*(statement.context for statement in statements))


def _are_sentences(*turns: Sequence[Utterance]) -> bool:
    return all(said.is_whole_turn for turn in turns for said in turn)


def _news(question: Question, earlier: Sequence[Utterance], later: Sequence[Utterance]) -> list[Utterance]:
    """The statements of the later turn that could take the place of the earlier."""
    if any(said.statement.adds for said in later) or all(said.statement.is_story for said in earlier):
        return []
    known = question.terms | _terms(earlier)
    return [
        said
        for said in later
        if said.statement.may_change and not said.statement.is_story and not said.may_be_logged
        if any(_is_of_the_same(earlier, said, claim, known) for claim in said.statement.claims)
    ]


def _is_of_the_same(earlier: Sequence[Utterance], said: Utterance, claim: Claim, known: frozenset[str]) -> bool:
    """It is not about another person, nor about another thing of the kind."""
    if claim.people and not words.shared(claim.people, known) and _ONESELF.isdisjoint(claim.predicate):
        return False
    return not any(
        subjects.differ(before.statement, old, said.statement, claim)
        for before in earlier
        for old in before.statement.claims
    )


def _most_to_the_point(question: Question, turn: Sequence[Utterance]) -> Utterance:
    return max(turn, key=lambda said: len(words.shared(question.terms, said.statement.terms)))
