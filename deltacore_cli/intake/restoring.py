"""What only an export says: tombstones, the operator's approvals and verdicts on sources, and lowered trust.

Those lines are the operator's to give. An agent, a user or a front end that is bound to a source cannot.
"""

from collections.abc import Callable, Mapping
from typing import Any

from deltacore_cli.core import documents
from deltacore_cli.core.scope import Scope, is_name
from deltacore_cli.readers import values
from deltacore_cli.readers.records import RefusedError
from store_format import details
from store_format.events import Admission, Event
from store_format.hashing import key
from store_format.journal import Note

KINDS = (documents.TOMBSTONES, *documents.OVERSIGHT_TYPES)

_KINDS_BY_TYPE = {type: kind for kind, type in documents.OVERSIGHT_TYPES.items()}


def note_of(record: Mapping[str, Any], scope: Scope, read_time: Callable[[Any], int]) -> Note | None:
    """None for any other record. Raises RefusedError."""
    type = record.get("type")
    is_ours = type == documents.TOMBSTONES or (isinstance(type, str) and type in _KINDS_BY_TYPE)
    if not is_ours or record.get(documents.EXPORTED) is not True:
        return None
    if scope.source or not scope.is_operator:
        raise RefusedError(f"only the operator imports a line of the type {type}")
    try:
        if type == documents.TOMBSTONES:
            return _tombstones(record)
        return _oversight(_KINDS_BY_TYPE[str(type)], record, scope, read_time)
    except (KeyError, TypeError, ValueError):
        raise RefusedError(f"this line of the type {type} is not as `export` writes it") from None


def is_only_for_reading(record: Mapping[str, Any]) -> bool:
    """What an access request shows of derived knowledge and of rejected events never comes back."""
    is_marked = record.get("type") == documents.DERIVED or record.get(documents.HELD) == documents.REJECTED
    return is_marked and record.get(documents.EXPORTED) is True


def was_held(unknown: dict[str, Any]) -> bool:
    """Take the mark of a held event from its record. Such an event is held here too, whatever the gateway thinks."""
    is_held = documents.HELD in unknown and unknown.get(documents.EXPORTED) is True
    if is_held:
        del unknown[documents.HELD], unknown[documents.EXPORTED]
    return is_held


def check_approval(approval: Note, last: Event | None) -> bool:
    """Whether it is new. It counts only for an event that this input has just stored, so it undoes no decision."""
    if last is None or (last.id, last.owner) != (approval.target, approval.owner):
        raise RefusedError("an approval follows its event, as `export` writes it; use `deltacore review`")
    return not last.seq  # one that was read from the store has its number


def is_operators_rule(note: Note) -> bool:
    """As an export has it. Such a rule may well quote the injection that it forbids."""
    return note.kind == "rule" and bool(note.at) and note.agent is None and note.user is None


def ceiling(unknown: dict[str, Any]) -> float | None:
    """Take the trust that an unverified event had from its record. It can only lower what the event gets here."""
    try:
        return values.share(unknown.pop(documents.TRUST_CEILING)) if documents.TRUST_CEILING in unknown else None
    except ValueError as error:
        raise RefusedError(f"{documents.TRUST_CEILING} {error}") from None


def within_ceiling(event: Event, most: float | None) -> Event:
    if most is None:
        return event
    return event._replace(trust=min(event.trust, most), admission=max(event.admission, Admission.UNVERIFIED))


def _tombstones(record: Mapping[str, Any]) -> Note:
    """They belong to no project, so no reader sees the note."""
    detail = details.ImportedTombstones(secret=record["secret"], hashes=record["hashes"]).encode()
    note = Note(kind=documents.TOMBSTONES, project="", target=f"{key(detail):016x}", detail=detail)
    documents.tombstones_in(note)
    return note


def _oversight(kind: str, record: Mapping[str, Any], scope: Scope, read_time: Callable[[Any], int]) -> Note:
    project, agent, user, target = record["project"], record.get("agent"), record.get("user"), record["of"]
    if not all(is_name(name) for name in (project, agent, user) if name is not None) or not isinstance(target, str):
        raise ValueError
    if not project or scope.given_project not in (None, project):
        raise ValueError
    value = float(record["good"] is True) if kind == "outcome" else 1.0
    return Note(0, kind, read_time(record["ts"]), project, agent, values.text(target), value, user=user)
