"""The resident's own process. It holds no stored text: it takes connections, and keeps a worker ready for them."""

import os
import select
import signal
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from socket import socket, socketpair
from typing import NamedTuple, NoReturn

from msgspec import Struct

from deltacore_cli.serving.resident import address, wire, worker

_TICK = 0.1  # seconds
_LONGEST_WAIT = 0.4  # seconds; after that a client is sooner done by itself
_LONG_COMMAND = 1.0  # seconds, after which another worker is started beside it
_MOST_WORKERS = 3
_MOST_FALSE_STARTS = 3


class _Waiting(NamedTuple):
    client: socket
    since: float


class _Child(Struct):
    pid: int
    channel: socket
    is_warm: bool = False
    is_fit: bool = True
    serving: _Waiting | None = None

    @property
    def is_idle(self) -> bool:
        return self.is_warm and self.is_fit and self.serving is None


class Supervisor:
    def __init__(self, store: Path, listener: socket, idle_seconds: float, run: worker.Run) -> None:
        self._store, self._listener, self._idle_seconds, self._run = store, listener, idle_seconds, run
        self._address = address.of(store)
        self._socket_inode = Path(self._address).stat().st_ino
        self._children: list[_Child] = []
        self._waiting: deque[_Waiting] = deque()
        self._born, self._last_used = time.time_ns(), time.monotonic()
        self._served = self._false_starts = 0
        self._is_leaving = False

    def serve(self) -> None:
        """Until it is idle, stopped or displaced. Commands that have begun are finished."""
        signal.signal(signal.SIGTERM, lambda *_: self._leave())
        signal.signal(signal.SIGPIPE, signal.SIG_IGN)
        while not self._is_leaving or any(child.serving for child in self._children):
            self._staff()
            self._listen()
            self._dispatch()
            if not all(child.is_warm for child in self._children):
                self._last_used = time.monotonic()  # time spent loading is not idle
            is_unused = time.monotonic() - self._last_used > self._idle_seconds
            if is_unused or self._false_starts >= _MOST_FALSE_STARTS or not self._holds_address():
                self._leave()
        for child in self._children:
            os.kill(child.pid, signal.SIGKILL)
            os.waitpid(child.pid, 0)

    def _leave(self) -> None:
        self._is_leaving = True
        with suppress(OSError):
            if Path(self._address).stat().st_ino == self._socket_inode:
                address.withdraw(self._address)

    def _holds_address(self) -> bool:
        try:
            return Path(address.of(self._store)).stat().st_ino == self._socket_inode
        except OSError:
            return False

    def _staff(self) -> None:
        """One worker is free, or will be soon. More are needed only beside long commands."""
        now = time.monotonic()
        available = [
            child
            for child in self._children
            if child.is_fit and (child.serving is None or now - child.serving.since < _LONG_COMMAND)
        ]
        if not (available or self._is_leaving) and len(self._children) < _MOST_WORKERS:
            ours, theirs = socketpair()
            if not (pid := os.fork()):
                self._become_worker(theirs, ours)
            theirs.close()
            self._children.append(_Child(pid, ours))
        for spare in [child for child in available if child.is_idle][1:]:
            spare.is_fit = False
            os.kill(spare.pid, signal.SIGKILL)

    def _become_worker(self, channel: socket, other_end: socket) -> NoReturn:
        code = 1
        try:
            os.setsid()  # so that a command is finished, whatever becomes of the supervisor's group
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            clients = [waiting.client for waiting in (*self._waiting, *(c.serving for c in self._children)) if waiting]
            for connection in (self._listener, other_end, *clients, *(child.channel for child in self._children)):
                connection.close()
            code = worker.Worker(self._store, channel, self._run, self._born).serve()
        finally:
            os._exit(code)

    def _listen(self) -> None:
        watched = select.poll()
        watched.register(self._listener, select.POLLIN)
        for child in self._children:
            watched.register(child.channel, select.POLLIN)
            if child.serving and child.is_fit:
                watched.register(child.serving.client, select.POLLHUP)
        ready = {file for file, _ in watched.poll(_TICK * 1000)}
        for child in list(self._children):
            if child.channel.fileno() in ready:
                self._hear(child)
            elif child.serving and child.serving.client.fileno() in ready:
                child.is_fit = False
                os.kill(child.pid, signal.SIGKILL)  # as its client was
        if self._listener.fileno() in ready:
            self._greet(self._listener.accept()[0])

    def _hear(self, child: _Child) -> None:
        """A worker speaks when it is warm and after each command. One that ends within a command gives it its code."""
        serving, child.serving = child.serving, None
        try:
            child.is_fit = wire.receive(child.channel)[0] and child.is_fit
            child.is_warm, self._false_starts = True, 0
        except OSError:
            code = os.waitstatus_to_exitcode(os.waitpid(child.pid, 0)[1])
            self._children.remove(child)
            child.channel.close()
            self._false_starts += not child.is_warm
            if code == worker.OUTDATED:
                self._leave()
            if serving:
                with suppress(OSError):
                    wire.send(serving.client, (wire.ENDED, code))
        if serving:
            serving.client.close()
            self._last_used = time.monotonic()

    def _greet(self, client: socket) -> None:
        client.settimeout(_TICK)
        with suppress(OSError, ValueError, TypeError, EOFError):  # another version may speak otherwise
            (verb, (code, installed), priority), _ = wire.receive(client)
            is_ours = code == wire.installation()[0]
            if verb == wire.STOP or (not is_ours and installed > wire.installation()[1]):
                self._leave()
            if verb != wire.RUN:
                is_ready = any(child.is_warm and child.is_fit for child in self._children)
                wire.send(client, (wire.RUNNING, (os.getpid(), self._served, is_ready)))
            elif is_ours and priority <= os.getpriority(os.PRIO_PROCESS, 0):  # background work stays nice
                self._waiting.append(_Waiting(client, time.monotonic()))
                return
        client.close()

    def _dispatch(self) -> None:
        """Hand clients to idle workers. Those who would wait too long are sent away, to do the work themselves."""
        now = time.monotonic()
        while self._waiting:
            child = next((child for child in self._children if child.is_idle), None)
            is_worth_waiting = any(child.is_warm and child.is_fit for child in self._children)
            if child is None and is_worth_waiting and now - self._waiting[0].since < _LONGEST_WAIT:
                return
            client = self._waiting.popleft().client
            if child is None or self._is_leaving:
                client.close()
                continue
            child.serving, self._last_used = _Waiting(client, now), now
            self._served += 1
            with suppress(OSError):  # its end is heard of next
                wire.send(child.channel, None, [client.fileno()])
                os.utime(self._address)
