"""Durable writes and checked reads of single files."""

import errno
import fcntl
import hashlib
import mmap
import os
import resource
import sys
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct

from store_format.errors import DamagedStoreError, StoreError

# Hashing this much takes under a millisecond. Larger files are hashed by merges and by `audit check`.
ALWAYS_VERIFIED_BYTES = 1 << 20
_BYTES_FOR_A_READ = 8192  # to map so many takes about as long as one read
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class FileRef(Struct, frozen=True):
    """An immutable file, by its path within the store."""

    path: str
    size: int
    sha256: str

    def verify(self, content: bytes | mmap.mmap) -> None:
        if hashlib.sha256(content).hexdigest() != self.sha256:
            raise DamagedStoreError(self.path, "its checksum does not match")


def open_private(path: Path, flags: int = 0) -> BinaryIO:
    """Open a file for reading and writing. A new one is for its owner alone."""
    return os.fdopen(os.open(path, flags | os.O_RDWR | os.O_CREAT, 0o600), "r+b")


def write_new(root: Path, folder: str, suffix: str, content: bytes) -> FileRef:
    """Write a file under a fresh name, durably. It is not part of the store until a manifest names it."""
    ref = FileRef(f"{folder}/{os.urandom(8).hex()}{suffix}", len(content), hashlib.sha256(content).hexdigest())
    if not (root / folder).is_dir():
        (root / folder).mkdir(mode=0o700, exist_ok=True)
        sync_directory(root)
    _write(root / ref.path, content)
    sync_directory(root / folder)
    return ref


def adopt(root: Path, name: str) -> FileRef:
    """Make durable and private a file that a library has written."""
    with open_private(root / name) as file:
        os.fchmod(file.fileno(), 0o600)
        sync(file.fileno())
        content = file.read()
    sync_directory(root)
    return FileRef(name, len(content), hashlib.sha256(content).hexdigest())


def stranger(root: Path, name: str) -> "MappedFile":
    """A file that no manifest describes."""
    content = (root / name).read_bytes()
    return MappedFile(root, FileRef(name, len(content), hashlib.sha256(content).hexdigest()))


def refusal(message: str) -> OSError:
    """The system's error that a library's message reports."""
    code = next((code for code in _FULL if os.strerror(code) in message), None)
    return OSError(code, os.strerror(code) if code else message.splitlines()[0])


def replace(path: Path, content: bytes) -> None:
    """Swap a file's content atomically. The caller holds the commit lock."""
    temporary = path.with_name(path.name + ".tmp")
    _write(temporary, content)
    temporary.replace(path)
    sync_directory(path.parent)


def _write(path: Path, content: bytes) -> None:
    try:
        with open_private(path, os.O_TRUNC) as file:
            file.write(content)
            file.flush()
            sync(file.fileno())
    except OSError:
        with suppress(OSError):
            path.unlink()
        raise


def sync(descriptor: int) -> None:
    """Every durable write ends here. On macOS, `fsync` stops at the drive's cache, which a power cut empties."""
    if sys.platform == "darwin":
        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    else:
        os.fsync(descriptor)


def sync_directory(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        sync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def writing(root: Path) -> Iterator[None]:
    """Turn the system's refusal of a write into an error that says what to do."""
    try:
        yield
    except OSError as error:
        remedy = "free some space" if error.errno in _FULL else "check the path and its permissions"
        raise StoreError(
            f"cannot write to {root}: {error.strerror or error}; what was acknowledged is safe, "
            f"so {remedy} and run the command again"
        ) from error


class MappedFile:
    """A file of a manifest, mapped at once so that it outlives its unlinking, and checked on first use."""

    def __init__(self, root: Path, ref: FileRef) -> None:
        self.ref = ref
        self.missing = False
        self._verified = False
        self._map: mmap.mmap | None = None
        try:
            with (root / ref.path).open("rb") as file:
                if os.fstat(file.fileno()).st_size == ref.size:
                    self._open(file.fileno())
        except FileNotFoundError:
            self.missing = True
        except OSError as error:
            raise StoreError(f"cannot read {root / ref.path}: {error.strerror}; check its permissions") from error

    def _open(self, descriptor: int) -> None:
        self._map = mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ)

    def content(self, *, verify: bool = False) -> mmap.mmap:
        if self._map is None:
            raise DamagedStoreError(self.ref.path, "it is missing" if self.missing else "it has the wrong size")
        if verify or (not self._verified and self.ref.size <= ALWAYS_VERIFIED_BYTES):
            self.ref.verify(self._map)
            self._verified = True
        return self._map

    def release(self) -> None:
        """Give the pages read so far back to the system's cache, so that a long scan stays small."""
        if self._map is not None:
            self._map.madvise(mmap.MADV_DONTNEED)


class RecordFile(MappedFile):
    """A file of which a command needs a few scattered records. Reading one is far quicker than a page fault."""

    _reads_left = 0

    def _open(self, descriptor: int) -> None:
        super()._open(descriptor)
        if self.ref.size > ALWAYS_VERIFIED_BYTES:  # or its checksum maps every page anyway
            self._descriptor, self._reads_left = os.dup(descriptor), self.ref.size // _BYTES_FOR_A_READ
            weakref.finalize(self, os.close, self._descriptor)

    def records(self, offsets: Sequence[int], size: int) -> bytes | None:
        """End to end. None once that has cost as much as mapping every page would: from then on, use `content`."""
        self._reads_left -= len(offsets)
        if self._reads_left <= 0:
            return None
        return b"".join([os.pread(self._descriptor, size, offset) for offset in offsets])


def mapped(root: Path, ref: FileRef | None) -> MappedFile | None:
    return MappedFile(root, ref) if ref else None


def allow_open_files(count: int) -> None:
    """Each mapping holds a descriptor or two, and the default limit is as low as 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 3 * count + 128
    if soft != resource.RLIM_INFINITY and soft < wanted:
        limit = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
