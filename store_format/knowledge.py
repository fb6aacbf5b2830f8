"""What a sleep derives, as records. Each belongs to one owner, and is learned from the events of one repository."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import asdict

from store_format.arrays import Array
from store_format.owners import Owner

Key = tuple[Owner, str]  # ids are unique for each owner

PROCEDURES = ("sequence", "parallel", "conditional")  # the forms of a schema that is made of others


class Schema(NamedTuple):
    """When `pattern` happens, `decision` is what worked."""

    id: str
    project: str
    agent: str | None
    form: str = "pattern"  # or error, command, files, sequence, parallel, conditional, hypothesis
    origin: str = "learned"  # or operator, prior, synthetic
    pattern: str = ""
    decision: str | None = None
    text: str = ""  # all of it, as a sentence
    action: str | None = None
    error: str | None = None  # its most common failure
    support: int = 0
    successes: int = 0
    failures: int = 0
    confidence: float = 1.0
    reliability: str = "nominal"  # or degraded, stale, conflicted
    depth: int = 1
    parts: Sequence[str] = ()  # the schemas that it is made of
    first_ts: int = 0
    last_ts: int = 0
    touched_at: int = 0  # when it last gained an event or was recalled; its utility fades from then
    uses: int = 0
    error_count: int = 0
    user: str | None = None
    repo: str | None = None
    worth: float = 0.0  # how much it tells

    @property
    def owner(self) -> Owner:
        return Owner(self.project, self.agent, self.user)

    @property
    def key(self) -> Key:
        return self.owner, self.id


class Version(NamedTuple):
    """A schema as one sleep left it."""

    id: str
    project: str
    agent: str | None
    version: int  # counted from one, among the learned
    at: int
    seq: int  # it derives from the events up to here
    pattern: str
    decision: str | None
    text: str
    support: int
    successes: int
    failures: int
    sources: Sequence[int]  # the keys of the templates whose words it may hold
    user: str | None = None

    @property
    def key(self) -> Key:
        return Owner(self.project, self.agent, self.user), self.id


class Link(NamedTuple):
    """A tie from one schema to another. Recall follows it both ways."""

    source: str
    target: str
    project: str
    agent: str | None
    relation: str  # fixed by, causes, part of
    support: int
    user: str | None = None

    @property
    def owner(self) -> Owner:
        return Owner(self.project, self.agent, self.user)


class Concept(NamedTuple):
    name: str
    project: str
    agent: str | None
    kind: str  # entity, action or term
    term: int  # its key in the postings
    uses: int
    pathway: int  # its cluster within the scope
    neighbours: Sequence[int]  # their terms
    strengths: Sequence[float]
    user: str | None = None

    @property
    def owner(self) -> Owner:
        return Owner(self.project, self.agent, self.user)


class Rule(NamedTuple):
    """What to deny, require or prefer. A learned one has conditions; an operator's has keywords."""

    id: str
    project: str
    agent: str | None
    type: str  # DENY, REQUIRE or PREFER
    origin: str = "learned"  # or operator
    status: str = "observed"  # or confirmed, hardened, review, retired
    priority: int = 0
    text: str = ""
    action: str | None = None
    keywords: Sequence[str] = ()
    after: str | None = None  # what must come first
    conditions: Sequence[str] = ()
    target: str | None = None  # what it foretells: failure, penalty or reward
    cases: int = 0
    episodes: int = 0
    confidence: float = 1.0
    base_rate: float = 0.0
    evidence: Sequence[int] = ()  # sequence numbers
    last_ts: int = 0
    approved: bool = False
    user: str | None = None
    repo: str | None = None
    repo_key: int = 0  # of `Event.repository`

    @property
    def owner(self) -> Owner:
        return Owner(self.project, self.agent, self.user)

    @property
    def key(self) -> Key:
        return self.owner, self.id


class Model(NamedTuple):
    """The weights of an owner's model of risk, by sorted key, and how many cases of each action it has seen."""

    owner: Owner
    features: Array
    weights: Array
    heads: Array
    counts: Array
    repo_key: int = 0


class Knowledge(Struct):
    schemas: list[Schema] = []
    links: list[Link] = []
    concepts: list[Concept] = []
    rules: list[Rule] = []
    models: list[Model] = []
    inputs: dict[int, int] = {}  # by the key of each owner, a key of what it was derived from
    # For each schema:
    members: dict[Key, Array] = {}  # the sequence numbers of its events, in order
    centroids: dict[Key, Array] = {}
    sources: dict[Key, set[int]] = {}

    def extend(self, other: "Knowledge") -> None:
        for name, part in asdict(other).items():
            mine = getattr(self, name)
            if isinstance(mine, list):
                mine.extend(part)
            else:
                mine.update(part)


# The tables of the DuckDB file.
TABLES = {
    "schemas": dict.fromkeys(Schema._fields, "string")
    | dict.fromkeys(("support", "successes", "failures", "depth", "uses", "error_count"), "int64")
    | dict.fromkeys(("first_ts", "last_ts", "touched_at"), "time")
    | {"confidence": "float64", "worth": "float64", "parts": "string[]"},
    "versions": dict.fromkeys(Version._fields, "string")
    | dict.fromkeys(("version", "seq", "support", "successes", "failures"), "int64")
    | {"at": "time", "sources": "uint64[]"},
    "rules": dict.fromkeys(Rule._fields, "string")
    | dict.fromkeys(("priority", "cases", "episodes"), "int64")
    | dict.fromkeys(("keywords", "conditions"), "string[]")
    | {"confidence": "float64", "base_rate": "float64", "evidence": "int64[]", "last_ts": "time", "approved": "bool"}
    | {"repo_key": "uint64"},
    "links": dict.fromkeys(Link._fields, "string") | {"support": "int64"},
    "concepts": dict.fromkeys(Concept._fields, "string")
    | {"term": "uint64", "uses": "int64", "pathway": "int64", "neighbours": "uint64[]", "strengths": "float64[]"},
}
