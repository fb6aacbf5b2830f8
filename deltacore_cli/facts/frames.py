"""Whether a later claim says of a subject what cannot hold together with an earlier one."""

from deltacore_cli.facts import changes, markers, values, words
from deltacore_cli.facts.claims import Claim
from deltacore_cli.facts.changes import Change
from deltacore_cli.facts.values import Kind, Value

_MOSTLY = 0.6
# Relations that hold of one thing at a time, by the stem of the verb and its preposition.
_STATES = {
    **dict.fromkeys(("live in", "base in"), "home"),
    **dict.fromkeys(("work at", "work for", "employ by", "employ at"), "employer"),
    "work as": "role",
    **{same: same for same in ("live with", "drive", "marri to", "date", "report to", "studi at", "bank with", "call")},
}
_BEGINNINGS = {
    **dict.fromkeys(("move to", "reloc to", "settl in", "emigr to"), "home"),
    **dict.fromkeys(("join", "hire by"), "employer"),
    "promot to": "role",
}
_UNNAMED = ("role", "live with")  # of the others, "in a flat" and "in Leeds" may both be true
_LIGHT_VERBS = words.stems(("get", "make", "try", "feel", "think", "find", "see", "look", "say")) | {"be", "have", "do"}
_WHEN = (Kind.DATE, Kind.WEEKDAY)


def reverses(old: Claim, new: Claim) -> bool:
    """As "I can swim now" does "I can't swim"."""
    if old.past or (new.past and not new.change):
        return False
    if markers.liking(old) * markers.liking(new) < 0:
        shared = len(words.shared(old.complement, new.complement))
        return shared > 0 and shared >= _MOSTLY * max(len(old.complement), len(new.complement))
    return old.negated != new.negated and bool(old.terms) and have_one_frame(old, new) and old.values == new.values


def have_one_frame(old: Claim, new: Claim) -> bool:
    """The same words, but for values and for words of change."""
    return old.terms - changes.TERMS == new.terms - changes.TERMS


def is_within(some: frozenset[str], others: frozenset[str]) -> bool:
    """Either way round."""
    return len(words.shared(some, others)) == len(some) or len(words.shared(others, some)) == len(others)


def rival_values(old: Claim, new: Claim) -> list[tuple[Value, Value]]:
    """Other values of one running measure."""
    if old.negated or new.negated or not markers.is_running(old):
        return []
    pairs = values.rivals(lasting_values(old), lasting_values(new))
    return pairs if markers.is_running(new) else [(old, new) for old, new in pairs if new.is_ordinal]


def lasting_values(claim: Claim) -> list[Value]:
    """The day on which something happened is no state, unless something was moved to it."""
    has_happened = (claim.past or claim.perfect) and not (claim.change is Change.STATED and "to" in claim.predicate)
    return [value for value in claim.values if not (has_happened and value.kind in _WHEN)]


def is_another_holder(old: Claim, new: Claim) -> bool:
    """Of a relation such as "live in"."""
    (held, value), (new_held, new_value) = relation(old), relation(new)
    return held is not None and held == new_held and not words.shared(value, new_value)


def relation(claim: Claim) -> tuple[str | None, frozenset[str]]:
    """The exclusive relation that a claim states, and the stems of its value."""
    wording = (
        "live with" if claim.text.endswith(("live alone", "alone now")) else f"{claim.verb} {claim.preposition}".strip()
    )
    relation = _BEGINNINGS.get(wording) or (None if claim.past else _STATES.get(wording))
    value = claim.complement if relation in _UNNAMED else claim.names & words.stems(claim.predicate[:3])
    is_of_a_thing = claim.subject and not claim.is_of_another_person and relation != "home"
    return (relation if value and not claim.negated and not is_of_a_thing else None), value


def is_another_value(old: Claim, new: Claim) -> bool:
    """Of one attribute, as in "My editor is Vim". "My editor is slow" gives none."""
    is_one_attribute = old.subject and set(old.subject) == set(new.subject) and old.preposition == new.preposition
    if not is_one_attribute or old.negated or new.negated or old.past or new.past:
        return False
    if is_within(old.complement, new.complement) or not {old.verb, new.verb} <= {"be", "call", "name"}:
        return False
    are_names = all(claim.names & words.stems(claim.predicate[:3]) for claim in (old, new))
    is_contrasted = new.change >= Change.CONTRASTED and not old.is_of_another_person
    return are_names or "favourit" in old.subject or is_contrasted


def is_another_object(old: Claim, new: Claim) -> bool:
    """Of one verb."""
    if old.verb != new.verb or old.verb in _LIGHT_VERBS or markers.liking(old) or old.negated != new.negated:
        return False
    return not is_within(old.complement, new.complement) and not (old.perfect or new.perfect or new.past)


def keeps_value(old: Claim, new: Claim) -> bool:
    """Whether the later names what the earlier did, and nothing in its place."""
    if old.values and set(old.values) <= set(new.values):
        return True
    return bool(old.names) and old.names <= new.names and not values.rivals(old.values, new.values)


def common_matter(old: Claim, new: Claim) -> frozenset[str]:
    """The stems that both have, but for verbs that say little."""
    return words.shared(old.terms, new.terms) - _LIGHT_VERBS
