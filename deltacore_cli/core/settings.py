"""The settings in deltacore.toml, with their defaults and limits."""

import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from deltacore_cli.core.errors import DeltaCoreError, UsageError, quote
from deltacore_cli.core.times import Calendar, find_zone
from store_format import settings_file

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"

HEADER = "# Only what differs from the defaults belongs here. `deltacore config get` lists every setting."

Value = bool | int | float | str

Name = Annotated[str, Meta(min_length=1)]
Share = Annotated[float, Meta(ge=0, le=1)]
Distance = Annotated[float, Meta(ge=0, le=2)]  # one less the cosine
Weight = Annotated[float, Meta(ge=0, le=100)]
Duration = Annotated[float, Meta(ge=0, le=1e9)]


class Time(Struct, frozen=True):
    timezone: Name = "UTC"
    date_order: Literal["unknown", "day-first", "month-first"] = "unknown"


class Ingest(Struct, frozen=True):
    max_line_bytes: Annotated[int, Meta(ge=64, le=256 << 20)] = 4 << 20
    max_depth: Annotated[int, Meta(ge=2, le=200)] = 64
    duplicate_seconds: Duration = 60.0
    episode_idle_minutes: Duration = 30.0


class Embedding(Struct, frozen=True):
    model: Name = DEFAULT_MODEL
    engine: Literal["auto", "sentence-transformers", "none"] = "auto"
    share_templates: bool = True
    whole_calls: bool = False
    max_chunks: Annotated[int, Meta(ge=2, le=100_000)] = 64


class Recall(Struct, frozen=True):
    min_similarity: Share = 0.25
    min_match: Share = 0.5
    candidates: Annotated[int, Meta(ge=10, le=10_000)] = 100
    vectors: Weight = 1.0
    keywords: Weight = 0.6
    surroundings: Share = 1.0
    cues: Weight = 1.0
    reranker: Name = DEFAULT_RERANKER
    rerank_depth: Annotated[int, Meta(ge=1, le=10_000)] = 30
    schema_share: Share = 0.3
    max_cost_ms: Duration = 500.0
    context_seconds: Duration = 300.0


class Routers(Struct, frozen=True):
    semantic: Annotated[float, Meta(ge=0.01, le=100)] = 0.4
    temporal: Weight = 0.2
    causal: Weight = 0.15
    utility: Weight = 0.15
    belief: Weight = 0.1
    concepts: Weight = 1.0
    completion: Weight = 1.0


class Credit(Struct, frozen=True):
    decay: Annotated[float, Meta(ge=0, le=1e6)] = 0.1
    causal_boost: Annotated[float, Meta(ge=1, le=100)] = 1.5
    fade_per_hour: Weight = 0.01


class Beliefs(Struct, frozen=True):
    fade_per_hour: Weight = 0.01
    stale_below: Share = 0.5
    simultaneous_seconds: Duration = 10.0


class Sleep(Struct, frozen=True):
    due_events: Annotated[int, Meta(ge=1, le=10**12)] = 1000
    due_minutes: Duration = 60.0
    rem_hours: Duration = 24.0
    rem_drift: Distance = 0.3
    merge_similarity: Share = 0.85
    max_schemas: Annotated[int, Meta(ge=1, le=10**6)] = 20_000
    max_concepts: Annotated[int, Meta(ge=0, le=10_000)] = 2000
    hot_utility: Share = 0.7
    cold_utility: Share = 0.05
    max_precision_drop: Share = 0.05
    rebuild_share: Share = 0.01
    max_divergence: Distance = 0.3
    reembed_share: Share = 0.05
    max_vector_drift: Distance = 0.15


class Rules(Struct, frozen=True):
    confirm_episodes: Annotated[int, Meta(ge=1, le=10**6)] = 3
    confirm_confidence: Annotated[float, Meta(ge=0.5, le=1)] = 0.7
    harden_episodes: Annotated[int, Meta(ge=1, le=10**6)] = 5
    harden_confidence: Annotated[float, Meta(ge=0.5, le=1)] = 0.9
    deny_days: Duration = 90.0
    caution_risk: Share = 0.5
    command_caution_risk: Share = 0.6
    review_above: Annotated[int, Meta(ge=0, le=10**9)] = 1000


class Trust(Struct, frozen=True):
    redact: bool = True
    first_reputation: Share = 0.9
    injection_cost: Share = 0.3
    trusted_from: Share = 0.5
    quarantine_below: Share = 0.4
    block_below: Share = 0.2
    burst_copies: Annotated[int, Meta(ge=2, le=10**9)] = 50


class Consensus(Struct, frozen=True):
    enabled: bool = False
    roster: str = ""
    mode: Literal["count", "weighted"] = "count"
    max_weight: Annotated[float, Meta(ge=0.01, le=1)] = 0.9

    @property
    def agents(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(str.strip, self.roster.split(",")))))


class Governor(Struct, frozen=True):
    max_stored_events: Annotated[int, Meta(ge=0, le=10**15)] = 0
    max_embedded_per_day: Annotated[int, Meta(ge=0, le=10**15)] = 0
    max_hot_schemas: Annotated[int, Meta(ge=0, le=10**9)] = 1000


class Erasure(Struct, frozen=True):
    epsilon: Annotated[float, Meta(ge=1e-6, le=1e6)] = 0.1
    clip: Annotated[int, Meta(ge=1, le=10**9)] = 100
    retention_days: Annotated[int, Meta(ge=0, le=100_000)] = 0


class Settings(Struct, frozen=True):
    time: Time = Time()
    ingest: Ingest = Ingest()
    embedding: Embedding = Embedding()
    recall: Recall = Recall()
    routers: Routers = Routers()
    credit: Credit = Credit()
    beliefs: Beliefs = Beliefs()
    sleep: Sleep = Sleep()
    rules: Rules = Rules()
    trust: Trust = Trust()
    consensus: Consensus = Consensus()
    governor: Governor = Governor()
    erasure: Erasure = Erasure()

    @property
    def calendar(self) -> Calendar:
        return Calendar(self.time.timezone, self.time.date_order)

    def flat(self) -> dict[str, Value]:
        return dict(_flatten(msgspec.to_builtins(self)))

    def get(self, key: str) -> Value:
        section, name = _resolve(key)
        value: Value = getattr(getattr(self, section), name)
        return value

    def changed(self, values: Mapping[str, object]) -> "Settings":
        """These settings with other values under some dotted keys."""
        settings = self
        for key, value in values.items():
            section, name = _resolve(key)
            part = getattr(settings, section)
            settings = replace(
                settings, **{section: replace(part, **{name: _checked(key, part.__annotations__[name], value)})}
            )
        return settings


def parse(content: bytes, root: Path, overrides: Mapping[str, object] | None = None) -> Settings:
    """The settings of a file. `overrides` replace its values before they are checked, so they can mend it."""
    path = root / settings_file.NAME
    try:
        text = settings_file.decode(content)
        return Settings().changed({**dict(_flatten(tomllib.loads(text))), **(overrides or {})})
    except UnicodeDecodeError:
        raise DeltaCoreError(f"{path} is not UTF-8; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise DeltaCoreError(f"{path} is not valid TOML: {error}; correct the file") from None
    except UsageError as error:
        raise DeltaCoreError(f"{path}: {error}") from None


def is_given(content: bytes, key: str) -> bool:
    """Whether a valid file sets the key, if only to its default."""
    return key in dict(_flatten(tomllib.loads(settings_file.decode(content))))


def for_new_store(timezone: str) -> bytes:
    """A file that sets only the time zone, so that every later default reaches the store."""
    return f'{HEADER}\n\n[time]\ntimezone = "{timezone}"\n'.encode()


def _flatten(document: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in document.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _advice(wrong: str, keys: list[str]) -> str:
    """A section, a name without its section, or a slip. A long shared section makes no two names alike."""
    from difflib import get_close_matches

    wrong = wrong[:99].lower().replace("-", "_")
    section, _, name = wrong.rpartition(".")
    parts = {key: key.split(".") for key in keys}
    alike = get_close_matches(name, {own for _, own in parts.values()}, n=1, cutoff=0.8)
    meant = (
        [key for key in keys if parts[key][0] == wrong]
        or [key for key in keys if parts[key][1] in alike]
        or [key for key in keys if name in parts[key][1].split("_")]
    )
    if meant := [key for key in meant if parts[key][0] == section] or meant:
        return f"did you mean {' or '.join(meant)}?" if len(meant) < 4 else f"did you mean one of {', '.join(meant)}?"
    return "`deltacore config get` lists them all"


def _resolve(key: str) -> tuple[str, str]:
    keys = list(Settings().flat())
    if key not in keys:
        raise UsageError(f"unknown setting {quote(key)}; {_advice(key, keys)}")
    section, _, name = key.partition(".")
    return section, name


def _checked(key: str, annotation: Any, given: object) -> object:
    spelled = _roster(given) if key == "consensus.roster" else given
    if get_origin(annotation) is Literal:
        spelled = str(spelled).lower()
    if key == "embedding.engine" and spelled in ("onnx", "numpy"):  # a settings file of 0.1 may name these
        spelled = "auto"
    try:
        value = msgspec.convert(spelled.strip() if isinstance(spelled, str) else spelled, annotation, strict=False)
    except msgspec.ValidationError:
        value = None
    if value is None or not str(value).isprintable():
        raise UsageError(f"{key} must be {_expected(annotation)}, not {quote(given)}")
    if key == "time.timezone":
        try:
            find_zone(str(value))
        except ValueError as error:
            raise UsageError(f"{key}: {error}") from None
    return value


def _roster(given: object) -> str:
    names = given if isinstance(given, list) else str(given).strip("[]").split(",")
    return ",".join(str(name).strip(" \"'") for name in names)


def _expected(annotation: Any) -> str:
    if annotation is bool:
        return "true or false"
    if annotation in (str, Name):
        return "text"
    if get_origin(annotation) is Literal:
        return f"one of {', '.join(get_args(annotation))}"
    number, limits = get_args(annotation)
    return f"a {'whole number' if number is int else 'number'} from {limits.ge:,.10g} to {limits.le:,.10g}"
