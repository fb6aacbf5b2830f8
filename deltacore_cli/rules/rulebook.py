"""Rules: when one applies, how it reads, and which a reader has."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from deltacore_cli.core import references, regex
from deltacore_cli.core.errors import NotFoundError, quote
from deltacore_cli.core.scope import Scope
from deltacore_cli.core.settings import Rules
from deltacore_cli.core.view import View
from store_format import arrays
from store_format.details import RuleChange
from store_format.hashing import key
from store_format.journal import Note
from store_format.knowledge import Key, Rule
from store_format.owners import Owner

DENY, REQUIRE, PREFER = "DENY", "REQUIRE", "PREFER"
IN_FORCE = ("hardened", "confirmed")
CAUTIONING, RETIRED, REPLACED = "confirmed", "retired", "replaced"  # the statuses of a rule that never denies
BY_AGENT = "agent"  # the origin of a rule that a model wrote for itself
UNNAMED_AGENT = "unnamed"  # whose rule that is, where the scope names no agent
OPERATOR_PRIORITY = 100
LEARNED_PRIORITIES = {DENY: 50, REQUIRE: 40, PREFER: 10}

_ID = regex.lazy(r"r-[0-9a-f]{12}")


def rule_id(*content: object) -> str:
    return f"r-{key(repr(content)) >> 16:012x}"


class Moment(NamedTuple):
    """Orders events and notes: by time, and then by arrival."""

    ts: int
    seq: int


class Decisions:
    """The approvals and retirements of rules that are read from what users said, and so have no note of their own."""

    def __init__(self, view: View) -> None:
        self._by_id = defaultdict(list)
        for note in view.notes("rule"):
            if note.says(RuleChange).is_decision:
                self._by_id[note.target].append(note)

    def retires(self, owner: Owner, id: str, said: Moment) -> bool:
        """What is said again after it was retired holds again."""
        retired = self._last(owner, id, "retire")
        return retired is not None and retired > said

    def approved_at(self, owner: Owner, id: str) -> Moment | None:
        return self._last(owner, id, "approve")

    def _last(self, owner: Owner, id: str, verdict: str) -> Moment | None:
        """When the latest decision was made, if it is this one."""
        note = next((note for note in reversed(self._by_id.get(id, ())) if Scope(*note.owner).may_change(owner)), None)
        return Moment(note.at, note.seq) if note and note.says(RuleChange).rule == verdict else None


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
                in_force = CAUTIONING if base.origin == BY_AGENT else "hardened"
                rules[base.key] = base._replace(status=in_force if approved else RETIRED, approved=approved)
        else:
            rules[note.owner, note.target] = Rule(
                id=note.target,
                **note.owner._asdict(),
                type=change.rule.upper(),
                origin=change.origin or "operator",
                status=CAUTIONING if change.origin else "hardened",
                priority=0 if change.origin else OPERATOR_PRIORITY if change.priority is None else change.priority,
                text=change.raw_text or "",
                action=change.action,
                keywords=change.keywords,
                after=change.after,
                last_ts=note.at,
            )
    return rules


def of(view: View) -> list[Rule]:
    """A reader's learned rules and candidates, and the operator's, strongest first. They count as soon as written."""
    return [rule for rule in view.derived(_of) if rule.origin != BY_AGENT]


def adopted(view: View) -> list[Rule]:
    """Those that agents have written for themselves."""
    return [rule for rule in view.derived(_of) if rule.origin == BY_AGENT]


def with_cautions(view: View, *, exhaustive: bool = False) -> list[Rule]:
    """Those of `of`, and the rules that only caution. For these, what users have said must be read."""
    from deltacore_cli.rules import cautions

    return sorted([*of(view), *view.derived(cautions.ever_given, exhaustive)], key=strength, reverse=True)


def crowding(view: View, settings: Rules) -> str | None:
    """A request for review, once there are too many rules to understand."""
    count = sum(rule.status in IN_FORCE for rule in of(view))
    return f"{count:,} rules are in force; review them, and retire some" if count > settings.review_above else None


def find(view: View, id: str) -> Rule | None:
    rules = [rule for rule in view.derived(_of) if rule.id == id]
    for exhaustive in (False, True):  # a check may have cited what is too old to be listed
        if not rules and _ID.fullmatch(id):
            rules = [rule for rule in with_cautions(view, exhaustive=exhaustive) if rule.id == id]
    return view.scope.choose(id, {rule.owner: rule for rule in rules})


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
        rows = references.rows_by_id(view.snapshot.whole, note.project, [first_evidence])
        firsts = set(view.snapshot.whole.columns.seq[rows].tolist())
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
    """The operator's rules outrank an agent's or a user's, those a user's words, and those the rest; then priority."""
    return (
        rule.status in IN_FORCE,
        rule.origin == "operator" and rule.agent is None and rule.user is None,
        rule.origin == "operator",
        rule.origin == "instruction",
        rule.priority,
        rule.status == "hardened",
        LEARNED_PRIORITIES[rule.type],
        rule.episodes,
        rule.id,
    )
