"""One command at a time, in a process that has the code, the model and the store loaded."""

import gc
import os
import select
import signal
import sys
import sysconfig
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from socket import socket

from deltacore_cli.serving.resident import wire
from store_format import manifest
from store_format.errors import StoreError

Run = Callable[[list[str]], int]

OUTDATED = 75  # its exit code once its code has been replaced

_LOOK_SECONDS = 0.25
_MOST_SECONDS = 2.0  # of processor time; a command that took longer may have taken much memory too
_MOST_COMMANDS = 10_000
_OUR_PACKAGES = ("deltacore_cli", "store_format")
_HUB = "huggingface_hub"
_LIBRARIES = sysconfig.get_path("purelib")
_STREAMS = (("stdin", "r"), ("stdout", "w"), ("stderr", "w"))


class Worker:
    """It ends with each erasure, which is the only sure way to keep no erased text in memory."""

    def __init__(self, store: Path, supervisor: socket, run: Run, born: int) -> None:
        self._store, self._supervisor, self._run, self._born = store, supervisor, run, born
        self._erasures = self._erasures_now()

    def serve(self) -> int:
        """Returns its exit code."""
        from deltacore_cli.serving.resident.warming import warm

        warm(self._store, self._run)
        gc.freeze()
        wire.send(self._supervisor, True)
        for _ in range(_MOST_COMMANDS):
            if (client := self._next_client()) is None:
                break
            with client:
                if self._is_outdated():
                    return OUTDATED
                if not self._answer(client):
                    break
        return 0

    def _next_client(self) -> socket | None:
        while self._erasures_now() == self._erasures:
            if select.select([self._supervisor], [], [], _LOOK_SECONDS)[0]:
                _, (file,) = wire.receive(self._supervisor)
                client = socket(fileno=file)
                client.set_inheritable(False)
                client.setblocking(True)
                return client
        return None

    def _answer(self, client: socket) -> bool:
        """Returns whether it is fit to answer another."""
        from deltacore_cli.models.embedder import Embedder

        try:
            wire.send(client, (wire.READY, os.getpid()))
            (arguments, environment, umask, encodings), files = wire.receive(client)
        except OSError:  # the client has given up
            wire.send(self._supervisor, True)
            return True
        threads, had_hub, started = set(threading.enumerate()), _HUB in sys.modules, time.process_time()
        Embedder.forget_failures()
        with _as_client(environment, umask, encodings, files):
            try:
                code = self._run(arguments)
            except KeyboardInterrupt:
                code = 130
            except SystemExit as leaving:
                code = int(leaving.code or 0)
        # The hub's library keeps the environment that it was imported in. A thread might read the next client's input.
        is_spent = (_HUB in sys.modules and not had_hub) or not threads.issuperset(threading.enumerate())
        is_fit = not is_spent and time.process_time() - started < _MOST_SECONDS
        with suppress(OSError):
            wire.send(self._supervisor, is_fit)  # first, or it would take the client's leaving for a hang-up
        with suppress(OSError):
            wire.send(client, (wire.ENDED, code))
        return is_fit

    def _erasures_now(self) -> object:
        try:
            current = manifest.parse(manifest.unseal(manifest.read(self._store)))
        except StoreError:
            return None
        return current.erasure_epoch, current.pending

    def _is_outdated(self) -> bool:
        ours = (module.__file__ for name, module in sys.modules.copy().items() if name.startswith(_OUR_PACKAGES))
        try:
            return any(os.stat(path).st_ctime_ns > self._born for path in (_LIBRARIES, *ours) if path)  # noqa: PTH116
        except OSError:
            return True


@contextmanager
def _as_client(
    environment: dict[bytes, bytes], umask: int, encodings: list[tuple[str, str]], files: list[int]
) -> Iterator[None]:
    """Take on a client's streams, folder and environment, and let go of them afterwards: a host waits on its pipes."""
    *streams, folder = files
    os.environb.clear()
    os.environb.update(environment)
    time.tzset()
    os.umask(umask)
    os.fchdir(folder)
    for number, (file, (name, mode), (encoding, errors)) in enumerate(zip(streams, _STREAMS, encodings, strict=True)):
        os.dup2(file, number)
        stream = os.fdopen(number, mode, encoding=encoding, errors=errors, closefd=False)
        stream.buffer.raw.name = f"<{name}>"  # type: ignore[attr-defined]
        setattr(sys, name, stream)
    for file in files:
        os.close(file)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError):
                stream.close()
        signal.signal(signal.SIGPIPE, signal.SIG_IGN)
        nothing = os.open(os.devnull, os.O_RDWR)
        for number in range(len(streams)):
            os.dup2(nothing, number)
        os.close(nothing)
        os.chdir("/")
