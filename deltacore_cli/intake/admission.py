"""Deciding what a batch adds to a snapshot. It changes nothing, so it can run again under the commit lock."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import count

from msgspec import Struct, field

from deltacore_cli.core.errors import quote
from deltacore_cli.core.scope import DEFAULT_PROJECT, Scope
from deltacore_cli.core.settings import Settings
from deltacore_cli.core.times import MINUTE, SECOND
from deltacore_cli.intake import quotas, replies, restoring
from deltacore_cli.intake.batch import Item, Normalised
from deltacore_cli.intake.duplicates import Duplicates, NoteDuplicates
from deltacore_cli.intake.episodes import Episodes
from deltacore_cli.intake.erased import Erased
from deltacore_cli.intake.folders import KnownRepositories
from deltacore_cli.intake.normalise import Proposal, passage_event
from deltacore_cli.intake.replays import Position, Twin
from deltacore_cli.intake.report import Ack, Status
from deltacore_cli.intake.verdicts import Targets
from deltacore_cli.readers.records import Echo, RefusedError, ScopeError
from deltacore_cli.trust import injection
from deltacore_cli.trust.gateway import Gateway
from deltacore_cli.trust.screening import Screening
from store_format.arrays import Array
from store_format.events import Admission, Event, words
from store_format.hashing import id_key
from store_format.journal import Note
from store_format.snapshot import Snapshot


class Progress(Struct):
    """What the earlier batches of one input leave to the next."""

    name: str | None = None
    position: Position = field(default_factory=Position)
    streamed: bool = True  # and not a command's own note
    relayed: bool = False  # whether it is a log, which tells of what others sent
    last: Event | None = None  # its latest event, new or not
    after_erased: bool = False  # whether that was followed by one that has been erased


class Plan(Struct):
    events: list[Event] = []
    notes: list[Note] = []
    acks: list[Ack] = []
    twins: dict[int, int] = {}  # acks that lack an id, and the rows that have it
    position: Position = field(default_factory=Position)
    generated: set[int] = field(default_factory=set)  # the keys of the ids that were made up
    last: Twin | None = None
    after_erased: bool = False
    incidents: Counter[str] = field(default_factory=Counter)  # for the ledger

    @property
    def is_empty(self) -> bool:
        return not (self.events or self.notes or self.incidents.total())


def admit(snapshot: Snapshot, items: Sequence[Item], progress: Progress, settings: Settings, now: int) -> Plan:
    plan = _Admission(snapshot, items, progress, settings, now, {}).plan()
    # An import keeps generated ids, so its source, read again, would generate ids that are taken.
    if taken := snapshot.lookup(plan.generated):
        return _Admission(snapshot, items, progress, settings, now, taken).plan()
    return plan


class _Admission:
    def __init__(
        self,
        snapshot: Snapshot,
        items: Sequence[Item],
        progress: Progress,
        settings: Settings,
        now: int,
        taken: Mapping[int, Array],
    ) -> None:
        reach = round(settings.ingest.duplicate_seconds * SECOND)
        given = [item.value for item in items if isinstance(item.value, Proposal)]
        self._proposals = proposals = list(replies.attributed(snapshot, given))
        self._snapshot, self._items, self._input, self._now, self._taken = snapshot, items, progress.name, now, taken
        self._duplicates = Duplicates(snapshot, proposals, range(now - reach, now + reach + 1), progress.position)
        self._episodes = Episodes(snapshot, round(settings.ingest.episode_idle_minutes * MINUTE))
        timed = [
            (proposal.event, proposal.event.ts if proposal.timed else now, proposal.screened) for proposal in proposals
        ]
        self._gateway = Gateway(snapshot, settings, now, timed, relayed=progress.relayed)
        self._storage = quotas.Storage(snapshot, settings.governor)
        self._erased = Erased(snapshot, proposals)
        self._repositories = KnownRepositories(snapshot, (proposal.event for proposal in proposals))
        self._streamed = progress.streamed
        self._passages: set[int] = set()  # the keys of the ids of those that this batch holds
        self._numbers = count()  # of the proposals
        self._plan = Plan(
            position=self._duplicates.position,
            last=progress.last and Twin(event=progress.last),
            after_erased=progress.after_erased,
        )

    def plan(self) -> Plan:
        for line, value in self._items:
            try:
                self._plan.acks.append(self._judge(line, value))
            except RefusedError as refusal:
                id = value.event.id if isinstance(value, Proposal) else None
                self._plan.acks.append(Ack(id or None, "rejected", line, self._input, str(refusal)))
        return self._plan

    def _judge(self, line: int, value: Normalised) -> Ack:
        if isinstance(value, Proposal):
            return self._event(line, next(self._numbers))
        if isinstance(value, Note):
            return self._restored(line, value) if value.kind in restoring.KINDS else self._note(line, value)
        if isinstance(value, Echo):
            return Ack(value.id, "private" if value.private else "duplicate", line, self._input)
        if isinstance(value, ScopeError):
            self._plan.incidents["scope_refusals"] += 1
        raise RefusedError(str(value))

    def _event(self, line: int, number: int) -> Ack:
        proposal = self._proposals[number]
        given, plan = proposal.event, self._plan
        plan.after_erased = self._erased.has_event(number)
        if plan.after_erased:
            return Ack(given.id or None, "blocked", line, self._input)
        if twin := self._duplicates.twin(number):
            plan.last = twin
            if not given.id and twin.row is not None:
                plan.twins[len(plan.acks)] = twin.row
            return Ack(twin.event.id if twin.event else given.id, "duplicate", line, self._input)
        ts = given.ts if proposal.timed else self._now
        id = given.id or self._duplicates.new_id(given, ts)
        if not given.id:
            plan.generated.add(generated := id_key(given.project, id))
            if generated in self._taken:
                self._duplicates.admit(given._replace(id=id))
                plan.last = Twin(row=int(self._taken[generated][0]))
                return Ack(id, "duplicate", line, self._input)
        admission, trust, concerns = self._gateway.judge(given, ts, proposal.screened)
        if admission is None:
            plan.incidents["blocked"] += 1
            return Ack(given.id or None, "blocked", line, self._input, self._gateway.why_blocked(given))
        if proposal.held and admission < Admission.QUARANTINED:
            admission = Admission.QUARANTINED
        self._storage.take(given.project)
        plan.incidents["redacted"] += proposal.screened.redacted
        episode, stream = (given.episode, None) if given.episode else self._episodes.assign(given, id, ts)
        recorded_at = min(given.recorded_at, self._now) if proposal.recorded else self._now
        new = given._replace(
            id=id,
            ts=ts,
            recorded_at=recorded_at,
            episode=episode,
            stream_key=stream,
            admission=admission,
            trust=trust,
            concerns=concerns,
        )
        new = restoring.within_ceiling(self._repositories.placed(new), proposal.trust_ceiling)
        for passage in proposal.withheld:  # first, so that the event stays the last word of its episode
            self._hold(passage_event(passage, new))
        self._duplicates.admit(new)
        self._episodes.add(new)
        plan.events.append(new)
        plan.last = Twin(event=new)
        status: Status = "accepted" if admission < Admission.QUARANTINED else "quarantined"
        return Ack(id, status, line, self._input, withheld=tuple(passage.id for passage in proposal.withheld))

    def _hold(self, passage: Event) -> None:
        """An event that recurs has the same passage, which is held once."""
        known = id_key(passage.project, passage.id)
        if known not in self._passages and not self._snapshot.lookup({known}):
            self._passages.add(known)
            trust = self._gateway.judge(passage, passage.ts, Screening("withheld", relayed=True)).trust
            self._plan.events.append(passage._replace(trust=trust))

    def _restored(self, line: int, note: Note) -> Ack:
        last = last_event(self._snapshot, self._plan)
        is_new = note.kind != "review" or restoring.check_approval(note, last)
        # Two equal verdicts on a source both count, so only their times tell a replay.
        if not (is_new and self._note_duplicates.admit(note, new_steps=note.kind == "outcome")):
            return Ack(None, "duplicate", line, self._input)
        self._plan.notes.append(note._replace(at=note.at or self._now))
        return Ack(None, "noted", line, self._input)

    def _note(self, line: int, note: Note) -> Ack:
        # A note cannot be held for review. An agent's own could pose as the operator's word when it is recalled.
        is_screened = (self._streamed or note.agent or note.user) and not restoring.is_operators_rule(note)
        if is_screened and (reason := injection.detect(f"{note.target}\n{words(note.detail) or ''}")):
            raise RefusedError(f"this {note.kind} {reason}; if it is honest, the operator can add it by command")
        if note.kind == "reward":
            if self._plan.after_erased and not note.target:
                return Ack(None, "blocked", line, self._input)
            note = self._aimed(note)
        note = note._replace(project=note.project or DEFAULT_PROJECT)
        if note.kind == "validate" and self._streamed:
            note = self._targets.owned(note)
        live = note.kind == "reward" and self._episodes.exists(note.target, Scope(*note.owner))
        if (note.detail or not live) and self._erased.has_note(note):
            return Ack(None, "blocked", line, self._input)
        if note.kind == "reward" and not live:
            raise RefusedError(f"there is no episode {quote(note.target)} here; ingest its events first")
        new_steps = live and self._episodes.has_unrewarded_steps(note)
        if live:
            self._episodes.reward(note)
        if not self._note_duplicates.admit(note, new_steps=new_steps):
            return Ack(note.target, "duplicate", line, self._input)
        self._plan.notes.append(note._replace(at=note.at or self._now))
        return Ack(note.target, "rewarded" if note.kind == "reward" else "noted", line, self._input)

    def _aimed(self, reward: Note) -> Note:
        """What a reward line leaves out comes from the event before it, so a replay rewards the same episode."""
        last = last_event(self._snapshot, self._plan)
        if last and reward.target in ("", last.episode):
            is_export = reward.target and reward.at  # which names every user that it means
            user = reward.user or (None if is_export else last.user)
            aimed = reward._replace(project=reward.project or last.project, user=user, target=last.episode)
            if Scope(*aimed.owner).sees(last.owner):
                return aimed
        scope = Scope(reward.project or None, reward.agent, reward.user)
        if reward.target:
            episode, user = reward.target, self._episodes.only_user(reward.target, scope)
        else:
            latest = self._episodes.awaiting_reward(scope)
            episode, user = latest.episode, latest.user
        return reward._replace(project=scope.project, user=reward.user or user, target=episode)

    @cached_property
    def _targets(self) -> Targets:
        return Targets(self._snapshot, self._plan.events, self._plan.notes)

    @cached_property
    def _note_duplicates(self) -> NoteDuplicates:
        return NoteDuplicates(self._snapshot)


def last_event(snapshot: Snapshot, plan: Plan) -> Event | None:
    if plan.last and plan.last.row is not None:
        return snapshot.event(plan.last.row)
    return plan.last.event if plan.last else None
