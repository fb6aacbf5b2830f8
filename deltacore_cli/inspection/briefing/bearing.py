"""Whether something that was said bears on a prompt enough to be told unasked. A query's best match often does not.

The numbers were set by reading what the hook says to real prompts: see `benchmarks.hosts.prompts`.
"""

from typing import NamedTuple

from deltacore_cli.core.times import DAY
from deltacore_cli.inspection.briefing import wording
from deltacore_cli.inspection.briefing.subject import Subject
from store_format import terms
from store_format.arrays import Array

_ENOUGH = 0.955
_PER_RARITY, _MOST_RARITY = 0.12, 3.0  # of the terms that an answer shares with the prompt
_STANDING_OUT, _STANDING_OUT_AS_AN_ANSWER = 0.3, 0.7  # for each unit of cosine above the background
_ANSWERING, _SPECIFIC = 0.6, 1.3  # for having every term of a question, if their rarities add up to so much
_FRESH, _FRESH_FOR = 0.04, 3 * DAY
_SAME_BRANCH = 0.16  # which is likely to be the same piece of work
_FOLLOW_UP = 0.22  # for a prompt of which no term is new to the conversation
_BEGUN = 0.1  # for any prompt but the first
_ASSUMED_COSINE = 0.4  # where there is no vector yet

_LEAST_SHARE = 0.5  # of the terms of the shorter of two texts
_TERMS_PER_SHARED = 10  # a longer text has any two words sooner or later
_RELATED, _ALIKE = 0.3, 0.4  # cosines that suffice with those terms, and without
_LEAST_LEAD = 0.1
_TERSE = 120  # characters
_APPLYING, _APPLYING_WITH_A_TERM = 0.33, 0.25  # cosines


class Likeness(NamedTuple):
    cosine: float | None
    background: float  # that of what is merely on the same general topic

    @property
    def lead(self) -> float:
        return (self.cosine or 0) - self.background


def cosine(vector: Array | None, other: Array | None) -> float | None:
    return None if vector is None or other is None else float(vector @ other)


def of_exchange(subject: Subject, request: str, answer: str, likeness: Likeness, age: int, branch: str | None) -> float:
    """Above zero, it is worth telling. The texts are as they would be shown.

    Only terms that are new to the conversation count: the model knows more of the others than an old answer does.
    """
    in_answer = subject.shared(answer) & subject.new
    covered = subject.weigh(in_answer | (subject.shared(request) & subject.new)) / subject.weight
    if likeness.cosine is None:
        strength = _ASSUMED_COSINE * min(2 * covered, 1)
    else:
        strength = likeness.cosine + _STANDING_OUT * likeness.lead
    strength += _PER_RARITY * min(subject.weigh(in_answer), _MOST_RARITY)
    if age < _FRESH_FOR:
        strength += _FRESH
    if branch and branch == subject.branch:
        strength += _SAME_BRANCH
    if subject.is_question:
        strength += _ANSWERING * covered**1.5 * min(subject.weight / _SPECIFIC, 1)
        if covered >= _LEAST_SHARE:
            strength += _STANDING_OUT_AS_AN_ANSWER * max(likeness.lead, 0)
    if subject.has_context:
        strength -= _BEGUN + _FOLLOW_UP * (1 - subject.novelty)
    return strength - _ENOUGH


def is_apt_note(subject: Subject, note: str, likeness: Likeness) -> bool:
    """A note was stored in order to be recalled, and so needs least."""
    said = wording.content_terms(note)
    share = subject.weigh(said & subject.rarities.keys()) / subject.weight
    if said >= subject.rarities.keys():
        return True
    if likeness.cosine is None:
        return share >= _LEAST_SHARE or _shares_words(subject, said)
    return likeness.cosine >= _RELATED and (likeness.lead >= _LEAST_LEAD or _shares_words(subject, said))


def is_apt_remark(subject: Subject, remark: str, likeness: Likeness, *, amid_work: bool) -> bool:
    """Of what a person stated. Amid work that is mostly about the matter in hand, and has passed with it."""
    said = wording.content_terms(remark)
    if not said or terms.words(remark) == terms.words(subject.text):
        return False  # it says nothing, or is the same prompt on another day
    is_specific = bool(subject.new) and not wording.is_chore(subject.rarities)
    if subject.is_question and said >= subject.rarities.keys() and (is_specific or not amid_work):
        return likeness.cosine is None or likeness.cosine >= _RELATED
    if likeness.cosine is None:
        return _shares_words(subject, said) and not amid_work
    if amid_work:
        stands_out = likeness.cosine >= _ALIKE and likeness.lead >= 2 * _LEAST_LEAD
        return stands_out and subject.novelty >= _LEAST_SHARE and _is_lasting(remark)
    if _shares_words(subject, said):
        return likeness.cosine >= _RELATED and likeness.lead >= 0
    return likeness.cosine >= _ALIKE and likeness.lead >= _LEAST_LEAD


def _is_lasting(remark: str) -> bool:
    """A fact about its speaker, or in a few words what is so of someone or something that it names."""
    from deltacore_cli.facts import claims, lasting, statements  # few prompts get this far

    stated = statements.of(remark)
    named = (claim for statement in stated for claim in statement.claims if claim.about is claims.About.NAMED)
    return any(map(lasting.is_fact, stated)) or (len(remark) <= _TERSE and any(not claim.past for claim in named))


def _shares_words(subject: Subject, said: set[str]) -> bool:
    asked, shared = len(subject.rarities), len(said & subject.rarities.keys())
    return shared >= max(min(2, asked), _LEAST_SHARE * min(len(said), asked), len(said) / _TERMS_PER_SHARED)


def applies(subject: Subject, instruction: str, cosine: float | None) -> bool:
    shared = len(subject.shared(instruction))
    if cosine is None:
        fewest = min(len(subject.rarities), len(wording.content_terms(instruction)))
        return shared >= max(_LEAST_SHARE * fewest, 1)
    return cosine >= (_APPLYING_WITH_A_TERM if shared else _APPLYING)
