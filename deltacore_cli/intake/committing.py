"""Committing one batch: it is judged and embedded outside the lock, and judged again if the store has moved on."""

from collections.abc import Sequence
from typing import NamedTuple

from deltacore_cli.core.errors import ModelError
from deltacore_cli.core.scope import Scope
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.episodes import gists
from deltacore_cli.intake import quotas
from deltacore_cli.intake.admission import Plan, Progress, admit
from deltacore_cli.intake.batch import Item
from deltacore_cli.models import choice
from deltacore_cli.models.reuse import Embedded
from deltacore_cli.trust import outliers
from store_format.events import Concern, Event
from store_format.owner_keys import OwnerKeys
from store_format.segment import Draft
from store_format.snapshot import Snapshot
from store_format.store import Transaction


class Committed(NamedTuple):
    snapshot: Snapshot  # that the plan was made from
    plan: Plan
    seqs: range = range(0)  # of the new events
    unembedded: int = 0
    embedded_characters: int = 0  # that the model had to read


def commit(workspace: Workspace, items: list[Item], progress: Progress, *, embeds: bool) -> Committed:
    store, settings, now = workspace.store, workspace.settings, workspace.now()
    snapshot = store.snapshot()
    plan = admit(snapshot, items, progress, settings, now)
    if plan.is_empty:
        return Committed(snapshot, plan)
    embeddable = quotas.embeddable(plan.events, snapshot, settings.governor, now) if embeds else []
    embedded = _embed(workspace, embeddable, snapshot)
    drafted, draft = plan.events, _draft(plan.events, embedded, snapshot)
    with store.transaction(now) as change:
        if change.manifest != snapshot.manifest:
            snapshot = store.snapshot()
            plan = admit(snapshot, items, progress, settings, now)
            if plan.events != drafted:
                draft = _draft(plan.events, embedded, snapshot)
        seqs = _write(change, draft, plan, workspace.scope)
    with_vectors = change.manifest.segments[-1].embedded(change.manifest.model) if draft else 0
    return Committed(snapshot, plan, seqs, len(seqs) - with_vectors, embedded.new_characters if embedded else 0)


def _embed(workspace: Workspace, events: Sequence[Event], snapshot: Snapshot) -> Embedded | None:
    if not events or not (embedder := choice.embedder(workspace, snapshot)):
        return None
    try:
        return Embedded(events, gists.texts(events, workspace.settings.embedding), embedder, snapshot, workspace.pool)
    except ModelError as error:
        workspace.warn(f"events are stored without vectors, and found by keyword only: {error}")
        return None


def _draft(events: list[Event], embedded: Embedded | None, snapshot: Snapshot) -> Draft | None:
    if not events:
        return None
    if not embedded:
        return Draft.build(events, {})
    vectors = embedded.of(events)
    owners = OwnerKeys.of(event.owner for event in events).combined()
    flagged = list(events)
    for index in outliers.among(snapshot, len(snapshot), owners, vectors):
        flagged[index] = events[index]._replace(concerns=events[index].concerns | int(Concern.OUTLIER))
    return Draft.build(flagged, {embedded.model: vectors})


def _write(change: Transaction, draft: Draft | None, plan: Plan, writer: Scope) -> range:
    """Commit, and return the sequence numbers of the events."""
    first = change.manifest.next_seq
    if draft:
        change.add_events(draft)
    seqs = range(first, change.manifest.next_seq)
    if plan.notes:
        change.add_notes(plan.notes)
    if not plan.is_empty:
        counts = {"first_seq": first, "events": len(seqs), "notes": len(plan.notes), **+plan.incidents}
        # A verdict is kept under the owner of its memory, so only the ledger can say that another gave it.
        if writer.is_operator and any(note.kind != "reward" and (note.agent or note.user) for note in plan.notes):
            counts["by_operator"] = 1
        change.commit(plan.notes[0].kind if plan.notes and not draft else "ingest", counts)
    return seqs
