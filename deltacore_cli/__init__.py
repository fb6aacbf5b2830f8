"""DeltaCore: long-term memory for AI agents, in one local directory.

The public API is the names in `__all__`, and the frameworks' adapters. Each loads on first use, for a short start-up.
"""

from importlib import import_module

TYPE_CHECKING = False  # importing `typing` would take a tenth of a hook's time
if TYPE_CHECKING:
    from deltacore_cli.beliefs.beliefs import Belief as Belief
    from deltacore_cli.checking.judgement import Judgement as Judgement
    from deltacore_cli.core.errors import DamagedStoreError as DamagedStoreError
    from deltacore_cli.core.errors import DeltaCoreError as DeltaCoreError
    from deltacore_cli.core.errors import DeltaCoreWarning as DeltaCoreWarning
    from deltacore_cli.core.errors import MissingExtraError as MissingExtraError
    from deltacore_cli.core.errors import ModelError as ModelError
    from deltacore_cli.core.errors import NotFoundError as NotFoundError
    from deltacore_cli.core.errors import StoreError as StoreError
    from deltacore_cli.core.errors import UsageError as UsageError
    from deltacore_cli.engine import DeltaCore as DeltaCore
    from deltacore_cli.episodes.summaries import EpisodeSummary as EpisodeSummary
    from deltacore_cli.erasure.certificates import Certificate as Certificate
    from deltacore_cli.erasure.report import ErasureReport as ErasureReport
    from deltacore_cli.erasure.report import Findings as Findings
    from deltacore_cli.erasure.report import Omissions as Omissions
    from deltacore_cli.facts.records import Fact as Fact
    from deltacore_cli.inspection.audit import LedgerEntry as LedgerEntry
    from deltacore_cli.inspection.briefing.records import Brief as Brief
    from deltacore_cli.inspection.briefing.reminders import Reminders as Reminders
    from deltacore_cli.inspection.changes import Change as Change
    from deltacore_cli.inspection.lineage import Node as Node
    from deltacore_cli.inspection.monitor import Status as Status
    from deltacore_cli.inspection.overview import Overview as Overview
    from deltacore_cli.inspection.profile import Profile as Profile
    from deltacore_cli.intake.lifecycle import Validated as Validated
    from deltacore_cli.intake.oversight import Ballot as Ballot
    from deltacore_cli.intake.oversight import Reviewed as Reviewed
    from deltacore_cli.intake.oversight import Withdrawn as Withdrawn
    from deltacore_cli.intake.report import Ack as Ack
    from deltacore_cli.intake.report import IngestReport as IngestReport
    from deltacore_cli.intake.rewards import RewardReport as RewardReport
    from deltacore_cli.news.records import News as News
    from deltacore_cli.recall.matches import Fix as Fix
    from deltacore_cli.recall.packet import Memory as Memory
    from deltacore_cli.recall.packet import Packet as Packet
    from deltacore_cli.schemas.history import SchemaVersion as SchemaVersion
    from deltacore_cli.sleep.repair import CheckReport as CheckReport
    from deltacore_cli.sleep.report import SleepReport as SleepReport
    from deltacore_cli.trust.canaries import Canary as Canary
    from deltacore_cli.trust.security import Incident as Incident
    from deltacore_cli.trust.security import Source as Source

__version__ = "0.1.0"

_HOMES = {
    "Ack": "intake.report",
    "Ballot": "intake.oversight",
    "Belief": "beliefs.beliefs",
    "Brief": "inspection.briefing.records",
    "Certificate": "erasure.certificates",
    "CheckReport": "sleep.repair",
    "DamagedStoreError": "core.errors",
    "DeltaCore": "engine",
    "DeltaCoreError": "core.errors",
    "DeltaCoreWarning": "core.errors",
    "EpisodeSummary": "episodes.summaries",
    "ErasureReport": "erasure.report",
    "Fact": "facts.records",
    "Findings": "erasure.report",
    "Fix": "recall.matches",
    "Incident": "trust.security",
    "Canary": "trust.canaries",
    "Change": "inspection.changes",
    "IngestReport": "intake.report",
    "Judgement": "checking.judgement",
    "LedgerEntry": "inspection.audit",
    "Memory": "recall.packet",
    "MissingExtraError": "core.errors",
    "ModelError": "core.errors",
    "News": "news.records",
    "Node": "inspection.lineage",
    "NotFoundError": "core.errors",
    "Omissions": "erasure.report",
    "Overview": "inspection.overview",
    "Packet": "recall.packet",
    "Profile": "inspection.profile",
    "Reminders": "inspection.briefing.reminders",
    "Reviewed": "intake.oversight",
    "RewardReport": "intake.rewards",
    "SchemaVersion": "schemas.history",
    "SleepReport": "sleep.report",
    "Source": "trust.security",
    "Status": "inspection.monitor",
    "StoreError": "core.errors",
    "UsageError": "core.errors",
    "Validated": "intake.lifecycle",
    "Withdrawn": "intake.oversight",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import_module(f"{__name__}.core.threads").load_numpy()
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
