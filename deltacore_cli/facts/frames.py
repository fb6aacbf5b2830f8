"""Whether a later claim says of a subject what cannot hold together with an earlier one."""

from collections.abc import Iterable
from itertools import dropwhile, pairwise, takewhile

from deltacore_cli.core import regex
from deltacore_cli.facts import changes, markers, values, words
from deltacore_cli.facts.changes import Change
from deltacore_cli.facts.claims import Claim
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
_POST = regex.lazy(r"^i (?:have )?(?:just )?(?:got|started|took|have) (?:a|my) (?:new )?job (?:at|with)((?: \S+){1,3})")
_UNNAMED = ("role", "live with")  # of the others, "in a flat" and "in Leeds" may both be true
_LIGHT_VERBS = words.stems(("get", "make", "try", "feel", "think", "find", "see", "look", "say")) | {"be", "have", "do"}
_OF_OTHERS = frozenset(("his", "her", "their", "its", "your"))
_WHEN = (Kind.DATE, Kind.WEEKDAY)


def reverses(old: Claim, new: Claim) -> bool:
    """As "I can swim now" does "I can't swim"."""
    if old.past or (new.past and not new.change):
        return False
    if markers.liking(old) * markers.liking(new) < 0:
        shared = len(words.shared(old.complement, new.complement))
        return shared > 0 and shared >= _MOSTLY * max(len(old.complement), len(new.complement))
    if not words.POINTERS.isdisjoint(old.predicate):
        return False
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
    return bool(held and value and new_value) and held == new_held and not words.shared(value, new_value)


def relation(claim: Claim) -> tuple[str | None, frozenset[str]]:
    """The exclusive relation that a claim states, and the stems of its value."""
    wording = (
        "live with" if claim.text.endswith(("live alone", "alone now")) else f"{claim.verb} {claim.preposition}".strip()
    )
    relation = _BEGINNINGS.get(wording) or (None if claim.past else _STATES.get(wording))
    if post := _POST.search(claim.text):
        return "employer", claim.names & words.stems(post[1].split())
    value = claim.complement if relation in _UNNAMED else claim.names & words.stems(claim.predicate[:3])
    is_of_a_thing = claim.subject and not claim.is_of_another_person and relation != "home"
    return (relation if value and not claim.negated and not is_of_a_thing else None), value


def have_other_relations(old: Claim, new: Claim) -> bool:
    """A new home says nothing sure of one's employer."""
    held, new_held = relation(old)[0], relation(new)[0]
    return bool(held and new_held) and held != new_held


def puts_name_for_name(old: Claim, new: Claim) -> bool:
    """As "I switched to Ally" may, after "I bank with Chase"."""
    named, newly_named = old.names & old.complement, new.names & new.complement
    if not (named and newly_named) or named & newly_named or have_other_relations(old, new):
        return False
    return bool(new.change) and old.is_a_state and not (old.negated or new.negated)


def kindred_verbs(claim: Claim) -> set[str]:
    """The stems by which its exclusive relation is stated or begun: "live" for "move", and the reverse."""
    held, _ = relation(claim)
    return {wording.split()[0] for wording, stated in (_STATES | _BEGINNINGS).items() if stated == held}


def is_another_value(old: Claim, new: Claim) -> bool:
    """Of one attribute, as in "My editor is Vim". "My editor is slow" gives none."""
    is_one_attribute = old.subject and set(old.subject) == set(new.subject) and old.preposition == new.preposition
    if not _OF_OTHERS.isdisjoint((old.words[0], new.words[0])):
        return False
    if not is_one_attribute or old.negated or new.negated or old.past or new.past:
        return False
    if is_within(old.complement, new.complement) or not {old.verb, new.verb} <= {"be", "call", "name"}:
        return False
    are_names = all(claim.names & words.stems(claim.predicate[:3]) for claim in (old, new))
    is_contrasted = new.change >= Change.CONTRASTED and not old.is_of_another_person
    return are_names or "favourit" in old.subject or is_contrasted


def names_a_new_one(old: Claim, new: Claim) -> bool:
    """As "I have a new doctor, Dr Wu" does, after "My doctor is Dr Shah"."""
    renewed = words.stems(word for before, word in pairwise(new.words) if before == "new")
    has_other_name = bool(old.names & old.complement and new.names - old.names)
    return old.verb == "be" and old.head in renewed and has_other_name and not old.is_of_someone_close


def is_another_choice(old: Claim, new: Claim) -> bool:
    """Among the same things: "I prefer dark mode", and then "I prefer light mode"."""
    if not old.verb == new.verb == "prefer" or old.negated or new.negated or new.past:
        return False
    chosen, newly_chosen = _object(old), _object(new)
    if not (chosen and newly_chosen) or is_within(frozenset(chosen), frozenset(newly_chosen)):
        return False
    is_turned_down = new.complement.issuperset(chosen)
    has_one_setting = old.complement.difference(chosen) == new.complement.difference(newly_chosen)
    return is_turned_down or (chosen[-1] == newly_chosen[-1] and has_one_setting)


def is_another_object(old: Claim, new: Claim) -> bool:
    """Of one verb. Of a verb that says little, it must be another of one kind, as the day shift is to the night's."""
    if old.verb != new.verb or markers.liking(old) or old.negated != new.negated or old.perfect or new.perfect:
        return False
    if new.past or is_within(old.complement, new.complement):
        return False
    return old.verb not in _LIGHT_VERBS or (bool(_object(old)) and _object(old)[-1:] == _object(new)[-1:])


def _object(claim: Claim) -> list[str]:
    """The stems of the first noun phrase after the verb."""
    rest = dropwhile(lambda word: not words.is_content(word), claim.predicate)
    return [
        words.stem(word) for word in takewhile(lambda word: words.is_content(word) or word == ",", rest) if word != ","
    ]


def is_beside_the_point(old: Claim, new: Claim) -> bool:
    """Whether it has nothing to put in the place of a name, as "My editor is slow" has not."""
    has_nothing = bool(old.names & old.complement) and not (new.names or new.values or new.change is Change.STATED)
    return (has_nothing and old.subject == new.subject != ()) or keeps_value(old, new) or "used to" in new.text


def keeps_value(old: Claim, new: Claim) -> bool:
    """Whether the later names what the earlier did, and nothing in its place."""
    if old.values and set(old.values) <= set(new.values):
        return True
    return bool(old.names) and old.names <= new.names and not values.rivals(old.values, new.values)


def have_one_measure(old: Claim, new: Claim) -> bool:
    """To weigh 80 kg and to lift 100 kg share only a unit."""
    units = frozenset().union(*(value.unit for value in old.values))
    have_one_verb = old.verb == new.verb or not _LIGHT_VERBS.isdisjoint((old.verb, new.verb))
    return have_one_verb or bool(common_matter(old, new) - units) or not units


def nouns(claims: Iterable[Claim]) -> set[str]:
    """Roughly: the stems of all but values and main verbs."""
    return {stem for claim in claims for stem in claim.terms - {claim.verb}} - _LIGHT_VERBS


def common_matter(old: Claim, new: Claim) -> frozenset[str]:
    """The stems that both have, but for verbs that say little."""
    return words.shared(old.terms, new.terms) - _LIGHT_VERBS
