"""Rules: when one applies, how it reads, and which a reader has."""

import re
from collections.abc import Callable, Iterable, Sequence, Set

import numpy as np

from deltacore_cli.core import references
from deltacore_cli.core.errors import NotFoundError, quote
from deltacore_cli.core.scope import Scope
from deltacore_cli.core.settings import Rules
from deltacore_cli.core.view import View
from deltacore_cli.rules.conditions import Condition
from store_format import arrays
from store_format.details import RuleChange
from store_format.hashing import key
from store_format.journal import Note
from store_format.knowledge import Key, Rule

DENY, REQUIRE, PREFER = "DENY", "REQUIRE", "PREFER"
IN_FORCE = ("hardened", "confirmed")
OPERATOR_PRIORITY = 100
LEARNED_PRIORITIES = {DENY: 50, REQUIRE: 40, PREFER: 10}

_NOT = "not "
_PHRASES = {
    "word": "it has the word '{subject}'",
    "argument": "{subject} is '{value}'",
    "shape": "{subject} has the form '{value}'",
    "given": "it has {subject}",
    "not given": "it lacks {subject}",
    "items": "the number of {subject} is {value}",
    "uneven": "{subject} and {value} differ in length",
    "overlap": "{subject} and {value} have a value in common",
    "state": "the {thing} is {value}",
    "not state": "the {thing} is not {value}",
    "after": "'{subject}' came before",
    "not after": "'{subject}' has not come before",
    "repeats": "the same call has {value} in this episode",
    "last time": "its last try in this episode {value}",
    "follows failure": "the step before it failed",
    "used": "it has {value} before with the same {subject}",
    "blamed": "the last error named its {subject}",
    "changes": "it changes {subject}",
    "keeps": "it leaves {subject} as it is",
    "size": "the {thing} is of the order of {value}",
    "source": "{subject} was {origin}",
}
_ORIGINS = {"said": "only said, and in no earlier result", "nowhere": "nowhere earlier in the episode"}
_VERBS = {"failure": "fails", "penalty": "is penalised", "reward": "is rewarded"}


def rule_id(*content: object) -> str:
    return f"r-{key(repr(content)) >> 16:012x}"


def negated(condition: Condition) -> Condition:
    return condition._replace(kind=_NOT + condition.kind)


def holds(condition: Condition, facts: Set[Condition]) -> bool:
    if not condition.kind.startswith(_NOT):
        return condition in facts
    opposite = condition._replace(kind=condition.kind.removeprefix(_NOT))
    if opposite in facts:
        return False
    # A state that is not known is not known to differ.
    return opposite.kind != "state" or any(fact.kind == "state" and fact.subject == opposite.subject for fact in facts)


def sentence(head: str, target: str, conditions: Sequence[Condition]) -> str:
    """Such as "refund fails when the order's status is pending"."""
    said = " ".join(condition.subject for condition in conditions if condition.kind == "word")
    subject = head or f"'{said}'"
    clauses = [_phrase(condition) for condition in conditions if head or condition.kind != "word"]
    claim = f"{subject} {_VERBS[target]}"
    return f"{claim} when {' and '.join(clauses)}" if clauses else claim


def _phrase(condition: Condition) -> str:
    thing = re.sub(r"[_-]?(?:id|Id|ID)s?(?='s |$)", "", condition.subject) or condition.subject
    return _PHRASES[condition.kind].format(**condition._asdict(), thing=thing, origin=_ORIGINS.get(condition.value))


def written(notes: Iterable[Note], learned: Callable[[Note], Rule | None] = lambda _: None) -> dict[Key, Rule]:
    """The rules that notes add, approve or retire. Each owner's are apart, whatever their ids."""
    rules: dict[Key, Rule] = {}
    for note in notes:
        change = note.says(RuleChange)
        if change.is_decision:
            # The operator's line in a stream need not say whose rule it means.
            alike = (rule for rule in rules.values() if rule.id == note.target and Scope(*note.owner).is_operator)
            base = rules.get((note.owner, note.target)) or next(alike, None) or learned(note)
            if base and Scope(*note.owner).may_change(base.owner):
                approved = change.rule == "approve"
                rules[base.key] = base._replace(status="hardened" if approved else "retired", approved=approved)
        else:
            rules[note.owner, note.target] = Rule(
                id=note.target,
                **note.owner._asdict(),
                type=change.rule.upper(),
                origin="operator",
                status="hardened",
                priority=OPERATOR_PRIORITY if change.priority is None else change.priority,
                text=change.raw_text or "",
                action=change.action,
                keywords=change.keywords,
                after=change.after,
                last_ts=note.at,
            )
    return rules


def of(view: View) -> list[Rule]:
    """All of a reader's rules and candidates, strongest first. What was written since the last sleep counts."""
    return view.derived(_of)


def with_cautions(view: View) -> list[Rule]:
    """Those of `of`, and the rules that only caution. For these, what users have said must be read."""
    return of(view)


def crowding(view: View, settings: Rules) -> str | None:
    """A request for review, once there are too many rules to understand."""
    count = sum(rule.status in IN_FORCE for rule in of(view))
    return f"{count:,} rules are in force; review them, and retire some" if count > settings.review_above else None


def find(view: View, id: str) -> Rule | None:
    return view.scope.choose(id, {rule.owner: rule for rule in of(view) if rule.id == id})


def get(view: View, id: str) -> Rule:
    if rule := find(view, id):
        return rule
    raise NotFoundError(f"no rule has the id {quote(id)} here; `deltacore rule list --all` shows them")


def _of(view: View) -> list[Rule]:
    places = np.flatnonzero(view.owns(view.knowledge_index.rule_owners)).tolist()
    stored = {
        rule.id: rule
        for rule in map(view.knowledge_index.rule, places)
        if view.as_of is None or rule.last_ts <= view.as_of
    }
    # What holds for all users need not be said again for one.
    for_all = {_claim(rule) for rule in stored.values() if rule.user is None and rule.status in IN_FORCE}
    stored = {id: rule for id, rule in stored.items() if rule.user is None or _claim(rule) not in for_all}
    if len(view.tainting_rules):
        # Any rule of an action may rest on a rejected call of it, or on one of its episode.
        beside = arrays.among(view.snapshot.episodes(), view.snapshot.episodes(view.tainting_rules))
        actions = set(view.columns.action.whole[beside].tolist())
        stored = {
            id: rule._replace(status="tainted") if rule.action is None or key(rule.action) in actions else rule
            for id, rule in stored.items()
        }

    def learned(note: Note) -> Rule | None:
        """The rule that a note decides on. Its conditions, and so its id, may change while its first evidence stays."""
        first_evidence = note.says(RuleChange).by
        if note.target in stored or first_evidence is None:
            return stored.get(note.target)
        rows = references.rows_by_id(view.snapshot, note.project, [first_evidence])
        firsts = set(view.columns.seq[rows].tolist())
        alike = (rule for rule in stored.values() if rule.owner == note.owner and rule.type != PREFER)
        return next((rule for rule in alike if firsts.intersection(rule.evidence)), None)

    rules = {rule.key: rule for rule in stored.values()} | written(view.notes("rule"), learned)
    return sorted(rules.values(), key=strength, reverse=True)


def _claim(rule: Rule) -> tuple[object, ...]:
    return rule.agent, rule.repo_key, rule.target, rule.action, *rule.conditions


def is_listed(rule: Rule) -> bool:
    """Whether it is in force, or waits for a decision."""
    return rule.status in (*IN_FORCE, "review")


def strength(rule: Rule) -> tuple[object, ...]:
    """The operator's rules outrank an agent's or a user's, and those the learned; then priority, then the stricter."""
    return (
        rule.status in IN_FORCE,
        rule.origin == "operator" and rule.agent is None and rule.user is None,
        rule.origin == "operator",
        rule.priority,
        rule.status == "hardened",
        LEARNED_PRIORITIES[rule.type],
        rule.episodes,
        rule.id,
    )
