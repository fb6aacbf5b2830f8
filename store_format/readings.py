"""What readers have worked out of events, kept in a file for the next process. It is a cache, and never the truth.

A reading is the result of a pure function. It is found by that function's name and by what it was about, and it has
the type that the function is annotated to return.
"""

import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import msgspec
from msgspec import Raw, Struct

from store_format import files
from store_format.errors import DamagedStoreError
from store_format.files import FileRef, MappedFile
from store_format.hashing import key

SUFFIX = ".readings"

Reader = Callable[..., Any]
Value = TypeVar("Value")


class _Table(Struct, array_like=True):
    """The readings of one function."""

    code: int  # the key of the program that made them
    entries: Raw  # an object, which is decoded only if the function is called


class _Document(Struct):
    erasure_epoch: int  # of the store, when it was written
    tables: dict[str, _Table]


_encoded = msgspec.json.Encoder(order="deterministic").encode


class Readings:
    """Those of a file. If it is damaged, or other code made it, there are none."""

    def __init__(self, file: MappedFile | None) -> None:
        self.file = file
        self._entries: dict[Reader, dict[int, Raw]] = {}

    def of_each(
        self, read: Reader, subjects: Iterable[int], work_out: Callable[[list[int]], Iterable[Value]]
    ) -> list[Value]:
        """A reading of each subject. `work_out` is given the positions of those that the file lacks."""
        entries = self._entries_of(read)
        stored = [entries.get(subject) for subject in subjects]
        lacking = [position for position, entry in enumerate(stored) if entry is None]
        fresh = iter(work_out(lacking) if lacking else ())
        return [next(fresh) if entry is None else _decoder(read).decode(entry) for entry in stored]

    def of_one(self, read: Reader, about: object, work_out: Callable[[], Value]) -> Value:
        if not self._entries_of(read):
            return work_out()
        return self.of_each(read, [_subject(about)], lambda _: [work_out()])[0]

    def summary(self, read: Reader, about: object, work_out: Callable[[], Value]) -> Value:
        """A reading that may rest on others."""
        return self.of_one(read, about, work_out)

    def _entries_of(self, read: Reader) -> dict[int, Raw]:
        if read not in self._entries:
            table = self._tables.get(_name(read))
            is_ours = table is not None and table.code == _code_of(read)
            self._entries[read] = msgspec.json.decode(table.entries, type=dict[int, Raw]) if table and is_ours else {}
        return self._entries[read]

    @cached_property
    def _tables(self) -> dict[str, _Table]:
        with suppress(DamagedStoreError):
            if self.file:
                return _document(self.file).tables
        return {}


class Recording(Readings):
    """It notes every reading that is asked for, to make the next file of them."""

    def __init__(self, file: MappedFile | None) -> None:
        super().__init__(file)
        self._noted: dict[Reader, dict[int, Raw]] = defaultdict(dict)

    def of_each(
        self, read: Reader, subjects: Iterable[int], work_out: Callable[[list[int]], Iterable[Value]]
    ) -> list[Value]:
        values = super().of_each(read, subjects := list(subjects), work_out)
        for subject, value in zip(subjects, values, strict=True):
            self._note(read, subject, value)
        return values

    def of_one(self, read: Reader, about: object, work_out: Callable[[], Value]) -> Value:
        return self.of_each(read, [_subject(about)], lambda _: [work_out()])[0]

    def summary(self, read: Reader, about: object, work_out: Callable[[], Value]) -> Value:
        """It is worked out again, to note what it rests on too. That still holds when one more event outdates this."""
        self._note(read, _subject(about), value := work_out())
        return value

    def encode(self, erasure_epoch: int) -> bytes:
        tables = {
            _name(read): _Table(_code_of(read), Raw(msgspec.json.encode(noted))) for read, noted in self._noted.items()
        }
        return _encoded(_Document(erasure_epoch, tables))

    def _note(self, read: Reader, subject: int, value: object) -> None:
        """Only what comes back as it was, so that the file changes no answer."""
        with suppress(msgspec.MsgspecError, UnicodeError):
            if _decoder(read).decode(entry := _encoded(value)) == value:
                self._noted[read][subject] = Raw(entry)


def write(root: Path, content: bytes) -> FileRef:
    return files.write_new(root, "hot", SUFFIX, content)


def values(file: MappedFile) -> Iterator[Any]:
    """Each reading of a file, as plain JSON values."""
    for table in _document(file).tables.values():
        yield from msgspec.json.decode(table.entries, type=dict[int, Any]).values()


def erasure_epoch(file: MappedFile) -> int:
    """Raises DamagedStoreError if the file cannot be read."""
    return _document(file).erasure_epoch


def _document(file: MappedFile) -> _Document:
    try:
        return msgspec.json.decode(file.content(verify=True)[:], type=_Document)
    except msgspec.DecodeError as error:
        raise DamagedStoreError(file.ref.path, "it does not decode") from error


def _name(read: Reader) -> str:
    return f"{read.__module__}.{read.__qualname__}"


def _subject(about: object) -> int:
    return key(_encoded(about).decode())


@cache
def _decoder(read: Reader) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(get_type_hints(read)["return"])


def _code_of(read: Reader) -> int:
    return _code(read.__module__.partition(".")[0]) ^ _code(__name__.partition(".")[0])


@cache
def _code(package: str) -> int:
    """A key of a package's files as they are installed, by size and time, as Python knows its own cache to be fresh."""
    return key(str(sorted(_stamps(sys.modules[package].__path__[0]))))


def _stamps(folder: str) -> Iterator[tuple[str, int, int]]:
    for entry in os.scandir(folder):
        if entry.name.endswith((".py", ".toml")):
            yield entry.name, entry.stat().st_size, entry.stat().st_mtime_ns
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _stamps(entry.path)
