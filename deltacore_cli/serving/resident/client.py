"""Having the resident run a command line. This comes before every other import, so it takes only what is built in."""

# ruff: noqa: PTH110, PTH208

import _signal  # type: ignore[import-not-found]
import os
import sys
from _socket import AF_UNIX, socket

from deltacore_cli.serving.resident import address, wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PATIENCE = 1.0  # seconds, after which a resident counts as hung
_NEVER = ("resident", "serve", "mcp", "setup", "doctor", "init", "audit")  # they last, or look at the files afresh
_OWN_FILES = ("/dev/fd/", "/proc/self/", "/dev/tty")  # which mean something else in another process
_FORWARDED = (_signal.SIGINT, _signal.SIGTERM, _signal.SIGHUP)


def delegate(arguments: list[str]) -> int | None:
    """The exit code, or None if nothing has been done, and the command is to run here."""
    if not (arguments and address.is_enabled() and address.is_private()) or arguments[0] in _NEVER:
        return None
    if any(name in argument for argument in arguments for name in _OWN_FILES):
        return None
    try:
        if not (path := _address(arguments)):
            return None
        connection, worker = ask(path, wire.RUN)
        connection.settimeout(None)
        umask = os.umask(0)
        os.umask(umask)
        encodings = [(stream.encoding, stream.errors) for stream in (sys.stdin, sys.stdout, sys.stderr)]
        wire.send(connection, (arguments, dict(os.environb), umask, encodings), (0, 1, 2, os.open(".", os.O_RDONLY)))
    except OSError:
        return None
    return _wait(connection, worker)


def ask(path: str, verb: str) -> "tuple[socket, Any]":
    """Greet a resident, and take its answer, or raise OSError. One that is dead or hung loses its socket."""
    connection = socket(AF_UNIX)
    connection.settimeout(_PATIENCE)
    try:
        connection.connect(path)
        wire.send(connection, (verb, wire.installation(), os.getpriority(os.PRIO_PROCESS, 0)))
        (said, value), _ = wire.receive(connection)
        if said == wire.ENDED:  # its worker, before it was ready
            raise ConnectionResetError
        return connection, value
    except OSError as error:
        connection.close()
        if isinstance(error, ConnectionRefusedError | TimeoutError):
            address.withdraw(path)
        raise


def _address(arguments: list[str]) -> str | None:
    """A wrong guess costs only time, as the command finds its store for itself."""
    words = [word for argument in arguments for word in argument.split("=", 1)]
    given = words[words.index("--store") + 1] if "--store" in words[:-1] else os.environ.get("DELTACORE_STORE")
    if given and os.path.exists(f"{given}/manifest.json"):
        return address.of(given)
    if not any(name.endswith(address.SUFFIX) for name in os.listdir(address.FOLDER)):
        return None

    from store_format import location
    from store_format.errors import StoreError

    try:
        return address.of(location.locate(given)[0])
    except StoreError:
        return None


def _wait(connection: socket, worker: int) -> int:
    """This process stands for the worker: it passes signals on, and ends as that does."""

    def suspend(*_: object) -> None:
        os.kill(worker, _signal.SIGSTOP)
        os.kill(os.getpid(), _signal.SIGSTOP)
        os.kill(worker, _signal.SIGCONT)

    for number in _FORWARDED:
        if _signal.getsignal(number) != _signal.SIG_IGN:
            _signal.signal(number, lambda number, _: os.kill(worker, number))
    _signal.signal(_signal.SIGTSTP, suspend)
    try:
        code: int = wire.receive(connection)[0][1]
    except OSError:
        code = -_signal.SIGKILL
    if code < 0:
        if code != -_signal.SIGKILL:
            _signal.signal(-code, _signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    return code
