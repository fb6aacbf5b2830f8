"""One erasure, from the request to the certificate."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace

from deltacore_cli.erasure import certificates, planning, residue, sums
from deltacore_cli.erasure.finishing import finish
from deltacore_cli.erasure.planning import Plan
from deltacore_cli.erasure.report import DRY_RUN, INCOMPLETE, NO_MATCH, RESULTS, ErasureReport, Findings
from deltacore_cli.erasure.target import Target
from deltacore_cli.errors import UsageError, quote
from deltacore_cli.sleep.vectors import Show
from deltacore_cli.workspace import Workspace
from store_format.journal import Note
from store_format.manifest import Erasure


@dataclass(frozen=True)
class Request:
    target: Target
    scope: str
    whole_episodes: bool
    requester: str | None

    def __post_init__(self) -> None:
        if self.scope not in RESULTS:
            raise UsageError(f"scope must be one of {', '.join(RESULTS)}, not {quote(self.scope)}")


def forget(workspace: Workspace, request: Request, show: Show, *, dry_run: bool) -> ErasureReport:
    store, target = workspace.store, request.target
    show("Searching", 0, None)
    found = planning.plan(store.snapshot(), target, whole_episodes=request.whole_episodes)
    found = planning.plan(store.snapshot(), target, whole_episodes=request.whole_episodes, earlier=found)
    if request.scope == "schemas-only":
        found = replace(found, notes=[note for note in found.notes if note.kind in ("schema", "sums", "rule")])
    report = ErasureReport(
        audit_result=DRY_RUN if len(found.rows) or found.notes else NO_MATCH,
        events_matched=len(found.rows),
        notes_matched=len(found.notes),
        related_events_kept=len(found.related),
        residue=found.unreadable,
    )
    if dry_run:
        return replace(
            report,
            episodes=planning.episodes(found),
            samples=planning.samples(found),
            suggested_aliases=planning.aliases(found, target),
        )

    number = None if report.audit_result == NO_MATCH else _begin(workspace, request, found)
    show("Waiting for other maintenance", 0, None)
    with store.maintenance():
        finish(workspace, show, number)
        findings = (
            Findings(audit_result=INCOMPLETE, residue=found.unreadable, files_checked=0) if found.unreadable else None
        )
        if request.scope == "verified":
            show("Verifying", 0, None)
            findings = residue.look(workspace, target)
        report = replace(report, residue=findings.residue if findings else [])
        if number is None:
            return replace(report, audit_result=INCOMPLETE if report.residue else NO_MATCH)
        certificate = certificates.issue(workspace, number, findings)
    if len(found.related) and request.scope != "schemas-only":
        workspace.warn(
            f"{len(found.related):,} other events of the same episodes were kept, and may describe the subject "
            "without naming it; `forget --episode` erases an episode whole"
        )
    shared = ("certificate_id", "audit_result", "audit_hash", "events_erased", "files_rewritten")
    return replace(report, **{name: getattr(certificate, name) for name in shared})


def _begin(workspace: Workspace, request: Request, found: Plan) -> int:
    """Commit the erasure as pending. From here on its events are hidden, and nothing more needs the subject's name."""
    seqs, now = found.snapshot.values("seq", found.rows).tolist(), workspace.now()
    notes = list(_notes(workspace, request, found, now))
    with workspace.store.transaction(now) as change:
        number = change.manifest.ledger.entries + 1
        erasure = Erasure(number, request.scope, seqs, [note.seq for note in found.notes])
        change.set(pending=(*change.manifest.pending, erasure))
        if notes:
            change.add_notes([note._replace(target=note.target or str(number)) for note in notes])
        erased = 0 if request.scope == "schemas-only" else len(seqs)
        change.commit(
            "forget",
            {"scope": list(RESULTS).index(request.scope), "events_erased": erased, "related_kept": len(found.related)},
        )
    return number


def _notes(workspace: Workspace, request: Request, found: Plan, now: int) -> Iterator[Note]:
    target, scope = request.target, workspace.scope
    if request.requester:
        who = request.requester.encode(errors="replace").decode()
        who = "the subject" if target.matcher and target.matcher.found_in(who) else who
        note = Note(
            0, "requester", now, scope.project, scope.agent, detail=json.dumps({"who": who}, ensure_ascii=False)
        )
        if not target.names_note(note):
            yield note
    if request.scope == "events-only":
        yield from sums.notes(found, target, workspace.settings.erasure, now)
    if request.scope == "schemas-only":
        ids: dict[tuple[str, str | None], list[str]] = {}
        for event in found.snapshot.events(found.rows):
            ids.setdefault((event.project, event.agent), []).append(event.id)
        yield from (
            Note(0, "unlearn", now, *owner, detail=json.dumps({"ids": own}, ensure_ascii=False))
            for owner, own in ids.items()
        )
