"""An input as text: unzipped, decoded, and able to say when it runs dry."""

import codecs
import gzip
import io
import os
import select
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import Any, BinaryIO, TextIO, cast

from deltacore_cli.errors import DeltaCoreError, UsageError

Input = str | os.PathLike[str] | BinaryIO

_CHUNK = 1 << 16
_LINGER_SECONDS = 0.02  # a pause this long is worth a commit
_PATIENCE_SECONDS = 0.3  # input that never pauses is still committed this often
_POLL_SECONDS = 0.1

# Undecodable bytes become a lone surrogate, so that their line alone is refused.
codecs.register_error("deltacore-mark", lambda error: ("\udcff", cast(UnicodeDecodeError, error).end))


class StoppedError(Exception):
    """The caller asked for reading to stop."""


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


class Source(io.RawIOBase):
    """A file or pipe that calls `on_pause` before it would block.

    The readers above are lazy, so by then they have yielded every whole record, and the caller can commit.
    """

    def __init__(self, file: BinaryIO, on_pause: Callable[[], None], stop: Event | None) -> None:
        self._file = file
        self._on_pause = on_pause
        self._stop = stop or Event()
        self._drained = False
        self._paused_at = time.monotonic()
        try:
            status = os.fstat(file.fileno())
        except OSError:
            status = None  # it lies in memory
        self.live = status is not None and not stat.S_ISREG(status.st_mode)
        # A here-document is a file too, but one without a name, which cannot be read again.
        self.rereadable = status is not None and not self.live and status.st_nlink > 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self.live:
            self._wait()
        elif self._stop.is_set():
            raise StoppedError
        try:
            data = getattr(self._file, "read1", self._file.read)(len(buffer))
        except OSError as error:
            raise DeltaCoreError(f"cannot read the input: {error.strerror}; what came before is stored") from error
        buffer[: len(data)] = data
        return len(data)

    def _wait(self) -> None:
        if not self._ready(_LINGER_SECONDS) or time.monotonic() - self._paused_at > _PATIENCE_SECONDS:
            self._on_pause()
            while not self._ready(_POLL_SECONDS) and not self._stop.is_set():
                pass
            self._paused_at = time.monotonic()
        if self._stop.is_set():
            # One more read takes what the writer had already put in the pipe.
            if self._drained or not self._ready(0):
                raise StoppedError
            self._drained = True

    def _ready(self, timeout: float) -> bool:
        return bool(select.select([self._file], [], [], timeout)[0])


class _Rewound(io.RawIOBase):
    """A stream whose first bytes were looked at. A read takes what is there, and never waits for more."""

    def __init__(self, read: Callable[[int], bytes | None]) -> None:
        self._read = read
        self.head = b""
        while len(self.head) < 2 and (more := read(_CHUNK)):
            self.head += more

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.head or self._read(_CHUNK) or b""
        size = min(len(buffer), len(data))
        buffer[:size], self.head = data[:size], data[size:]
        return size


def open_text(source: Source, encoding: str | None) -> TextIO:
    stream = _Rewound(source.read)
    if stream.head.startswith(b"\x1f\x8b"):
        stream = _Rewound(gzip.GzipFile(fileobj=cast(BinaryIO, stream)).read1)
    encoding = encoding or _encoding(stream.head)
    return io.TextIOWrapper(io.BufferedReader(stream, _CHUNK), encoding, errors="deltacore-mark")


def _encoding(head: bytes) -> str:
    """By the byte order mark or, as JSON's own rule has it, by where the zero bytes lie."""
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    zeros = bytes(byte == 0 for byte in head[:4])
    return {b"\0\1\0\1": "utf-16-le", b"\1\0\1\0": "utf-16-be"}.get(zeros, "utf-8")
