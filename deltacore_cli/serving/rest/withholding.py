"""Reports for a caller with a scope. What they say of the whole store would tell it about other projects."""

from typing import Any

from msgspec.structs import replace

from deltacore_cli.erasure.report import EPISODES, ErasureReport, Findings, Residue
from deltacore_cli.inspection.monitor import Status
from deltacore_cli.sleep.report import SleepReport

# These fields become null, since a zero would be a reading.
OF_STATUS = ("store", "drift", "segments", "queries", "retrieval_p50_ms", "retrieval_p95_ms")
OF_SLEEP = ("embedded", "cycles_broken", "certificate_id")
OF_ERASURE = ("files_rewritten",)
OF_FINDINGS = ("files_checked",)

_RESIDUE = Residue("*", "a trace is left, or a file cannot be read; `deltacore audit erasure` says where")


def status(whole: Status) -> Status:
    return replace(whole, bytes={}, **_nulls(OF_STATUS))


def sleep(whole: SleepReport) -> SleepReport:
    reason = "the new knowledge hurt recall, so the old was kept" if whole.rolled_back else whole.reason
    return replace(whole, reason=reason, checks={}, **_nulls(OF_SLEEP))


def erasure(whole: ErasureReport) -> ErasureReport:
    return replace(whole, residue=_residue(whole.residue), **_nulls(OF_ERASURE))


def findings(whole: Findings) -> Findings:
    return replace(whole, residue=_residue(whole.residue), **_nulls(OF_FINDINGS))


def _residue(whole: list[Residue]) -> list[Residue]:
    """What is left in the caller's own episodes is told as it is. The store's files are not named."""
    in_episodes = [trace for trace in whole if trace.file == EPISODES]
    return in_episodes if in_episodes == whole else [*in_episodes, _RESIDUE]


def _nulls(names: tuple[str, ...]) -> dict[str, Any]:
    return dict.fromkeys(names)
