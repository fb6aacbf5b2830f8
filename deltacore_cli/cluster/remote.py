"""The pool over Dask distributed. A cluster changes how long work takes, and never what comes of it."""

import asyncio
import pickle
import re
import signal
import threading
import weakref
from collections import deque
from collections.abc import Callable, Coroutine, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import deltacore_cli
from deltacore_cli import extras
from deltacore_cli.cluster.pool import Result, Task
from deltacore_cli.cluster.worker import Parcel
from deltacore_cli.errors import ClusterError, UsageError, quote
from store_format import ledger, manifest

# Given no address, Dask would start a cluster of its own, on every interface.
_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[\da-fA-F:.]+\]):\d{1,5}")
_ATTEMPTS = 3
_LONGEST_TASK = 20  # times the wait for a connection: ten minutes, by Dask's default
_MOST_AHEAD = 64


class Cluster:
    """What a worker fails to do is done here, with a warning. So is all the rest, if the cluster is lost."""

    def __init__(self, address: str, root: Path, warn: Callable[[str], None]) -> None:
        if not _ADDRESS.fullmatch(address):
            raise UsageError(f"{quote(address)} is not a scheduler's address; give one such as tcp://10.0.0.5:8786")
        extras.require("cluster", "a scheduler")
        self._address, self._root, self._warn = address, root, warn
        self._link: _Link | None = None
        self._connecting = threading.Lock()

    def connect(self) -> None:
        with self._connecting:
            if not (self._link and self._link.alive):
                self._link = _Link(self._address, pickle.dumps(Parcel(self._root, self._head(), bool, None)))

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        if (link := self._link) is None:
            yield from map(function, tasks)
            return
        head, sent = self._head(), deque[tuple[Task, Future[bytes | str]]]()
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

    def _result(
        self, link: "_Link", function: Callable[[Task], Result], task: Task, reply: Future[bytes | str]
    ) -> Result:
        if (outcome := link.receive(reply)) is None:
            self._warn(f"the cluster at {self._address} has stopped answering, so the work goes on here")
            return function(task)
        result: Result = pickle.loads(outcome) if isinstance(outcome, bytes) else function(task)
        if isinstance(outcome, str):
            self._warn(f"a worker's task was done here instead: {outcome}")
        return result

    def _head(self) -> ledger.Head:
        return manifest.parse(manifest.unseal(manifest.read(self._root))).ledger


class _Link:
    """One connection to a scheduler whose workers have all passed a trial. No wait on it is without a limit."""

    def __init__(self, address: str, trial: bytes) -> None:
        import dask
        import distributed

        patience = dask.config.get("distributed.comm.timeouts.connect")
        self._patience: float = dask.utils.parse_timedelta(patience)
        self._threads = 0
        try:
            with _without_sigpipe():
                self._client = distributed.Client(address, timeout=self._patience, set_as_default=False)
        except Exception as error:  # Dask raises the system's errors, and whatever a stranger's reply leads to
            raise ClusterError(
                f"cannot reach a Dask scheduler at {address}; check that it runs there, and the settings for TLS"
            ) from error
        self._close = weakref.finalize(self, _close, self._client, self._patience)
        try:
            problem = self._start(self._problem(trial)).result(_ATTEMPTS * self._patience)
        except OSError:
            problem = "it does not answer; check the scheduler and its workers"
        if problem:
            self._close()
            raise ClusterError(f"cannot use the cluster at {address}: {problem}")

    @property
    def alive(self) -> bool:
        return self._close.alive and self._client.status == "running"

    @property
    def capacity(self) -> int:
        """Enough tasks that no thread waits for its next, and few enough that their results fit in memory."""
        return min(2 * self._threads + 2, _MOST_AHEAD)

    def send(self, parcel: bytes) -> Future[bytes | str]:
        return self._start(self._deliver(parcel)) if self.alive else Future()

    def receive(self, reply: Future[bytes | str]) -> bytes | str | None:
        """What `worker.run` returned, or nothing if the cluster is lost."""
        with suppress(OSError, CancelledError):
            return reply.result(_LONGEST_TASK * self._patience if self.alive else 0)
        reply.cancel()
        self._close()
        return None

    def _start(self, work: Coroutine[Any, Any, Result]) -> Future[Result]:
        return asyncio.run_coroutine_threadsafe(work, self._client.loop.asyncio_loop)

    async def _problem(self, trial: bytes) -> str | None:
        try:
            await self._client.wait_for_workers(1, self._patience)
        except TimeoutError:
            return "it has no workers; start one with `dask worker`"
        for worker, outcome in (await self._client.run(pickle.loads, trial, on_error="return")).items():
            if isinstance(outcome, str | ImportError | AttributeError):
                return f"worker {worker} is unfit: {_reason(outcome)}"
        self._threads = sum((await self._client.nthreads()).values())
        return None

    async def _deliver(self, parcel: bytes) -> bytes | str:
        """The parcel goes as data, and not as an argument: the scheduler keeps its last thousand messages, and
        arguments with them. Data dies with its worker, so it is for us to try again.
        """
        client = self._client
        for _ in range(_ATTEMPTS):
            held = []
            try:
                self._threads = sum((await client.nthreads()).values())
                held.append(await client.scatter(parcel, hash=False, direct=False, timeout=self._patience))
                held.append(client.submit(pickle.loads, held[0], key=f"deltacore-{uuid4().hex}"))
                outcome: bytes | str = await held[1]
                return outcome
            except (ImportError, AttributeError) as error:
                return _reason(error)
            except Exception:  # noqa: BLE001 - a death shows as many errors, by the moment at which it comes
                if client.status != "running":
                    break
            finally:
                for future in held:
                    future.release()
        raise ConnectionError


def _reason(outcome: str | Exception) -> str:
    return outcome if isinstance(outcome, str) else f"it lacks DeltaCore {deltacore_cli.__version__}; install it there"


def _close(client: Any, patience: float) -> None:
    with suppress(OSError):
        client.close(patience)


@contextmanager
def _without_sigpipe() -> Iterator[None]:
    """For the threads that start meanwhile. A closed output should end the command, and a closed socket not."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGPIPE})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
