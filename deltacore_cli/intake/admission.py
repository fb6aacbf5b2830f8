"""Deciding what a batch adds to a snapshot. It changes nothing, so it can run again under the commit lock."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from deltacore_cli.intake.duplicates import Duplicates, Repeats, Twin
from deltacore_cli.intake.episodes import Episodes
from deltacore_cli.intake.normalise import Echo, Proposal
from deltacore_cli.intake.records import RefusedError
from deltacore_cli.intake.report import Ack
from deltacore_cli.scope import Scope
from deltacore_cli.settings import Ingest
from deltacore_cli.times import MINUTE, SECOND
from store_format.events import Event
from store_format.journal import Note
from store_format.snapshot import Snapshot


class Item(NamedTuple):
    line: int
    value: Proposal | Note | Echo | RefusedError


@dataclass
class Progress:
    """What the earlier batches of one input leave to the next."""

    name: str | None = None
    repeats: Repeats | None = None
    last: Event | None = None  # its latest event, new or not


@dataclass
class Plan:
    events: list[Event] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    acks: list[Ack] = field(default_factory=list)
    twins: dict[int, int] = field(default_factory=dict)  # acks that lack an id, and the rows that have it
    matched: Counter[int] = field(default_factory=Counter)
    last: Twin | None = None


def admit(snapshot: Snapshot, items: Sequence[Item], progress: Progress, settings: Ingest, now: int) -> Plan:
    reach = round(settings.duplicate_seconds * SECOND)
    proposals = [item.value for item in items if isinstance(item.value, Proposal)]
    duplicates = Duplicates(snapshot, proposals, range(now - reach, now + reach + 1), progress.repeats)
    episodes = Episodes(snapshot, round(settings.episode_idle_minutes * MINUTE))
    plan = Plan(matched=duplicates.matched, last=progress.last and Twin(event=progress.last))

    def event(line: int, proposal: Proposal) -> Ack:
        given = proposal.event
        if twin := duplicates.twin(proposal):
            plan.last = twin
            if not given.id and twin.row is not None:
                plan.twins[len(plan.acks)] = twin.row
            return Ack(twin.event.id if twin.event else given.id, "duplicate", line, progress.name)
        ts = given.ts if proposal.timed else now
        id = given.id or duplicates.new_id(given, ts)
        episode, stream = (given.episode, None) if given.episode else episodes.assign(given, id, ts)
        recorded_at = min(given.recorded_at, now) if proposal.recorded else now
        new = given._replace(id=id, ts=ts, recorded_at=recorded_at, episode=episode, stream_key=stream)
        duplicates.admit(new)
        episodes.add(new)
        plan.events.append(new)
        plan.last = Twin(event=new)
        return Ack(id, "accepted", line, progress.name)

    def reward(line: int, note: Note) -> Ack:
        if not note.target:
            # The event before it in the input, so that a replay rewards the same episode again.
            scope, last = Scope(note.project, note.agent), last_event(snapshot, plan)
            mine = last and scope.sees(last.project, last.agent)
            note = note._replace(target=last.episode if last and mine else episodes.latest_unrewarded(scope))
        if not episodes.reward(note):
            return Ack(note.target, "duplicate", line, progress.name)
        plan.notes.append(note._replace(at=note.at or now))
        return Ack(note.target, "rewarded", line, progress.name)

    for line, value in items:
        try:
            if isinstance(value, Proposal):
                ack = event(line, value)
            elif isinstance(value, Note):
                ack = reward(line, value)
            elif isinstance(value, Echo):
                ack = Ack(value.id, "duplicate", line, progress.name)
            else:
                ack = Ack(None, "rejected", line, progress.name, str(value))
        except RefusedError as refusal:
            id = value.event.id if isinstance(value, Proposal) else None
            ack = Ack(id, "rejected", line, progress.name, str(refusal))
        plan.acks.append(ack)
    return plan


def last_event(snapshot: Snapshot, plan: Plan) -> Event | None:
    if plan.last and plan.last.row is not None:
        return snapshot.event(plan.last.row)
    return plan.last.event if plan.last else None
