from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import asdict

from deltacore_cli.commands import erasure_text, output
from deltacore_cli.commands.call import Call, argument, command, flag, group, option
from deltacore_cli.core import display
from deltacore_cli.core.scope import DEFAULT_PROJECT

if TYPE_CHECKING:
    from rich.tree import Tree

    from deltacore_cli.inspection.audit import LedgerEntry
    from deltacore_cli.inspection.changes import Change
    from deltacore_cli.inspection.lineage import Node
    from deltacore_cli.sleep.repair import CheckReport
    from deltacore_cli.trust.security import Incident

FOUND_A_PROBLEM = 4
_LATEST = 10
_INCIDENTS_SHOWN = 50
_CHANGES_SHOWN = 5  # of one entry
_IDS_SHOWN = 2  # of one change

audit = group(
    """Read the ledger and verify the store.

    With no subcommand, shows the latest ledger entries and the result of the quick check.

    \b
    Example:
      deltacore audit
    """
)


@audit.callback(invoke_without_command=True)
@command
def overview(call: Call, context: typer.Context) -> None:
    if context.invoked_subcommand:
        # Options given before the subcommand hold for it too.
        context.default_map = {context.invoked_subcommand: asdict(call)}
        return
    memory = call.open()
    report = memory.audit_check()
    readable = not any(problem.file in ("ledger", "manifest.json") for problem in report.problems)
    entries = memory.audit_log(limit=_LATEST) if readable else []
    if call.json:
        output.emit([report.to_dict() | {"entries": [entry.to_dict() for entry in entries]}])
    else:
        if entries:
            _draw_log(entries)
        _draw_check(call, report)
    raise typer.Exit(0 if report.ok else FOUND_A_PROBLEM)


@audit.command()
@command
def log(
    call: Call,
    limit: Annotated[int | None, option("Only the latest N entries.", "N", "-n", "--limit", min=1)] = None,
    operation: Annotated[
        list[str] | None, option("Only this operation, such as ingest or sleep; repeatable.", "NAME")
    ] = None,
    since: Annotated[str | None, option("Only from this time on; also an age, such as 7d.", "TIME")] = None,
    until: Annotated[str | None, option("Only up to this time.", "TIME")] = None,
) -> None:
    """List who did what to which memories, oldest first.

    The ledger itself holds only numbers. Names and ids are read from the memories, so those that are erased, or
    outside the scope, are not told. With --project, --agent or --user, only that scope's writes are listed.

    \b
    Example:
      deltacore audit log --operation certificate --since 30d
    """
    entries = call.open().audit_log(limit=limit, operation=operation, since=since, until=until)
    call.answer_list(entries, _draw_log, "No entry matches.")


@audit.command()
@command
def check(
    call: Call,
    deep: Annotated[bool, flag("--deep", "Also decode every file, and compare indexes with their events.")] = False,
    repair: Annotated[bool, flag("--repair", "Rebuild what is derived, and set other damaged files aside.")] = False,
) -> int:
    """Verify every checksum, the ledger's chain, and provenance.

    The exit code is 4 if a problem is found, or remains after the repair.

    \b
    Example:
      deltacore audit check --deep
    """
    report = call.open().audit_check(deep=deep, repair=repair)
    call.answer(report.to_dict(), lambda: _draw_check(call, report))
    return 0 if report.ok else FOUND_A_PROBLEM


@audit.command()
@command
def why(
    call: Call,
    id: Annotated[str, argument("A rule, a schema or an event.", "ID")],
    limit: Annotated[
        int | None, option("The latest N events of each; 10, or all with --json.", "N", "-n", "--limit", min=1)
    ] = None,
) -> None:
    """Trace a rule or schema to its events and their causes.

    \b
    Example:
      deltacore audit why s-5f1c09a7be42
    """
    root = call.open().audit_why(id, limit=limit or (None if call.json else _LATEST))
    call.answer(root.to_dict(), lambda: output.draw(_tree(root)))


@audit.command()
@command
def erasure(
    call: Call,
    subject: Annotated[str, argument("The name to look for, as `forget` would.", "SUBJECT")],
    alias: Annotated[list[str] | None, option("Another name for it; repeatable.", "TEXT")] = None,
) -> int:
    """Look for any trace of a subject.

    Every file is decoded, and recall is probed. The exit code is 4 if a trace is found, or a file cannot be read.

    \b
    Example:
      deltacore audit erasure alice --alias alice@example.com
    """
    findings = erasure_text.for_store(call.open().audit_erasure(subject, alias=alias), call.store)
    where = ", within this scope only" if findings.scoped else ""
    lines = [
        f"{findings.audit_result}: {display.count(findings.files_checked, 'file')} checked{where}.",
        *erasure_text.what_is_left(findings),
    ]
    call.answer(findings.to_dict(), lambda: output.say("\n".join(lines)))
    return FOUND_A_PROBLEM if findings.residue else 0


@audit.command()
@command
def certificate(
    call: Call, id: Annotated[str, argument("As `forget` printed it, or its entry's number.", "ID")]
) -> None:
    """Show a certificate of erasure, checked against the ledger.

    \b
    Example:
      deltacore audit certificate cert-42-9f2c1a7b
    """
    document = call.open().audit_certificate(id).to_dict()
    document["finish_command"] = erasure_text.with_store(document["finish_command"], call.store)
    call.answer(document, lambda: output.fields((name.replace("_", " "), value) for name, value in document.items()))


@audit.command()
@command
def security(call: Call) -> None:
    """List injections, and all else that was noticed.

    That is bursts, outliers, changed tools, blocked records, refused scopes, redactions and canary alerts.

    \b
    Example:
      deltacore audit security --json
    """
    call.answer_list(call.open().audit_security(), _draw_incidents, "Nothing has been noticed.")


@audit.command()
@command
def canaries(call: Call) -> None:
    """Show this store's decoy secrets, to watch for elsewhere.

    They open nothing. One that turns up in a log, a commit or a request came from a probe of this store.

    \b
    Example:
      deltacore audit canaries --json | jq -r .secret | grep -F -f - proxy.log
    """
    planted = call.open().audit_canaries()
    call.answer_list(planted, lambda listed: output.say("\n".join(canary.text for canary in listed)), "")


def _draw_incidents(incidents: Sequence[Incident]) -> None:
    rows = []
    for incident in incidents[-_INCIDENTS_SHOWN:]:
        origin = output.lines(output.cell(incident.id), output.cell(incident.source, "dim"))
        rows.append([display.minute(incident.ts), incident.kind, incident.count, incident.detail, origin])
    output.table(["when (UTC)", "kind", "count", "what", "id, source"], rows, wide=["what"])


def _tree(node: Node) -> Tree:
    from rich.tree import Tree

    label = output.cell(("because " if node.relation == "cause" else "") + display.brief(node.text))
    label.append_text(output.cell(f" → {display.brief(node.outcome, 80)}" if node.outcome else "", "yellow"))
    credit = "" if node.credit is None else f", credit {node.credit:+.2f}"
    tree = Tree(label.append_text(output.cell(f" ({node.kind} {node.id}{credit})", "dim")))
    if node.omitted:
        tree.add(output.cell(display.count(node.omitted, "earlier event"), "dim"))
    tree.children += map(_tree, node.children)
    return tree


def _draw_log(entries: Sequence[LedgerEntry]) -> None:
    rows = (
        [entry.number, display.minute(entry.ts), entry.operation, "\n".join(_what_happened(entry))] for entry in entries
    )
    output.table(["entry", "when (UTC)", "operation", "what"], rows, wide=["what"])


def _what_happened(entry: LedgerEntry) -> Iterator[str]:
    yield from map(_sentence, entry.changes[:_CHANGES_SHOWN])
    if len(entry.changes) > _CHANGES_SHOWN:
        yield f"and {len(entry.changes) - _CHANGES_SHOWN:,} more; --json prints all"
    told = ("events", "notes") if entry.changes else ()
    counts = {name: count for name, count in entry.counts.items() if name not in ("first_seq", "by_operator", *told)}
    if any(counts.values()):
        yield ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in counts.items() if count)


def _sentence(change: Change) -> str:
    who = display.reader(change.agent, change.user)
    if change.source not in (None, "local", change.agent):
        who = f"{who} (source {change.source})"
    ids = ", ".join(display.brief(id, 40) for id in change.ids[:_IDS_SHOWN])
    if change.count == 1:
        what = f"{change.kind} {ids}" if ids else f"a {change.kind}"
    else:
        kinds = {"memory": "memories", "entity": "entities"}.get(change.kind, f"{change.kind}s")
        what = f"{change.count:,} {kinds}: {ids}{', …' if change.count > _IDS_SHOWN else ''}"
    where = "" if change.project == DEFAULT_PROJECT else f"[{change.project}] "
    return f"{where}{who} {change.did} {what}"


def _draw_check(call: Call, report: CheckReport) -> None:
    for repair in report.repairs:
        output.say(f"{repair.file}: {repair.action}")
    for problem in report.problems:
        output.say(f"{problem.file}: {problem.problem}; {problem.remedy}")
    if report.ok and not call.quiet:
        output.say("The store is sound.")
