"""DeltaCore: long-term memory for AI agents, in one local directory.

The public API is the names in `__all__`, and the frameworks' adapters. Each loads on first use, for a short start-up.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from deltacore_cli.checking.judgement import Judgement
    from deltacore_cli.curation.rewards import RewardReport
    from deltacore_cli.engine import DeltaCore
    from deltacore_cli.erasure.report import ErasureReport
    from deltacore_cli.errors import (
        DeltaCoreError,
        DeltaCoreWarning,
        MissingExtraError,
        ModelError,
        NotFoundError,
        UsageError,
    )
    from deltacore_cli.inspection.monitor import Status
    from deltacore_cli.intake.report import Ack, IngestReport
    from deltacore_cli.learning.beliefs import Belief
    from deltacore_cli.recall.packet import Memory, Packet
    from deltacore_cli.sleep.report import SleepReport
    from store_format.errors import DamagedStoreError, StoreError

__version__ = "0.1.0"

__all__ = [
    "Ack",
    "Belief",
    "DamagedStoreError",
    "DeltaCore",
    "DeltaCoreError",
    "DeltaCoreWarning",
    "ErasureReport",
    "IngestReport",
    "Judgement",
    "Memory",
    "MissingExtraError",
    "ModelError",
    "NotFoundError",
    "Packet",
    "RewardReport",
    "SleepReport",
    "Status",
    "StoreError",
    "UsageError",
]

_HOMES = {
    "deltacore_cli.checking.judgement": ("Judgement",),
    "deltacore_cli.curation.rewards": ("RewardReport",),
    "deltacore_cli.engine": ("DeltaCore",),
    "deltacore_cli.erasure.report": ("ErasureReport",),
    "deltacore_cli.errors": (
        "DeltaCoreError",
        "DeltaCoreWarning",
        "MissingExtraError",
        "ModelError",
        "NotFoundError",
        "UsageError",
    ),
    "deltacore_cli.inspection.monitor": ("Status",),
    "deltacore_cli.intake.report": ("Ack", "IngestReport"),
    "deltacore_cli.learning.beliefs": ("Belief",),
    "deltacore_cli.recall.packet": ("Memory", "Packet"),
    "deltacore_cli.sleep.report": ("SleepReport",),
    "store_format.errors": ("DamagedStoreError", "StoreError"),
}


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(home), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
