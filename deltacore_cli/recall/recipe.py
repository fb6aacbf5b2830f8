"""What each feature of a memory is worth. Scores are in standard deviations of relevance."""

from collections.abc import Mapping
from typing import NamedTuple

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


class Signs(NamedTuple):
    """The signs that a passage answers a question, or their weights.

    The cosine of a single statement is not watered down by other matters, so it weighs more.
    """

    always: float
    cosine: float
    relevance: float
    lent: float
    coverage: float  # the share of the question's subject that it holds, by rarity
    missing_names: float  # the share of the question's names and codes that it lacks
    missing_kind: float  # it has no number, time or name, though one is asked for
    other_time: float
    other_speaker: float
    named_speaker: float  # in a chat between people, every turn is somewhat like any question about them
    store_size: float  # the more events, the likelier is a chance resemblance
    statement: float  # one for a single short statement, and zero for a paragraph
    statement_half_shared: float  # it has some of the question's words, and not all
    statement_cosine: float
    statement_missing_names: float
    statement_missing_kind: float
    statement_other_thing: float  # it speaks of a phone number, where the question is about a passport number


# Log odds, fitted by `python -m benchmarks.answerable DATA --fit`, but for `named_speaker`: it is set so that under a
# tenth of the answerable questions about a named person are doubted.
SIGNS = Signs(
    always=-0.92,
    cosine=3.91,
    relevance=0.68,
    lent=0.71,
    coverage=0.73,
    missing_names=-1.45,
    missing_kind=0.0,
    other_time=-1.75,
    other_speaker=-0.42,
    named_speaker=-0.45,
    store_size=-0.24,
    statement=-1.7,
    statement_half_shared=-0.9,
    statement_cosine=5.12,
    statement_missing_names=-4.18,
    statement_missing_kind=-2.16,
    statement_other_thing=-1.16,
)
SIGNS_WITHOUT_VECTORS = Signs(
    always=0.82,
    cosine=0.0,
    relevance=0.61,
    lent=0.24,
    coverage=1.95,
    missing_names=-1.21,
    missing_kind=-0.34,
    other_time=-0.64,
    other_speaker=-0.36,
    named_speaker=-0.54,
    store_size=-0.31,
    statement=0.4,
    statement_half_shared=-0.53,
    statement_cosine=0.0,
    statement_missing_names=-3.18,
    statement_missing_kind=-1.16,
    statement_other_thing=-1.73,
)
# These are set by judgement.
VAST = -1.0  # in a store of very many words, where something resembles any question
UNKNOWN = -5.0  # there, for the share of the subject that is nowhere in it
NO_SIGN = -2.0  # for a passage with no word of the subject, no likeness to it, and no match beside it
OTHER_NUMBER = -4.0  # for the number of another thing, which is worse than none
LOOKUP = 0.7  # for what is no question, such as keywords
TOPIC = 1.3  # on top of that for a statement, which "food restrictions" should find by its meaning alone
OF_THE_DAY = 1.5  # for one of a few events of the day or week that is asked about
OTHER_DAY = -5.0  # for an event of another time, where the question is what happened on certain days


class Recipe(Struct, frozen=True):
    """The weights for one query: fixed sizes, scaled by the settings. What the query leaves out weighs nothing."""

    vectors: float
    keywords: float
    surroundings: float
    actor: float
    date: float
    when: float  # for a word of time, where the question asks for one
    length: float
    variety: float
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
            variety=0.8 * recall.surroundings,
            concepts=routers.concepts,
            routers={
                "temporal": router("temporal", 1),
                "utility": router("utility", 5),
                "belief": router("belief", 10),
                "causal": router("causal", 2.2),  # by default a share of about 0.8, for each hop
                "completion": 0.5 * routers.completion if query.routes("semantic") else 0,
            },
        )
