"""`setup`: changes to a host's settings are planned in memory, and then shown or applied."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from operator import attrgetter
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from deltacore_cli.core import extras
from deltacore_cli.core.bounds import Time
from deltacore_cli.core.errors import DeltaCoreError, MissingExtraError, quote
from deltacore_cli.core.results import Result
from deltacore_cli.core.scope import Scope
from deltacore_cli.core.workspace import Show
from deltacore_cli.engine import DeltaCore
from deltacore_cli.intake.report import Ack, IngestReport
from deltacore_cli.readers.source import check_readable
from deltacore_cli.serving.hosts import catalogue
from deltacore_cli.serving.hosts.documents import SettingsError
from deltacore_cli.serving.hosts.entries import SERVER, Entries, overlapping
from deltacore_cli.serving.hosts.invocations import Invocation
from store_format import location


class Change(Struct, frozen=True):
    file: str
    diff: str


class SetupReport(Result, frozen=True, kw_only=True):
    host: str
    dry_run: bool
    changes: list[Change]
    store: str | None = None
    store_created: bool = False  # or would be
    transcripts: int = 0
    events_imported: int = 0
    warnings: list[str] = []
    next_step: str | None = None


def setup(
    host: str,
    *,
    store: str | os.PathLike[str] | None = None,
    project: str | None = None,
    agent: str | None = None,
    user: str | None = None,
    now: Time | None = None,
    dry_run: bool = False,
    defer_embedding: bool = False,
    on_progress: Show | None = None,
) -> SetupReport:
    """Give a coding agent a memory: a store, hooks, the MCP server, and its past transcripts.

    The store and any part of the scope that is not given stay as an earlier setup had them.
    """
    entries = Entries(catalogue.named(host))
    given = {"--project": project, "--agent": agent, "--user": user}
    _check_replaceable(entries, given | {"--store": store})
    options = entries.scope_options() | {name: value for name, value in given.items() if value is not None}
    scope = Scope(options.get("--project"), options.get("--agent"), options.get("--user"))
    path, exists = _choose_store(store, options.get("--store"))
    warnings = list(_add(entries, options | {"--store": str(path)}))
    transcripts = entries.host.past_transcripts()
    plan = SetupReport(
        host=entries.host.name,
        dry_run=dry_run,
        changes=_changes(entries),
        store=str(path),
        store_created=not exists,
        transcripts=len(transcripts),
        warnings=warnings,
    )
    if dry_run:
        return plan

    # The store comes first, as a running host may call the hook as soon as that is in its settings.
    whole = DeltaCore(path, now=now, create=True, on_warning=warnings.append)
    whole.monitor()  # an existing store must open
    entries.save()
    memory = whole.scoped(project=scope.given_project, agent=scope.agent, user=scope.user)
    if not entries.host.transcripts_have_ids:
        transcripts = [path for path in transcripts if not _has_session(memory, path)]
    imported = _import(memory, entries.host.name, transcripts, warnings, on_progress, defer=defer_embedding)
    next_step = entries.host.last_step if plan.changes else None
    return replace(plan, events_imported=imported.accepted, warnings=warnings, next_step=next_step)


def remove(host: str, *, dry_run: bool = False) -> SetupReport:
    """Take the hooks and the MCP server out of a host's settings. The store is kept."""
    entries = Entries(catalogue.named(host))
    store = entries.scope_options().get("--store")
    entries.remove_hooks()
    entries.remove_server()
    plan = SetupReport(host=entries.host.name, dry_run=dry_run, changes=_changes(entries), store=store)
    if not dry_run:
        entries.save()
    return plan


def _check_replaceable(entries: Entries, given: Mapping[str, object]) -> None:
    """`setup` writes one plain command with one store and scope, which cannot stand for every hand-written one."""
    if lines := entries.wrapped_hooks():
        cause = f"{entries.hooks_file.path} runs the hook within the command {quote(lines[0])}, so it would run twice"
        raise SettingsError(f"{cause}; keep your hooks as they are, or take that one out first")
    for option in entries.varying_options():
        if given.get(option.name) is None:
            cause = f"{option.file} has `{option.name} {option.value}`, which depends on the session"
            raise SettingsError(f"{cause}; keep it as it is, or give {option.name} to use one for all sessions")


def _changes(entries: Entries) -> list[Change]:
    """Raises if any of them cannot be made, so that none is made alone."""
    for document in entries.edited():
        document.check_writable()
    return [Change(str(document.path), document.diff()) for document in entries.edited()]


def _choose_store(given: str | os.PathLike[str] | None, present: str | None) -> tuple[Path, bool]:
    """The first of: the one given, this host's, another host's, the one around here, and ~/.deltacore."""
    if chosen := given or os.environ.get("DELTACORE_STORE") or present or _store_of_any_host():
        return location.locate(chosen)
    nearby, exists = location.locate(None)
    return (nearby, True) if exists else location.locate(Path.home() / location.DEFAULT_NAME)


def _store_of_any_host() -> str | None:
    for host in catalogue.every():
        with suppress(SettingsError):  # that is for its own setup, or `doctor`, to report
            if store := Entries(host).scope_options().get("--store"):
                return store
    return None


def _add(entries: Entries, options: dict[str, str]) -> Iterator[str]:
    """Yields warnings. An entry keeps the options that are its alone, such as --timeout or --allow-forget."""
    host, hooks, server = entries.host, entries.hooks(), entries.server()
    hook_options = (hooks[0].invocation.options if hooks else {}) | {"--host": host.name} | options
    entries.put_hooks(Invocation.of_this_installation("hook", hook_options))
    with suppress(SettingsError):  # a project's settings are not ours to mend
        for path in overlapping(host, Path.cwd()):
            yield f"{path} runs `deltacore hook` too; take it out there, or prompts are stored twice"
    try:
        extras.require("mcp", "the MCP server was left out: it")
    except MissingExtraError as error:
        yield f"{error}, and then `deltacore setup {host.name}` again"
        return
    if entries.has_foreign_server():
        yield f"your own MCP server `{SERVER}` in {host.servers.path} was left as it is"
        return
    server_options = {"--source": f"{host.name}-mcp"} | (server.options if server else {}) | options
    entries.put_server(Invocation.of_this_installation("mcp", server_options))


def _has_session(memory: DeltaCore, transcript: Path) -> bool:
    session = transcript.parents[1].name if transcript.parent.name == "subagents" else transcript.stem
    return bool(memory.query(episode=session, k=1).results)


def _import(
    memory: DeltaCore, source: str, transcripts: Sequence[Path], warnings: list[str], show: Show | None, *, defer: bool
) -> IngestReport:
    """A file that cannot be read costs no other."""
    readable = []
    for path in transcripts:
        try:
            check_readable(path)
            readable.append(path)
        except DeltaCoreError as error:
            warnings.append(f"{path} was not imported: {error}")
    refused, first = Counter[str | None](), dict[str | None, Ack]()

    def on_ack(acks: list[Ack]) -> None:
        for ack in filter(attrgetter("error"), acks):
            refused[ack.input] += 1
            first.setdefault(ack.input, ack)

    report = memory.ingest_files(*readable, source=source, defer_embedding=defer, on_ack=on_ack, on_progress=show)
    for name, ack in first.items():
        warnings.append(f"{name}: {refused[name]} left out, the first on line {ack.line}: {ack.error}")
    return report
