"""One call of ingest. Each input is read as records, which are batched, committed, and then reported.

An import, which is many or long transcripts in files, commits all of its text first, and then embeds it.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from threading import Event as Signal
from typing import BinaryIO

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from deltacore_cli.core.times import DAY
from deltacore_cli.core.workspace import Show, Workspace
from deltacore_cli.intake import backlog, stored_steps
from deltacore_cli.intake.admission import Progress, last_event
from deltacore_cli.intake.batch import Item
from deltacore_cli.intake.batching import AtOnce, Batcher
from deltacore_cli.intake.committing import Committed, commit
from deltacore_cli.intake.helper import Helper
from deltacore_cli.intake.normalise import Defaults, Normaliser, Proposal
from deltacore_cli.intake.replays import Position, Written
from deltacore_cli.intake.report import Ack, IngestReport
from deltacore_cli.intake.tally import Tally
from deltacore_cli.models import choice
from deltacore_cli.readers import formats, limits, values
from deltacore_cli.readers.records import Dating, Record, RefusedError, Transcribed, check_text, not_an_object
from deltacore_cli.readers.source import Input, Source, StoppedError, is_gone, is_rereadable, open_input
from deltacore_cli.readers.transcripts.context import Context
from deltacore_cli.trust import private
from store_format import compaction
from store_format.errors import StoreError

__all__ = ["Defaults", "Options", "Pipeline"]

_LEAST_IMPORT = 400_000  # bytes; less is embedded in a second or two, and need not wait for the maintenance lock
_MOST_WARNINGS = 10


class Options(Struct, frozen=True):
    defer_embedding: bool = False
    keep_repeats: bool | None = None  # by default, only the lines of a log do
    defaults: Defaults = Defaults()
    on_ack: Callable[[list[Ack]], None] | None = None
    stop: Signal | None = None
    streamed: bool = True  # and not a command's own notes
    show: Show = lambda *_: None


class Pipeline:
    def __init__(self, workspace: Workspace, options: Options) -> None:
        self.report = IngestReport()
        self._workspace = workspace
        self._options = options
        scope = workspace.scope if options.streamed else workspace.scope.unbound
        self._scope, self._helper = scope, Helper(Normaliser(workspace.settings, scope, options.defaults))
        self._limit = workspace.settings.ingest.max_line_bytes
        self._written = Written()
        self._names: set[str | None] = set()  # of the inputs so far
        self._tally = Tally((), options.show)
        self._episodes: set[str] = set()  # of the transcripts that were read from files
        self._unembedded_in_episodes = 0
        if options.streamed and not options.defer_embedding:
            workspace.pool.connect()

    def read_objects(self, objects: Iterable[object]) -> None:
        with closing(self._helper):
            self._batcher(None).run(self._as_record(line, value) for line, value in enumerate(objects, 1))

    def read_files(self, inputs: Sequence[Input], format: str, encoding: str | None) -> None:
        formats.check(inputs, format, encoding)
        files = list(formats.files(inputs, format, encoding, self._warn))
        self._tally = Tally(files, self._options.show)
        with closing(self._helper):
            for number, given in enumerate(files):
                if is_gone(given):  # a host clears out its old sessions at any time
                    self._warn(f"{given} was removed before it could be read")
                    continue
                with open_input(given) as (file, name, path), suppress(StoppedError):
                    self._tally.begin(number, file)
                    self._read_file(file, name, path, format, encoding)
        if self._episodes and self._may_embed_later:
            self._embed_transcripts()

    @property
    def _may_embed_later(self) -> bool:
        """A quota of embedding is counted as events arrive."""
        return not (self._options.defer_embedding or self._workspace.settings.governor.max_embedded_per_day)

    def _read_file(self, file: BinaryIO, name: str, path: str | None, format: str, encoding: str | None) -> None:
        workspace, options = self._workspace, self._options
        real_path = os.path.realpath(path) if path and is_rereadable(file) else None
        batcher = self._batcher(name, is_log=format == "text", is_file=bool(real_path))
        source = Source(file, on_pause=batcher.flush, stop=options.stop)
        keep_repeats = options.keep_repeats is not False
        episode, snapshot = options.defaults.episode, workspace.store.snapshot
        dating = self._dating(real_path)
        context = Context(workspace.scope, episode, keep_repeats, snapshot, self._warn, real_path, dating)
        records = formats.read(source, name, format, encoding, self._limit, context)
        batcher.run(records, real_path, live=source.live)

    def _embed_transcripts(self) -> None:
        """Also what an earlier reading of them has left without vectors."""
        workspace, options = self._workspace, self._options
        if embedder := choice.embedder(workspace, workspace.store.snapshot()):
            left = backlog.of_episodes(workspace, embedder, self._episodes, options.show, options.stop or Signal())
            self.report.unembedded += left - self._unembedded_in_episodes

    def _dating(self, path: str | None) -> Dating:
        """No line is later than its file's last change. A day is added, as its zone may be ahead of the store's."""
        calendar, latest = self._workspace.settings.calendar, self._workspace.now()
        if path:
            latest = min(latest, Path(path).stat().st_mtime_ns // 1000)
        return Dating(calendar.local(latest + DAY).date(), calendar.date_order, self._warn_once)

    def _as_record(self, line: int, value: object) -> Record:
        """An object from Python is held to the limits of a line."""
        if isinstance(value, Mapping):
            value = dict(value)  # the caller may reuse its own
        try:
            text = values.encode(value)
            check_text(text, limits.for_record(value, self._limit, self._workspace.scope))
        except RefusedError as refusal:
            return Record(line, refusal)
        except ValueError as error:
            return Record(line, RefusedError(f"it {error}"))
        return Record(line, value if isinstance(value, dict | Transcribed) else not_an_object(value), len(text))

    def _batcher(self, name: str | None, *, is_log: bool = False, is_file: bool = False) -> Batcher:
        """For the next input."""
        keep_repeats = is_log if self._options.keep_repeats is None else self._options.keep_repeats
        if name in self._names or not keep_repeats:  # or else equal lines of different inputs all count
            self._written = Written()
        self._names.add(name)
        progress = Progress(name, Position(keep_repeats, self._written), self._options.streamed, relayed=is_log)
        embeds = not self._options.defer_embedding
        is_import = is_file and self._may_embed_later and self._tally.bytes >= _LEAST_IMPORT
        at_once = AtOnce(events=embeds, transcripts=embeds and not is_import)
        store = partial(self._store, progress, at_once, is_file=is_file)
        return Batcher(self._helper, store, self._thinned if is_file else list, at_once)

    def _thinned(self, records: list[Record]) -> list[Record]:
        return stored_steps.as_echoes(records, self._workspace.store.snapshot(), self._scope)

    def _store(self, progress: Progress, at_once: AtOnce, items: list[Item], *, is_file: bool) -> int:
        if not items:
            return 0
        for _, value in items:
            if isinstance(value, Proposal) and value.warning:
                self._warn_once(value.warning)
        if self._options.keep_repeats is None and isinstance(first := items[0].value, Proposal):
            progress.position.keep_repeats |= first.is_log
        episodes = {value.event.episode for _, value in items if isinstance(value, Proposal) and value.transcribed}
        committed = commit(self._workspace, items, progress, embeds=at_once.transcripts if episodes else at_once.events)
        plan = committed.plan
        if episodes and is_file:
            self._episodes |= episodes | {event.episode for event in plan.events}
            self._unembedded_in_episodes += committed.unembedded
        self._written.add(committed.seqs)
        progress.position, progress.after_erased = plan.position, plan.after_erased
        progress.last = last_event(committed.snapshot, plan)
        self._count(committed, is_log=progress.relayed)
        if self._options.on_ack:
            self._options.on_ack(_acks_with_ids(committed))
        self._tally.add(len(items))
        if plan.events or plan.notes:
            try:
                compaction.tidy(self._workspace.store, self._workspace.now())
            except StoreError as error:
                self._workspace.warn(f"small files were not merged: {error}")
        return committed.embedded_characters

    def _count(self, committed: Committed, *, is_log: bool) -> None:
        self.report.redacted += committed.plan.incidents["redacted"]
        self.report.unembedded += committed.unembedded
        for ack in committed.plan.acks:
            self.report.count(ack)
            if is_log and ack.status == "private" and self.report.private == 1:
                self._warn(private.warning(ack.input, ack.line))

    def _warn_once(self, message: str) -> None:
        """Of what may be wrong with every line, in other words each time."""
        if message not in self.report.warnings and len(self.report.warnings) < _MOST_WARNINGS:
            self._warn(message)

    def _warn(self, message: str) -> None:
        """The workspace says a thing only once, and each call's report must explain itself."""
        self.report.warnings.append(message)
        self._workspace.warn(message)


def _acks_with_ids(committed: Committed) -> list[Ack]:
    """A duplicate that came without an id is acknowledged under that of its stored twin."""
    acks, twin_rows = list(committed.plan.acks), committed.plan.twins
    twins = committed.snapshot.events(np.array(list(twin_rows.values()), np.int64))
    for index, twin in zip(twin_rows, twins, strict=True):
        acks[index] = replace(acks[index], id=twin.id)
    return acks
