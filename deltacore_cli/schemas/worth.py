"""How much a schema tells, and the order in which schemas are shown."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from enum import Enum
from typing import TypeVar

from store_format.knowledge import Schema

Listed = TypeVar("Listed")

_DOUBTFUL = 0.5  # what is left of the worth of a stale, degraded or conflicted schema
_REPEATED = 0.9  # what is left of it for each better schema of its family


class Tells(Enum):
    """What a schema may tell its reader, and the weight of that."""

    REMEDY = 4.0  # an error, and what resolved it
    PRACTICE = 3.0  # how to build, test, lint or format; which files change together
    WARNING = 2.0  # an error with no known remedy
    ROUTINE = 1.0  # another usual command, an order of steps, or a file with its test
    RECURRENCE = 0.1  # only that something is often logged, or an error that explains itself
    NOTHING = 0.0  # that a tool works, or that people often say something


def measure(tells: Tells, episodes: int) -> float:
    """What was seen in twice the episodes is surer, but not twice as useful."""
    return round(tells.value * math.log2(1 + episodes), 4)


def of(schema: Schema) -> float:
    return schema.worth * (1 if schema.reliability == "nominal" else _DOUBTFUL)


def share(schema: Schema) -> float:
    """Its worth, from 0 to 1. What the operator wrote is worth all."""
    return 1.0 if schema.origin == "operator" else of(schema) / (of(schema) + Tells.REMEDY.value)


def ranked(items: Iterable[Listed], schema_of: Callable[[Listed], Schema]) -> list[Listed]:
    """Written schemas, then the learned by their worth, such that no one family fills the top."""
    placed: Counter[tuple[str | None, ...]] = Counter()
    keyed = []
    for item in sorted(items, key=lambda item: (-of(schema_of(item)), -schema_of(item).support)):
        schema = schema_of(item)
        family = (schema.repo, schema.form, schema.action)
        keyed.append(((schema.origin != "operator", -of(schema) * _REPEATED ** placed[family]), item))
        placed[family] += 1
    return [item for _, item in sorted(keyed, key=lambda pair: pair[0])]
