"""Verdicts on memories, and other names for entities."""

from typing import TypedDict

from deltacore_cli.core.documents import NoteLine
from deltacore_cli.core.errors import DeltaCoreError, UsageError, quote
from deltacore_cli.core.verdicts import OUTDATED, SUPERSEDED, VALIDATED
from deltacore_cli.core.view import View, unknown
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.intake import journal
from deltacore_cli.schemas.catalogue import Catalogue
from store_format.events import Event
from store_format.knowledge import Schema


class Validated(TypedDict):
    id: str
    status: str
    previous: str
    by: str | None


def validate(workspace: Workspace, id: str, status: str, by: str | None) -> Validated:
    record = {"type": "validate", "id": id, "status": status, "by": by}
    journal.check(workspace, record)
    view, status = workspace.view(), status.strip().lower()
    memory = _memory(view, id)
    before = view.verdicts.status(memory)
    other = None if by is None else _memory(view, by)
    if other is not None and (other.id == memory.id or status == VALIDATED):
        raise UsageError("--by names another memory, which disputes, updates or supersedes this one")
    if status == OUTDATED and not (isinstance(memory, Event) and isinstance(other, Event)):
        raise UsageError("only an event can be outdated, by another event; name that one with --by")
    if before == SUPERSEDED and status != SUPERSEDED:
        raise DeltaCoreError(f"{quote(id)} is superseded, which is final; ingest the fact again if it holds")
    journal.write(workspace, NoteLine(record, memory.owner))
    return Validated(id=id, status=status, previous=before, by=by)


def alias(workspace: Workspace, entity: str, names: list[str]) -> None:
    journal.write(workspace, *(NoteLine({"type": "alias", "entity": entity, "alias": name}) for name in names))


def _memory(view: View, id: str) -> Event | Schema:
    if (row := view.find(id)) is not None:
        return view.snapshot.event(row)
    if entry := view.derived(Catalogue).find(id):
        return entry.schema
    raise unknown(id)
