"""What resolved an error before."""

import numpy as np

from deltacore_cli.core.results import Result
from deltacore_cli.core.view import View
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.episodes.credit import Credits
from deltacore_cli.episodes.failures import Failures
from deltacore_cli.episodes.records import Step
from store_format.arrays import Array


class Match(Result, frozen=True, kw_only=True):
    id: str
    error: str
    count: int
    steps: list[Step]
    explanation: str | None = None


class Fix(Result, frozen=True, kw_only=True):
    error: str | None
    matches: list[Match]

    def to_prompt(self, budget: int | None = None) -> str:
        return ""


def fix(workspace: Workspace, output: str, repo: str | None) -> Fix:
    return Fix(error=None, matches=[])


def resolutions(view: View, rows: Array, credits: Credits) -> dict[int, list[Step]]:
    failed = rows[view.columns.sign[rows] < 0].tolist()
    if not failed:
        return {}
    failures = Failures(view.snapshot, np.flatnonzero(view.teaching), credits)
    return {row: remedy.steps for row in failed if (remedy := failures.remedy(row))}
