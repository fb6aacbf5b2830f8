"""Turns in which one person answers the same question at different times, by their vectors.

People seldom say that something has changed: they speak of the new state in passing. That is too little to call the
earlier turn outdated, and enough to put the later one first.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from deltacore_cli.facts import subjects, words
from deltacore_cli.facts.claims import About
from deltacore_cli.facts.questions import Question
from deltacore_cli.facts.speech import Speech, Utterance
from deltacore_cli.facts.statements import Statement
from store_format.arrays import Array

# A turn's affinity is its cosine with the question plus that with the turn that was found.
_LEAST_AFFINITY, _CLEAR_AFFINITY = 0.42, 0.7
_AS_NEAR, _NEARLY_AS_NEAR = 0.05, 0.15  # below the greatest affinity
_MOST = 3  # turns as near as the nearest; where there are more, they only share a field
_LEAST_FIT = 0.15
# The share of the found turn's cosine with the question that another needs. Other matters water down a longer one's.
_SHARE_OF_FIT, _SHARE_OF_A_REMARKS_FIT = 0.4, 0.8
_REMARK = 5  # terms
_WORDS_MISSED = 1  # of those of the question that the found turn has
_BRIEF_QUESTION, _BRIEF_OF_ONESELF = 3, 4  # terms. A longer one asks for a detail, which takes its words
_ONESELF = frozenset(("me", "us"))


class Rival(NamedTuple):
    said: Utterance  # the statement of its turn that is most to the point
    is_clear: bool  # enough to be named as a statement about the same thing


def of(speech: Speech, own: Sequence[Utterance], question: Question, asked: Array) -> list[Rival]:
    """The turns of other conversations that answer as this one does, nearest first.

    Only the speaker's nearest count, earlier or later. So the current fact, whose nearest turn is the one that it
    updates, does not give way to a later turn that merely resembles it.
    """
    row = own[0].row
    if all(said.may_be_logged for said in own) or (vector := speech.vector(row)) is None:
        return []
    rows, follows, (fits, likenesses) = speech.elsewhere(row, np.stack([asked, vector]))
    affinities = fits + likenesses
    rivals = []
    for position in _nearest(affinities, follows):
        other = speech.spoken(int(rows[position])) if not follows[position] else speech.said([int(rows[position])])
        share = _SHARE_OF_A_REMARKS_FIT if _are_remarks(own, other) else _SHARE_OF_FIT
        is_fit = fits[position] >= max(share * float(asked @ vector), _LEAST_FIT)
        if other and is_fit and _has_the_words(question, own, other):
            earlier, later = (own, other) if follows[position] else (other, own)
            if news := _news(question, earlier, later):
                said = _most_to_the_point(question, news if follows[position] else other)
                rivals.append(Rival(said, is_clear=bool(affinities[position] >= _clear(affinities))))
    return rivals


def _nearest(affinities: Array, follows: Array) -> list[int]:
    """The positions of two at most. A later turn may fall short of another later one, but hardly of an earlier."""
    best, best_earlier = affinities.max(initial=0), affinities[~follows].max(initial=0)
    if np.count_nonzero(affinities >= best - _AS_NEAR) > _MOST:
        return []
    near = np.flatnonzero(affinities >= max(best - _NEARLY_AS_NEAR, best_earlier - _AS_NEAR, _LEAST_AFFINITY))
    positions: list[int] = near[np.argsort(-affinities[near], kind="stable")[:2]].tolist()
    return positions


def _clear(affinities: Array) -> float:
    return max(float(affinities.max()) - _AS_NEAR, _CLEAR_AFFINITY)


def _has_the_words(question: Question, found: Sequence[Utterance], other: Sequence[Utterance]) -> bool:
    if question.is_of_oneself and len(question.terms) <= _BRIEF_OF_ONESELF:
        return True
    in_found, in_other = (len(words.shared(question.terms, _terms(turn))) for turn in (found, other))
    if len(question.terms) > _BRIEF_QUESTION and in_other < len(question.terms) / 2:
        return False
    return in_other >= in_found - _WORDS_MISSED


def _terms(turn: Sequence[Utterance]) -> frozenset[str]:
    statements = [said.statement for said in turn]
    if not statements[0].claims:
        return words.stems(word.lower() for word in words.tokens(statements[0].text))
    return frozenset().union(*(statement.context for statement in statements))


def _are_remarks(*turns: Sequence[Utterance]) -> bool:
    """Each is one short sentence, which the grammar reads well."""
    return all(said.is_whole_turn and len(said.statement.terms) <= _REMARK for turn in turns for said in turn)


def _news(question: Question, earlier: Sequence[Utterance], later: Sequence[Utterance]) -> list[Utterance]:
    """The statements of the later turn that could take the place of the earlier."""
    if any(said.statement.adds for said in later) or all(said.statement.is_story for said in earlier):
        return []
    known = question.terms | _terms(earlier)
    return [
        said
        for said in later
        if said.statement.may_change and not said.statement.is_story and not said.may_be_logged
        if not (_is_of_someone_else(said.statement, known) or _is_of_another_thing(earlier, said))
    ]


def _is_of_someone_else(statement: Statement, known: frozenset[str]) -> bool:
    """Of a person whom neither the question nor the earlier turn names, and not of the speaker too."""
    claims = statement.claims
    if any(claim.about is About.SPEAKER or not _ONESELF.isdisjoint(claim.predicate) for claim in claims):
        return False
    return any(claim.people and not words.shared(claim.people, known) for claim in claims)


def _is_of_another_thing(earlier: Sequence[Utterance], said: Utterance) -> bool:
    before, after = earlier[0].statement, said.statement
    pairs = product(before.claims, after.claims)
    return _are_remarks(earlier, [said]) and any(subjects.differ(before, old, after, new) for old, new in pairs)


def _most_to_the_point(question: Question, turn: Sequence[Utterance]) -> Utterance:
    return max(turn, key=lambda said: len(words.shared(question.terms, said.statement.terms)))
