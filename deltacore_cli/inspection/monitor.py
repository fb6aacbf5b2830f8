"""The state of a store, in figures. Counts are of the reader's scope; sizes and latencies are the store's."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from deltacore_cli.times import iso
from deltacore_cli.view import View
from deltacore_cli.workspace import Workspace
from store_format import arrays, usage
from store_format.arrays import Array
from store_format.events import Admission

_RECENT_QUERIES = 1000


@dataclass(frozen=True, kw_only=True)
class Status:
    store: str
    format: int
    project: str
    agent: str | None
    model: str | None
    events_total: int
    episodes_total: int
    schemas_total: int = 0
    rules_total: int = 0
    quarantined: int
    unembedded: int
    oldest_event: str | None
    newest_event: str | None
    segments: int
    bytes: dict[str, int]
    queries: int
    retrieval_p50_ms: float | None
    retrieval_p95_ms: float | None
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def status(workspace: Workspace) -> Status:
    view = workspace.view()
    snapshot, manifest = view.snapshot, view.snapshot.manifest
    times = snapshot.column("ts")[view.rows]
    latencies = [use.microseconds / 1000 for use in usage.read(workspace.root)[-_RECENT_QUERIES:]]
    sizes = Counter({"ledger": manifest.ledger.length})
    for file in manifest.files():
        sizes[file.path.partition("/")[0]] += file.size
    unembedded = int((view.visible & ~_embedded(view)).sum())
    warnings = []
    if unembedded and workspace.embedder(snapshot):
        warnings.append(f"{unembedded:,} events are found by keyword only; `deltacore sleep` embeds them")
    return Status(
        store=str(workspace.root),
        format=manifest.format,
        project=view.scope.project,
        agent=view.scope.agent,
        model=manifest.model,
        events_total=len(view.rows),
        episodes_total=len(arrays.distinct(snapshot.column("episode")[view.rows])),
        quarantined=int((view.in_scope & (snapshot.column("admission") == Admission.QUARANTINED)).sum()),
        unembedded=unembedded,
        oldest_event=iso(int(times.min())) if len(times) else None,
        newest_event=iso(int(times.max())) if len(times) else None,
        segments=len(manifest.segments),
        bytes=dict(sizes),
        queries=len(latencies),
        retrieval_p50_ms=round(float(np.percentile(latencies, 50)), 1) if latencies else None,
        retrieval_p95_ms=round(float(np.percentile(latencies, 95)), 1) if latencies else None,
        warnings=warnings,
    )


def _embedded(view: View) -> Array:
    snapshot = view.snapshot
    embedded = np.zeros(len(snapshot), bool)
    for segment, offset in zip(snapshot.segments, snapshot.offsets, strict=False):
        if vectors := segment.vectors(snapshot.manifest.model):
            embedded[vectors.rows + offset] = True
    return embedded
