"""Records that are about memories and not events themselves: `{"type": "reward", ...}` and its kin.

The commands write the same records that `export` prints and `ingest` reads, so there is one check for each.
"""

from collections.abc import Callable, Mapping
from typing import Any

import msgspec
from msgspec import Struct

from deltacore_cli.core import seals
from deltacore_cli.core.documents import NOTE_TARGETS
from deltacore_cli.core.errors import quote
from deltacore_cli.readers import names, values
from deltacore_cli.readers.records import RefusedError
from deltacore_cli.rules import prohibitions
from deltacore_cli.schemas.catalogue import MAX_PARTS
from store_format import details, terms
from store_format.journal import Note

Reader = Callable[[Any], object]

_MOST_KEYWORDS, _LONGEST_KEYWORD = 100, 200


def one_of(*choices: str) -> Reader:
    def read(value: object) -> str:
        if (choice := values.name(value).lower()) not in choices:
            raise ValueError(f"must be one of {', '.join(choices)}, not {quote(value)}")
        return choice

    return read


def _rate(value: object) -> float | None:
    if (rate := values.number(value)) is not None and rate < 0:
        raise ValueError(f"must be 0 or more, not {quote(value)}")
    return rate


def _finite(value: object) -> float:
    if (number := values.number(value)) is None:
        raise ValueError(f"must be a finite number, not {quote(value)}")
    return number


def _count(value: object) -> int | None:
    return None if _rate(value) is None else values.whole_number(value)


def _keys(value: object) -> list[str] | None:
    keys = values.names(value)
    if not all(len(key) == 16 and set(key) <= set("0123456789abcdef") for key in keys or ()):
        raise ValueError("must be keys, as `export` writes them")
    return keys


def _schema_fault(change: details.SchemaChange) -> str | None:
    if not (change.pattern or change.decision or change.parts or change.is_rollback):
        return "a schema line needs a `pattern`, a `decision` or `parts`"
    if len(change.parts) > MAX_PARTS:
        return f"a schema has {MAX_PARTS} parts at most"
    learned = (change.summary, change.support, change.successes, change.failures)
    if not change.is_rollback and (change.origin == "learned" or any(field is not None for field in learned)):
        return "a written schema has no counts of its own; only events teach those"
    return None


def _rule_fault(change: details.RuleChange) -> str | None:
    if change.is_decision:
        return None
    if not change.raw_text:
        return "a rule needs a text"
    if (change.rule == "require") != bool(change.after):
        return "a require rule, and no other, names what must come first, as `after`"
    if len(change.keywords) > _MOST_KEYWORDS or not all(map(_is_keyword, change.keywords)):
        return f"a rule takes up to {_MOST_KEYWORDS} keywords, each of 1 to {_LONGEST_KEYWORD} characters"
    if change.keywords or change.action:
        return None
    if change.rule == "deny":
        try:
            prohibitions.read(change.raw_text)
        except ValueError as error:
            return f"the rule's text cannot be matched: {error}, or give a keyword or an action"
    elif change.rule == "require" or not prohibitions.telling_terms(change.raw_text):
        return "nothing says when this rule applies; give a keyword or an action"
    return None


def _is_keyword(text: str) -> bool:
    return (len(text) <= _LONGEST_KEYWORD or seals.is_sealed(text)) and bool(terms.fold(text).strip())


class Shape(Struct, frozen=True):
    """How the line of one kind of note is read."""

    detail: type[details.Detail]
    required: Mapping[str, Reader]
    optional: Mapping[str, Reader] = {}
    fault: Callable[[Any], str | None] = lambda _: None  # of the fields together


_COUNTS = dict.fromkeys(("support", "successes", "failures", "until_support"), _count)

SHAPES = {
    "reward": Shape(
        details.Reward,
        {"reward": _finite},
        {"episode": values.name, "decay": _rate, "causal": values.tags, "memory": values.tags},
    ),
    "validate": Shape(
        details.Validation,
        {"status": one_of("validated", "disputed", "outdated", "superseded"), "id": values.text},
        {"by": values.text},
    ),
    "alias": Shape(details.Alias, {"alias": values.name, "entity": values.name}),
    "rule": Shape(
        details.RuleChange,
        {"rule": one_of("deny", "require", "prefer", "approve", "retire"), "id": values.name},
        {
            "raw_text": values.name,
            "keywords": values.names,
            "action": values.name,
            "after": values.name,
            "by": values.text,
            "priority": values.whole_number,
            "origin": one_of("agent"),
        },
        _rule_fault,
    ),
    "unlearn": Shape(details.Unlearning, {"ids": values.names}, {"erasure": values.name}),
    "schema": Shape(
        details.SchemaChange,
        {"id": values.name},
        {
            "pattern": values.name,
            "decision": values.name,
            "origin": one_of("operator", "prior", "learned"),
            "form": one_of("pattern", "sequence", "parallel", "conditional"),
            "parts": values.names,
            "depth": _count,
            # A rollback restores these too.
            "summary": values.name,
            "sources": _keys,
            **_COUNTS,
        },
        _schema_fault,
    ),
}


def kind_of(given: Mapping[str, Any], unknown: Mapping[str, Any]) -> str | None:
    """The kind of note that a record is, if it is one. An event may have a `type` too."""
    lowered = {name.lower(): value for name, value in unknown.items()}
    kind = lowered.get("type")
    if not isinstance(kind, str) or kind.lower() not in SHAPES:
        return None
    kind = kind.lower()
    if not {"raw_text", "action"} & given.keys():
        return kind
    if kind == "reward" and "reward" in given:
        raise RefusedError(
            "it has the type `reward` and a text or action, so it may be an event or its episode's reward; "
            "for an event put `type` under `meta`, and for a reward the text"
        )
    return kind if kind == "rule" and "rule" in lowered else None


def read(kind: str, record: Mapping[str, Any]) -> Note:
    """A note without its scope or time. What its kind has no field for is kept under `meta`."""
    shape = SHAPES[kind]
    readers = {**shape.required, **shape.optional, "meta": values.members}
    fields: dict[str, Any] = {}
    rest = {}
    for given, value in record.items():
        name = given.lower() if given.lower() in readers else names.canonical(given) or given
        if name not in readers:
            rest[given] = value
        elif value is not None and value != "":
            try:
                fields[name] = readers[name](value)
            except ValueError as error:
                raise RefusedError(f"{name} {error}") from None
    if missing := next((name for name in shape.required if fields.get(name) in (None, "")), None):
        raise RefusedError(f"a {kind} line needs a value under `{missing}`")
    fields["meta"] = fields.get("meta", {}) | rest or None
    target, value = fields.pop(NOTE_TARGETS[kind], ""), fields.pop("reward", None)
    fields = {name: field for name, field in fields.items() if field is not None}
    if fault := shape.fault(msgspec.convert(fields | {"meta": None}, shape.detail)):
        raise RefusedError(fault)
    return Note(kind=kind, target=target, value=value, detail=values.encode(fields) if fields else None)
