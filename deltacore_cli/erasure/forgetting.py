"""One erasure, from the request to the certificate."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from deltacore_cli.erasure import certificates, planning, residue, sums
from deltacore_cli.erasure.finishing import finish
from deltacore_cli.erasure.planning import Plan
from deltacore_cli.erasure.report import DRY_RUN, INCOMPLETE, NO_MATCH, RESULTS, SCOPE_CODES, ErasureReport, Findings
from deltacore_cli.erasure.target import Target
from deltacore_cli.errors import UsageError, quote
from deltacore_cli.workspace import Show, Workspace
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
    if not dry_run:
        workspace.pool.connect()
    show("Searching", 0, None)
    found = planning.plan(store.snapshot(), target, whole_episodes=request.whole_episodes)
    found = planning.plan(store.snapshot(), target, whole_episodes=request.whole_episodes, earlier=found)
    if request.scope == "schemas-only":
        found = replace(found, notes=[note for note in found.notes if note.kind in ("schema", "sums", "rule")])
    matched = bool(len(found.rows) or found.notes)
    outline = partial(
        ErasureReport,
        events_matched=len(found.rows),
        notes_matched=len(found.notes),
        related_events_kept=len(found.related),
        scoped=target.scope.given,
    )
    if dry_run:
        return outline(
            audit_result=DRY_RUN if matched else INCOMPLETE if found.unreadable else NO_MATCH,
            residue=found.unreadable,
            episodes=planning.episodes(found),
            samples=planning.samples(found),
            suggested_aliases=planning.aliases(found, target),
        )

    erasure = _begin(workspace, request, found) if matched else None
    show("Waiting for other maintenance", 0, None)
    with store.maintenance():
        finish(workspace, show, erasure.number if erasure else None)
        findings = (
            Findings(audit_result=INCOMPLETE, residue=found.unreadable, files_checked=0) if found.unreadable else None
        )
        if request.scope == "verified":
            show("Verifying", 0, None)
            findings = residue.look(workspace, target)
        left = findings.residue if findings else []
        if erasure is None:
            return outline(audit_result=INCOMPLETE if left else NO_MATCH, residue=left)
        certificate = certificates.issue(workspace, erasure, findings)
    _warn(workspace, request, found)
    return outline(
        certificate_id=certificate.certificate_id,
        audit_result=certificate.audit_result,
        audit_hash=certificate.audit_hash,
        events_erased=certificate.events_erased,
        files_rewritten=certificate.files_rewritten,
        residue=left,
    )


def _begin(workspace: Workspace, request: Request, found: Plan) -> Erasure:
    """Commit the erasure as pending. From here on its events are hidden, and nothing more needs the subject's name."""
    seqs, now = found.snapshot.values("seq", found.rows).tolist(), workspace.now()
    notes = list(_notes(workspace, request, found, now))
    with workspace.store.transaction(now) as change:
        counts = {
            "scope": SCOPE_CODES[request.scope],
            "scoped": int(request.target.scope.given),
            "events_erased": 0 if request.scope == "schemas-only" else len(seqs),
            "related_kept": len(found.related),
            "first_note": change.manifest.next_seq if notes else 0,
        }
        erasure = Erasure(
            change.manifest.ledger.entries + 1, request.scope, seqs, [note.seq for note in found.notes], counts
        )
        # The same again, after a crash, takes the place of the first.
        others = (
            each
            for each in change.manifest.pending
            if replace(each, number=0, counts={}) != replace(erasure, number=0, counts={})
        )
        change.set(pending=(*others, erasure))
        if notes:
            change.add_notes([note._replace(target=note.target or str(erasure.number)) for note in notes])
        change.commit("forget", {"events": len(seqs), "notes": len(found.notes)})
    return erasure


def _warn(workspace: Workspace, request: Request, found: Plan) -> None:
    if len(found.related) and request.scope != "schemas-only":
        workspace.warn(
            f"{len(found.related):,} other events of the same episodes were kept, and may describe the subject "
            "without naming it; `forget --episode` erases an episode whole"
        )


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
