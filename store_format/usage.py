"""What queries took and recalled. Best effort: bounded, never synced, and never a reason to fail."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from store_format import files, tables
from store_format.files import FileRef, MappedFile, open_private
from store_format.hashing import key

NAME = "usage"
MAX_BYTES = 1 << 20
_MAX_SEQS = 100
_LINE_BYTES = 1024  # about the longest


class Use(NamedTuple):
    """One query. Its `seqs` are of the events, then the schemas, that it recalled."""

    at: int
    microseconds: int
    seqs: Sequence[int] = ()
    episode: int = 0  # the first event of the episode that it was asked in
    context: int = 0  # the event that stood for its context
    canary: int = 0  # only a line of format 1 has one


def of_schema(first_seq: int) -> int:
    """The number by which a schema is known here. It is its own inverse, and no event has it."""
    return -first_seq


class Tally(NamedTuple):
    """How often a memory was recalled: alone, or with `other`. Sleep folds uses into these."""

    seq: int
    other: int
    times: int
    last_at: int


_TALLY_COLUMNS = dict.fromkeys(Tally._fields, "int64") | {"last_at": "time"}


def record(root: Path, use: Use) -> None:
    numbers = (use.at, use.microseconds, use.episode, use.context, use.canary, *use.seqs[:_MAX_SEQS])
    with suppress(OSError), open_private(root / NAME, os.O_APPEND) as file:
        file.write(" ".join(map(str, numbers)).encode() + b"\n")
        file.flush()
        if file.tell() > MAX_BYTES:
            file.seek(-MAX_BYTES // 2, os.SEEK_END)
            recent = file.read().partition(b"\n")[2]
            file.truncate(0)
            file.write(recent)


def read(root: Path, last: int | None = None) -> list[Use]:
    try:
        with (root / NAME).open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            start = file.seek(max(size - last * _LINE_BYTES, 0) if last else 0)
            lines = file.read().split(b"\n")[:-1]
    except OSError:
        return []
    if start:
        lines = lines[1:]  # the first may lack its beginning
    uses = []
    for line in lines[-last:] if last else lines:
        with suppress(ValueError):  # a torn line
            numbers = list(map(int, line.split()))
            time, microseconds, episode, context, canary, *seqs = numbers
            if max(map(abs, numbers)) < 1 << 62:
                uses.append(Use(time, microseconds, seqs, episode, context, canary))
    return uses


def mark(use: Use) -> int:
    return key(repr(use))


def since(uses: Sequence[Use], marked: int) -> Sequence[Use]:
    """Those after the marked one."""
    for position in reversed(range(len(uses))):
        if mark(uses[position]) == marked:
            return uses[position + 1 :]
    return uses


def write_tallies(root: Path, tallies: Sequence[Tally]) -> FileRef:
    return files.write_new(root, "journal", ".parquet", tables.encode(tables.from_rows(tallies, _TALLY_COLUMNS)))


def read_tallies(file: MappedFile | None) -> list[Tally]:
    return tables.to_rows(tables.Reader(file).whole(), Tally) if file else []
