"""The failures among some events: their errors, which of those recur, and what resolved them."""

from typing import NamedTuple

import numpy as np

from deltacore_cli.episodes import errors
from deltacore_cli.episodes.credit import Credits
from deltacore_cli.episodes.errors import Error
from deltacore_cli.episodes.records import Step, as_step
from deltacore_cli.episodes.remedies import Timeline
from store_format.arrays import Array
from store_format.snapshot import Snapshot


class Remedy(NamedTuple):
    failure: int
    steps: list[Step]
    explanation: str | None
    rows: list[int]

    @property
    def summary(self) -> str:
        return "; ".join(step["text"] for step in self.steps)


class KnownError(NamedTuple):
    error: Error
    rows: list[int]
    episodes: int
    remedy: Remedy | None


class Failures:
    def __init__(self, snapshot: Snapshot, rows: Array, credits: Credits | None = None) -> None:
        self._snapshot, self._rows = snapshot, rows
        self._timeline = Timeline(snapshot, rows)

    def errors(self, row: int) -> list[Error]:
        return errors.of_event(self._snapshot.event(row))

    def remedy(self, row: int, error: Error | None = None) -> Remedy | None:
        rows = self._timeline.resolution(row)
        return Remedy(row, list(map(as_step, self._snapshot.events(rows))), None, rows.tolist()) if len(rows) else None

    def recurring(self, least: int = 2, limit: int | None = None) -> list[KnownError]:
        groups: dict[str, list[int]] = {}
        for row in self._rows[self._snapshot.columns.sign[self._rows] < 0].tolist():
            for error in self.errors(row):
                groups.setdefault(error.signature, []).append(row)
        return [
            KnownError(
                self.errors(rows[-1])[0], rows, len(set(self._snapshot.episodes(np.array(rows)))), self.remedy(rows[-1])
            )
            for rows in groups.values()
            if len(rows) >= least
        ][:limit]
