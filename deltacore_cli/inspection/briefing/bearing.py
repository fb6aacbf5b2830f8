"""Whether a note, a remark or an instruction bears on a prompt enough to be told. A query's best match may not.

The numbers were set by reading what the hook says to real prompts: see `benchmarks.hosts.prompts`.
"""

from deltacore_cli.inspection.briefing import wording
from deltacore_cli.inspection.briefing.nearness import Likeness
from deltacore_cli.inspection.briefing.subject import Subject
from store_format import terms

_LEAST_SHARE = 0.5  # of the terms of the shorter of two texts
_TERMS_PER_SHARED = 10  # a longer text has any two words sooner or later
_RELATED, _ALIKE = 0.3, 0.4  # cosines that suffice with those terms, and without
_LEAST_LEAD = 0.1
_TERSE = 120  # characters
_APPLYING, _APPLYING_WITH_A_TERM = 0.33, 0.25  # cosines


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
    is_specific = bool(subject.new) and bool(wording.without_chores(subject.rarities))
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
