"""When one instruction repeats another, and when it replaces another.

A clause takes positions, and overturns positions. Both are keys, so that no two instructions need be compared.
"""

from collections.abc import Hashable, Iterator

from deltacore_cli.rules.speech import vocabulary
from deltacore_cli.rules.speech.clauses import Clause, Stance
from deltacore_cli.rules.speech.directives import Directive
from deltacore_cli.rules.speech.vocabulary import Terms, topic

_OVERTURNS = {
    Stance.FORBIDS: (Stance.WANTS, Stance.PERMITS),
    Stance.WANTS: (Stance.FORBIDS, Stance.WAIVES),
    Stance.PERMITS: (Stance.FORBIDS,),
    Stance.WAIVES: (Stance.WANTS,),
    Stance.WITHDRAWS: (),
}
_ANY_TIME = None


def gist(directive: Directive) -> list[tuple[str, list[str], list[str]]]:
    """It is equal for two wordings of one instruction."""
    return sorted(
        (clause.stance.value, sorted(act(clause.act)), sorted(_occasion(clause))) for clause in directive.clauses
    )


def positions(clause: Clause) -> Iterator[Hashable]:
    for stance, deed in _stances(clause):
        yield stance, deed, _occasion(clause)
        yield stance, deed, _ANY_TIME
    yield from _slots(clause, loosely=True)
    yield from subject(clause)


def overturned(clause: Clause, *, revises: bool) -> Iterator[Hashable]:
    """What is said for one occasion leaves alone what was said for another, or for all."""
    for stance, deed in _stances(clause):
        yield from ((opposite, deed, _occasion(clause) or _ANY_TIME) for opposite in _OVERTURNS[stance])
    if clause.stance is Stance.WANTS:
        yield Stance.WAIVES, act(clause.act), frozenset()
    yield from _slots(clause, loosely=revises)


def subject(clause: Clause) -> Terms:
    return topic(clause.act) | topic(clause.rival) | topic(clause.before)


def _stances(clause: Clause) -> Iterator[tuple[Stance, Terms]]:
    yield clause.stance, act(clause.act)
    if clause.rival:
        yield Stance.FORBIDS, act(clause.rival)


def act(words: str) -> Terms:
    """With its options, which tell `branch -d` from `branch -D`."""
    return topic(words) | {word for word in words.replace("`", "").split() if word[0] == "-" and word[1:2] != "-"}


def _occasion(clause: Clause) -> Terms:
    return topic(clause.before) | topic(clause.condition)


def _slots(clause: Clause, *, loosely: bool) -> Iterator[Hashable]:
    """The questions that it answers, and that have one answer: which package manager? How long a line?"""
    if clause.stance is not Stance.WANTS:
        return
    about, words = topic(clause.act), clause.act.lower().split()
    if choice := vocabulary.chosen(about):
        yield choice.family, choice.purpose | _occasion(clause)
    if clause.rival:
        yield "instead of", topic(clause.rival), _occasion(clause)
    if any(map(str.isdigit, about)):
        yield "how many", frozenset(term for term in about if not term.isdigit()), _occasion(clause)
    match words:
        case ["call" | "address", "me", *_]:
            yield ("name",)
        case ["use", tool, "for" | "as", *purpose] if not tool.endswith("s"):
            yield "what for", topic(" ".join(purpose)), _occasion(clause)
        case ["use" | "prefer", _, *_, kind] if loosely:  # two kinds of test may well be wanted at once
            yield "which kind", topic(kind), _occasion(clause)
