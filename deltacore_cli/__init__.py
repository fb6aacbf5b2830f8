"""DeltaCore: long-term memory for AI agents, in one local directory.

The names in `__all__` are the whole public API. They load on first use, to keep the command's start-up short.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from deltacore_cli.engine import DeltaCore
    from deltacore_cli.errors import DeltaCoreError, DeltaCoreWarning, NotFoundError, UsageError
    from deltacore_cli.intake.report import Ack, IngestReport
    from deltacore_cli.recall.packet import Memory, Packet
    from store_format.errors import DamagedStoreError, StoreError

__version__ = "0.1.0"

__all__ = [
    "Ack",
    "DamagedStoreError",
    "DeltaCore",
    "DeltaCoreError",
    "DeltaCoreWarning",
    "IngestReport",
    "Memory",
    "NotFoundError",
    "Packet",
    "StoreError",
    "UsageError",
]

_HOMES = (
    "store_format.errors",
    "deltacore_cli.errors",
    "deltacore_cli.intake.report",
    "deltacore_cli.recall.packet",
    "deltacore_cli.engine",
)


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return next(getattr(home, name) for home in map(import_module, _HOMES) if hasattr(home, name))
