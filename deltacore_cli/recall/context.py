"""One query, with all that answering it takes."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from msgspec import Struct

from deltacore_cli.core.repositories import Repository
from deltacore_cli.core.settings import Settings
from deltacore_cli.core.view import View
from deltacore_cli.episodes import clones, credit
from deltacore_cli.recall.governor import Budget
from deltacore_cli.recall.query import Period, Query
from deltacore_cli.recall.recipe import Recipe
from deltacore_cli.recall.relevance import Relevance, SearchText
from deltacore_cli.recall.snippets import Finder
from store_format.arrays import Array
from store_format.events import Event

_SHOWN = (
    *("seq", "id", "project", "user", "raw_text", "action", "args", "outcome", "repo", "branch", "tags", "context"),
    *("ts", "result", "episode", "entity", "state", "actor", "agent", "source", "confidence", "trust", "causes"),
)


class QueryContext(Struct, frozen=True, dict=True):
    view: View
    query: Query
    settings: Settings
    now: int  # or the time that it is asked as of
    asked: SearchText
    situation: SearchText | None  # what is going on, from the option `context`
    embed: Callable[[str], Array | None]
    budget: Budget
    period: Period

    @cached_property
    def repository(self) -> Repository | None:
        return None if self.query.repo is None else clones.repository(self.view, self.query.repo)

    @cached_property
    def recipe(self) -> Recipe:
        return Recipe.of(self.settings, self.query)

    @cached_property
    def relevance(self) -> Relevance:
        return self.relevance_to(self.asked)

    @cached_property
    def snippets(self) -> Finder:
        if not self.asked.text:
            return Finder({})
        return Finder(self.relevance.bm25.stem_rarities | self.relevance.bm25.rarities)

    def events(self, rows: Array) -> list[Event]:
        """With the fields that results show. Several stages read the same few, and each is decoded once."""
        unread = [row for row in rows.tolist() if row not in self._read]
        self._read.update(
            zip(unread, self.view.snapshot.partial_events(np.array(unread, np.int64), _SHOWN), strict=True)
        )
        return [self._read[row] for row in rows.tolist()]

    @cached_property
    def _read(self) -> dict[int, Event]:
        return {}

    def relevance_to(self, text: SearchText) -> Relevance:
        return Relevance(self.view, text, self.settings.recall, self.recipe)

    @property
    def credits(self) -> credit.Credits:
        return credit.of(self.view, self.settings.credit)

    def weight(self, router: str) -> float:
        """Zero if the router is not to be asked, or there is no time left for it."""
        weight = self.recipe.routers[router]
        return weight if weight and self.budget.allows() else 0
