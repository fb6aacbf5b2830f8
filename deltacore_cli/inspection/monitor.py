"""The state of a store, in figures. Counts are of the reader's scope; sizes and latencies are the store's."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from deltacore_cli.beliefs import beliefs
from deltacore_cli.core import projects
from deltacore_cli.core.results import Result
from deltacore_cli.core.times import DAY, MINUTE, iso
from deltacore_cli.core.view import View
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.episodes import deltas
from deltacore_cli.rules import rulebook
from deltacore_cli.schemas.catalogue import Catalogue
from deltacore_cli.sleep import schedule
from deltacore_cli.trust import alerts
from store_format import arrays, usage
from store_format.hashing import paired

_RECENT_QUERIES = 1000


class Status(Result, frozen=True, kw_only=True):
    ts: str  # when it was taken
    store: str
    format: int
    project: str
    agent: str | None
    user: str | None
    model: str | None
    events_total: int
    other_projects: dict[str, int]  # their events, for a reader who gave no scope
    episodes_total: int
    schemas_total: int
    concepts_total: int
    beliefs_total: int
    stale_beliefs: int
    contradicted_beliefs: int
    rewarded_episodes: int
    tiers: dict[str, dict[str, int]]  # events and schemas in each
    drift: float | None
    unslept_events: int
    last_sleep: str | None
    last_rem: str | None
    next_sleep: str | None  # None while there is nothing to sleep on
    next_rem: str | None
    rules_total: int
    rules_in_review: int
    quarantined: int
    canary_alerts: int  # of the last week
    unembedded: int
    oldest_event: str | None
    newest_event: str | None
    segments: int
    bytes: dict[str, int]
    queries: int
    retrieval_p50_ms: float | None
    retrieval_p95_ms: float | None
    warnings: list[str]

    @property
    def scope(self) -> dict[str, str]:
        """The parts of the scope that were given."""
        return {part: name for part in ("project", "agent", "user") if (name := getattr(self, part))}


def status(workspace: Workspace) -> Status:
    view = workspace.view()
    snapshot, manifest = view.snapshot, view.snapshot.manifest
    times = snapshot.columns.ts.whole[view.rows]
    latencies = [use.microseconds / 1000 for use in usage.read(workspace.root, _RECENT_QUERIES)]
    sizes = Counter({"ledger": manifest.ledger.length})
    for file in manifest.files():
        sizes[file.path.partition("/")[0] if "/" in file.path else "knowledge"] += file.size
    unembedded = int((view.visible & ~snapshot.embedded()).sum())
    now, settings = workspace.now(), workspace.settings
    plan, schemas = schedule.schedule(snapshot, settings, now), view.derived(Catalogue).entries()
    census = beliefs.census(view, now, settings.beliefs)
    return Status(
        ts=iso(now),
        store=str(workspace.root),
        format=manifest.format,
        project=view.scope.project,
        agent=view.scope.agent,
        user=view.scope.user,
        model=manifest.model,
        events_total=len(view.rows),
        other_projects=projects.others(view),
        episodes_total=len(arrays.distinct(paired(view.columns.episode[view.rows], view.columns.user[view.rows]))),
        schemas_total=len(schemas),
        concepts_total=int(view.owns(view.knowledge_index.concept_owners).sum()),
        rules_total=sum(rule.status in rulebook.IN_FORCE for rule in rulebook.of(view)),
        rules_in_review=sum(rule.status == "review" for rule in rulebook.of(view)),
        beliefs_total=census.total,
        stale_beliefs=census.stale,
        contradicted_beliefs=census.contradicted,
        rewarded_episodes=len({(note.target, note.user) for note in view.own_notes() if note.kind == "reward"}),
        tiers=_tiers(view, Counter(entry.tier(now, settings) for entry in schemas)),
        drift=plan.drift,
        unslept_events=int((snapshot.columns.seq.whole[view.rows] > manifest.slept.through_seq).sum()),
        last_sleep=_time(manifest.slept.at),
        last_rem=_time(manifest.slept.rem_at),
        next_sleep=_time(min(filter(None, (plan.nrem_at, plan.rem_at)), default=None)),
        next_rem=_time(plan.rem_at),
        quarantined=int((view.in_scope & view.admissions.held).sum()),
        canary_alerts=alerts.count_pressing(view, now),
        unembedded=unembedded,
        oldest_event=iso(int(times.min())) if len(times) else None,
        newest_event=iso(int(times.max())) if len(times) else None,
        segments=len(manifest.segments),
        bytes=dict(sizes),
        queries=len(latencies),
        retrieval_p50_ms=round(float(np.percentile(latencies, 50)), 1) if latencies else None,
        retrieval_p95_ms=round(float(np.percentile(latencies, 95)), 1) if latencies else None,
        warnings=list(_warnings(workspace, view, plan, unembedded)),
    )


def _time(time: int | None) -> str | None:
    return None if time is None else iso(time)


def _tiers(view: View, schemas: Counter[str]) -> dict[str, dict[str, int]]:
    events = Counter[str]()
    for segment, positions, _ in view.snapshot.split(view.rows):
        events[segment.ref.tier] += len(positions)
    return {tier: {"events": events[tier], "schemas": schemas[tier]} for tier in ("hot", "warm", "cold")}


def _warnings(workspace: Workspace, view: View, plan: schedule.Schedule, unembedded: int) -> Iterator[str]:
    snapshot, settings, now = view.snapshot, workspace.settings, workspace.now()
    if held := int((view.in_scope & view.admissions.held).sum()):
        yield f"{_events_are(held)} held; `deltacore review` lists them"
    if len(view.tainting):
        yield "some knowledge rests on rejected events, and is hidden until the next sleep"
    if alerts.count_pressing(view, now):
        yield "a canary was tripped this week; see `deltacore audit security`"
    if snapshot.manifest.pending:
        yield "an erasure has begun and is not finished; its events are hidden, and `deltacore sleep` finishes it"
    if schedule.model_changed(snapshot, settings):
        yield f"the stored vectors are from {snapshot.manifest.model}; `deltacore sleep` migrates them"
    if unembedded and settings.embedding.engine != "none":
        yield f"{_events_are(unembedded)} found by keyword only; `deltacore sleep` embeds them"
    if snapshot.manifest.slept.rolled_back:
        yield "the last sleep hurt recall, and was rolled back; `deltacore sleep --dry-run --phase all` says more"
    unslept = view.visible & (snapshot.columns.seq.whole > snapshot.manifest.slept.through_seq)
    waiting = snapshot.columns.recorded_at.whole[unslept]
    if len(waiting) and now - waiting.min() > settings.sleep.due_minutes * MINUTE + DAY:
        yield "events have waited over a day for a sleep; `deltacore init` prints the line for cron"
    if (plan.drift or 0) > settings.sleep.rem_drift:
        yield "new events are unlike the earlier ones, so a full sleep is due"
    if crowding := rulebook.crowding(view, settings.rules):
        yield crowding
    if any(rule.status == "review" for rule in rulebook.of(view)):
        yield "a learned rule contradicts a written one; `deltacore rule list` shows it, to approve or retire"
    if broken := len(deltas.causes(view).broken):
        yield f"{broken:,} links in `causes` made cycles, and are ignored; `deltacore show` names an event's"


def _events_are(number: int) -> str:
    return "1 event is" if number == 1 else f"{number:,} events are"
