"""What a query returns."""

from typing import Any, TypedDict

from msgspec.structs import asdict

from deltacore_cli.core import fence
from deltacore_cli.core.results import Result
from deltacore_cli.episodes.records import Delta, Step
from deltacore_cli.facts.records import Said
from deltacore_cli.recall import prompts

_POSSIBLE = 0.1  # the match under which a memory is surely no answer
_MOST_DOUBTFUL = 2


class SchemaParticulars(TypedDict):
    pattern: str
    decision: str | None
    form: str
    origin: str
    support: int
    successes: int
    failures: int
    error: str | None
    reliability: str
    depth: int
    uses: int
    success_rate: float | None
    parts: list[str]
    tier: str
    worth: float  # how much it tells; 0 if only that a tool works


class RuleParticulars(TypedDict):
    type: str
    origin: str
    priority: int
    keywords: list[str]
    after: str | None
    cases: int
    episodes: int
    base_rate: float
    approved: bool


class BeliefParticulars(TypedDict):
    state: Any
    distribution: dict[str, Any]


class Memory(Result, frozen=True, kw_only=True):
    id: str
    kind: str
    text: str
    ts: str
    snippet: str | None = None  # the passage that matched
    match: float | None = None  # from 0 to 1, how well it answers; it compares across answers
    weak: bool = False  # whether it is only padding, which tables and prompts leave out
    score: float = 0.0
    factors: dict[str, float] = {}  # they add up to the score
    similarity: float | None = None  # an event's cosine with the query; unlike a score, it compares across answers
    count: int = 1  # of matching events that say the same
    confidence: float = 1.0
    belief_confidence: float | None = None
    trust_score: float = 1.0
    flags: list[str] = []
    provenance: list[str] = []
    action: str | None = None
    outcome: str | None = None
    episode: str | None = None
    entity: str | None = None
    actor: str | None = None
    agent: str | None = None
    user: str | None = None
    source: str | None = None
    repo: str | None = None
    branch: str | None = None
    result: Any = None
    resolved_by: list[Step] = []
    answer: Said | None = None  # of a request: the passage of the answer that closed it
    question: Said | None = None  # of such an answer: the request
    later: list[str] = []  # the ids of later statements about the same thing
    updated_by: str | None = None  # the one that replaced it
    history: list[Said] = []  # what it replaced, newest first
    utility: float | None = None
    status: str = "unreviewed"
    advice: str | None = None
    delta: Delta | None = None  # of an event, on request
    schema: SchemaParticulars | None = None
    rule: RuleParticulars | None = None
    belief: BeliefParticulars | None = None

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in super().to_dict().items() if value is not None or name not in _OPTIONAL}


# Left out of a dictionary where absent.
_OPTIONAL = ("snippet", "match", "similarity", "answer", "question", "advice", "delta", "schema", "rule", "belief")
_LISTED = (
    "id",
    "kind",
    "text",
    "ts",
    "action",
    "agent",
    "user",
    "repo",
    "confidence",
    "utility",
    "status",
    "flags",
    "provenance",
)


def listed_schema(memory: Memory) -> dict[str, Any]:
    """Outside a packet a schema has no score, and its particulars lie beside the rest."""
    return {name: getattr(memory, name) for name in _LISTED} | dict(memory.schema or {})


class Packet(Result, frozen=True, kw_only=True):
    query: str | None
    total_matches: int
    count_exceeded: bool  # whether more matched than is shown
    results: list[Memory]
    match: float | None = None  # from 0 to 1, how likely it is that the store holds an answer; None without a text
    answered: bool = True  # whether that reaches `recall.min_match`
    offset: int = 0
    cut_short: bool = False  # whether the time budget ran out before every router had its say

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"results": [memory.to_dict() for memory in self.results]}

    @property
    def relevant(self) -> list[Memory]:
        """The results without the padding: none, if nothing answers."""
        return [memory for memory in self.results if not memory.weak]

    @property
    def doubtful(self) -> list[Memory]:
        """If nothing surely answers, the one or two that still may. To hide an answer is worse than to doubt it."""
        least = max(_POSSIBLE, (self.match or 0) / 2)
        possible = [] if self.answered else [memory for memory in self.results if (memory.match or 0) >= least]
        likeliest = sorted(possible, key=lambda memory: -(memory.match or 0))[:_MOST_DOUBTFUL]
        return [memory for memory in possible if memory in likeliest]

    def shown(self, *, include_weak: bool = False) -> list[Memory]:
        """What a table or a prompt holds."""
        return self.results if include_weak else self.relevant or self.doubtful

    def to_prompt(self, budget: int | None = None, *, include_weak: bool = False) -> str:
        """A block for a model's context, within about `budget` tokens. It is empty if no memory fits.

        If nothing surely answers, the block says so. With `include_weak` it holds all results, and never says so.
        """
        if self.answered or include_weak:
            return prompts.block(self.shown(include_weak=include_weak), budget)
        fits = budget is None or prompts.tokens(fence.UNANSWERED) <= budget
        return prompts.block(self.doubtful, budget, fence.DOUBTING) or (fence.UNANSWERED if fits else "")
