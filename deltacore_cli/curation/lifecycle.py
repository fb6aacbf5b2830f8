"""Verdicts on memories, and other names for entities."""

from typing import Any

from deltacore_cli.curation import journal
from deltacore_cli.errors import DeltaCoreError, UsageError, quote
from deltacore_cli.learning.catalogue import Catalogue
from deltacore_cli.view import SUPERSEDED, View, unknown
from deltacore_cli.workspace import Workspace


def validate(workspace: Workspace, id: str, status: str, by: str | None) -> dict[str, Any]:
    record = {"type": "validate", "id": id, "status": status, "by": by}
    journal.check(workspace, record)
    view, status = workspace.view(), status.strip().lower()
    owner, before = _owner(view, id), view.status(id)
    if by is not None:
        if by == id or status == "validated":
            raise UsageError("--by names another memory, which disputes or supersedes this one")
        _owner(view, by)
    if before == SUPERSEDED and status != SUPERSEDED:
        raise DeltaCoreError(f"{quote(id)} is superseded, which is final; ingest the fact again if it holds")
    journal.write(workspace, record, owner=owner)
    return {"id": id, "status": status, "previous": before, "by": by}


def alias(workspace: Workspace, entity: str, names: list[str]) -> None:
    journal.write(workspace, *({"type": "alias", "entity": entity, "alias": name} for name in names))


def _owner(view: View, id: str) -> str | None:
    if (row := view.find(id)) is not None:
        return view.snapshot.event(row).agent
    if entry := view.derived(Catalogue).find(id):
        return entry.schema.agent
    raise unknown(id)
