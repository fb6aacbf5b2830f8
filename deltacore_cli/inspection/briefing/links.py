"""What ties an earlier exchange to a prompt. In one project much is worded alike, so likeness alone seldom does.

The numbers were set by reading what the hook says to real prompts: see `benchmarks.hosts.prompts`.
"""

from typing import NamedTuple

from deltacore_cli.inspection.briefing import mentions, wording
from deltacore_cli.inspection.briefing.nearness import Likeness
from deltacore_cli.inspection.briefing.subject import Subject

_RELATED, _ALIKE, _CLOSE = 0.3, 0.4, 0.5  # cosines
_AHEAD, _FAR_AHEAD = 0.1, 0.25  # leads over the background
_A_LITTLE, _SOME, _MOST, _NEARLY_ALL = 0.2, 0.4, 0.6, 0.8  # shares of a prompt's weight
_SPECIFIC, _TOPIC, _DETAIL = 0.8, 1.5, 4.0  # weights: about one rare term, two or three, and half a dozen
_SELF_CONTAINED = 8.0  # the weight of a prompt that spells its task out, and gains nothing by a name in common
_PER_SHARE, _PER_NAME, _PER_TICKET, _SAME_BRANCH = 0.4, 0.1, 0.3, 0.1


class Overlap(NamedTuple):
    terms: set[str]  # only those that are new to the conversation: it knows more of the others than an old answer
    likeness: Likeness
    same_branch: bool


def are_possible(subject: Subject) -> bool:
    if subject.tickets or len(subject.names) > 1:
        return True
    return bool(subject.rarities) and not subject.is_follow_up and (subject.is_question or not _is_chore(subject))


def hold(subject: Subject, overlap: Overlap) -> bool:
    if overlap.terms & subject.tickets:
        return True
    if _is_echo(subject, overlap):
        return False
    is_about_the_conversation = subject.has_context and not wording.stands_alone(subject.text)
    if subject.is_question and not is_about_the_conversation and _answers(subject, overlap):
        return True
    if _shares_names(subject, overlap) and (subject.looks_back or subject.weight < _SELF_CONTAINED):
        return True
    return (subject.looks_back or not subject.has_context) and _is_same_work(subject, overlap)


def strength(subject: Subject, overlap: Overlap) -> float:
    """Only to choose among exchanges for which a link holds."""
    cosine = _ALIKE if overlap.likeness.cosine is None else overlap.likeness.cosine
    named = _PER_NAME * len(overlap.terms & subject.names) + _PER_TICKET * len(overlap.terms & subject.tickets)
    return cosine + _PER_SHARE * _share(subject, overlap) + named + _SAME_BRANCH * overlap.same_branch


def _is_echo(subject: Subject, overlap: Overlap) -> bool:
    """The prompt was copied from that answer, as a review's finding is, and would only be told back."""
    return subject.weigh(overlap.terms) >= _DETAIL and _share(subject, overlap) >= _MOST and not subject.is_question


def _shares_names(subject: Subject, overlap: Overlap) -> bool:
    """One may be mentioned in passing, and a file is changed for many reasons."""
    names = overlap.terms & subject.names
    if not names or all(map(mentions.is_file, names)):
        return False
    return len(names) > 1 or (not subject.is_follow_up and _stands_out(overlap.likeness, _ALIKE, _AHEAD))


def _answers(subject: Subject, overlap: Overlap) -> bool:
    """The fewer of a question's words it has, the more it must stand out in meaning."""
    share, likeness = _share(subject, overlap), overlap.likeness
    is_specific = subject.weigh(overlap.terms) >= _SPECIFIC
    if likeness.cosine is None:
        return is_specific and share >= _MOST
    if is_specific and share >= _NEARLY_ALL:
        return _stands_out(likeness, _RELATED, _AHEAD / 2)
    if is_specific and share >= _MOST:
        return _stands_out(likeness, _ALIKE, _AHEAD)
    return (
        subject.weigh(subject.new) >= _SPECIFIC
        and subject.novelty >= _MOST
        and _stands_out(likeness, _ALIKE, _FAR_AHEAD)
    )


def _is_same_work(subject: Subject, overlap: Overlap) -> bool:
    """A feature branch, or a word of the past, says that there was earlier work. Otherwise it must be plain to see."""
    likeness, share = overlap.likeness, _share(subject, overlap)
    weight = subject.weigh(wording.without_chores(overlap.terms))
    if weight < _TOPIC:
        return False
    if likeness.cosine is None:
        return share >= (_SOME if overlap.same_branch or subject.looks_back else _NEARLY_ALL)
    if subject.looks_back:
        return _stands_out(likeness, _ALIKE, 0 if overlap.same_branch else _AHEAD)
    if overlap.same_branch:
        return share >= _A_LITTLE and _stands_out(likeness, _CLOSE, 2 * _AHEAD)
    return (share >= _SOME or weight >= _DETAIL) and _stands_out(likeness, _CLOSE, _FAR_AHEAD)


def _is_chore(subject: Subject) -> bool:
    return not wording.without_chores(subject.rarities)


def _share(subject: Subject, overlap: Overlap) -> float:
    return subject.weigh(overlap.terms) / subject.weight


def _stands_out(likeness: Likeness, cosine: float, lead: float) -> bool:
    return likeness.cosine is not None and likeness.cosine >= cosine and likeness.lead >= lead
