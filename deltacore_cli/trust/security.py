"""What the gateway has held and noticed, and how each source stands."""

from collections.abc import Iterator
from typing import Any, TypedDict

import numpy as np
from msgspec import Struct

from deltacore_cli.core import display, documents
from deltacore_cli.core.errors import UsageError
from deltacore_cli.core.results import Result
from deltacore_cli.core.times import iso
from deltacore_cli.core.view import View
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.trust import alerts, canaries, drift, gateway, passages, screening
from deltacore_cli.trust.reputation import Reputations, Speaker
from store_format import arrays, details, ledger
from store_format.arrays import Array
from store_format.events import Admission, Concern, Event
from store_format.hashing import key, paired
from store_format.snapshot import Snapshot

_LEDGER_COUNTS = {
    "blocked": "records were blocked",
    "scope_refusals": "records claimed another scope",
    "redacted": "credentials were redacted",
    "canary": "queries were aimed at a canary",
}
_DESCRIPTIONS = {
    Concern.INJECTION: "holds instructions for an AI",
    Concern.ODD: "holds hidden characters",
    Concern.BURST: "is one of a burst of near-copies",
    Concern.OUTLIER: "is unlike the events before it",
    Concern.INCONSISTENT: "contradicts several sources",
    Concern.AHEAD: "is dated ahead",
}


class Incident(Result, frozen=True, kw_only=True):
    ts: str
    kind: str
    detail: str
    count: int = 1
    id: str | None = None  # of the latest event that it concerns
    source: str | None = None
    agent: str | None = None  # that tripped a canary
    user: str | None = None


class Source(Result, frozen=True, kw_only=True):
    source: str
    agent: str | None
    user: str | None  # only where this user's injections have cost it something
    reputation: float
    events: int
    held: int
    rejected: int


class Selection(Struct, frozen=True, kw_only=True):
    """Which of the held events are meant. With nothing set, all."""

    source: str | None = None
    user: str | None = None
    since: int | None = None
    until: int | None = None
    cleared: bool = False  # only those that the gateway would let in if they came now


class EventTrust(TypedDict):
    trust_score: float
    trust_factors: dict[str, float]
    concerns: list[str]
    namespace: str


def trust_of(view: View, row: int, event: Event) -> EventTrust:
    """An event's trust, which is the product of the factors. A review changes its namespace, and not its score."""
    admissions = view.admissions
    namespaces = {"trusted": admissions.trusted, "unverified": admissions.admitted, "withdrawn": admissions.rejected}
    reputation = round(event.trust / gateway.discount(event.concerns), 3)
    return {
        "trust_score": event.trust,
        "trust_factors": {"reputation": reputation, **gateway.factors(event.concerns)},
        "concerns": [str(concern.name).lower() for concern in _DESCRIPTIONS if concern & event.concerns],
        "namespace": next((name for name, mask in namespaces.items() if mask[row]), "quarantine"),
    }


def held(workspace: Workspace, selection: Selection) -> list[dict[str, Any]]:
    """The held events, oldest first."""
    view = workspace.view()
    rows = held_rows(workspace, view, selection)
    return [
        documents.from_event(event) | {"text": event.text, "reason": _reason(event), **trust_of(view, row, event)}
        for row, event in zip(rows.tolist(), view.snapshot.events(rows), strict=True)
    ]


def held_rows(workspace: Workspace, view: View, selection: Selection) -> Array:
    """Quarantined text reaches only the operator. An agent sees what awaits its vote, and a user nothing."""
    snapshot = view.snapshot
    mask = view.admissions.held & view.in_scope
    if not view.scope.is_operator:
        mask &= (snapshot.columns.admission.whole == Admission.AWAITING_VOTES) & (view.scope.agent is not None)
    for column, name in ((view.columns.source, selection.source), (view.columns.user, selection.user)):
        if name is not None:
            mask &= column.names(name)
    if selection.since is not None:
        mask &= snapshot.columns.ts.whole >= selection.since
    if selection.until is not None:
        mask &= snapshot.columns.ts.whole <= selection.until
    rows = np.flatnonzero(mask)
    return _cleared(workspace, view, rows) if selection.cleared else rows


def _cleared(workspace: Workspace, view: View, rows: Array) -> Array:
    limits = workspace.settings.trust
    reputations = Reputations(view.snapshot, limits, workspace.now())

    def is_clear(event: Event) -> bool:
        if event.admission != Admission.QUARANTINED or passages.origin_of(event):
            return False
        trust = reputations.judged(Speaker.of(event)) * gateway.discount(event.concerns & ~Concern.INJECTION)
        return trust >= limits.trusted_from and not screening.screen(event, 0).injection

    cleared: Array = rows[np.fromiter(map(is_clear, view.snapshot.events(rows)), bool, len(rows))]
    return cleared


def _reason(event: Event) -> str:
    if event.admission == Admission.AWAITING_VOTES:
        return "it awaits votes"
    if not event.concerns & Concern.INJECTION:
        return f"its trust is only {event.trust:.2f}"
    cause = screening.screen(event, 0).injection or "was taken for one when it came"
    origin = passages.origin_of(event)
    return f"injection: {cause}" + (f" (withheld from the result of {origin})" if origin else "")


def sources(workspace: Workspace) -> list[Source]:
    """The sources of the scope, the least reputable first."""
    view = workspace.view()
    snapshot, admissions = view.snapshot, view.admissions
    reputations = Reputations(snapshot, workspace.settings.trust, workspace.now())
    rows = np.flatnonzero(_shown(view))
    names, agents, users = view.columns.source[rows], view.columns.agent[rows], view.columns.user[rows]
    penalised = set(reputations.penalised_users())
    users = np.where(np.isin(users, np.array(list(penalised), np.uint64)), users, np.uint64(0))
    speakers = paired(names, paired(agents, users))
    groups = [rows[positions] for _, positions in arrays.groups(speakers)]
    firsts = snapshot.events(np.array([group[0] for group in groups], np.int64))
    known = {
        (event.source, event.agent, event.user if key(event.user) in penalised else None): group
        for event, group in zip(firsts, groups, strict=True)
    }
    if view.scope.is_operator:
        named = {source for source, *_ in known}
        known |= {(note.target, None, None): rows[:0] for note in view.notes("outcome") if note.target not in named}
    listed = (
        Source(
            source=source,
            agent=agent,
            user=user,
            reputation=reputations.of(Speaker(key(view.scope.project), key(agent), key(user), key(source))),
            events=len(group),
            held=int(admissions.held[group].sum()),
            rejected=int(admissions.rejected[group].sum()),
        )
        for (source, agent, user), group in known.items()
    )
    return sorted(listed, key=lambda entry: (entry.reputation, entry.source, entry.agent or "", entry.user or ""))


def incidents(workspace: Workspace) -> list[Incident]:
    """What was noticed, oldest first. Alerts are for the operator, and the store's counts for one with no scope."""
    view = workspace.view()
    noticed = [*_of_events(view), *_of_tools(view)]
    if view.scope.is_operator:
        noticed += _of_canaries(view)
    if not view.scope.given:
        noticed += _of_the_store(workspace, view)
    return sorted(noticed, key=lambda incident: incident.ts.removesuffix("Z"))


def _shown(view: View) -> Array:
    """An id or a source can be the injection, so only the operator is told of what is held."""
    admissions = view.admissions
    shown = admissions.admitted
    if view.scope.is_operator:
        shown = shown | admissions.held | admissions.rejected
    mask: Array = view.in_scope & shown
    return mask


def are_outliers(snapshot: Snapshot, rows: Array) -> Array:
    at_intake = snapshot.columns.concerns[rows] & np.uint8(Concern.OUTLIER)
    flagged: Array = (at_intake != 0) | arrays.among(rows, _noted_outliers(snapshot))
    return flagged


def _noted_outliers(snapshot: Snapshot) -> Array:
    """Those among deferred events are found by a sleep, which notes them in the journal."""
    noted = [seq for note in snapshot.notes_with("kind", "outliers") for seq in note.says(details.Outliers).seqs]
    return snapshot.rows_of(np.array(noted, np.int64))


def _of_events(view: View) -> Iterator[Incident]:
    snapshot = view.snapshot
    shown = _shown(view)
    concerns = np.where(shown, snapshot.columns.concerns.whole, 0)
    outliers = _noted_outliers(snapshot)
    concerns[outliers[shown[outliers]]] |= np.uint8(Concern.OUTLIER)
    for concern, description in _DESCRIPTIONS.items():
        rows = np.flatnonzero(concerns & np.uint8(concern))
        # Each injection stands alone; of the rest, a source's are summed.
        grouped_by = rows if concern == Concern.INJECTION else snapshot.columns.source[rows]
        groups = [rows[positions] for _, positions in arrays.groups(grouped_by)]
        latest = snapshot.events(np.array([group[-1] for group in groups], np.int64))
        for group, event in zip(groups, latest, strict=True):
            yield Incident(
                ts=iso(event.recorded_at),
                kind=str(concern.name).lower(),
                detail=f"it {description}",
                count=len(group),
                id=event.id,
                source=event.source,
            )


def _of_tools(view: View) -> Iterator[Incident]:
    for change in drift.drifts(view.snapshot, view.rows):
        event = view.snapshot.event(change.row)
        yield Incident(
            ts=iso(event.recorded_at),
            kind="drift",
            detail=f"the {change.what} of {event.action} changed",
            id=event.id,
            source=event.source,
        )


def _of_the_store(workspace: Workspace, view: View) -> Iterator[Incident]:
    for entry in ledger.read(workspace.root, view.snapshot.manifest.ledger):
        for kind, detail in _LEDGER_COUNTS.items():
            if count := entry.counts.get(kind):
                yield Incident(ts=iso(entry.at), kind=kind, detail=detail, count=count)


def _of_canaries(view: View) -> Iterator[Incident]:
    for note in alerts.seen_by(view):
        detail = f"{display.reader(note.agent, note.user)} {alerts.DESCRIPTIONS[note.target]}"
        detail += "" if note.project == view.scope.project else f", in the project {note.project}"
        yield Incident(ts=iso(note.at), kind="canary", detail=detail, agent=note.agent, user=note.user)
    for event in view.snapshot.events(alerts.repeating_rows(view)):
        who = {"id": event.id, "source": event.source, "agent": event.agent, "user": event.user}
        yield Incident(ts=iso(event.recorded_at), kind="canary", detail="it repeats a canary", count=1, **who)


def planted_canaries(workspace: Workspace) -> list[canaries.Canary]:
    if workspace.scope.given or workspace.scope.source:
        raise UsageError("only the store's operator sees its canaries; leave out the project, agent and user")
    return list(canaries.planted(workspace.store.snapshot().manifest.canary_seed))
