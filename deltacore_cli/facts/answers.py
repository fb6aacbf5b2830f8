"""Whether two statements give different answers to a question. The question says which measure is meant."""

from deltacore_cli.facts import frames, markers, subjects, values, words
from deltacore_cli.facts.claims import About, Claim
from deltacore_cli.facts.questions import Question
from deltacore_cli.facts.statements import Statement
from deltacore_cli.facts.values import Kind, Value

_MOSTLY, _PLENTY = 0.6, 3
_AMOUNTS = frozenset((Kind.NUMBER, Kind.MONEY, Kind.CLOCK, Kind.CODE))  # for a question that asks for no kind


def given(question: Question, statement: Statement) -> dict[Value, Claim]:
    """The values that could answer, with their claims."""
    units = question.terms | {"time"}
    return {
        value: claim
        for claim in statement.claims
        for value in frames.lasting_values(claim)
        if value.kind in (question.kinds or _AMOUNTS) and not claim.negated
        if not (question.counts and value.unit) or words.shared(value.unit, units)
    }


def covered(question: Question, statement: Statement) -> frozenset[str]:
    return words.shared(question.terms, statement.context)


def is_covered_as_well(question: Question, earlier: Statement, later: Statement) -> bool:
    """Whether each has about as many of the question's words, and the two have half of them."""
    by_earlier, by_later = covered(question, earlier), covered(question, later)
    if len(by_later) < min(_MOSTLY * len(by_earlier), _PLENTY) or len(by_earlier) < min(len(by_later) / 2, _PLENTY):
        return False
    return bool(by_later) and (question.stresses_now or len(by_earlier | by_later) >= len(question.terms) / 2)


def rivals(question: Question, earlier: Statement, later: Statement) -> list[tuple[Claim, Claim]]:
    """The claims that have other values of the kind that is asked for, beside the words of the question."""
    if not (earlier.values and later.values and is_covered_as_well(question, earlier, later)):
        return []
    before, after = given(question, earlier), given(question, later)
    pairs = [
        (before[old], after[new])
        for old, new in values.rivals(list(before), list(after))
        if count_one_thing(earlier, old, later, new)
    ]
    return [
        (old, new)
        for old, new in pairs
        if _is_about(question, earlier, old) and _is_about(question, later, new)
        if not subjects.differ(earlier, old, later, new)
    ]


def count_one_thing(earlier: Statement, old: Value, later: Statement, new: Value) -> bool:
    """What "four so far" counts was named nearby."""
    if bool(old.unit) == bool(new.unit):
        return True
    return bool(words.shared(old.unit, later.context) or words.shared(new.unit, earlier.context))


def are_running(old: Claim, new: Claim) -> bool:
    return markers.is_running(old) and (markers.is_running(new) or any(value.is_ordinal for value in new.values))


def _is_about(question: Question, statement: Statement, claim: Claim) -> bool:
    """What is said of another person answers only a question about them."""
    if claim.about is About.OTHER:
        return any(words.shared(other.subject, question.terms) for other in statement.claims)
    return not claim.is_of_someone_close or bool(words.shared(claim.people, question.terms))
