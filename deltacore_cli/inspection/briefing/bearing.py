"""Whether something that was said bears on a prompt enough to be told unasked. A query's best match often does not.

The numbers were set by reading what the hook says to real prompts: see `benchmarks.hosts.prompts`.
"""

from typing import NamedTuple

from deltacore_cli.core.times import DAY
from deltacore_cli.inspection.briefing import wording
from deltacore_cli.inspection.briefing.subject import Subject
from store_format import terms

_ENOUGH = 0.92
_PER_RARITY, _MOST_RARITY = 0.12, 3.0  # of the terms that an answer shares with the prompt
_STANDING_OUT = 0.3  # for each unit of cosine above the background
_ANSWERING = 0.4  # for having every term of a question
_FRESH, _FRESH_FOR = 0.04, 3 * DAY
_FOLLOW_UP = 0.22  # for a prompt of which no term is new to the conversation
_BEGUN = 0.1  # for any prompt but the first
_ASSUMED_COSINE = 0.4  # where there is no vector yet

_LEAST_SHARE = 0.5  # of the terms of the shorter of two texts
_TERMS_PER_SHARED = 10  # a longer text has any two words sooner or later
_RELATED, _ALIKE = 0.3, 0.4  # cosines that suffice with those terms, and without
_LEAST_LEAD = 0.1


class Likeness(NamedTuple):
    cosine: float | None
    background: float  # that of what is merely on the same general topic


def of_exchange(subject: Subject, request: str, answer: str, likeness: Likeness, age: int) -> float:
    """Above zero, it is worth telling. The texts are as they would be shown.

    Only terms that are new to the conversation count: the model knows more of the others than an old answer does.
    """
    in_answer = subject.shared(answer) & subject.new
    covered = subject.weigh(in_answer | (subject.shared(request) & subject.new)) / subject.weight
    if likeness.cosine is None:
        strength = _ASSUMED_COSINE * min(2 * covered, 1)
    else:
        strength = likeness.cosine + _STANDING_OUT * (likeness.cosine - likeness.background)
    strength += _PER_RARITY * min(subject.weigh(in_answer), _MOST_RARITY)
    if age < _FRESH_FOR:
        strength += _FRESH
    if subject.is_question:
        strength += _ANSWERING * covered**2
    if subject.has_context:
        strength -= _BEGUN + _FOLLOW_UP * (1 - subject.weigh(subject.new) / subject.weight)
    return strength - _ENOUGH


def is_apt(subject: Subject, statement: str, likeness: Likeness, *, is_note: bool) -> bool:
    """Of a text that holds by itself. A note was stored in order to be recalled, and so needs less."""
    said = wording.content_terms(statement)
    if not said or terms.words(statement) == terms.words(subject.text):
        return False  # it says nothing, or is the same prompt on another day
    asked, shared = len(subject.rarities), len(said & subject.rarities.keys())
    by_words = shared >= max(min(2, asked), _LEAST_SHARE * min(len(said), asked))
    if likeness.cosine is None:
        return by_words and (len(said) <= _TERMS_PER_SHARED * shared or (is_note and shared == asked))
    stands_out = likeness.cosine - likeness.background >= _LEAST_LEAD
    if is_note:
        return (by_words and shared == asked) or (likeness.cosine >= _RELATED and (by_words or stands_out))
    if shared == asked and subject.is_question:
        return likeness.cosine >= _RELATED
    return likeness.cosine >= (_RELATED if by_words else _ALIKE) and stands_out
