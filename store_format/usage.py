"""What queries took and recalled. Best effort: bounded, never synced, and never a reason to fail."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from store_format import files, tables
from store_format.files import FileRef, MappedFile, open_private

NAME = "usage"
MAX_BYTES = 1 << 20
_MAX_SEQS = 100


class Use(NamedTuple):
    """One query. Its `seqs` are of the events, then the schemas, that it recalled."""

    at: int
    microseconds: int
    seqs: Sequence[int] = ()
    episode: int = 0  # the first event of the episode that it was asked in
    context: int = 0  # the event that stood for its context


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
    numbers = (use.at, use.microseconds, use.episode, use.context, *use.seqs[:_MAX_SEQS])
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
        lines = (root / NAME).read_bytes().split(b"\n")[:-1]
    except OSError:
        return []
    uses = []
    for line in lines[-last:] if last else lines:
        with suppress(ValueError):  # a torn line
            at, microseconds, episode, context, *seqs = numbers = list(map(int, line.split()))
            if max(map(abs, numbers)) < 1 << 62:
                uses.append(Use(at, microseconds, seqs, episode, context))
    return uses


def write_tallies(root: Path, tallies: Sequence[Tally]) -> FileRef:
    return files.write_new(root, "journal", ".parquet", tables.encode(tables.from_rows(tallies, _TALLY_COLUMNS)))


def read_tallies(file: MappedFile | None) -> list[Tally]:
    return tables.to_rows(tables.Reader(file).whole(), Tally) if file else []
