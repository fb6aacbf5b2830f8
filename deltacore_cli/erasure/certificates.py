"""Certificates of erasure. Each is an entry of the ledger, so its hash is tied into the chain."""

from collections.abc import Sequence

from deltacore_cli.core.errors import NotFoundError, quote
from deltacore_cli.core.results import Result
from deltacore_cli.core.times import iso
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.erasure import remainders
from deltacore_cli.erasure.report import INCOMPLETE, RESULTS, SCOPE_CODES, VERIFIED, Findings
from deltacore_cli.erasure.target import Target
from store_format import details, ledger
from store_format.journal import Note
from store_format.ledger import Entry
from store_format.manifest import Erasure


class Certificate(Result, frozen=True, kw_only=True):
    certificate_id: str
    ts: str
    scope: str
    audit_result: str
    audit_hash: str
    events_erased: int
    related_events_kept: int
    personal_events_kept: int  # then, by this erasure
    personal_events_left: int  # of those, now
    finish_command: str | None
    doubtful_kept: int
    mentions_only: bool
    files_rewritten: int
    residue_count: int
    scoped: bool  # whether it covers one project, agent or user only
    until: str | None  # the last moment of an expiry
    by_retention: bool  # whether the retention setting asked for it
    requester: str | None  # from the journal, where it can be erased in its turn; the hash does not cover it


def issue(workspace: Workspace, erasure: Erasure, findings: Findings | None) -> Certificate:
    """End an erasure. The caller has swept its old files away."""
    number = erasure.number
    erasure = next(
        (pending for pending in workspace.store.snapshot().manifest.pending if pending.number == number), erasure
    )
    audit = {"audited": int(findings is not None), "residue": len(findings.residue) if findings else 0}
    counts = {"erasure": number, "files": 0, **erasure.counts, **audit}
    with workspace.store.transaction(workspace.now()) as change:
        change.set(pending=tuple(pending for pending in change.manifest.pending if pending.number != number))
        change.commit("certificate", counts)
    head = change.manifest.ledger
    return _certificate(workspace, Entry(head.entries, change.now, "certificate", counts, head.hash))


def find(workspace: Workspace, id: str) -> Certificate:
    return _certificate(workspace, _entry(workspace, id))


def left_by(workspace: Workspace, id: str) -> list[Note]:
    """The record of what an erasure kept."""
    return remainders.of_erasure(workspace.store.snapshot(), _entry(workspace, id).counts["erasure"])


def finish_command(workspace: Workspace, left: Sequence[Note]) -> str | None:
    """The command that erases what these records say is left. That of the latest takes in the earlier ones."""
    numbers = {int(note.target) for note in remainders.only(left, remainders.UNFINISHED)}
    entries = (entry for entry in reversed(_entries(workspace) if left else []) if entry.operation == "certificate")
    return next((_command(entry) for entry in entries if entry.counts["erasure"] in numbers), None)


def _command(entry: Entry) -> str:
    return f"deltacore forget --certificate {_id(entry)} --whole-episodes --yes"


def _entry(workspace: Workspace, id: str) -> Entry:
    for entry in _entries(workspace):
        if entry.operation == "certificate" and str(id) in (_id(entry), str(entry.number)):
            return entry
    raise NotFoundError(
        f"there is no certificate {quote(id)}; `deltacore audit log --operation certificate` lists them"
    )


def _entries(workspace: Workspace) -> list[Entry]:
    """Reading all of the ledger verifies its whole chain."""
    return list(ledger.read(workspace.root, workspace.store.snapshot().manifest.ledger))


def _id(entry: Entry) -> str:
    return f"cert-{entry.number}-{entry.hash[:8]}"


def _certificate(workspace: Workspace, entry: Entry) -> Certificate:
    counts, reader, snapshot = entry.counts, workspace.scope, workspace.store.snapshot()
    scope = next(name for name, code in SCOPE_CODES.items() if code == counts["scope"])
    requesters = (
        note.says(details.Requester).who
        for note in snapshot.notes_with("kind", "requester")
        if note.seq == counts["first_note"] and (not reader.given or reader.sees(note.owner))
    )
    personal, mentions_only = counts.get("personal_kept", 0), bool(counts.get("mentions_only"))
    audit_result = VERIFIED if counts["audited"] else RESULTS[scope]
    if counts["residue"] or (personal and not mentions_only):
        audit_result = INCOMPLETE
    left = remainders.rows(snapshot, remainders.of_erasure(snapshot, counts["erasure"]), Target(reader).sight(snapshot))
    return Certificate(
        certificate_id=_id(entry),
        ts=iso(entry.at),
        scope=scope,
        audit_result=audit_result,
        audit_hash=entry.hash,
        events_erased=counts["events_erased"],
        related_events_kept=counts["related_kept"],
        personal_events_kept=personal,
        personal_events_left=len(left),
        finish_command=_command(entry) if len(left) else None,
        doubtful_kept=counts.get("doubtful_kept", 0),
        mentions_only=mentions_only,
        files_rewritten=counts["files"],
        residue_count=counts["residue"],
        scoped=bool(counts["scoped"]),
        until=iso(counts["until"]) if "until" in counts else None,
        by_retention=bool(counts.get("by_retention")),
        requester=next(requesters, None),
    )
