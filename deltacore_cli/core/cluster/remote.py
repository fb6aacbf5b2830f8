"""The pool over Dask distributed. A cluster changes how long work takes, and never what comes of it."""

from __future__ import annotations

import pickle
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from deltacore_cli.core import extras, regex
from deltacore_cli.core.cluster.pool import Result, Task
from deltacore_cli.core.cluster.worker import Parcel
from deltacore_cli.core.errors import UsageError, quote
from store_format import ledger, manifest

if TYPE_CHECKING:
    from deltacore_cli.core.cluster.link import Link, Reply

# Given no address, Dask would start a cluster of its own, on every interface.
_ADDRESS = regex.lazy(r"((tcp|tls)://)?([\w.-]+|\[[\da-fA-F:.]+\]):\d{1,5}")


class Cluster:
    """What a worker fails to do is done here, with a warning. So is all the rest, if the cluster is lost."""

    def __init__(self, address: str, root: Path, warn: Callable[[str], None]) -> None:
        if not _ADDRESS.fullmatch(address):
            raise UsageError(f"{quote(address)} is not a scheduler's address; give one such as tcp://127.0.0.1:8786")
        extras.require("cluster", "a scheduler")
        self._address, self._root, self._warn = address, root, warn
        self._link: Link | None = None
        self._connecting = threading.Lock()

    def connect(self) -> None:
        from deltacore_cli.core.cluster.link import Link

        with self._connecting:
            if not (self._link and self._link.alive):
                self._link = Link(self._address, pickle.dumps(Parcel(self._root, self._head(), bool, None)))

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        if (link := self._link) is None:
            yield from map(function, tasks)
            return
        head = self._head()
        sent: deque[tuple[Task, Reply]] = deque()
        try:
            for task in tasks:
                sent.append((task, link.send(pickle.dumps(Parcel(self._root, head, function, task)))))
                while len(sent) >= link.capacity:
                    yield self._result(link, function, *sent.popleft())
            while sent:
                yield self._result(link, function, *sent.popleft())
        finally:
            for _, reply in sent:
                reply.cancel()

    def _result(self, link: Link, function: Callable[[Task], Result], task: Task, reply: Reply) -> Result:
        if (outcome := link.receive(reply)) is None:
            self._warn(f"the cluster at {self._address} has stopped answering, so the work goes on here")
            return function(task)
        if isinstance(outcome, bytes):
            result: Result = pickle.loads(outcome)
        else:
            result = function(task)  # first, as an error that happens here too is no fault of the worker
            self._warn(f"a worker's task was done here instead: {outcome}")
        return result

    def _head(self) -> ledger.Head:
        return manifest.parse(manifest.unseal(manifest.read(self._root))).ledger
