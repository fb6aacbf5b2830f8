"""Retention: each sleep erases the events of the whole store that are older than `erasure.retention_days`."""

from typing import NamedTuple

import numpy as np

from deltacore_cli.core.scope import Scope
from deltacore_cli.core.times import DAY, HOUR
from deltacore_cli.core.workspace import Show, Workspace
from deltacore_cli.sleep import reporting
from store_format.arrays import Array
from store_format.snapshot import Snapshot

# In a busy store some event crosses the limit every minute, and each erasure rewrites files.
_GRACE = HOUR


class Expired(NamedTuple):
    expired: int = 0
    certificate_id: str | None = None


def is_due(workspace: Workspace) -> bool:
    """Whether it is worth a sleep of its own."""
    until = _deadline(workspace)
    return until is not None and bool(_older(workspace.store.snapshot(), until - _GRACE).any())


def apply(workspace: Workspace, show: Show, *, dry_run: bool) -> Expired:
    """Unless it is a dry run, the caller holds the maintenance lock. The count is of the caller's scope."""
    snapshot, until = workspace.store.snapshot(), _deadline(workspace)
    if until is None or not (old := _older(snapshot, until)).any():
        return Expired()
    seqs = snapshot.columns.seq[np.flatnonzero(old & reporting.counted_rows(snapshot, workspace.scope))]
    if dry_run:
        return Expired(len(seqs))

    from deltacore_cli.erasure import forgetting
    from deltacore_cli.erasure.target import Target

    request = forgetting.Request(Target(Scope(), until=until), by_retention=True)
    report = forgetting.forget(workspace.within(Scope()), request, show, dry_run=False)
    if report.residue:
        workspace.warn(f"the erasure of expired events is incomplete: {'; '.join(map(str, report.residue))}")
    left = workspace.store.snapshot().rows_of(seqs)  # in a damaged segment
    return Expired(len(seqs) - len(left), report.certificate_id)


def announce(workspace: Workspace) -> None:
    """For whoever has just changed the setting, while a slip can still be undone."""
    snapshot, until = workspace.store.snapshot(), _deadline(workspace)
    if until is not None and (old := int(_older(snapshot, until).sum())):
        workspace.warn(
            f"the next sleep will erase {old:,} of the store's {len(snapshot):,} events for good; "
            "to keep them, run `deltacore config set erasure.retention_days 0`"
        )


def _deadline(workspace: Workspace) -> int | None:
    days = workspace.settings.erasure.retention_days
    return workspace.now() - days * DAY if days else None


def _older(snapshot: Snapshot, until: int) -> Array:
    return snapshot.columns.ts.test(lambda times: times <= until)
