"""Where operations run. Each kind of work has its own queue, so that it never waits for another kind."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from enum import Enum, auto

from deltacore_cli.core.scope import Scope
from deltacore_cli.serving.rest.operations import Operation
from deltacore_cli.serving.rest.pool import Pool
from deltacore_cli.serving.rest.replies import Reply
from deltacore_cli.serving.rest.worker import Worker


class Queue(Enum):
    READ = auto()
    WRITE = auto()  # small ones, which may wait for the commit lock
    REPORT = auto()
    BULK = auto()
    EXPORT = auto()
    SLEEP = auto()
    ERASURE = auto()  # not behind a sleep, which gives way once an erasure has begun
    AUDIT = auto()  # which waits for a sleep, and so must not be ahead of an erasure


_THREADS = {Queue.READ: 4, Queue.WRITE: 2, Queue.REPORT: 1}  # any other queue has a worker for one operation at a time


class Scheduler:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._threads = {queue: ThreadPoolExecutor(count) for queue, count in _THREADS.items()}
        self._locks = {queue: asyncio.Lock() for queue in Queue if queue not in _THREADS}
        self._idle: list[Worker] = []

    async def perform(self, queue: Queue, scope: Scope, operation: Operation) -> Reply:
        if threads := self._threads.get(queue):
            return await asyncio.get_running_loop().run_in_executor(threads, self._pool.perform, scope, operation)
        async with self._locks[queue]:
            reply = await self._in_a_worker(scope, operation)
        if queue is Queue.ERASURE:
            self._pool.clear()  # so that the erased files are closed by the time of the answer
        return reply

    async def retire_workers(self) -> None:
        """End those that are idle, and so give their memory back."""
        while self._idle:
            await self._idle.pop().stop()

    async def _in_a_worker(self, scope: Scope, operation: Operation) -> Reply:
        self._idle = [worker for worker in self._idle if worker.alive]
        try:
            worker = self._idle.pop() if self._idle else await Worker.start(self._pool.root, self._pool.now)
            reply = await worker.perform(scope, operation)
        except (EOFError, OSError):
            note = "error: a worker was killed or could not start, perhaps for lack of memory; the store is safe"
            return Reply.error(503, "the work was cut short; send the request again", note=note)
        self._idle.append(worker)
        return reply
