"""Messages between a user's own processes: plain values, with open files beside them."""

import marshal
import os
import sys
from _socket import CMSG_SPACE, SCM_RIGHTS, SOL_SOCKET, socket

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

RUN, STATUS, STOP = "run", "status", "stop"  # what a client comes for
# What it is told. Each comes with a value: a worker's process id, an exit code, or the resident's status.
READY, ENDED, RUNNING = "ready", "ended", "running"

_INT = 4  # bytes
_MOST_FILES = 4


def send(connection: socket, message: "Any", files: "Sequence[int]" = ()) -> None:
    body = marshal.dumps(message)
    rights = b"".join(file.to_bytes(_INT, sys.byteorder) for file in files)
    connection.sendmsg([len(body).to_bytes(_INT)], [(SOL_SOCKET, SCM_RIGHTS, rights)] if files else [])
    connection.sendall(body)


def receive(connection: socket) -> "tuple[Any, list[int]]":
    """Raises OSError if the other end has gone."""
    header, ancillary, _, _ = connection.recvmsg(_INT, CMSG_SPACE(_MOST_FILES * _INT))
    files = [file for _, _, rights in ancillary for file in memoryview(rights).cast("i")]
    size, body = int.from_bytes(header), b""
    while len(body) < size and (part := connection.recv(size - len(body))):
        body += part
    if not header or len(body) < size:
        raise ConnectionResetError
    return marshal.loads(body), files


def installation() -> tuple[str, int]:
    """Which code this is, and when it was put there."""
    return f"{sys.prefix} {sys.hexversion} {__file__}", os.stat(__file__).st_ctime_ns  # noqa: PTH116
