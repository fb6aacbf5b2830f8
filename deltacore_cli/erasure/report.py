"""What an erasure, and an audit of one, tell their caller."""

from dataclasses import asdict, dataclass, field
from typing import Any

VERIFIED, INCOMPLETE = "ERASURE_VERIFIED", "ERASURE_INCOMPLETE"
NO_MATCH, DRY_RUN = "NO_MATCH", "DRY_RUN"
SCOPE_CODES = {"verified": 0, "full": 1, "events-only": 2, "schemas-only": 3}  # as the ledger has them
# The result of each scope where nothing is verified.
RESULTS = {"verified": "ERASED", "full": "ERASED", "events-only": "DP_APPLIED", "schemas-only": "SCHEMAS_ERASED"}


@dataclass(frozen=True, slots=True)
class Residue:
    """Where a trace is, or may be. It never quotes the trace."""

    file: str
    problem: str

    def __str__(self) -> str:
        return f"{self.file}: {self.problem}"


@dataclass(frozen=True, kw_only=True)
class Findings:
    audit_result: str
    residue: list[Residue]
    files_checked: int
    scoped: bool = False  # whether it covers one project only

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, kw_only=True)
class Episode:
    project: str
    episode: str
    matched: int
    related: int


@dataclass(frozen=True, kw_only=True)
class ErasureReport:
    certificate_id: str | None = None
    audit_result: str
    audit_hash: str | None = None
    events_matched: int
    events_erased: int = 0
    notes_matched: int
    related_events_kept: int
    files_rewritten: int = 0
    scoped: bool = False
    residue: list[Residue] = field(default_factory=list)
    # Of a dry run only: a real one repeats nothing of what it erased.
    episodes: list[Episode] = field(default_factory=list)
    samples: list[dict[str, Any]] = field(default_factory=list)
    suggested_aliases: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)
