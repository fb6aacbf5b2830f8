"""What queries took and recalled. Best effort: bounded, never synced, and never a reason to fail."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from store_format.files import open_private

NAME = "usage"
MAX_BYTES = 1 << 20
_MAX_SEQS = 100


class Use(NamedTuple):
    at: int
    microseconds: int
    seqs: Sequence[int]


def record(root: Path, use: Use) -> None:
    line = " ".join(map(str, (use.at, use.microseconds, *use.seqs[:_MAX_SEQS]))).encode() + b"\n"
    with suppress(OSError), open_private(root / NAME, os.O_APPEND) as file:
        file.write(line)
        file.flush()
        if file.tell() > MAX_BYTES:
            file.seek(-MAX_BYTES // 2, os.SEEK_END)
            recent = file.read().partition(b"\n")[2]
            file.truncate(0)
            file.write(recent)


def read(root: Path) -> list[Use]:
    try:
        lines = (root / NAME).read_bytes().split(b"\n")[:-1]
    except OSError:
        return []
    uses = []
    for line in lines:
        with suppress(ValueError):  # a torn line
            at, microseconds, *seqs = map(int, line.split())
            if max(abs(at), microseconds, *seqs) < 1 << 62:
                uses.append(Use(at, microseconds, seqs))
    return uses
