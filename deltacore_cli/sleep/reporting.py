"""Telling what new knowledge changes. Counts are of the scope if one was given, and texts always are."""

from itertools import compress
from typing import TypeVar

import numpy as np

from deltacore_cli.core.display import placed
from deltacore_cli.core.scope import Scope
from deltacore_cli.core.view import View
from deltacore_cli.deriving.publishing import Edition
from deltacore_cli.rules.rulebook import IN_FORCE, strength
from deltacore_cli.schemas import worth
from deltacore_cli.schemas.calibration import Calibration
from deltacore_cli.sleep.report import SleepReport
from store_format import arrays
from store_format.arrays import Array
from store_format.hashing import key, keys
from store_format.knowledge import PROCEDURES, Rule, Schema
from store_format.owner_keys import OwnerKeys
from store_format.snapshot import Snapshot

Record = TypeVar("Record", Schema, Rule)

_TOLD = 10  # schemas, and as many rules


def counted_rows(snapshot: Snapshot, scope: Scope) -> Array:
    return View(snapshot, scope).in_scope if scope.given else np.ones(len(snapshot), bool)


def describe(report: SleepReport, edition: Edition, scope: Scope) -> None:
    _describe_schemas(report, edition, scope)
    _describe_rules(report, edition, scope)
    _count_composed(report, edition, scope)
    report.cycles_broken = edition.derived.cycles_broken
    if "rem" in report.phases and edition.derived.calibration.predictions:
        report.checks |= _calibration_checks(edition.derived.calibration)


def _describe_schemas(report: SleepReport, edition: Edition, scope: Scope) -> None:
    old = edition.snapshot.knowledge_index
    replaced = map(old.schema, np.flatnonzero(_is_renewed(edition, old.schema_owners)).tolist())
    before = {schema.key: schema for schema in replaced if _counts(schema, scope)}
    changed = [
        schema
        for schema in _published(edition, edition.derived.knowledge.schemas, scope)
        if schema.origin == "learned" and (schema.key not in before or before[schema.key].text != schema.text)
    ]
    report.schemas_created = sum(schema.key not in before for schema in changed)
    report.schemas_updated = len(changed) - report.schemas_created
    hypotheses = [schema for schema in before.values() if schema.origin == "synthetic"]
    report.hypotheses_confirmed = sum(schema.id in edition.derived.established for schema in hypotheses)
    told = worth.ranked((schema for schema in changed if schema.worth and scope.sees(schema.owner)), lambda same: same)
    report.learned += [placed(schema.text, schema.repo) for schema in told[:_TOLD]]


def _describe_rules(report: SleepReport, edition: Edition, scope: Scope) -> None:
    old = edition.snapshot.knowledge_index
    replaced = map(old.rule, np.flatnonzero(_is_renewed(edition, old.rule_owners)).tolist())
    were_in_force = {rule.id for rule in replaced if rule.status in IN_FORCE}
    rules = _published(edition, edition.derived.knowledge.rules, scope)
    created = [rule for rule in rules if rule.status in IN_FORCE and rule.id not in were_in_force]
    report.rules_created = len(created)
    created.sort(key=strength, reverse=True)
    told = [rule for rule in created if scope.sees(rule.owner)][:_TOLD]
    report.learned += [placed(f"{rule.type}: {rule.text}", rule.repo) for rule in told]


def _count_composed(report: SleepReport, edition: Edition, scope: Scope) -> None:
    """Procedures and hypotheses are counted whether they are new or not."""
    schemas = edition.knowledge_index.schemas
    if scope.given:
        schemas = arrays.take(schemas, View(edition.snapshot, scope).owns(edition.knowledge_index.schema_owners))
    report.procedures = int(np.sum((schemas.origin == key("learned")) & arrays.among(schemas.form, keys(PROCEDURES))))
    report.hypotheses = int(np.sum(schemas.origin == key("synthetic")))


def _calibration_checks(calibration: Calibration) -> dict[str, float]:
    def share(total: float) -> float:
        return round(float(total) / calibration.predictions, 4)

    return {
        "predictions": calibration.predictions,
        "accuracy_expected": share(calibration.expected),
        "accuracy": share(calibration.right),
        "brier": share(calibration.squared_error),
        "schemas_lowered": calibration.lowered,
    }


def _published(edition: Edition, derived: list[Record], scope: Scope) -> list[Record]:
    """Those of the derived records that count, less any that were rolled back."""
    renewed = compress(derived, _is_renewed(edition, OwnerKeys.of(record.owner for record in derived)))
    return [record for record in renewed if _counts(record, scope)]


def _is_renewed(edition: Edition, owners: OwnerKeys) -> Array:
    return arrays.among(owners.combined(), edition.renewed)


def _counts(record: Schema | Rule, scope: Scope) -> bool:
    return not scope.given or scope.sees(record.owner)
