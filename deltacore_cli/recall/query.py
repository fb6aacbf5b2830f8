"""A query's options, declared once. The facade, the command and REST all take theirs from `Query`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from os import PathLike
from typing import Annotated, Any, NamedTuple, get_args

from msgspec import Struct

from deltacore_cli.core import bounds
from deltacore_cli.core.bounds import Time
from deltacore_cli.core.errors import UsageError, did_you_mean, quote
from deltacore_cli.core.times import Calendar

KINDS = ("event", "schema", "rule", "belief", "episode", "profile")
ROUTERS = ("semantic", "temporal", "causal", "utility", "belief")

Names = str | Sequence[str]  # once checked, a tuple


class Option(NamedTuple):
    help: str
    metavar: str = ""
    choices: tuple[str, ...] = ()
    least: int = 1  # of a whole number
    most: float = math.inf


class _Question(Struct, frozen=True):
    text: Annotated[str | None, Option("What to recall; if absent, list the newest.", "[TEXT]")] = None


class Query(_Question, frozen=True, kw_only=True):
    k: Annotated[int, Option("How many results; 10 if absent.", "N")] = 10
    offset: Annotated[int, Option("Skip this many results, for the next page.", "N", least=0)] = 0
    kind: Annotated[
        Names, Option("Only event, schema, rule, belief, episode or profile; repeatable.", "KIND", KINDS)
    ] = ()
    entity: Annotated[str | None, Option("Only about this entity.", "NAME")] = None
    action: Annotated[str | None, Option("Only with this action.", "NAME")] = None
    actor: Annotated[str | None, Option("Only what this actor said or did.", "NAME")] = None
    source: Annotated[str | None, Option("Only from this source.", "NAME")] = None
    episode: Annotated[str | None, Option("Only from this episode; the start of its id will do.", "ID")] = None
    repo: Annotated[str | None, Option("Only from this repository: its name, or any path inside.", "REPO")] = None
    include_general: Annotated[bool, Option("With a repository, also recall what belongs to none.")] = False
    since: Annotated[Time | None, Option("Only from this time on; also an age, such as 7d.", "TIME")] = None
    until: Annotated[Time | None, Option("Only up to this time; a date, month or year includes all of it.", "TIME")] = (
        None
    )
    as_of: Annotated[Time | None, Option("Answer as if nothing had happened after this time.", "TIME")] = None
    outcome: Annotated[str | None, Option("Only success, or only failure.", "SIGN", ("success", "failure"))] = None
    tag: Annotated[Names, Option("Only with this tag; repeat to require several.", "TAG")] = ()
    any_tag: Annotated[Names, Option("Only with one of these tags; repeatable.", "TAG")] = ()
    from_agent: Annotated[Names, Option("Only from this agent; repeatable.", "NAME")] = ()
    min_confidence: Annotated[float | None, Option("Only with at least this confidence.", "0..1", most=1)] = None
    min_utility: Annotated[float | None, Option("Only with at least this utility.", "0..1", most=1)] = None
    exclude_stale: Annotated[bool, Option("Leave out what is flagged STALE.")] = False
    router: Annotated[
        Names, Option("Score only by semantic, temporal, causal, utility or belief; repeatable.", "NAME", ROUTERS)
    ] = ()
    context: Annotated[str | None, Option("What is going on; memories of other contexts are damped.", "TEXT")] = None
    include_superseded: Annotated[bool, Option("Also recall what was superseded.")] = False
    include_tainted: Annotated[bool, Option("Also recall what was withdrawn, or rests on it.")] = False
    include_synthetic: Annotated[bool, Option("Also recall sleep's hypotheses.")] = False
    include_deltas: Annotated[bool, Option("Give events' deltas, and all of a schema's events.")] = False
    include_beliefs: Annotated[bool, Option("Add beliefs about the entities found.")] = False
    max_cost_ms: Annotated[float | None, Option("The time budget; routers that do not fit are skipped.", "MS")] = None
    sort: Annotated[str, Option("Order the results by score, or by time (newest first).", "BY", ("score", "time"))] = (
        "score"
    )
    rerank: Annotated[bool, Option("Reorder the best with a second, slower model.")] = False

    def wants(self, kind: str) -> bool:
        if kind == "belief" and self.include_beliefs:
            return True
        return kind in (self.kind or (("event", "schema", "episode", "profile") if self.text else ("event",)))

    def routes(self, router: str) -> bool:
        return router in (self.router or ROUTERS)

    @property
    def depth(self) -> int:
        """The place of the page's last result."""
        return self.offset + self.k

    @property
    def by_label(self) -> bool:
        """Whether its filters already say what it is about."""
        return any((self.entity, self.action, self.episode, self.outcome, self.tag, self.any_tag, self.from_agent))

    @property
    def by_speaker(self) -> bool:
        """Whether it keeps to one actor or source. That narrows the search, and says nothing of its subject."""
        return bool(self.actor or self.source)

    def period(self, calendar: Calendar, now: int) -> "Period":
        period = Period(
            since=bounds.read("since", self.since, calendar, now, end=False),
            until=bounds.read("until", self.until, calendar, now, end=True),
            as_of=bounds.read("as-of", self.as_of, calendar, now, end=True),
        )
        if period.since is not None and period.until is not None and period.since > period.until:
            raise UsageError("since is later than until; swap them")
        return period


class Period(NamedTuple):
    since: int | None = None
    until: int | None = None
    as_of: int | None = None


class Declared(NamedTuple):
    type: Any
    option: Option
    default: object


@cache
def declared() -> dict[str, Declared]:
    annotations = _Question.__annotations__ | Query.__annotations__
    parts, defaults = {name: get_args(annotated) for name, annotated in annotations.items()}, Query()
    return {name: Declared(type, option, getattr(defaults, name)) for name, (type, option) in parts.items()}


def checked(options: Mapping[str, object]) -> Query:
    """None stands for the default. Numbers and switches may come as text, as they do in a batch's file."""
    return Query(**dict(_values(options)))


def _values(options: Mapping[str, object]) -> Iterator[tuple[str, Any]]:
    for name, value in options.items():
        if name not in declared():
            advice = did_you_mean(name, declared(), "`deltacore query --help` lists them")
            raise UsageError(f"unknown option {quote(name)}; {advice}")
        try:
            if value is not None:
                yield name, _value(declared()[name], value)
        except ValueError as error:
            raise UsageError(f"{name.replace('_', '-')} {error}") from None


def _value(field: Declared, value: object) -> object:
    if field.type == Time | None:
        return value  # `period` reads it
    if field.type is bool:
        return _switch(value)
    if field.type is int:
        return _count(value, field.option.least)
    if field.type == float | None:
        return _number(value, field.option.most)
    if field.type == Names:
        return tuple(
            _text(item, field.option) for item in (value if isinstance(value, list | tuple | set) else [value])
        )
    return _text(value, field.option) or None


def _switch(value: object) -> bool:
    if str(value).lower() not in ("true", "false"):
        raise ValueError(f"must be true or false, not {quote(value)}")
    return str(value).lower() == "true"


def _count(value: object, least: int) -> int:
    if not str(value).isdecimal() or len(str(value)) > 10 or not least <= int(str(value)) < 1 << 31:
        raise ValueError(f"must be a whole number from {least} up, not {quote(value)}")
    return int(str(value))


def _number(value: object, most: float) -> float:
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    if not 0 <= number <= most:
        raise ValueError(f"must be a number from 0 to {most:g}, not {quote(value)}")
    return number


def _text(value: object, option: Option) -> str:
    if not isinstance(value, str | int | PathLike) or isinstance(value, bool):
        raise ValueError(f"must be text, not {quote(value)}")
    text = str(value).encode(errors="replace").decode().strip()
    if option.choices and text.lower() not in option.choices:
        raise ValueError(f"must be one of {', '.join(option.choices)}, not {quote(value)}")
    if not text and "TEXT" not in option.metavar:  # a blank question is none, but a blank filter is a mistake
        raise ValueError("is empty; give a value, or leave it out")
    return text.lower() if option.choices else text
