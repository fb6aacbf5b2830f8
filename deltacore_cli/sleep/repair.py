"""`audit check`: verifying a store and its models, and mending what can be derived again."""

from typing import Any

from deltacore_cli.core import settings
from deltacore_cli.core.errors import DeltaCoreError, ModelError
from deltacore_cli.core.results import Result
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.deriving import publishing
from deltacore_cli.erasure.finishing import finish_pending
from deltacore_cli.models import cache, hub, locations, specs
from store_format import ledger, manifest, recovery, settings_file, verify
from store_format.repair import Repair
from store_format.repair import repair as repair_store
from store_format.verify import Problem


class CheckReport(Result, frozen=True):
    problems: list[Problem]
    repairs: list[Repair]

    @property
    def ok(self) -> bool:
        return not self.problems

    def to_dict(self) -> dict[str, Any]:
        return {"ok": self.ok, **super().to_dict()}


def check(workspace: Workspace, *, deep: bool, repair: bool) -> CheckReport:
    problems, repairs = verify.check(workspace.root, deep=deep or repair), []
    if unusable := _settings_problems(workspace):
        return CheckReport(problems + unusable, [])
    if repair and any(problem.file == manifest.NAME for problem in problems):
        rebuilt, set_aside = recovery.rebuild_manifest(workspace.root, workspace.now())
        events = sum(ref.rows for ref in rebuilt.segments)
        action = f"written again, with {events:,} events; `deltacore sleep` embeds them and learns again"
        repairs.append(Repair(manifest.NAME, action))
        repairs += [
            Repair(path, f"set aside in {recovery.DAMAGED}/, as it is unreadable, replaced, or of no known segment")
            for path in set_aside
        ]
    if repair and (problems or workspace.store.snapshot().manifest.pending):
        with workspace.store.maintenance():
            had_knowledge = workspace.store.snapshot().manifest.knowledge
            repairs += (mended := repair_store(workspace.store, workspace.now()))
            finish_pending(workspace)
            if had_knowledge and any(mend.file != ledger.NAME for mend in mended):
                publish = publishing.renew(workspace, workspace.store.snapshot(), lambda _: True, lambda *_: None)
                with workspace.store.transaction(workspace.now()) as change:
                    publish(change)
                    change.commit("derive", {})
        problems = verify.check(workspace.root)
    of_models = _check_models(workspace, repair=repair)
    return CheckReport(problems + of_models.problems, repairs + of_models.repairs)


def _check_models(workspace: Workspace, *, repair: bool) -> CheckReport:
    """Hash the cached files of the store's models. One that has yet to be downloaded is no problem."""
    report = CheckReport([], [])
    embedding = workspace.settings.embedding
    used = [workspace.settings.recall.reranker] + ([] if embedding.engine == "none" else [embedding.model])
    pinned = filter(None, (specs.published(locations.identity(model)) for model in used))
    for path, sha256, renew in (kept for files in pinned for kept in cache.kept_files(files)):
        file = str(path)
        try:
            if not hub.is_damaged(path, sha256, afresh=True):
                continue
            if repair:
                renew()
                report.repairs.append(Repair(file, "downloaded again"))
            else:
                report.problems.append(Problem(file, hub.DAMAGE, hub.REMEDY))
        except ModelError as error:
            report.problems.append(Problem(file, "it is a model's file, and cannot be used", str(error)))
    return report


def _settings_problems(workspace: Workspace) -> list[Problem]:
    try:
        settings.parse(settings_file.read(workspace.root), workspace.root)
    except DeltaCoreError as error:
        return [Problem(settings_file.NAME, str(error), "nothing is repaired until it is mended")]
    return []
