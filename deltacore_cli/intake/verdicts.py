"""A `validate` line in a stream may do what the command may, and no more."""

from collections.abc import Sequence

from deltacore_cli.core import references, regex
from deltacore_cli.core.errors import quote
from deltacore_cli.core.scope import Scope
from deltacore_cli.readers.records import RefusedError
from store_format.events import Event
from store_format.journal import Note
from store_format.owners import Owner
from store_format.snapshot import Snapshot

_LEARNED_SCHEMA = regex.lazy(r"s-[0-9a-f]{12}")  # an import may judge one before its first sleep


class Targets:
    """The memories of a snapshot, and those of a batch, whose `events` and `notes` are still growing."""

    def __init__(self, snapshot: Snapshot, events: Sequence[Event], notes: Sequence[Note]) -> None:
        self._snapshot, self._events, self._notes = snapshot, events, notes
        self._new: dict[str, list[Owner]] = {}  # by id
        self._entered = 0

    def owned(self, verdict: Note) -> Note:
        """The verdict, as private as its memory. Raises RefusedError if its giver cannot see that."""
        scope = Scope(*verdict.owner)
        owners = {owner for owner in self._owners(verdict) if scope.sees(owner)}
        if not (owners or scope.is_operator or _LEARNED_SCHEMA.fullmatch(verdict.target)):
            raise RefusedError(f"no memory has the id {quote(verdict.target)} here; ingest it first")
        if len(owners) > 1:
            owners = {owner for owner in owners if owner.user == scope.user}
            if not owners:
                raise RefusedError(f"several users have the id {quote(verdict.target)}; say whose, as `user`")
        owner = owners.pop() if len(owners) == 1 else verdict.owner
        return verdict._replace(agent=verdict.agent or owner.agent, user=verdict.user or owner.user)

    def _owners(self, verdict: Note) -> list[Owner]:
        for event in self._events[self._entered :]:
            self._new.setdefault(event.id, []).append(event.owner)
        self._entered = len(self._events)
        stored = references.rows_by_id(self._snapshot, verdict.project, [verdict.target])
        owners = [event.owner for event in self._snapshot.partial_events(stored, Owner._fields)]
        owners += self._new.get(verdict.target, ())
        if not owners:
            notes = (*self._snapshot.notes_with("target", verdict.target), *self._notes)
            owners += [note.owner for note in notes if note.kind == "schema" and note.target == verdict.target]
        return owners
