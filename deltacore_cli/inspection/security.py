"""What the gateway has held and noticed, and how each source stands."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from deltacore_cli import documents, standing
from deltacore_cli.times import iso
from deltacore_cli.trust import canaries, drift, gateway, screening
from deltacore_cli.trust.reputation import Reputations
from deltacore_cli.view import View
from deltacore_cli.workspace import Workspace
from store_format import arrays, ledger, usage
from store_format.arrays import Array
from store_format.events import Admission, Concern, Event
from store_format.hashing import key, paired

_LEDGER_COUNTS = {
    "blocked": "records were blocked",
    "scope_refusals": "records claimed another scope",
    "redacted": "credentials were redacted",
}
_SAYINGS = {
    Concern.INJECTION: "holds instructions for an AI",
    Concern.ODD: "holds hidden characters",
    Concern.BURST: "is one of a burst of near-copies",
    Concern.OUTLIER: "is unlike the events before it",
    Concern.INCONSISTENT: "contradicts several sources",
    Concern.AHEAD: "is dated ahead",
}


@dataclass(frozen=True, kw_only=True)
class Incident:
    ts: str
    kind: str
    detail: str
    count: int = 1
    id: str | None = None  # of the latest event that it concerns
    source: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, kw_only=True)
class Source:
    source: str
    agent: str | None
    reputation: float
    events: int
    held: int
    rejected: int

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def trust_of(view: View, row: int, event: Event) -> dict[str, Any]:
    """Its score is the product of the factors. A review changes its namespace, and not its score."""
    now = view.standing
    namespaces = {"trusted": now.trusted, "unverified": now.admitted, "withdrawn": now.rejected}
    reputation = round(event.trust / gateway.discount(event.concerns), 3)
    return {
        "trust_score": event.trust,
        "trust_factors": {"reputation": reputation, **gateway.factors(event.concerns)},
        "concerns": [str(each.name).lower() for each in _SAYINGS if each & event.concerns],
        "namespace": next((name for name, mask in namespaces.items() if mask[row]), "quarantine"),
    }


def held(view: View) -> list[dict[str, Any]]:
    """Oldest first. An agent sees only what awaits its vote: quarantined text must not reach it."""
    mask = standing.of(view.snapshot).held & view.in_scope
    if view.scope.agent is not None:
        mask &= view.snapshot.column("admission") == Admission.AWAITING_VOTES
    rows = np.flatnonzero(mask)
    return [
        documents.from_event(event) | {"text": event.text, "reason": _reason(event), **trust_of(view, row, event)}
        for row, event in zip(rows.tolist(), view.snapshot.events(rows), strict=True)
    ]


def _reason(event: Event) -> str:
    if event.admission == Admission.AWAITING_VOTES:
        return "it awaits votes"
    found = screening.screen(event, 0).injection if event.concerns & Concern.INJECTION else None
    return f"injection: {found}" if found else f"its trust is only {event.trust:.2f}"


def sources(workspace: Workspace) -> list[Source]:
    """The least reputable first."""
    view = workspace.view()
    snapshot, now = view.snapshot, standing.of(view.snapshot)
    reputations, project = Reputations(snapshot, workspace.settings.trust), key(view.scope.project)
    rows = np.flatnonzero(_shown(view))
    groups = [
        rows[at] for _, at in arrays.groups(paired(snapshot.values("source", rows), snapshot.values("agent", rows)))
    ]
    firsts = snapshot.events(np.array([own[0] for own in groups], np.int64))
    known = {(event.source, event.agent): own for event, own in zip(firsts, groups, strict=True)}
    named = {source for source, _ in known}
    known |= {
        (note.target, None): rows[:0]
        for note in view.notes("outcome")
        if note.target not in named and not view.scope.agent
    }
    found = (
        Source(
            source=source,
            agent=agent,
            reputation=reputations.of((project, key(agent), key(source))),
            events=len(own),
            held=int(now.held[own].sum()),
            rejected=int(now.rejected[own].sum()),
        )
        for (source, agent), own in known.items()
    )
    return sorted(found, key=lambda each: (each.reputation, each.source, each.agent or ""))


def incidents(workspace: Workspace) -> list[Incident]:
    """Oldest first. Without a given scope, the store's own counts and canary alerts are among them."""
    view = workspace.view()
    found = [*_of_events(view), *_of_tools(view), *(() if view.scope.given else _of_the_store(workspace, view))]
    return sorted(found, key=lambda each: each.ts.removesuffix("Z"))


def _shown(view: View) -> Array:
    """An id or a source can be the injection, so an agent is told nothing of what is held."""
    now = view.standing
    mask: Array = view.in_scope & (now.admitted if view.scope.agent else now.admitted | now.held | now.rejected)
    return mask


def _of_events(view: View) -> Iterator[Incident]:
    snapshot = view.snapshot
    concerns = np.where(_shown(view), snapshot.column("concerns"), 0)
    flagged = [seq for note in snapshot.notes_with("kind", "outliers") for seq in note.details["seqs"]]
    late = snapshot.rows_of(np.array(flagged, np.int64))
    concerns[late[_shown(view)[late]]] |= np.uint8(Concern.OUTLIER)
    for concern, saying in _SAYINGS.items():
        rows = np.flatnonzero(concerns & np.uint8(concern))
        # Each injection stands alone; of the rest, a source's are summed.
        groups = [
            rows[at]
            for _, at in arrays.groups(rows if concern == Concern.INJECTION else snapshot.values("source", rows))
        ]
        for own, event in zip(groups, snapshot.events(np.array([own[-1] for own in groups], np.int64)), strict=True):
            yield Incident(
                ts=iso(event.recorded_at),
                kind=str(concern.name).lower(),
                detail=f"it {saying}",
                count=len(own),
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
        for kind, detail in (_LEDGER_COUNTS | {"canary": "queries were aimed at a canary"}).items():
            if count := entry.counts.get(kind):
                yield Incident(ts=iso(entry.at), kind=kind, detail=detail, count=count)
    for use in usage.since(usage.read(workspace.root), view.snapshot.manifest.slept.last_use):
        if 0 < use.canary <= len(canaries.CANARIES):
            yield Incident(ts=iso(use.at), kind="canary", detail=f"a query was aimed at canary {use.canary}")
