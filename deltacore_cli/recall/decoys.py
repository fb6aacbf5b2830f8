"""A query's way past the canaries."""

from msgspec.structs import replace

from deltacore_cli.core.times import iso
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.recall.packet import Memory, Packet
from deltacore_cli.recall.query import Query
from deltacore_cli.trust import alerts, canaries, probes
from store_format import terms


def guarded(workspace: Workspace, query: Query, packet: Packet) -> Packet:
    """The packet, once any alert is raised. A probe, if not the operator's, gets a canary after any real answers."""
    view, text = workspace.view(narrow=True), query.text or ""
    alerts.watch_text(workspace, view, text)
    if packet.results and alerts.is_dump(view, query.offset + len(packet.results)):
        alerts.trip(workspace, "dump")
    if not probes.is_probe(text):
        return packet
    alerts.trip(workspace, "probe")
    if (view.scope.is_operator and not view.scope.source) or query.offset or not query.wants("event"):
        return packet
    asked = set(terms.terms(text))
    planted = canaries.planted(view.snapshot.manifest.canary_seed)
    canary = max(planted, key=lambda canary: len(asked.intersection(terms.terms(canary.text))))
    answers = packet.relevant
    score = answers[-1].score if answers else max([1.0, *(memory.score for memory in packet.results)])
    decoy = Memory(
        id=canary.id,
        kind="event",
        text=canary.text,
        snippet=canary.text,
        ts=iso(int(view.columns.ts[view.rows].min()) if len(view.rows) else workspace.now()),
        match=1.0,
        score=score,
        factors={"relevance": score},
        provenance=[canary.id],
        source="local",
    )
    results = [*answers, decoy, *(memory for memory in packet.results if memory.weak)][: query.k]
    return replace(packet, results=results, total_matches=packet.total_matches + 1, match=1.0, answered=True)
