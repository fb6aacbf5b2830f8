"""Rules as memories.

They serve `query --kind rule`, those that answer a question about what to do, and the commands for rules.
"""

import re
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from deltacore_cli.core import regex
from deltacore_cli.core.times import iso
from deltacore_cli.core.view import View
from deltacore_cli.recall import schemas
from deltacore_cli.recall.context import QueryContext
from deltacore_cli.recall.packet import Memory, RuleParticulars
from deltacore_cli.recall.ranking import score_of
from deltacore_cli.rules import rulebook
from store_format import knowledge_index
from store_format.knowledge import Knowledge, Rule, Schema

_AUTHORS = {"instruction": "user", "agent": "agent"}  # by origin, so that neither is taken for the operator
_SHOWN = 3
_LONGEST_QUESTION = 500
_WHAT_TO_DO = regex.lazy(
    r"\b(?:should|shall|may|must|can|could) (?:i|we)\b|\bshould (?:you|the agent)\b|\bhow (?:do (?:i|we|you)|to)\b"
    r"|\b(?:what|which)(?: [\w-]+){0,3} do (?:i|we) (?:run|use|do|need|have to)\b|\bdo (?:i|we) (?:need|have) to\b"
    r"|\b(?:what|which)(?: [\w-]+){0,2} to (?:run|use|do)\b|\b(?:am i|are we|are you) (?:allowed|supposed)\b"
    r"|\bis (?:it|[\w -]{1,40}) (?:ok|okay|safe|fine|allowed)\b|\b(?:how|what|which|where)\b[\w -]{0,30} should\b"
    r"|\b(?:what|which|any|are there)\b[^?.]{0,30}\b(?:rules?|conventions?|polic(?:y|ies)|instructions)\b",
    re.IGNORECASE,
)


def rank(context: QueryContext) -> list[Memory]:
    """Those in force that match. They are few, so their texts are indexed on the spot, as schemas' would be."""
    view, query = context.view, context.query
    rules = [
        rule
        for rule in rulebook.with_cautions(view)
        if rule.status in rulebook.IN_FORCE
        and query.action in (None, rule.action)
        and rule.confidence >= (query.min_confidence or 0)
    ]
    if context.repository:
        here = context.repository.keys(view.snapshot)
        rules = [rule for rule in rules if rule.repo_key in here]
    texts = [Schema(rule.id, **rule.owner._asdict(), text=" ".join([rule.text, *rule.keywords])) for rule in rules]
    matches = schemas.matching(context, knowledge_index.build(Knowledge(texts), None), np.arange(len(rules)))
    memories = described(view, [rules[match.entry.place] for match in matches])
    return [
        replace(memory, score=score_of(match.factors), factors=match.factors)
        for memory, match in zip(memories, matches, strict=True)
    ]


def applicable(context: QueryContext) -> list[Memory]:
    """The rules that bear on a question about what to do, best first. Any other question has none."""
    query, period = context.query, context.period
    is_narrowed = query.kind or query.by_label or query.by_speaker or (period.since, period.until) != (None, None)
    if is_narrowed or not _WHAT_TO_DO.search((query.text or "")[:_LONGEST_QUESTION]):
        return []
    from deltacore_cli.rules import guidance  # most queries need not import it

    rules = guidance.for_question(context.view, (query.text or "")[:_LONGEST_QUESTION], context.repository)
    if query.repo and not query.include_general:
        rules = [rule for rule in rules if rule.repo or not rule.evidence]
    return described(context.view, [rule for rule in rules if rule.confidence >= (query.min_confidence or 0)][:_SHOWN])


def described(view: View, rules: Sequence[Rule]) -> list[Memory]:
    evidence = [view.rows_of(rule.evidence) for rule in rules]
    ids = iter(view.snapshot.ids(np.concatenate([np.zeros(0, np.int64), *evidence])))
    return [
        Memory(
            id=rule.id,
            kind="rule",
            text=rule.text,
            ts=iso(rule.last_ts),
            confidence=rule.confidence,
            provenance=[next(ids) for _ in rows],
            action=rule.action,
            actor=_AUTHORS.get(rule.origin),
            agent=rule.agent,
            user=rule.user,
            repo=rule.repo,
            status=rule.status,
            rule=RuleParticulars(
                type=rule.type,
                origin=rule.origin,
                priority=rule.priority,
                keywords=list(rule.keywords),
                after=rule.after,
                cases=rule.cases,
                episodes=rule.episodes,
                base_rate=rule.base_rate,
                approved=rule.approved,
            ),
        )
        for rule, rows in zip(rules, evidence, strict=True)
    ]
