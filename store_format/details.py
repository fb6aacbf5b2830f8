"""What each kind of note says, beside its target and its value. A field at its default is not written."""

import json
from typing import Any

import msgspec
from msgspec import Struct


class Detail(Struct, frozen=True, kw_only=True, omit_defaults=True):
    def fields(self) -> dict[str, Any]:
        given: dict[str, Any] = msgspec.to_builtins(self)
        return given

    def encode(self) -> str | None:
        return encode(self.fields())


def encode(fields: dict[str, Any]) -> str | None:
    """Equal details give equal text, which duplicates and tombstones are found by."""
    return json.dumps(fields, ensure_ascii=False, sort_keys=True, separators=(",", ":")) if fields else None


class Given(Detail, frozen=True, kw_only=True):
    """Of a kind that callers write."""

    meta: dict[str, Any] | None = None  # what the kind has no field for


class Reward(Given, frozen=True, kw_only=True):
    """The target is an episode, and the value its reward."""

    decay: float | None = None
    causal: list[str] = []  # the ids of the steps that were needed
    memory: list[str] = []  # the ids of the memories that were used


class Validation(Given, frozen=True, kw_only=True):
    """The target is a memory's id."""

    status: str  # validated, disputed, outdated or superseded
    by: str | None = None


class Alias(Given, frozen=True, kw_only=True):
    """The target is an entity."""

    alias: str


class RuleChange(Given, frozen=True, kw_only=True):
    """The target is a rule's id."""

    rule: str  # deny, require or prefer adds one; approve or retire decides on one
    raw_text: str | None = None
    keywords: list[str] = []
    action: str | None = None
    after: str | None = None
    priority: int | None = None
    by: str | None = None  # the id of a learned rule's first evidence
    origin: str | None = None  # "agent" for one that a model wrote for itself, which only cautions

    @property
    def is_decision(self) -> bool:
        return self.rule in ("approve", "retire")


class SchemaChange(Given, frozen=True, kw_only=True):
    """The target is a schema's id."""

    pattern: str | None = None
    decision: str | None = None
    origin: str | None = None
    form: str | None = None
    parts: list[str] = []
    depth: int | None = None
    # Only a rollback has the rest, which it restores from a learned version.
    summary: str | None = None
    sources: list[str] = []
    support: int | None = None
    successes: int | None = None
    failures: int | None = None
    until_support: int | None = None  # at which it gives way to what is learned

    @property
    def is_rollback(self) -> bool:
        return self.until_support is not None


class Unlearning(Given, frozen=True, kw_only=True):
    """Events that stay, and teach nothing."""

    ids: list[str]


class Vote(Detail, frozen=True, kw_only=True):
    """The target is a held event's id, and the value 1 approves it."""

    confidence: float


class Withdrawal(Detail, frozen=True, kw_only=True):
    """The target is a source."""

    since: int | None = None
    by_arrival: bool = False


class Sums(Detail, frozen=True, kw_only=True):
    """The noised counts of a schema's erased events."""

    support: int
    successes: int
    failures: int
    anchor: int = 0  # the sequence number of one of its events that stays
    action: str | None = None


class Remainder(Detail, frozen=True, kw_only=True):
    """Events that an erasure left."""

    left: str
    seqs: list[int]
    salt: str
    subject: list[str]  # salted hashes of their names


class Requester(Detail, frozen=True, kw_only=True):
    who: str


class Outliers(Detail, frozen=True, kw_only=True):
    seqs: list[int]


class ImportedTombstones(Detail, frozen=True, kw_only=True):
    secret: str
    hashes: str
