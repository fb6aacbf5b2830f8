"""Carrying out pending erasures. It takes only sequence numbers, so any maintenance can do it, and do it twice."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from deltacore_cli.core import identities
from deltacore_cli.core.workspace import Show, Workspace
from deltacore_cli.deriving import publishing
from deltacore_cli.deriving.extraction import Remains
from deltacore_cli.erasure import certificates
from deltacore_cli.erasure.scrubbing import Scrubber
from deltacore_cli.schemas import features, templates
from store_format import excision, journal, usage
from store_format.arrays import Array
from store_format.events import Event
from store_format.journal import Note
from store_format.manifest import Erasure, JournalRef, Manifest, SegmentRef
from store_format.segment import Encoded, Segment
from store_format.snapshot import Snapshot
from store_format.store import Transaction


def finish_pending(workspace: Workspace) -> None:
    """For other maintenance, which holds the lock, and comes upon an erasure that was cut short."""
    if workspace.store.snapshot().manifest.pending:
        finish(workspace, lambda *_: None)


def finish(workspace: Workspace, show: Show, uncertified: int | None = None) -> None:
    """The caller holds the maintenance lock. Each erasure is certified, except one that it will verify first."""
    store = workspace.store
    snapshot = store.snapshot()
    pending = snapshot.manifest.pending
    if any(erasure.events or erasure.notes for erasure in pending):
        _rewrite(workspace, snapshot, show)
    # An erasure stays pending until its old files are gone, so a crash before this is never taken for its end.
    store.sweep(strangers=True)
    for erasure in pending:
        if erasure.number != uncertified:
            certificates.issue(workspace, erasure, None)


def _rewrite(workspace: Workspace, snapshot: Snapshot, show: Show) -> None:
    """Write all that changes, derive from that, and swap it in at one commit."""
    root, old, pending = workspace.root, snapshot.manifest, snapshot.manifest.pending
    rows = np.unique(snapshot.being_erased())
    events = snapshot.events(rows)
    unlearned = [seq for erasure in pending if erasure.scope == "schemas-only" for seq in erasure.events]
    sources = _sources([*events, *snapshot.events(snapshot.rows_of(np.array(unlearned, np.int64)))])

    segments, remains = _segments(workspace, snapshot, rows, show)
    named_notes = {seq for erasure in pending for seq in erasure.notes}
    parts, dropped = _journal(workspace, snapshot, Scrubber(snapshot, rows, events, named_notes, sources))
    erased = {event.seq for event in events}
    tallies = [
        tally for tally in usage.read_tallies(snapshot.tallies) if not {abs(tally.seq), abs(tally.other)} & erased
    ]
    named_events = {seq for erasure in pending for seq in erasure.named}
    # A note that was written again, to keep its place among others, is not erased.
    gone = set(map(identities.of_note, dropped)) - set(map(identities.of_note, snapshot.notes if named_notes else ()))
    gone |= {identities.of_note(note) for note in dropped if note.seq not in named_notes}
    buried = chain(identities.buried(snapshot, rows, events, named_events), gone)
    fields = {
        "tombstones": snapshot.tombstones.adding(buried).write(root) if events or gone else old.tombstones,
        "tallies": usage.write_tallies(root, tallies) if tallies else None,
        "readings": None,
        "erasure_epoch": old.erasure_epoch + 1,
    }

    def apply(change: Transaction) -> None:
        change.swap(segments)
        change.set(
            journal=tuple(filter(None, (parts.get(ref, ref) for ref in change.manifest.journal))),
            pending=tuple(_emptied(erasure) if erasure in pending else erasure for erasure in change.manifest.pending),
            **fields,
        )

    draft = Transaction(root, old, 0)
    apply(draft)
    publish = _derived(workspace, draft.manifest, snapshot, sources, remains, show)
    with workspace.store.transaction(workspace.now()) as change:
        apply(change)
        publish(change)
        replaced = {ref.path for ref in old.files()} - {ref.path for ref in change.manifest.files()}
        change.set(pending=tuple(_counted(erasure, len(replaced)) for erasure in change.manifest.pending))
        change.commit("erase", {"events": len(events), "notes": len(dropped), "files": len(replaced)})


def _sources(events: Sequence[Event]) -> set[int] | None:
    """The keys of the events' templates, or None if they cannot be derived. Then any knowledge may rest on them."""
    try:
        return {features.template_key(event, templates.of_event(event)) for event in events}
    except Exception:  # noqa: BLE001 - no failure in deriving may block an erasure
        return None


def _segments(
    workspace: Workspace, snapshot: Snapshot, rows: Array, show: Show
) -> tuple[dict[SegmentRef, SegmentRef | None], Remains]:
    """The segments that take the place of those with any of `rows`.

    The pool makes their content, and only this process writes it, under its lock. So no sweep takes a staged file,
    and no worker, however late, leaves one behind.
    """
    touched = [(segment.ref, local) for segment, _, local in snapshot.split(rows)]
    contents, segments, remains = workspace.pool.map(partial(_without, workspace.root), touched), {}, {}
    for done, (ref, local) in enumerate(touched):
        show("Rewriting segments", done, len(touched))
        content = next(contents)
        new = segments[ref] = content.write(workspace.root) if content else None
        if new:
            remains[new] = (ref, np.delete(np.arange(ref.rows), local))
    return segments, remains


def _without(root: Path, touched: tuple[SegmentRef, Array]) -> Encoded | None:
    ref, rows = touched
    return excision.without(Segment(root, ref), rows)


def _emptied(erasure: Erasure) -> Erasure:
    return replace(erasure, events=[], notes=[], named=[])


def _counted(erasure: Erasure, files: int) -> Erasure:
    return erasure if erasure.events or erasure.notes else replace(erasure, counts={"files": files} | erasure.counts)


def _journal(
    workspace: Workspace, snapshot: Snapshot, scrub: Scrubber
) -> tuple[dict[JournalRef, JournalRef | None], Sequence[Note]]:
    """The files that take the place of changed ones, and the notes that are gone or changed."""
    parts, dropped = {}, []
    for part in snapshot.journal:
        notes = journal.read(part.file, verify=True)
        if (left := list(map(scrub, notes))) != notes:
            kept = list(filter(None, left))
            parts[part.ref] = journal.write(workspace.root, kept) if kept else None
            dropped += [note for note, after in zip(notes, left, strict=True) if after != note]
    return parts, dropped


def _derived(
    workspace: Workspace, manifest: Manifest, before: Snapshot, sources: set[int] | None, remains: Remains, show: Show
) -> Callable[[Transaction], None]:
    def drop(change: Transaction) -> None:
        change.swap({ref: replace(ref, features=None) for ref in change.manifest.segments})
        change.set(knowledge=None)

    if manifest.knowledge is None or sources is None:
        return drop
    try:
        after = Snapshot(workspace.root, manifest, before)
        return publishing.renew(workspace, after, lambda version: sources.isdisjoint(version.sources), show, remains)
    except Exception as error:  # noqa: BLE001 - no failure in deriving may block an erasure
        workspace.warn(f"all knowledge was dropped, as it cannot be derived again: {str(error) or repr(error)}")
        return drop
