"""How far an ingest has come, for whoever watches it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from deltacore_cli.core.display import count
from deltacore_cli.core.workspace import Show
from deltacore_cli.readers.source import Input


class Tally:
    """It counts in bytes, as files differ a thousandfold. A pipe has no size, and then it counts records."""

    def __init__(self, inputs: Sequence[Input], show: Show) -> None:
        self._sizes, self._show = [_size(given) for given in inputs], show
        self.bytes = sum(self._sizes)
        self._is_measured = all(isinstance(given, str | os.PathLike) and Path(given).is_file() for given in inputs)
        self._file: BinaryIO | None = None
        self._number = self._bytes_before = self._records = 0

    def begin(self, number: int, file: BinaryIO) -> None:
        """The input of this position."""
        self._bytes_before += sum(self._sizes[self._number : number])
        self._file, self._number = file, number

    def add(self, records: int) -> None:
        self._records += records
        if not (self._file and self._is_measured):
            self._show("Storing", self._records, None)
            return
        files = f"file {self._number + 1:,} of {len(self._sizes):,}, " if len(self._sizes) > 1 else ""
        done = min(self._bytes_before + self._file.tell(), self.bytes)  # a file may grow meanwhile
        self._show(f"Storing {files}{count(self._records, 'event')}", done, self.bytes)


def _size(given: Input) -> int:
    return Path(given).stat().st_size if isinstance(given, str | os.PathLike) else 0
