"""Whether a record is the replay of something that was erased, here or in a store whose export was read."""

from collections.abc import Iterator, Sequence

from deltacore_cli.core import documents, identities
from deltacore_cli.intake.normalise import Proposal
from store_format.journal import Note
from store_format.snapshot import Snapshot


class Erased:
    """For the proposals of one batch."""

    def __init__(self, snapshot: Snapshot, proposals: Sequence[Proposal]) -> None:
        self._proposals = proposals
        self._tombstones = documents.tombstones_of(snapshot)

    def has_event(self, number: int) -> bool:
        if not self._tombstones:
            return False
        proposal = self._proposals[number]
        return any(map(self._has, _identities(proposal))) or self._is_in_old_company(number)

    def has_note(self, note: Note) -> bool:
        return self._has(identities.of_note(note)) or self._has(identities.format_1_note(note))

    def _is_in_old_company(self, number: int) -> bool:
        """A sentence may be said again. It is a replay beside the line that it stood by, or another erased one."""
        if not self._was_said(proposal := self._proposals[number]):
            return False
        beside = (self._proposals[other] for other in (number - 1, number + 1) if 0 <= other < len(self._proposals))
        return any(
            self._was_said(other) or self._has(identities.beside_of(_form(proposal), identities.gist(other.event)))
            for other in beside
            if other.event.content_key != proposal.event.content_key
        )

    def _was_said(self, proposal: Proposal) -> bool:
        return not (proposal.event.id or proposal.timed) and self._has(identities.said(_form(proposal)))

    def _has(self, identity: str) -> bool:
        return any(identity in tombstones for tombstones in self._tombstones)


def _form(proposal: Proposal) -> str:
    return identities.of_line(proposal.event, proposal.defaulted)


def _identities(proposal: Proposal) -> Iterator[str]:
    event = proposal.event
    if proposal.uninferred:
        yield from _identities(proposal._replace(event=proposal.uninferred, timed=False, uninferred=None))
    yield identities.format_1_event(event)
    if event.id:
        yield identities.with_id(event, proposal.defaulted)
    elif not proposal.timed:
        yield from (identities.naming(_form(proposal)), identities.in_place(event), identities.in_file(event))
    if proposal.transcribed:
        for id in filter(None, (event.id, proposal.alias)):
            yield from (identities.of_step(event, id), identities.format_1_step(event, id))
    # Whether a step of a transcript may keep a short id depends on what else is stored.
    if proposal.timed and (proposal.transcribed or not event.id):
        yield from (identities.at_time(event, _form(proposal)), identities.format_1_event(event._replace(id="")))
