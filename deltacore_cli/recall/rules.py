"""Rules as memories: `query --kind rule`, and what the commands for rules return."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from deltacore_cli.core.times import iso
from deltacore_cli.core.view import View
from deltacore_cli.recall import schemas
from deltacore_cli.recall.context import QueryContext
from deltacore_cli.recall.packet import Memory, RuleParticulars
from deltacore_cli.recall.ranking import score_of
from deltacore_cli.rules import rulebook
from store_format import knowledge_index
from store_format.knowledge import Knowledge, Rule, Schema


def rank(context: QueryContext) -> list[Memory]:
    """Those in force that match. They are few, so their texts are indexed on the spot, as schemas' would be."""
    view, query = context.view, context.query
    rules = [
        rule
        for rule in rulebook.of(view)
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


def with_applicable(context: QueryContext, results: list[Memory]) -> list[Memory]:
    """For a question about what to do: the rules that apply, then the results but for the events that they quote."""
    return results
