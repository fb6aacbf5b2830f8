"""What requests hold: the long options of each command. The facade checks the values further, and has the defaults."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictFloat, StrictInt, WithJsonSchema, create_model

from deltacore_cli.core import bounds
from deltacore_cli.core.verdicts import DISPUTED, OUTDATED, SUPERSEDED, VALIDATED
from deltacore_cli.erasure.report import RESULTS
from deltacore_cli.recall import query

Names = str | list[str]
Time = str | StrictFloat
Count = Annotated[StrictInt, Field(ge=1, le=1_000_000)]
Offset = Annotated[StrictInt, Field(ge=0, le=1_000_000)]
Share = Annotated[StrictFloat, Field(ge=0, le=1)]
Amount = Annotated[StrictFloat, Field(ge=0)]

TARGETS = ("subject", "alias", "id", "episode", "until", "certificate")  # of an erasure or an export


def _choices(names: Iterable[str], help: str | None = None, *, repeatable: bool = False) -> Any:
    """A field whose choices are shown in the documentation, and enforced by the facade."""
    choice, null = {"type": "string", "enum": [*names]}, {"type": "null"}
    forms: Any = [choice, {"type": "array", "items": choice}, null] if repeatable else [choice, null]
    return Field(default=None, description=help, json_schema_extra={"anyOf": forms})


class Options(BaseModel):
    """What every route takes. One that a subclass does not name is refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    user: Annotated[str | None, WithJsonSchema({"type": "string"})] = Field(
        default=None, description="The end user that this request is for; also `user_id`."
    )

    def given(self, *without: str) -> dict[str, Any]:
        """The facade's arguments. The user is none of them, but part of the scope."""
        return {name: getattr(self, name) for name in self.model_fields_set if name not in ("user", *without)}


class IngestOptions(Options):
    defer_embedding: bool = Field(default=False, description="Index by keyword now, and leave vectors to sleep.")
    keep_repeats: bool = Field(default=False, description="Count equal events of one body.")
    ack: bool = Field(default=False, description="Answer with each event's id and status too.")
    episode: str | None = Field(default=None, description="For events that name none; so too `entity` and `actor`.")
    entity: str | None = None
    actor: str | None = None
    source: str | None = Field(default=None, description="It can only be the token's name.")


class Ingest(IngestOptions):
    events: list[Any]


class Reward(Options):
    value: StrictFloat = Field(description="Higher is better.")
    episode: str | None = Field(default=None, description="If absent, the latest without a reward.")
    decay: Amount | None = None
    causal: Names | None = Field(default=None, description="The steps that were necessary.")
    memory: Names | None = Field(default=None, description="The recalled memories that the task used.")


def _query_field(field: query.Declared) -> Any:
    """Its type as JSON has it, with no conversions, and its description."""
    option, is_list = field.option, field.type == query.Names
    types = {
        bool: StrictBool,
        int: Count if option.least else Offset,
        float | None: (Share if option.most == 1 else Amount) | None,
        bounds.Time | None: Time | None,
        query.Names: Names | None,
    }
    if option.choices:
        annotation = (Names | None) if is_list else (str | None)
        return annotation, _choices(option.choices, option.help, repeatable=is_list)
    return types.get(field.type, field.type), Field(None if is_list else field.default, description=option.help)


_QueryOptions: Any = create_model(
    "QueryOptions", __base__=Options, **{name: _query_field(field) for name, field in query.declared().items()}
)


class Formatted(Options):
    """For an answer that may go to a model."""

    format: Literal["json", "prompt"] = Field(
        default="json", description="`prompt` adds a block for a model's context."
    )
    budget: Count | None = Field(default=None, description="The most tokens that the block may take.")


class Query(Formatted, _QueryOptions):  # type: ignore[misc]
    explain: StrictBool = Field(default=False, description="As with `--json`, the answer has the factors either way.")
    include_weak: StrictBool = Field(default=False, description="Put weak matches into the block too.")


class Show(Options):
    around: Offset | None = Field(default=None, description="Answer with the event and so many on each side of it.")


class Validate(Options):
    status: str = Field(json_schema_extra={"enum": [VALIDATED, DISPUTED, OUTDATED, SUPERSEDED]})
    by: str | None = Field(default=None, description="The memory that disputes, updates or supersedes this one.")


class Profile(Options):
    actor: str | None = Field(default=None, description="If absent, the user, or else whoever speaks most.")


class Brief(Formatted):
    repo: str | None = None


class Failure(Formatted):
    error: str = Field(description="A failed call's output, or a part of it.")
    repo: str | None = None


class Episodes(Options):
    since: Time | None = None
    until: Time | None = None
    repo: str | None = None
    k: Count = 20


class News(Options):
    since: Time = "24h"
    k: Count = 20


class Check(Options):
    text: str | None = Field(default=None, description="What is about to be done. Give this, or `action`.")
    action: str | None = None
    args: dict[str, Any] | None = None
    entity: str | None = None
    episode: str | None = None
    repo: str | None = None
    history: list[dict[str, Any]] | None = Field(
        default=None, description="The episode's events that are not ingested yet."
    )


class Sleep(Options):
    if_due: StrictBool = False
    dry_run: StrictBool = False


class Compose(Options):
    ids: list[str] = Field(min_length=2, description="The schemas, in order.")
    form: Literal["sequence", "parallel", "conditional"] = "sequence"


class Subject(Options):
    """Whose data is meant."""

    subject: str | None = Field(
        default=None, description="A name, an address or an id. With only `user`, all that is theirs is meant."
    )
    alias: Names | None = None
    id: Names | None = None
    episode: Names | None = None
    whole_episodes: StrictBool = False
    mentions_only: StrictBool = Field(default=False, description="Only what names the subject.")

    @property
    def has_target(self) -> bool:
        """An empty list of ids is one, and so does not stand for the whole user."""
        return not self.model_fields_set.isdisjoint(TARGETS)


class Export(Subject):
    all_projects: StrictBool = Field(default=False, description="For a store-wide token.")
    format: Literal["json", "jsonl"] = Field(default="json", description="`jsonl` is the lines alone, for `ingest`.")


class Forget(Subject):
    until: Time | None = Field(default=None, description="Erase all the scope's events up to this time or age.")
    certificate: str | None = Field(default=None, description="With `whole_episodes`: erase what this erasure left.")
    scope: str | None = _choices(RESULTS)
    requester: str | None = None
    dry_run: StrictBool = Field(default=False, description="Answer with the plan, and change nothing.")
    yes: StrictBool = Field(default=False, description="Needed unless it is a dry run.")


class Review(Options):
    decision: Literal["approve", "reject"]


class Belief(Options):
    as_of: Time | None = None
    history: bool = False


class Verify(Options):
    alias: Names | None = Field(default=None, description="Other names for the subject.")
