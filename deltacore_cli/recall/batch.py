"""Answering many queries through the pool, as if they had been asked one after another."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from functools import partial
from itertools import islice, tee
from pathlib import Path

from msgspec import Struct

from deltacore_cli.core.errors import UsageError
from deltacore_cli.core.scope import Scope
from deltacore_cli.core.times import to_datetime
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.recall import query, search
from deltacore_cli.recall.packet import Packet
from deltacore_cli.recall.query import Query
from store_format.usage import Use

_PIECE = 64  # queries; a worker opens the store afresh for each piece


class _Answered(Struct, frozen=True):
    answers: list[tuple[Packet, Use] | None]
    erasures: tuple[int, ...]  # those that the store had seen before the first query
    warnings: list[str]


class _Reader(Struct, frozen=True):
    """Here it is the caller's workspace, with all that it has open. On a worker it is a new one like it."""

    workspace: Workspace

    def __reduce__(self) -> tuple[Callable[..., "_Reader"], tuple[Path, Scope, datetime]]:
        return _reopened, (self.workspace.root, self.workspace.scope, to_datetime(self.workspace.now()))


def _reopened(root: Path, scope: Scope, now: datetime) -> _Reader:
    return _Reader(Workspace(root, scope, now, lambda _: None))


def answers(workspace: Workspace, requests: Iterable[Mapping[str, object]]) -> Iterator[Packet | UsageError]:
    asked = (_parsed(workspace, request) for request in requests)
    pieces, again = tee(iter(lambda: list(islice(asked, _PIECE)), []))
    tasks = (list(map(_standing_alone, piece)) for piece in again)
    for piece, answered in zip(
        pieces, workspace.pool.map(partial(_answer_piece, _Reader(workspace)), tasks), strict=True
    ):
        for message in answered.warnings:
            workspace.warn(message)
        for parsed, answer in zip(piece, answered.answers, strict=True):
            if not isinstance(parsed, Query):
                yield parsed
            elif answer and answered.erasures == _erasures(workspace):  # or it may hold what has since been erased
                yield search.deliver(workspace, parsed, *answer)
            else:
                yield _answer_here(workspace, parsed)


def _answer_here(workspace: Workspace, asked: Query) -> Packet | UsageError:
    try:
        return search.search(workspace, asked)
    except UsageError as refusal:  # such as a prefix of several episodes
        return refusal


def _parsed(workspace: Workspace, request: Mapping[str, object]) -> Query | UsageError:
    try:
        if not isinstance(request, Mapping):
            raise UsageError("a request is a dictionary of the arguments of query, such as {'text': 'deploys'}")
        checked = query.checked(request)
        checked.period(workspace.settings.calendar, workspace.now())
        return checked
    except UsageError as refusal:
        return refusal


def _standing_alone(asked: Query | UsageError) -> Query | None:
    """A query within an episode takes its context from the ones before it, so it waits for its turn."""
    return asked if isinstance(asked, Query) and asked.episode is None else None


def _answer_piece(reader: _Reader, queries: list[Query | None]) -> _Answered:
    workspace = reader.workspace
    erasures = _erasures(workspace)
    results = [search.consult(workspace, asked) if asked else None for asked in queries]
    return _Answered(results, erasures, list(workspace.warned))


def _erasures(workspace: Workspace) -> tuple[int, ...]:
    manifest = workspace.store.snapshot().manifest
    return manifest.erasure_epoch, *(erasure.number for erasure in manifest.pending)
