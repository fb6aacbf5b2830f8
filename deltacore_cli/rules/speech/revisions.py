"""When one instruction repeats another, and when it replaces another.

A clause takes positions, and overturns positions. Both are keys, so that no two instructions need be compared.
"""

import re
from collections.abc import Hashable, Iterator

from deltacore_cli.core import regex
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
# Verbs that add nothing to their object: to be done with docstrings is to be done with writing them.
_LIGHT_VERB = regex.lazy(r"(?:us|add|writ|run|includ|updat|put)(?:e|n?ing|ting)? ", re.IGNORECASE)
_PURPOSE = regex.lazy(r" (?:for|in|on|as|to|with) ")
_TOUCH = regex.lazy(r"^touch(?:ing)? ", re.IGNORECASE)
_SKIP = regex.lazy(r"skip(?:ping)? ", re.IGNORECASE)


def gist(directive: Directive) -> list[tuple[str, list[str], list[str]]]:
    """It is equal for two wordings of one instruction."""
    return sorted(
        (clause.stance.value, sorted(act(clause.act)), sorted(_occasion(clause))) for clause in directive.clauses
    )


def positions(clause: Clause) -> Iterator[Hashable]:
    for stance, deed in _stances(clause):
        yield stance, deed, _occasion(clause)
        yield stance, deed, _ANY_TIME
    if needed := _needed(clause):
        yield "needs", needed
    yield from _slots(clause, loosely=True)
    yield from subject(clause)


def overturned(clause: Clause, *, revises: bool) -> Iterator[Hashable]:
    """What is said for one occasion leaves alone what was said for another, or for all."""
    for stance, deed in _stances(clause):
        yield from ((opposite, deed, _occasion(clause) or _ANY_TIME) for opposite in _OVERTURNS[stance])
        if stance in (Stance.FORBIDS, Stance.WAIVES) and not _occasion(clause):
            yield "needs", deed
    if clause.stance is Stance.WANTS:
        yield Stance.WAIVES, _deed(clause.act), frozenset()
    if revises and (needed := _needed(clause)):
        yield from ((opposite, needed, frozenset()) for opposite in _OVERTURNS[Stance.WANTS])
    if clause.stance is Stance.WANTS and clause.before:  # the same two steps, the other way round
        yield Stance.WANTS, _deed(clause.before), topic(clause.act)
    yield from _slots(clause, loosely=revises)


def subject(clause: Clause) -> Terms:
    about = topic(clause.act) | topic(clause.rival) | _occasion(clause)
    return _essence(about) if clause.stance is Stance.WITHDRAWS else about


def named_by_any_change(clause: Clause) -> Terms:
    """The terms that a sentence needs to overturn it, unless it withdraws it or fills its slot."""
    return (_needed(clause) or _deed(clause.act)) & topic(clause.act)


def _needed(clause: Clause) -> Terms:
    """The thing that it cannot do without: "we dropped Redux" ends "use Redux for state"."""
    is_about_a_thing = clause.stance is Stance.WANTS and _LIGHT_VERB.match(clause.act)
    return _deed(_PURPOSE.split(clause.act)[0]) if is_about_a_thing else frozenset()


def _stances(clause: Clause) -> Iterator[tuple[Stance, Terms]]:
    yield clause.stance, _deed(clause.act)
    if clause.rival:
        yield Stance.FORBIDS, _deed(clause.rival)
    if clause.stance is Stance.PERMITS and (skip := _SKIP.match(clause.act)):
        yield Stance.WAIVES, _deed(clause.act[skip.end() :])


def _deed(words: str) -> Terms:
    words = _TOUCH.sub("edit ", words)
    return _essence(act(_without_light_verb(words)) or act(words))


def _without_light_verb(words: str) -> str:
    """ "Write to prod" has no object to stand for it."""
    verb = _LIGHT_VERB.match(words)
    return words[verb.end() :] if verb and not _PURPOSE.match(words, verb.end() - 1) else words


def _essence(about: Terms) -> Terms:
    """To push to the main branch is to push to main, but to delete a branch is not just to delete."""
    return specific if len(specific := vocabulary.specific(about)) > 1 else about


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
        case [verb, "with" | "using" | "via", *_] if loosely:
            yield "by what means", topic(verb), _occasion(clause)
        case ["use" | "prefer", _, *_, kind] if loosely:  # two kinds of test may well be wanted at once
            yield "which kind", topic(kind), _occasion(clause)
