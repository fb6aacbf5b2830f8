"""One erasure, from the request to the certificate."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import nullcontext, suppress

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from deltacore_cli.core.errors import UsageError, quote
from deltacore_cli.core.times import iso
from deltacore_cli.core.workspace import Show, Workspace
from deltacore_cli.erasure import certificates, noised_sums, planning, remainders, residue, successors
from deltacore_cli.erasure.finishing import finish
from deltacore_cli.erasure.matching import Doubt, Place
from deltacore_cli.erasure.mentions import Search
from deltacore_cli.erasure.planning import Plan
from deltacore_cli.erasure.remainders import Left
from deltacore_cli.erasure.report import (
    DRY_RUN,
    INCOMPLETE,
    NO_MATCH,
    RESULTS,
    SCOPE_CODES,
    ErasureReport,
    Findings,
    Residue,
    scope_name,
)
from deltacore_cli.erasure.target import Target
from store_format import details
from store_format.journal import Note
from store_format.manifest import Erasure
from store_format.owners import Owner


class Request(Struct, frozen=True):
    target: Target
    scope: str = "verified"
    whole_episodes: bool = False
    mentions_only: bool = False
    requester: str | None = None
    by_retention: bool = False  # a sleep asks, and holds the maintenance lock

    @classmethod
    def of(
        cls, target: Target, scope: str, whole_episodes: bool, mentions_only: bool, requester: str | None
    ) -> "Request":
        if (name := scope_name(str(scope))) not in RESULTS:
            raise UsageError(f"scope must be one of {', '.join(RESULTS)}, not {quote(scope)}")
        if mentions_only and (whole_episodes or not target.recorded_as):
            raise UsageError("--mentions-only goes with a SUBJECT or --user, and not with --whole-episodes")
        if target.certificate is not None and not whole_episodes:
            raise UsageError("--certificate erases the rest of the subject's episodes; say so with --whole-episodes")
        return cls(target, name, whole_episodes, mentions_only, requester)


def forget(workspace: Workspace, request: Request, show: Show, *, dry_run: bool) -> ErasureReport:
    store, search = workspace.store, Search()
    if not dry_run:
        workspace.pool.connect()
    show("Searching", 0, None)
    plan = plan_for(workspace, request, search)
    if store.snapshot() is not plan.snapshot:  # the second search reads only what has arrived meanwhile
        plan = plan_for(workspace, request, search)
    matched = bool(len(plan.rows) or plan.notes or _accepted(request, plan))
    unreadable = list(search.unreadable.values())
    report = ErasureReport(
        audit_result=DRY_RUN if matched else NO_MATCH,
        events_matched=len(plan.rows),
        notes_matched=len(plan.notes),
        related_events_kept=len(plan.related),
        personal_events_kept=len(plan.personal),
        uncertain_episodes=planning.uncertain_episodes(plan),
        doubtful=plan.doubtful,
        scoped=request.target.scope.given,
        residue=unreadable,
    )
    if (until := request.target.until) is not None:
        later = int(request.target.reach(plan.snapshot).sum()) - len(plan.rows)
        report = replace(report, until=iso(until), later_events=later)
    if dry_run and matched:
        episodes, samples, aliases = planning.episodes(plan), planning.samples(plan), planning.aliases(plan)
        return replace(report, episodes=episodes, samples=samples, suggested_aliases=aliases)
    if dry_run:
        return _concluded(workspace, request, report)

    erasure = _begin(workspace, request, plan) if matched else None
    show("Waiting for other maintenance", 0, None)
    with nullcontext() if request.by_retention else store.maintenance():
        finish(workspace, show, erasure.number if erasure else None)
        findings = Findings(audit_result=INCOMPLETE, residue=unreadable, files_checked=0) if unreadable else None
        if request.scope == "verified":
            show("Verifying", 0, None)
            findings = residue.look(workspace, plan.subject, search, erasure.events if erasure else ())
        certificate = certificates.issue(workspace, erasure, findings) if erasure else None
    if findings:
        unread = [doubt for doubt in findings.doubtful if doubt.reason == Doubt.UNREAD]
        report = replace(report, residue=findings.residue, doubtful=[*unread, *report.doubtful])
    if certificate:
        report = replace(
            report,
            certificate_id=certificate.certificate_id,
            audit_result=certificate.audit_result,
            audit_hash=certificate.audit_hash,
            events_erased=certificate.events_erased,
            files_rewritten=certificate.files_rewritten,
            finish_command=certificate.finish_command,
        )
        _warn(workspace, request, plan, certificate.certificate_id)
    return _concluded(workspace, request, report)


def plan_for(workspace: Workspace, request: Request, search: Search) -> Plan:
    snapshot, left = workspace.store.snapshot(), _left(workspace, request.target)
    plan = planning.make(
        snapshot,
        request.target,
        search,
        left,
        whole_episodes=request.whole_episodes,
        mentions_only=request.mentions_only,
    )
    if request.scope != "schemas-only":
        return plan
    notes = [note for note in plan.notes if note.kind in ("schema", "sums", "rule")]
    return replace(plan, notes=notes, personal=plan.personal[:0], uncertain=plan.uncertain[:0])


def _left(workspace: Workspace, target: Target) -> list[Note]:
    if target.certificate is None:
        return remainders.of_subject(workspace.store.snapshot(), target.recorded_as)
    return certificates.left_by(workspace, target.certificate)


def _accepted(request: Request, plan: Plan) -> list[Note]:
    """The records of earlier, incomplete erasures that `--mentions-only` settles: those wholly within its scope."""
    if not (request.mentions_only and len(plan.personal)):
        return []
    snapshot, target = plan.snapshot, request.target
    beyond = np.ones(len(snapshot), bool)
    beyond[plan.personal] = beyond[plan.rows] = False
    earlier = remainders.only(remainders.of_subject(snapshot, target.recorded_as), remainders.UNFINISHED)
    return [note for note in earlier if not len(remainders.rows(snapshot, [note], beyond))]


def _concluded(workspace: Workspace, request: Request, report: ErasureReport) -> ErasureReport:
    """Personal details that stay are residue, unless the caller has accepted them."""
    if report.personal_events_kept and not request.mentions_only:
        command = report.finish_command or certificates.finish_command(workspace, _left(workspace, request.target))
        uncertain = sum(episode.count for episode in report.uncertain_episodes)
        left = Residue.of_personal_events(report.personal_events_kept, uncertain)
        report = replace(report, residue=[*report.residue, left], finish_command=command)
    return replace(report, audit_result=INCOMPLETE) if report.residue else report


def _begin(workspace: Workspace, request: Request, plan: Plan) -> Erasure:
    """Commit the erasure as pending. From here on its events are hidden, and nothing more needs the subject's name."""
    snapshot, now = plan.snapshot, workspace.now()
    seqs, named = (snapshot.columns.seq[rows].tolist() for rows in (plan.rows, plan.named))
    succession = successors.of(snapshot, plan.subject, plan.notes)
    old_notes = sorted({note.seq for note in (*plan.notes, *succession.old, *_accepted(request, plan))})
    notes = [*_requester(request, plan, now), *_what_stays(workspace, request, plan, now), *succession.new]
    with workspace.store.transaction(now) as change:
        counts = {
            "scope": SCOPE_CODES[request.scope],
            "scoped": int(request.target.scope.given),
            "events_erased": 0 if request.scope == "schemas-only" else len(seqs),
            "related_kept": len(plan.related),
            "personal_kept": len(plan.personal),
            "doubtful_kept": sum(doubt.count for doubt in plan.doubtful),
            "mentions_only": int(request.mentions_only),
            "first_note": change.manifest.next_seq if notes else 0,
        }
        if request.target.until is not None:
            counts |= {"until": request.target.until, "by_retention": int(request.by_retention)}
        erasure = Erasure(change.manifest.ledger.entries + 1, request.scope, seqs, old_notes, counts, named)
        # The same again, after a crash, takes the place of the first.
        others = (pending for pending in change.manifest.pending if not _same_work(pending, erasure))
        change.set(pending=(*others, erasure))
        if notes:
            change.add_notes([note._replace(target=note.target or str(erasure.number)) for note in notes])
        change.commit("forget", {"events": len(seqs), "notes": len(plan.notes)})
    return erasure


def _same_work(one: Erasure, other: Erasure) -> bool:
    return replace(one, number=0, counts={}) == replace(other, number=0, counts={})


def _warn(workspace: Workspace, request: Request, plan: Plan, certificate: str) -> None:
    is_told = len(plan.personal) and not request.mentions_only
    has_subject = request.target.until is None
    if has_subject and len(plan.related) and not (is_told or request.whole_episodes or request.scope == "schemas-only"):
        workspace.warn(
            f"{len(plan.related):,} other events of the same episodes were kept, and may describe the subject "
            f"without naming it; `forget --certificate {certificate} --whole-episodes` erases them"
        )


def _requester(request: Request, plan: Plan, now: int) -> Iterator[Note]:
    target, subject = request.target, plan.subject
    owner = target.scope.owner._replace(user=None) if target.whole_user else target.scope.owner
    if request.requester and not subject.is_owner(owner):
        who = request.requester.encode(errors="replace").decode()
        is_the_user = target.whole_user and str(target.scope.user) in who
        if is_the_user or subject.match(owner, [(who, Place.PERSON)]):
            who = "the subject"
        yield Note(kind="requester", at=now, detail=details.Requester(who=who).encode(), **owner._asdict())


def _remainders(request: Request, plan: Plan, now: int) -> Iterator[Note]:
    """The subject's hash is kept only while the erasure is incomplete, or while the word is in the store anyway."""
    target, related = plan.subject.target, np.setdiff1d(plan.related, plan.personal)
    names = () if request.mentions_only else [*target.recorded_as, *plan.subject.names]
    records = [
        (Left.PERSONAL, np.setdiff1d(plan.personal, plan.uncertain), names),
        (Left.UNCERTAIN, plan.uncertain, names),
        (Left.RELATED if len(plan.personal) else Left.REST, related, ()),
    ]
    if target.owners:
        records.append((Left.DOUBTFUL, plan.doubtful_rows, sorted(target.owners)))
    for left, rows, known_as in records:
        if len(rows):
            yield remainders.record(left, plan.snapshot.columns.seq[rows].tolist(), known_as, now)


def _what_stays(workspace: Workspace, request: Request, plan: Plan, now: int) -> Iterator[Note]:
    if request.scope != "schemas-only" and request.target.until is None:
        yield from _remainders(request, plan, now)
    if request.scope == "events-only":
        with suppress(Exception):  # the sums are derived, and no failure in deriving may block an erasure
            yield from list(noised_sums.notes(plan, workspace.settings.erasure, now))
    if request.scope == "schemas-only":
        ids: dict[Owner, list[str]] = defaultdict(list)
        for event in plan.snapshot.events(plan.rows):
            ids[event.owner].append(event.id)
        for owner, unlearned in ids.items():
            yield Note(kind="unlearn", at=now, detail=details.Unlearning(ids=unlearned).encode(), **owner._asdict())
