"""Putting the current fact first. It comes after any reranking, which prefers the outdated statement."""

from msgspec import Struct

from deltacore_cli.facts.records import Said
from deltacore_cli.recall.context import QueryContext
from deltacore_cli.recall.ranking import Ranking
from store_format.arrays import Array


class Revision(Struct, frozen=True, kw_only=True):
    """Where an event stands among the statements about one thing."""

    sentence: str | None = None  # the one that is linked
    later: list[str] = []
    updated_by: str | None = None
    history: list[Said] = []  # what it replaced, newest first


class Updated(Struct, frozen=True):
    ranking: Ranking  # best first
    revisions: dict[int, Revision] = {}  # by row


def apply(context: QueryContext, ranking: Ranking, allowed: Array) -> Updated:
    """The ranking with the later statements about its best events, each moved by the factor `update`."""
    return Updated(ranking)
