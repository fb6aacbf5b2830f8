"""Conditions: what can be said of an action before it is taken. These are the ones that need no history.

Segment features hold them, so a change here, in `attempts` or in `situations` raises `segment_features.VERSION`.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Set
from itertools import combinations, islice
from typing import NamedTuple

from deltacore_cli.readers.shell import names
from deltacore_cli.rules.attempts import MOST_VALUES, SHORT, Attempt, label_of
from store_format.observations import PLAIN_STATE

WINDOW = 100  # earlier events of the episode that are remembered
DISTINCTIVE = 3  # characters, from which two values are not equal by chance

_NOT = "not "
_LONGEST_NAME = 100  # characters


class Condition(NamedTuple):
    kind: str
    subject: str = ""
    value: str = ""

    def encoded(self) -> str:
        return "\x1f".join(self)

    @classmethod
    def decode(cls, text: str) -> Condition:
        return cls(*text.split("\x1f", 2))

    def negated(self) -> Condition:
        return self._replace(kind=_NOT + self.kind)

    def holds(self, facts: Set[Condition]) -> bool:
        if not self.kind.startswith(_NOT):
            return self in facts
        opposite = self._replace(kind=self.kind.removeprefix(_NOT))
        if opposite in facts:
            return False
        # A state that is not known is not known to differ.
        return opposite.kind != "state" or any(fact[:2] == opposite[:2] for fact in facts)


def of_commands(attempt: Attempt) -> list[Condition]:
    """The name of each command that a script runs."""
    named = (names.name_of(command) for command in attempt.commands)
    return [Condition("runs", name[:_LONGEST_NAME].replace("\x1f", " ")) for name in named]


def of_arguments(attempt: Attempt) -> Iterator[Condition]:
    for label, value in attempt.values:
        yield Condition("argument", label, value)
        yield Condition("shape", label, _shape(value))
        yield from _size(label, value)
    if attempt.entity:
        yield Condition("argument", "the entity", attempt.entity)
    given = {label_of(name): value for name, value in islice(attempt.args.items(), MOST_VALUES)}
    yield from (Condition("given", label) for label in given)
    lists = {label: value for label, value in given.items() if isinstance(value, list)}
    for label, items in lists.items():
        yield Condition("items", label, str(len(items)) if len(items) < 4 else "4 or more")
    for one, other in islice(combinations(lists, 2), 10):
        if len(lists[one]) != len(lists[other]):
            yield Condition("uneven", one, other)
    long_texts = [(label, value) for label, value in given.items() if isinstance(value, str) and len(value) > SHORT]
    for (one, value), (other, same) in combinations([*attempt.values, *long_texts], 2):
        if value == same and one != other and len(value) >= DISTINCTIVE:
            are_single = all(label in given and label not in lists for label in (one, other))
            yield Condition("equal" if are_single else "overlap", one, other)


def of_state(label: str, state: Mapping[str, str]) -> Iterator[Condition]:
    for attribute, value in state.items():
        if len(value) <= SHORT:
            subject = label if attribute == PLAIN_STATE else f"{label}'s {attribute}"
            yield Condition("state", subject.replace("\x1f", " "), folded(value))
            yield from _size(subject.replace("\x1f", " "), value)


def folded(value: str) -> str:
    """A JSON value as it is compared."""
    return str(json.loads(value)).casefold() if value[0] == '"' else value


def _size(subject: str, value: str) -> Iterator[Condition]:
    if whole := re.fullmatch(r"([1-9]\d{0,8})(?:\.\d+)?", value):
        yield Condition("size", subject, f"{10 ** (len(whole[1]) - 1):,}")


def _shape(value: str) -> str:
    """`#W123` is `#A9`. The word that leads an id says what it is an id of, so `gift_card_12` is `gift_card_9`."""
    kind = re.match(r"[a-z]+_(?:[a-z]+_)?(?=\d+$)", value)
    rest = value[kind.end() :] if kind else value
    for run, symbol in ((r"[^\W\dA-Z_]+", "a"), ("[A-Z]+", "A"), (r"\d+", "9")):
        rest = re.sub(run, symbol, rest)
    return kind[0] + rest if kind else rest
