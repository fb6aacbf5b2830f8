"""The notes that add, approve and retire rules."""

from collections.abc import Sequence

from msgspec.structs import replace

from deltacore_cli.core.documents import NoteLine
from deltacore_cli.core.errors import DeltaCoreError, UsageError, quote
from deltacore_cli.core.scope import Scope
from deltacore_cli.core.view import View
from deltacore_cli.rules import prohibitions, rulebook
from store_format.knowledge import Rule

_MOST_ADOPTED = 100
_LONGEST_ADOPTED = 500


def addition(
    scope: Scope,
    type: str,
    text: str,
    keywords: Sequence[str],
    action: str | None,
    after: str | None,
    priority: int | None,
) -> NoteLine:
    if str(type).upper() not in rulebook.LEARNED_PRIORITIES:
        raise UsageError(f"a rule is deny, require or prefer, not {quote(type)}")
    if not all(phrase is None or str(phrase).strip() for phrase in (text, action, after, *keywords)):
        raise UsageError("a rule's text, keyword or action is empty; give a value")
    id = rulebook.rule_id(*scope.owner.named, type.lower(), text, sorted(keywords), action, after)
    when = {"keywords": list(keywords), "action": action, "after": after}
    return NoteLine({"type": "rule", "id": id, "rule": type.lower(), "text": text, **when, "priority": priority})


def agents_addition(
    view: View, type: str, text: str, keywords: Sequence[str], action: str | None, after: str | None
) -> NoteLine:
    """A rule that a model may write. It always has an agent, so it is screened, and is not the operator's."""
    scope = replace(view.scope, agent=view.scope.agent or rulebook.UNNAMED_AGENT)
    fields = addition(scope, type, text, keywords, action, after, None).fields
    if sum(len(str(phrase or "")) for phrase in (text, action, after, *keywords)) > _LONGEST_ADOPTED:
        raise UsageError(f"an agent's rule has {_LONGEST_ADOPTED} characters at most, with its keywords; shorten it")
    id = rulebook.rule_id(fields["id"], rulebook.BY_AGENT)  # or it could overwrite the operator's of the same words
    statuses = {rule.id: rule.status for rule in rulebook.adopted(view) if rule.owner == scope.owner}
    if statuses.get(id) == rulebook.RETIRED:
        raise DeltaCoreError(f"this rule was retired; only `deltacore rule approve {id}` brings it back")
    if id not in statuses and sum(status in rulebook.IN_FORCE for status in statuses.values()) >= _MOST_ADOPTED:
        raise DeltaCoreError(f"an agent has {_MOST_ADOPTED} rules of its own at most; ask for some to be retired")
    return NoteLine({**fields, "id": id, "origin": rulebook.BY_AGENT}, scope.owner)


def decision(view: View, id: str, verdict: str) -> NoteLine:
    """It names the rule's first evidence, by which the rule is known even if its conditions change."""
    rule = rulebook.get(view, id)
    if not view.scope.may_change(rule.owner):
        raise DeltaCoreError(
            f"the rule {quote(id)} is shared, so only the operator changes it; leave out --agent and --user"
        )
    may_change_id = rule.origin == "learned" and rule.type != rulebook.PREFER
    evidence = view.snapshot.ids(view.rows_of(rule.evidence)[:1]) if may_change_id else []
    return NoteLine({"type": "rule", "id": id, "rule": verdict, "by": next(iter(evidence), None)}, rule.owner)


def caveat(rule: Rule) -> str | None:
    """What a rule does that its writer may not expect."""
    if rule.type != rulebook.DENY or rule.keywords or rule.action:
        return None
    if not (reading := prohibitions.read(rule.text)).preconditions:
        return None
    acts = " or ".join(quote(act.words) for act in reading.acts)
    return f"{acts} is always denied, since a check cannot judge {quote(reading.preconditions[0])}"
