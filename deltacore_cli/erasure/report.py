"""What an erasure, and an audit of one, tell their caller."""

from typing import TypedDict

from msgspec import Struct

from deltacore_cli.core.results import Result
from store_format.errors import DamagedStoreError

VERIFIED, INCOMPLETE = "ERASURE_VERIFIED", "ERASURE_INCOMPLETE"
NO_MATCH, DRY_RUN = "NO_MATCH", "DRY_RUN"
EPISODES = "episodes"  # stands for a file in the residue that no one file has
SCOPE_CODES = {"verified": 0, "full": 1, "events-only": 2, "schemas-only": 3}  # as the ledger has them
# The result of each scope where nothing is verified.
RESULTS = {"verified": "ERASED", "full": "ERASED", "events-only": "DP_APPLIED", "schemas-only": "SCHEMAS_ERASED"}


def scope_name(given: str) -> str:
    """`VERIFIED_ERASURE` and `events_only` name scopes too."""
    return given.strip().lower().replace("_", "-").replace("verified-erasure", "verified")


class Residue(Struct, frozen=True):
    """Where a trace is, or may be. It never quotes the trace."""

    file: str
    problem: str

    @classmethod
    def of_damage(cls, damage: DamagedStoreError) -> "Residue":
        return cls(damage.file, f"it cannot be read ({damage.cause}); run `deltacore audit check`")

    @classmethod
    def of_personal_events(cls, count: int, uncertain: int = 0) -> "Residue":
        problem = f"personal details are left in events that do not name the subject: {count:,}"
        return cls(EPISODES, f"{problem}, of which {uncertain:,} may be someone else's" if uncertain else problem)

    def __str__(self) -> str:
        return f"{self.file}: {self.problem}"


class Doubtful(Struct, frozen=True, kw_only=True):
    """Events or notes that were kept, because what they say may mean someone or something else."""

    spelling: str
    reason: str
    project: str
    count: int
    example: str | None
    command: str  # which shows just these, and asks whether to erase them


class Findings(Result, frozen=True, kw_only=True):
    audit_result: str
    residue: list[Residue]
    files_checked: int
    scoped: bool = False  # whether it covers one project, agent or user only
    finish_command: str | None = None
    doubtful: list[Doubtful] = []


class Episode(Struct, frozen=True, kw_only=True):
    project: str
    user: str | None
    episode: str
    matched: int
    related: int
    personal: int  # events that are kept, and that the finishing command erases


class UncertainEpisode(Struct, frozen=True, kw_only=True):
    """Its events count as personal, though nothing shows that they are the subject's."""

    project: str
    user: str | None
    episode: str
    count: int
    example: str | None


class Omissions(Result, frozen=True, kw_only=True):
    """What the answer to an access request leaves out."""

    doubtful: list[Doubtful] = []
    uncertain_episodes: list[UncertainEpisode] = []
    held_events: int = 0  # which are for the operator's eyes only

    def __bool__(self) -> bool:
        return bool(self.doubtful or self.uncertain_episodes or self.held_events)


class Sample(TypedDict):
    id: str
    text: str
    erased: bool


class ErasureReport(Result, frozen=True, kw_only=True):
    certificate_id: str | None = None
    audit_result: str
    audit_hash: str | None = None
    events_matched: int
    events_erased: int = 0
    notes_matched: int
    related_events_kept: int
    personal_events_kept: int = 0  # which do not name the subject, and are theirs or about them
    finish_command: str | None = None  # which erases those
    uncertain_episodes: list[UncertainEpisode] = []
    doubtful: list[Doubtful] = []
    files_rewritten: int = 0
    scoped: bool = False
    until: str | None = None  # of an expiry: its last moment, and how many of the scope's events it leaves
    later_events: int | None = None
    residue: list[Residue] = []
    # Of a dry run only: a real one repeats nothing of what it erased.
    episodes: list[Episode] = []
    samples: list[Sample] = []
    suggested_aliases: list[str] = []
