"""DeltaCore: the facade that every front end calls. Each method hands its work to one stage."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any, BinaryIO

from deltacore_cli import documents
from deltacore_cli.errors import UsageError
from deltacore_cli.scope import Scope
from deltacore_cli.settings import Settings, Value
from deltacore_cli.times import Calendar
from deltacore_cli.workspace import Workspace, read_clock
from store_format import location
from store_format.errors import StoreError
from store_format.store import Store

if TYPE_CHECKING:
    from threading import Event

    from deltacore_cli.inspection.audit import CheckReport, LedgerEntry
    from deltacore_cli.inspection.monitor import Status
    from deltacore_cli.intake.report import Ack, IngestReport
    from deltacore_cli.recall.packet import Packet

Time = str | float | date
Input = str | os.PathLike[str] | BinaryIO


class DeltaCore:
    """One store, seen from one scope. It holds no lock between calls, and sees other writers at once.

    `store` is found as the command finds it. `now` is a time, or a function that gives one. Warnings go to
    `on_warning`, or else to Python's `warnings`.
    """

    def __init__(
        self,
        store: str | os.PathLike[str] | None = None,
        *,
        project: str | None = None,
        agent: str | None = None,
        now: Time | Callable[[], Time] | None = None,
        create: bool = False,
        on_warning: Callable[[str], None] | None = None,
    ) -> None:
        scope = Scope(project, agent)
        self.path, found = location.locate(store)
        if not found and not create:
            raise StoreError(f"there is no store at {self.path}; make one with `deltacore init`, or give --store")
        self.created = create and Store.create(self.path, Settings().toml(), read_clock(now, Calendar()))
        self._workspace = Workspace(self.path, scope, now, on_warning)

    def ingest(
        self,
        events: Mapping[str, Any] | Iterable[Mapping[str, Any]],
        *,
        defer_embedding: bool = False,
        keep_repeats: bool = False,
        episode: str | None = None,
        source: str | None = None,
        entity: str | None = None,
        actor: str | None = None,
        on_ack: Callable[[list[Ack]], None] | None = None,
    ) -> IngestReport:
        """Store one event or many. A bad one is counted and named in the report, and the rest are kept."""
        from deltacore_cli.intake.pipeline import Defaults, Options, Pipeline

        if isinstance(events, str | bytes | os.PathLike):
            raise UsageError("ingest takes events as dictionaries; for a file, call ingest_files")
        options = Options(defer_embedding, keep_repeats, Defaults(episode, source, entity, actor), on_ack)
        pipeline = Pipeline(self._workspace, options)
        pipeline.read_objects([events] if isinstance(events, Mapping) else events)
        return pipeline.report

    def ingest_files(
        self,
        *inputs: Input,
        format: str = "auto",
        encoding: str | None = None,
        defer_embedding: bool = False,
        keep_repeats: bool | None = None,
        episode: str | None = None,
        source: str | None = None,
        entity: str | None = None,
        actor: str | None = None,
        on_ack: Callable[[list[Ack]], None] | None = None,
        stop: Event | None = None,
    ) -> IngestReport:
        """Store the events of paths or open binary files. Setting `stop` commits what was read, and returns."""
        from deltacore_cli.intake.pipeline import Defaults, Options, Pipeline

        options = Options(defer_embedding, keep_repeats, Defaults(episode, source, entity, actor), on_ack, stop)
        pipeline = Pipeline(self._workspace, options)
        pipeline.read_files(inputs, format, encoding)
        return pipeline.report

    def query(
        self,
        text: str | None = None,
        *,
        k: int = 10,
        kind: str | Sequence[str] | None = None,
        entity: str | None = None,
        action: str | None = None,
        episode: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        as_of: Time | None = None,
        outcome: str | None = None,
        tag: str | Sequence[str] | None = None,
        from_agent: str | Sequence[str] | None = None,
        min_confidence: float | None = None,
        sort: str = "score",
        rerank: bool = False,
    ) -> Packet:
        """Recall what best answers `text`. Without it, list what the filters match, newest first."""
        options = {name: value for name, value in locals().items() if name != "self"}
        from deltacore_cli.recall import query, search

        workspace = self._workspace
        return search.search(workspace, query.parse(options, workspace.settings.calendar, workspace.now()))

    def show(self, id: str) -> dict[str, Any]:
        """A memory in full. Raises NotFoundError if the scope has none by this id."""
        view = self._workspace.view()
        return documents.from_event(view.snapshot.event(view.row(id)))

    def export(self, *, all_projects: bool = False) -> Iterator[dict[str, Any]]:
        """Every event and reward of the scope, oldest first, in the shape that `ingest` reads."""
        from deltacore_cli.inspection.export import export

        if all_projects and self._workspace.scope.given:
            raise UsageError("all projects cannot be exported from within a scope; leave out the project and agent")
        return export(self._workspace.view(), all_projects=all_projects)

    def monitor(self) -> Status:
        from deltacore_cli.inspection.monitor import status

        return status(self._workspace)

    def audit_log(self, *, limit: int | None = None) -> list[LedgerEntry]:
        """The ledger's latest entries, oldest first."""
        from deltacore_cli.inspection import audit

        return audit.log(self._workspace, limit)

    def audit_check(self, *, deep: bool = False, repair: bool = False) -> CheckReport:
        """Verify every file and the ledger. `repair` first rebuilds what is derived, and sets the rest aside."""
        from deltacore_cli.inspection import audit

        return audit.check(self._workspace, deep=deep, repair=repair)

    def config(self) -> dict[str, Value]:
        """Every setting, by its dotted key."""
        return self._workspace.settings.flat()

    def config_get(self, key: str) -> Value:
        return self._workspace.settings.get(key)

    def config_set(self, key: str, value: Value) -> Value:
        """Change a setting, and return its value as stored."""
        return self._workspace.configure(key, value)
