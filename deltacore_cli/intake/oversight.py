"""Reviews, votes, and verdicts on sources. No agent's or user's stream can give one."""

from collections.abc import Callable, Sequence
from typing import TypedDict

import numpy as np

from deltacore_cli.core import admissions, noting
from deltacore_cli.core.errors import DeltaCoreError, NotFoundError, UsageError, quote
from deltacore_cli.core.references import rows_by_id
from deltacore_cli.core.results import Result
from deltacore_cli.core.view import View, unknown
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.trust import consensus, credentials, private, security
from deltacore_cli.trust.consensus import Vote
from deltacore_cli.trust.reputation import Reputations, Speaker
from store_format import details
from store_format.events import Admission, Event
from store_format.hashing import key
from store_format.journal import Note


class Reviewed(TypedDict):
    id: str
    status: str  # approved or rejected


class Withdrawn(TypedDict):
    source: str
    withdrawn: int


class Ballot(Result, frozen=True, kw_only=True):
    id: str
    status: str  # pending, approved or rejected
    approvals: int
    rejections: int
    voters: int


def review(workspace: Workspace, ids: Sequence[str], decision: str, user: str | None = None) -> list[Reviewed]:
    """Of all the events, or of none if an id is unknown. `user` says whose are meant, where several have an id."""
    return _review(workspace, decision, lambda view: [_row(view, id, user) for id in dict.fromkeys(ids)])


def review_held(workspace: Workspace, selection: security.Selection, decision: str) -> list[Reviewed]:
    return _review(workspace, decision, lambda view: security.held_rows(workspace, view, selection).tolist())


def _review(workspace: Workspace, decision: str, choose: Callable[[View], list[int]]) -> list[Reviewed]:
    approved = _choice(decision, "approve", "reject")
    _operator_only(workspace, "reviews events")
    notes = noting.commit(workspace, lambda view: _review_notes(view, choose(view), approved))
    return [Reviewed(id=note.target, status="approved" if approved else "rejected") for note in notes]


def vote(workspace: Workspace, id: str, decision: str, confidence: float) -> Ballot:
    settings, voter, approves = workspace.settings, workspace.scope.agent, _choice(decision, "approve", "reject")
    if not settings.consensus.enabled:
        raise DeltaCoreError("consensus is off; set consensus.roster, then consensus.enabled")
    if voter is None or voter not in settings.consensus.agents:
        raise DeltaCoreError("only an agent of consensus.roster votes; give its name as --agent")
    if not 0 <= confidence <= 1:
        raise UsageError(f"confidence must be from 0 to 1, not {quote(confidence)}")

    def notes(view: View) -> list[Note]:
        row = _row(view, id)
        event = view.snapshot.event(row)
        votes = _votes(view, event)
        if view.columns.admission.item(row) != Admission.AWAITING_VOTES:
            raise DeltaCoreError(f"{quote(id)} is not up for a vote; `deltacore review` lists what is")
        if voter in votes and votes[voter].approves != approves:
            raise DeltaCoreError(f"{voter} has already voted otherwise on {quote(id)}, and has one vote")
        if not admissions.of(view.snapshot).held[row]:
            return []
        reputations = Reputations(view.snapshot, settings.trust, workspace.now())
        project = key(view.scope.project)
        passed = consensus.outcome(
            settings.consensus,
            {voter: Vote(approves, confidence)} | votes,
            lambda name: reputations.of(Speaker(project, key(name), key(None), key(name))),
        )
        detail = details.Vote(confidence=confidence).encode()
        cast = Note(0, "vote", 0, event.project, voter, id, float(approves), detail, user=event.user)
        new = [] if voter in votes else [cast]  # a vote given again only counts anew, as the roster may have changed
        return new if passed is None else [*new, *_review_notes(view, [row], passed)]

    noting.commit(workspace, notes)
    view = workspace.view()
    now, row = view.admissions, _row(view, id)
    votes = _votes(view, view.snapshot.event(row)).values()
    approvals = sum(cast.approves for cast in votes)
    status = "pending" if now.held[row] else "approved" if now.admitted[row] else "rejected"
    return Ballot(
        id=id,
        status=status,
        approvals=approvals,
        rejections=len(votes) - approvals,
        voters=len(settings.consensus.agents),
    )


def outcome(workspace: Workspace, source: str, verdict: str) -> security.Source:
    good = _choice({"success": "good", "failure": "bad"}.get(verdict, verdict), "good", "bad")
    _operator_only(workspace, "judges sources")
    if not source.strip() or not source.isprintable() or credentials.redact(private.without(source))[0] != source:
        raise UsageError(f"{quote(source)} cannot name a source; give a printable name with no credential")
    noting.commit(workspace, lambda view: [Note(0, "outcome", 0, view.scope.project, None, source, float(good))])
    return next(listed for listed in security.sources(workspace) if listed.source == source)


def withdraw(workspace: Workspace, source: str, since: int | None, *, by_arrival: bool) -> Withdrawn:
    _operator_only(workspace, "withdraws sources")
    view = workspace.view()
    if not (view.in_scope & view.columns.source.names(source)).any():
        raise NotFoundError(f"no event has the source {quote(source)} here; `deltacore source list` shows them")
    before = admissions.of(view.snapshot).rejected.sum()
    detail = details.Withdrawal(since=since, by_arrival=by_arrival).encode()
    noting.commit(workspace, lambda view: [Note(0, "withdrawal", 0, view.scope.project, None, source, 0.0, detail)])
    return Withdrawn(source=source, withdrawn=int(admissions.of(workspace.view().snapshot).rejected.sum() - before))


def _review_notes(view: View, rows: list[int], approved: bool) -> list[Note]:
    events = view.snapshot.events(np.array(rows, np.int64))
    return [
        Note(0, "review", 0, event.project, event.agent, event.id, float(approved), user=event.user) for event in events
    ]


def _votes(view: View, event: Event) -> dict[str, Vote]:
    about = view.snapshot.notes_with("target", event.id)
    cast = (note for note in about if (note.kind, note.project, note.user) == ("vote", event.project, event.user))
    return {note.agent or "": Vote(bool(note.value), note.says(details.Vote).confidence) for note in cast}


def _row(view: View, id: str, user: str | None = None) -> int:
    """Of the events that have the id, the one that is held, or else the one that is the reader's own."""
    snapshot = view.snapshot
    rows = np.setdiff1d(rows_by_id(snapshot, view.scope.project, [id]), snapshot.being_erased())
    rows = rows[view.in_scope[rows]]
    if user is not None:
        rows = rows[snapshot.columns.user[rows] == np.uint64(key(user))]
    if not len(rows):
        raise unknown(id)
    waiting = rows[view.admissions.held[rows]] if view.scope.is_operator else rows[:0]
    of_user = rows[snapshot.columns.user[rows] == np.uint64(key(view.scope.user))]
    for candidates in (rows, waiting, of_user):
        if len(candidates) == 1:
            return int(candidates[0])
    raise UsageError(f"several users have an event with the id {quote(id)}; say whose with --of-user")


def _choice(given: str, yes: str, no: str) -> bool:
    if given.lower() not in (yes, no):
        raise UsageError(f"give {yes} or {no}, not {quote(given)}")
    return given.lower() == yes


def _operator_only(workspace: Workspace, does: str) -> None:
    if not workspace.scope.is_operator:
        raise DeltaCoreError(f"only the operator {does}; leave out --agent and --user")
