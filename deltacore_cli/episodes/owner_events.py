"""What the subjects learn from: the events of one owner, with its notes."""

from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from deltacore_cli.core.settings import Settings
from deltacore_cli.core.times import DAY
from deltacore_cli.episodes import clones, credit
from deltacore_cli.episodes.causes import Causes
from store_format import arrays
from store_format.arrays import Array
from store_format.columns import EventColumns
from store_format.journal import Note
from store_format.owners import Owner
from store_format.snapshot import Snapshot

_STALE_AFTER = 30 * DAY


class OwnerEvents(Struct, frozen=True, dict=True):
    """Its events are addressed by position in `rows`."""

    snapshot: Snapshot
    settings: Settings
    owner: Owner
    rows: Array
    notes: list[Note]  # the rewards of its episodes, and the rules and verdicts that its owner sees
    repo_key: int = 0  # of `Event.repository`, if they are all of one

    def by_repository(self) -> Iterator["OwnerEvents"]:
        """What holds in one repository says little of another, so each is learned from alone."""
        return self._divided(self.snapshot.repositories(self.rows))

    def by_origin(self) -> Iterator["OwnerEvents"]:
        """As `by_repository`, with the checkouts of one repository together."""
        return self._divided(clones.origins(self.snapshot, self.rows))

    def _divided(self, repositories: Array) -> Iterator["OwnerEvents"]:
        if not repositories.any():
            yield self
            return
        for repo_key, positions in arrays.groups(repositories):
            yield replace(self, rows=self.rows[positions], repo_key=int(repo_key))

    @cached_property
    def repo(self) -> str | None:
        return self.snapshot.partial_events(self.rows[:1], ("repo",))[0].repo if self.repo_key else None

    @property
    def id_suffix(self) -> tuple[int, ...]:
        """What tells the ids of its knowledge from those of another repository."""
        return (self.repo_key,) if self.repo_key else ()

    def is_stale(self, last_seen: int) -> bool:
        return self._present - last_seen > _STALE_AFTER

    @cached_property
    def _present(self) -> int:
        """By the events' own time. One that is dated ahead does not move it."""
        return int(min(self.columns.ts.max(), self.columns.recorded_at.max()))

    @cached_property
    def columns(self) -> EventColumns[Array]:
        return self.snapshot.at(self.rows)

    @cached_property
    def credits(self) -> credit.Credits:
        rewards = [note for note in self.notes if note.kind == "reward"]
        return credit.assign(self.snapshot, self.rows, rewards, self.settings.credit)

    @cached_property
    def written_rules(self) -> list[Note]:
        return [note for note in self.notes if note.kind == "rule"]

    @cached_property
    def causes(self) -> Causes:
        return Causes(self.snapshot, self.rows)

    @cached_property
    def turns(self) -> Array:
        """For each event, whether it is only something said."""
        mask: Array = (self.columns.actor != 0) & (self.columns.action == 0) & (self.columns.sign == 0)
        return mask
