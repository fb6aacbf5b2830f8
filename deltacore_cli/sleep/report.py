"""What a sleep tells its caller."""

from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from deltacore_cli.news.records import News


class SleepReport(Struct):
    """Counts are of the whole store, or of the scope if one was given. Texts are always of the scope."""

    phases: list[str] = []  # none, if it was not due or another was running
    events: int = 0  # that are new since the last sleep
    schemas_created: int = 0
    schemas_updated: int = 0
    rules_created: int = 0
    archived: int = 0  # events moved to the cold tier
    rolled_back: bool = False
    reason: str | None = None  # why it did nothing, or kept the old knowledge
    dry_run: bool = False
    restored: int = 0  # events moved back from the cold tier
    expired: int = 0  # events that the retention setting erased or, in a dry run, would
    certificate_id: str | None = None  # of that erasure
    new_model: str | None = None  # that it chose, as much of the store is not English
    embedded: int = 0
    procedures: int = 0
    hypotheses: int = 0
    hypotheses_confirmed: int = 0
    cycles_broken: int = 0
    checks: dict[str, float | None] = {}
    news: list[News] = []  # the headlines among the new events
    learned: list[str] = []  # the most telling of what is new or changed
    diverged: list[str] = []  # ids

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"news": [item.to_dict() for item in self.news]}
