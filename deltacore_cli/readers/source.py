"""The bytes of a file or a pipe, which can say when it runs dry."""

import io
import os
import select
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import Any, BinaryIO

from deltacore_cli.core.errors import DeltaCoreError, UsageError
from deltacore_cli.readers.records import TICK_SECONDS

Input = str | os.PathLike[str] | BinaryIO

_LINGER_SECONDS = 0.02  # a pause this long is worth a commit
_PATIENCE_SECONDS = 0.3  # input that never pauses is still committed this often
_PIPE_BYTES = 1 << 16  # with half of this in a pipe, its writer was waiting to send more


class StoppedError(Exception):
    """The caller asked for reading to stop, in an input that can be read again."""


class CutShortError(Exception):
    """The rest of the input is lost, from somewhere within a line."""


class IdleError(Exception):
    """A live pipe has been waited on for TICK_SECONDS. It is between lines, so reading can go on with nothing lost."""


def check_readable(given: Input) -> None:
    if isinstance(given, io.TextIOBase):
        raise UsageError("an open file must be binary; open it with 'rb', or give its path")
    if isinstance(given, str | os.PathLike):
        if Path(given).is_dir():
            raise DeltaCoreError(f"{given} is a folder; name the files in it")
        if not os.access(given, os.R_OK):
            cause = "permission denied" if os.access(given, os.F_OK) else "no such file"
            raise DeltaCoreError(f"cannot read {given}: {cause}; check the name")


@contextmanager
def open_input(given: Input) -> Iterator[tuple[BinaryIO, str, str | None]]:
    """The open file, its name for messages, and its path if it has one."""
    if isinstance(given, str | os.PathLike):
        with Path(given).open("rb", buffering=0) as file:
            yield file, str(given), str(given)
    elif isinstance(name := getattr(given, "name", None), str) and name != "<stdin>":
        yield given, name, name
    else:
        yield given, "stdin" if name else "input", "/dev/stdin" if name else None


def is_gone(given: Input) -> bool:
    return isinstance(given, str | os.PathLike) and not Path(given).exists()


def is_rereadable(file: BinaryIO) -> bool:
    """A here-document is a file too, but one without a name, which cannot be read again."""
    status = _status(file)
    return status is not None and stat.S_ISREG(status.st_mode) and status.st_nlink > 0


def _status(file: BinaryIO) -> os.stat_result | None:
    try:
        return os.fstat(file.fileno())
    except OSError:
        return None  # it lies in memory


class Source(io.RawIOBase):
    """A file or pipe that calls `on_pause` before it would block.

    The readers above are lazy, so by then they have yielded every whole record, and the caller can commit.
    """

    def __init__(self, file: BinaryIO, on_pause: Callable[[], None], stop: Event | None) -> None:
        self._file = file
        self._on_pause = on_pause
        self._stop = stop or Event()
        self._waited = 0.0  # since the last tick
        self._paused_at = time.monotonic()
        self._drained = 0  # bytes read since the stop
        self._between_lines = self._ended = False
        self.may_idle = False  # set by a reader for which a newline byte always ends a line
        status = _status(file)
        self.live = status is not None and not stat.S_ISREG(status.st_mode)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._ended:  # a terminal would wait for a second Ctrl-D
            return 0
        if self.live:
            self._wait()
        data = self._drain(len(buffer)) if self._stop.is_set() else self._read(len(buffer))
        self._ended = not data
        self._between_lines = data.endswith((b"\n", b"\n\0"))
        buffer[: len(data)] = data
        return len(data)

    def _read(self, size: int) -> bytes:
        try:
            return getattr(self._file, "read1", self._file.read)(size) or b""
        except OSError as error:
            raise DeltaCoreError(f"cannot read the input: {error.strerror}; what came before is stored") from error

    def _wait(self) -> None:
        ready = False
        while not (ready or self._stop.is_set()):
            # A writer that pauses within a line is only buffering, and will go on.
            if self._waited >= TICK_SECONDS and self._between_lines and self.may_idle:
                self._waited = 0
                raise IdleError
            # Only time spent waiting makes a tick, so a slow commit never costs a record that is on its way.
            began = time.monotonic()
            ready = self._ready(_LINGER_SECONDS)
            self._waited += time.monotonic() - began
            if not ready or time.monotonic() - self._paused_at > _PATIENCE_SECONDS:
                self._on_pause()
                self._paused_at = time.monotonic()

    def _drain(self, size: int) -> bytes:
        """What the writer had put in the pipe before the stop."""
        if not self.live:
            raise StoppedError
        if self._drained < _PIPE_BYTES and self._ready(0):
            data = self._read(size)
            self._drained += len(data)
            return data
        if self._drained >= _PIPE_BYTES // 2 and not self._between_lines:
            raise CutShortError("reading was stopped here, with more on its way; send the rest again")
        return b""

    def _ready(self, timeout: float) -> bool:
        return bool(select.select([self._file], [], [], timeout)[0])
