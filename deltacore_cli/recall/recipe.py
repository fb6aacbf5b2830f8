"""What each feature of a memory is worth. Scores are in standard deviations of relevance."""

from collections.abc import Mapping

from msgspec import Struct

from deltacore_cli.core.settings import Settings
from deltacore_cli.recall.query import Query

# Each is a share of the gap up to a better event. They sum to less than one, so they lift no event past that.
NEIGHBOUR_SHARES = {1: 0.3, -1: 0.2, 2: 0.15, -2: 0.1}  # by steps after the better event
EPISODE_SHARE = 0.2

SCHEMA_LINK_SHARE = 0.5  # of the gap up to the best schema, for those that are linked to it
STATUS_GAINS = {"validated": 1.0, "disputed": -2.0}
CONTEXT_LOSS = 15  # for a memory to which the context gives no access; one that merely loses gives up a sixth of it
RERANKER = 0.5


class Recipe(Struct, frozen=True):
    """The weights for one query: fixed sizes, scaled by the settings. What the query leaves out weighs nothing."""

    vectors: float
    keywords: float
    surroundings: float
    actor: float
    date: float
    when: float  # for a word of time, where the question asks for one
    length: float
    concepts: float  # scales the ties that concepts make, within the causal router
    routers: Mapping[str, float]  # by the name of the factor

    @classmethod
    def of(cls, settings: Settings, query: Query) -> "Recipe":
        recall, routers = settings.recall, settings.routers

        def router(name: str, size: float) -> float:
            weight: float = getattr(routers, name) / routers.semantic
            return size * weight if query.routes(name) else 0

        return cls(
            vectors=recall.vectors,
            keywords=recall.keywords,
            surroundings=recall.surroundings,
            actor=2.0 * recall.cues,
            date=5.0 * recall.cues,
            when=1.5 * recall.cues,
            length=0.8 * recall.cues,
            concepts=routers.concepts,
            routers={
                "temporal": router("temporal", 1),
                "utility": router("utility", 5),
                "belief": router("belief", 10),
                "causal": router("causal", 2.2),  # by default a share of about 0.8, for each hop
                "completion": 0.5 * routers.completion if query.routes("semantic") else 0,
            },
        )
