"""The notes that write, compose and roll back schemas. Every later sleep lays them over what it learns."""

from collections.abc import Sequence

from msgspec.structs import replace

from deltacore_cli.core.documents import NoteLine
from deltacore_cli.core.errors import DeltaCoreError, NotFoundError, UsageError, quote
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.schemas import history, priors
from deltacore_cli.schemas.catalogue import MAX_DEPTH, MAX_PARTS, schema_id
from store_format.details import SchemaChange
from store_format.knowledge import PROCEDURES, Schema
from store_format.owners import Owner


def put(workspace: Workspace, pattern: str | None, decision: str | None, id: str | None) -> NoteLine:
    """Write a schema, or reword the one with this id or this pattern."""
    if id is None:
        if not (pattern and pattern.strip() and decision and decision.strip()):
            raise UsageError("a schema needs both a pattern and a decision; give --id to change just one")
        id = schema_id(*workspace.scope.owner.named, pattern.strip())
        return NoteLine({"type": "schema", "id": id, "pattern": pattern, "decision": decision})
    # Only the caller's own words go into the journal: learned ones must be free to change, or to be erased.
    last = history.revisions(workspace, id)[-1].restoration
    written = SchemaChange() if last.summary or last.is_rollback else last
    change = replace(written, origin=None, pattern=pattern or written.pattern, decision=decision or written.decision)
    return _rewriting(workspace, history.find(workspace, id).schema, change)


def of_priors(workspace: Workspace, domain: str) -> list[NoteLine]:
    owner = workspace.scope.owner
    return [
        NoteLine({"type": "schema", "id": schema_id(*owner.named, prior["pattern"]), "origin": "prior", **prior})
        for prior in priors.load(domain)
    ]


def compose(workspace: Workspace, ids: Sequence[str], form: str) -> NoteLine:
    if form not in PROCEDURES:
        raise UsageError(f"form must be one of {', '.join(PROCEDURES)}, not {quote(form)}")
    if len(set(ids)) < 2 or (form == "conditional" and len(ids) > 3):
        raise UsageError("give two or more schemas; for a conditional: what fails, what then, and at most what else")
    if len(ids) > MAX_PARTS:
        raise UsageError(f"a schema has {MAX_PARTS} parts at most")
    parts = [history.find(workspace, id).schema for id in ids]
    if (depth := 1 + max(part.depth for part in parts)) > MAX_DEPTH:
        raise DeltaCoreError(f"schemas of schemas go {MAX_DEPTH} deep at most; compose their parts instead")
    agents, users = {part.agent for part in parts} - {None}, {part.user for part in parts} - {None}
    if len(agents) > 1 or len(users) > 1:
        raise DeltaCoreError("these schemas belong to different agents or users; compose those of one, or shared ones")
    id = schema_id("composed", form, *workspace.scope.owner.named[1:], *ids)
    owner = Owner(workspace.scope.project, next(iter(agents), None), next(iter(users), None))
    return NoteLine({"type": "schema", "id": id, "form": form, "parts": list(ids), "depth": depth}, owner)


def rollback(workspace: Workspace, id: str, number: int | None) -> NoteLine:
    """Make an earlier version the latest; by default the one before the present."""
    revisions, now = history.revisions(workspace, id), history.find(workspace, id).schema
    earlier = revisions[-2:-1] if number is None else [old for old in revisions if old.version.version == number]
    if not earlier:
        wanted = "no earlier version" if number is None else f"no version {number}"
        raise NotFoundError(f"the schema {quote(id)} has {wanted}; `deltacore schema history` lists them")
    change = earlier[0].restoration
    if change.summary:
        change = replace(change, until_support=2 * max(now.support, change.support or 0))
    return _rewriting(workspace, now, change)


def _rewriting(workspace: Workspace, old: Schema, change: SchemaChange) -> NoteLine:
    if not workspace.scope.may_change(old.owner):
        raise DeltaCoreError(
            f"the schema {quote(old.id)} is shared, so only the operator changes it; leave out --agent and --user"
        )
    return NoteLine({"type": "schema", "id": old.id, **change.fields()}, old.owner)
