"""Starting, stopping and asking a store's resident."""

import fcntl
import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from socket import AF_UNIX, socket
from subprocess import DEVNULL

from deltacore_cli.core.errors import DeltaCoreError
from deltacore_cli.core.results import Result
from deltacore_cli.serving.program import program
from deltacore_cli.serving.resident import address, client, wire

IDLE_MINUTES = 15.0

_MOST_RESIDENTS = 4  # of one user; the one that was used least lately gives way
_PATIENCE, _PAUSE = 60.0, 0.02  # seconds


class Status(Result, frozen=True):
    running: bool = False
    pid: int | None = None
    commands: int = 0  # that it has taken
    ready: bool = False


def status(store: Path) -> Status:
    return _ask(store, wire.STATUS)


def start_if_absent(store: Path, environment: Mapping[str, str]) -> None:
    """For the hook, which waits for nothing, and works as well without."""
    with suppress(OSError):
        if address.is_enabled() and _is_owned(store) and not Path(address.of(store)).exists() and _has_folder():
            _launch(store, IDLE_MINUTES, environment)


def start(store: Path, idle_minutes: float) -> Status:
    """Returns once it answers commands."""
    _check(store)
    launched = None if status(store).running else _launch(store, idle_minutes, os.environ)
    deadline = time.monotonic() + _PATIENCE
    while not (current := status(store)).ready:
        if time.monotonic() > deadline or (not current.running and launched and launched.poll() is not None):
            raise DeltaCoreError("the resident did not start; `deltacore resident start --foreground` may show why")
        time.sleep(_PAUSE)
    return current


def stop(store: Path) -> Status:
    """As it was. From now on it takes no command, and it leaves when those that it has are done."""
    return _ask(store, wire.STOP)


def serve(store: Path, idle_minutes: float, run: Callable[[list[str]], int]) -> None:
    """Be the resident, unless there is one."""
    from deltacore_cli.serving.resident.supervisor import Supervisor

    _check(store)
    path, unlisted = address.of(store), f"{address.FOLDER}/starting"
    with Path(address.FOLDER, "starting.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if status(store).running:
            return
        address.withdraw(path)
        address.withdraw(unlisted)
        _make_room()
        listener = socket(AF_UNIX)
        listener.bind(unlisted)
        listener.listen()
        Path(unlisted).rename(path)  # a client would take a socket that is not listening yet for a dead one
        supervisor = Supervisor(store, listener, idle_minutes * 60, run)
    os.chdir("/")
    supervisor.serve()


def _ask(store: Path, verb: str) -> Status:
    signal.signal(signal.SIGPIPE, signal.SIG_IGN)  # a resident that hangs up must not end this process
    if not address.is_private():
        return Status()
    try:
        connection, (pid, commands, ready) = client.ask(address.of(store), verb)
    except OSError:
        return Status()
    connection.close()
    return Status(running=True, pid=pid, commands=commands, ready=ready)


def _launch(store: Path, idle_minutes: float, environment: Mapping[str, str]) -> subprocess.Popen[bytes]:
    words = ["resident", "start", "--foreground", f"--store={store}", f"--idle-minutes={idle_minutes}"]
    return subprocess.Popen(
        [*program(), *words], stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, env=environment, start_new_session=True
    )


def _check(store: Path) -> None:
    if not _is_owned(store):
        raise DeltaCoreError(f"only the owner of {store} can start its resident")
    if not _has_folder():
        raise DeltaCoreError(f"{address.FOLDER} is not a folder that you alone can enter; remove it")


def _is_owned(store: Path) -> bool:
    return store.stat().st_uid == os.geteuid()


def _has_folder() -> bool:
    with suppress(FileExistsError):
        Path(address.FOLDER).mkdir(mode=0o700)
    return address.is_private()


def _make_room() -> None:
    last_used = {}
    for path in Path(address.FOLDER).glob(f"*{address.SUFFIX}"):
        with suppress(FileNotFoundError):
            last_used[str(path)] = path.stat().st_mtime_ns
    for name in sorted(last_used, key=last_used.__getitem__, reverse=True)[_MOST_RESIDENTS - 1 :]:
        address.withdraw(name)
