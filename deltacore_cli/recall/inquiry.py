"""One query, with all that answering it takes."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from deltacore_cli.learning import credit
from deltacore_cli.recall.query import Query
from deltacore_cli.recall.relevance import Cue, Relevance
from deltacore_cli.settings import Settings
from deltacore_cli.view import View
from store_format.arrays import Array


@dataclass
class Budget:
    """Processor time, so that a busy machine gives the same answer as an idle one."""

    milliseconds: float
    started: float = field(default_factory=time.thread_time)
    exceeded: bool = False

    def spent(self) -> int:
        """In microseconds."""
        return round(1e6 * (time.thread_time() - self.started))

    def allows(self) -> bool:
        self.exceeded |= self.spent() >= 1000 * self.milliseconds
        return not self.exceeded


@dataclass(frozen=True)
class Inquiry:
    view: View
    query: Query
    settings: Settings
    now: int  # or the time that it is asked as of
    cue: Cue
    context: Cue | None
    embed: Callable[[str], Array | None]
    budget: Budget

    @cached_property
    def relevance(self) -> Relevance:
        return Relevance(self.view, self.cue, self.settings.recall)

    @property
    def credits(self) -> credit.Credits:
        return credit.of(self.view, self.settings.credit)

    def weight(self, router: str) -> float:
        """A router's weight against relevance; zero if it is not to be asked."""
        routers = self.settings.routers
        weight: float = getattr(routers, router) / routers.semantic
        return weight if weight and self.query.routes(router) and self.budget.allows() else 0
