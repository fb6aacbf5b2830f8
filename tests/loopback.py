"""A real Dask cluster on loopback, started by the commands in the manual, and a guard that keeps it there."""

import gc
import json
import mmap
import os
import re
import shlex
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

from tests.helpers import PATIENCE, ROOT

LOOPBACK = {"127.0.0.1", "::1"}
EXAMPLES = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "scaling.md").read_text(), re.DOTALL)
_FRUGAL = {  # Dask's watch over itself takes a twentieth of a core in each process
    "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__INTERVAL": "1h",
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "1s",
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    "OPENBLAS_NUM_THREADS": "1",
}


def guard(log, wanted=lambda: True):
    """Note each host that this process is about to bind, reach or look up. Any but loopback is refused first."""

    def hook(event, arguments):
        if event in ("socket.bind", "socket.connect", "socket.sendto"):
            host = arguments[1][0] if isinstance(arguments[1], tuple) else "127.0.0.1"  # or a Unix socket
        elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
            host = arguments[0]
        else:
            return
        if wanted():
            with Path(log).open("a") as file:
                print(host or "every interface", file=file)
            if host not in LOOPBACK:
                raise PermissionError(f"{host!r} is not loopback")

    sys.addaudithook(hook)


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.2)
    return found


class Cluster:
    def __init__(self, folder):
        self.folder, self.workers, self.client, self._processes = folder, {}, None, []
        self.hosts = folder / "hosts"
        (folder / "sitecustomize.py").write_text(f"from tests.loopback import guard\nguard({str(self.hosts)!r})\n")
        self.env = {"PYTHONPATH": f"{folder}{os.pathsep}{ROOT}", **_FRUGAL}
        self._commands = [line.removesuffix(" &") for line in EXAMPLES[0].splitlines()]

    def start(self):
        from distributed import Client

        guard(self.hosts, lambda: self._processes)
        described = self.folder / "scheduler.json"
        self.scheduler = self._start(self._commands[0].replace("8786", "0"), "--scheduler-file", described)
        eventually(lambda: described.exists() and described.read_text().endswith("}"))
        self.address = json.loads(described.read_text())["address"]
        self.client = Client(self.address, set_as_default=False)

    def scale(self, count):
        """Have at least so many workers. Returns their addresses."""
        command = self._commands[1].replace("tcp://127.0.0.1:8786", self.address)
        living = [each for each in self._processes[1:] if each.poll() is None]
        living += [
            self._start(command, "--no-nanny", "--local-directory", self.folder) for _ in range(count - len(living))
        ]
        eventually(lambda: len(self.client.nthreads()) == len(living))
        by_pid = {process.pid: process for process in living}
        self.workers = {address: by_pid[pid] for address, pid in sorted(self.client.run(os.getpid).items())}
        return list(self.workers)

    def close(self):
        gc.collect()  # closes the connections of stores that are no longer used
        if self.client:
            self.client.close()
        while self._processes:
            with self._processes.pop() as process:
                process.kill()

    def _start(self, command, *more):
        program, *arguments = shlex.split(command)
        with (self.folder / "log").open("a") as log:
            arguments = [Path(sys.executable).with_name(program), *arguments, *more]
            self._processes.append(subprocess.Popen(arguments, env=os.environ | self.env, stdout=log, stderr=log))
        return self._processes[-1]


# These run in the cluster's processes.


def tasks_done(dask_worker):
    return dask_worker.state.executed_count


def is_idle(dask_worker):
    timers = [each for each in threading.enumerate() if isinstance(each, threading.Timer)]
    return not (timers or dask_worker.state.tasks)


def assign(name, value):
    from pkgutil import resolve_name

    owner, _, attribute = name.rpartition(".")
    setattr(resolve_name(owner), attribute, value)


def die(*_, **__):
    os.kill(os.getpid(), signal.SIGKILL)


def held(backwards):
    """Whether any live object has each text. They are given backwards, or the question would be its own answer."""
    level, texts = gc.get_objects(), []
    while level:
        texts += [each.encode(errors="replace") for each in level if type(each) is str]
        texts += [_bytes(each) for each in level if type(each) in (bytes, bytearray, memoryview)]
        level = [each for each in gc.get_referents(*level) if not gc.is_tracked(each)]
    everything = b"\0".join(texts)
    return [each[::-1].encode() in everything for each in backwards]


def open_files():
    import psutil

    return [file.path for file in psutil.Process().open_files()]


def _bytes(buffer):
    """Mapped files are left to `open_files`."""
    try:
        return b"" if isinstance(getattr(buffer, "obj", None), mmap.mmap) else bytes(buffer)
    except ValueError:  # a view that was released
        return b""
