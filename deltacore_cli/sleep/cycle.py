"""One sleep, from start to finish. It holds the maintenance lock, which stops no writer and no reader."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from msgspec.structs import replace

from deltacore_cli.core import admissions
from deltacore_cli.core.errors import ModelError, UsageError, quote
from deltacore_cli.core.workspace import Show, Workspace
from deltacore_cli.deriving import publishing
from deltacore_cli.deriving.publishing import Edition
from deltacore_cli.erasure.finishing import finish_pending
from deltacore_cli.intake import backlog
from deltacore_cli.models import choice
from deltacore_cli.news import telling
from deltacore_cli.schemas import uses
from deltacore_cli.sleep import expiry, language, rebuilding, regression, reporting, schedule, tiers, vectors
from deltacore_cli.sleep.report import SleepReport
from store_format import compaction, usage
from store_format.manifest import Slept
from store_format.snapshot import Snapshot
from store_format.usage import Tally

_PHASES = {"auto": [], "nrem": ["nrem"], "rem": ["rem"], "all": ["nrem", "rem"]}


def sleep(workspace: Workspace, phase: str, show: Show, *, if_due: bool, dry_run: bool) -> SleepReport:
    if (asked := str(phase).lower()) not in _PHASES:
        raise UsageError(f"phase must be one of {', '.join(_PHASES)}, not {quote(phase)}")

    def phases() -> list[str]:
        now = workspace.now()
        due = schedule.schedule(workspace.store.snapshot(), workspace.settings, now).due(now)
        wanted = _PHASES[asked] or due
        if if_due:
            return [name for name in wanted if name in due]
        return wanted or ["nrem"]

    if not (phases() or workspace.store.snapshot().manifest.pending or expiry.is_due(workspace)):
        return SleepReport(reason="no sleep is due", dry_run=dry_run)
    workspace.pool.connect()
    with nullcontext(True) if dry_run else workspace.store.maintenance(wait=not if_due) as held:
        if not held:
            return SleepReport(reason="other maintenance is running")
        if not dry_run:
            finish_pending(workspace)
        # First, so that nothing is embedded or learned only to be erased.
        expired = expiry.apply(workspace, show, dry_run=dry_run)
        model = language.suit_model(workspace, show, dry_run=dry_run) if asked != "nrem" and phases() else None
        # Another sleep may have run meanwhile, and a new model makes REM due.
        report = SleepReport(phases(), dry_run=dry_run, new_model=model, **expired._asdict())
        try:
            if report.phases:
                _Sleep(workspace, report, show).run()
        except backlog.ErasurePendingError:
            reason = "the sleep gave way to an erasure; the next goes on from here"
            return SleepReport(reason=reason, new_model=model, **expired._asdict())
        return report


class _Sleep:
    def __init__(self, workspace: Workspace, report: SleepReport, show: Show) -> None:
        self._workspace, self._store, self._settings = workspace, workspace.store, workspace.settings
        self._report, self._show, self._now = report, show, workspace.now()
        self._last = self._store.snapshot().manifest.slept
        self._rem = "rem" in report.phases

    def run(self) -> None:
        report, store = self._report, self._store
        settled = self._settled(store.snapshot())
        if settled and self._last.at == self._now and (not self._rem or self._last.rem_at == self._now):
            report.reason = "nothing has changed since the last sleep"
            return
        if not report.dry_run and self._tend_files():
            settled = False
        snapshot, queries = store.snapshot(), usage.read(store.root)
        used = [use for use in usage.since(queries, self._last.last_use) if use.seqs]
        tallies = uses.fold(usage.read_tallies(snapshot.tallies), used)
        slept = replace(
            self._last,
            at=self._now,
            rem_at=self._now if self._rem else self._last.rem_at,
            through_seq=snapshot.manifest.next_seq - 1,
            inputs=schedule.inputs(snapshot, self._settings),
            last_use=usage.mark(queries[-1]) if queries else 0,
        )
        is_new = snapshot.columns.seq.whole > self._last.through_seq
        report.events = int((reporting.counted_rows(snapshot, self._workspace.scope) & is_new).sum())
        if self._rem:
            self._rebuild_sample(snapshot)
        if self._rem or used or not settled or slept.inputs != self._last.inputs:
            self._learn(snapshot, tallies, slept, retally=bool(used))
        elif not report.dry_run:
            with store.transaction(self._now) as change:
                change.set(slept=slept)
                change.commit("sleep", {})
        if report.events:
            report.news = telling.headlines_after(self._workspace.view(), self._last.through_seq)
        if "nrem" in report.phases:
            self._move_tiers(tallies)

    def _settled(self, snapshot: Snapshot) -> bool:
        """Whether the last sleep's work still stands."""
        intact = snapshot.manifest.knowledge is not None and not snapshot.knowledge_damage
        pending = schedule.unembedded(snapshot, self._settings) or schedule.model_changed(snapshot, self._settings)
        return (
            (intact or self._last.rolled_back)
            and not pending
            and self._last.inputs == schedule.inputs(snapshot, self._settings)
        )

    def _tend_files(self) -> bool:
        """Embed, merge and mend. Returns whether any vector changed."""
        workspace, store, report, mended = self._workspace, self._store, self._report, 0
        embedder = choice.configured_embedder(workspace) if self._rem else choice.embedder(workspace, store.snapshot())
        with self._trying_the_model():
            if embedder:
                report.embedded = vectors.fill(workspace, embedder, self._now, self._show)
        self._show("Merging files", 0, None)
        compaction.compact(store, self._now)
        with self._trying_the_model():
            if embedder and self._rem:
                settings, turn = self._settings, self._last.number
                drift, mended = vectors.mend(store, embedder, workspace.pool, settings, turn, self._now, self._show)
                report.checks |= {"vector_drift": drift, "segments_reembedded": mended}
        return bool(mended or report.embedded)

    @contextmanager
    def _trying_the_model(self) -> Iterator[None]:
        try:
            yield
        except ModelError as error:
            self._workspace.warn(f"vectors were left as they are: {error}")

    def _rebuild_sample(self, snapshot: Snapshot) -> None:
        rebuilt, diverged = rebuilding.diverged(snapshot, self._settings.sleep, self._last.number)
        self._report.checks["schemas_rebuilt"] = rebuilt
        self._report.diverged = [schema.id for schema in diverged if self._workspace.scope.sees(schema.owner)]

    def _learn(self, snapshot: Snapshot, tallies: list[Tally], slept: Slept, *, retally: bool) -> None:
        workspace, report = self._workspace, self._report
        # What REM derives is kept current by every later sleep, so that the schedule of phases leaves no mark.
        rem = slept.rem_at is not None
        edition = publishing.prepare(workspace, snapshot, tallies, self._show, rem=rem, every_owner=self._rem)
        edition = self._tested(edition)
        reporting.describe(report, edition, workspace.scope)
        if report.dry_run:
            return
        self._show("Publishing", 0, None)
        knowledge = edition.write(workspace, lambda _: True, self._now)
        tallied = usage.write_tallies(workspace.root, tallies) if retally else snapshot.manifest.tallies
        segments = edition.write_features(workspace)
        with self._store.transaction(self._now) as change:
            backlog.give_way(self._store)  # what was begun before an erasure is never published after it
            slept = replace(slept, number=slept.number + 1, rolled_back=report.rolled_back)
            change.swap(segments)
            change.set(knowledge=knowledge, tallies=tallied, slept=slept)
            counts = {
                "schemas": len(edition.knowledge_index),
                "cycles_broken": edition.derived.cycles_broken,
                "tools_changed": edition.derived.tools_changed,
            }
            change.commit("sleep", counts | {"rolled_back": int(report.rolled_back)})

    def _tested(self, edition: Edition) -> Edition:
        """The edition, less the new knowledge of any owner whose recall it hurts."""
        self._show("Testing recall", 0, None)
        snapshot, report, learned_from = edition.snapshot, self._report, edition.extracted.rows
        trial = regression.trial(
            snapshot, learned_from, edition.renewed, edition.knowledge_index, self._settings, self._now
        )
        report.checks |= {"ripple": trial.ripple, "precision_before": trial.before, "precision_after": trial.after}
        # What is tainted must go, whatever it costs.
        if not len(trial.harmed) or admissions.of(snapshot).tainting.any():
            return edition
        report.rolled_back = True
        report.reason = (
            f"with the new knowledge, probes found {trial.after:.0%} of their events, against {trial.before:.0%} "
            "with the old; see the settings under sleep, routers and recall"
        )
        return edition.without(trial.harmed)

    def _move_tiers(self, tallies: list[Tally]) -> None:
        snapshot, report = self._store.snapshot(), self._report
        moves, counted = (
            tiers.due(snapshot, tallies, self._settings, self._now),
            reporting.counted_rows(snapshot, self._workspace.scope),
        )
        for segment, offset in zip(snapshot.segments, snapshot.offsets, strict=False):
            moved = int(counted[offset : offset + segment.ref.rows].sum())
            if moves.get(segment) == "cold":
                report.archived += moved
            elif moves.get(segment) == "warm":
                report.restored += moved
        if not report.dry_run:
            self._show("Archiving", 0, None)
            tiers.move(self._store, moves, self._now)
