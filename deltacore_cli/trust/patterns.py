"""Sequences of word classes, matched at all positions at once by shifting bits, so that nothing backtracks."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from deltacore_cli.trust.layout import bits_of

_LONGEST_PHRASE = 4


@dataclass(frozen=True)
class Step:
    gap: int
    classes: int


@dataclass(frozen=True)
class Pattern:
    steps: tuple[Step, ...]
    opens: int
    not_before: int
    not_after: int
    barriers: int

    @classmethod
    def parse(cls, source: str, bits: Mapping[str, int]) -> "Pattern":
        """The notation is described in rules.toml."""
        steps: list[Step] = []
        gap = not_before = not_after = 0
        for part in source.split():
            if part[0] == "~":
                gap = int(part[1:])
                continue
            classes = sum(bits[name] for name in part.lstrip("^!").split("|"))
            if part[0] != "!":
                steps.append(Step(gap, classes))
                gap = 0
            elif steps:
                not_after = classes
            else:
                not_before = classes
        return cls(tuple(steps), bits["start"] * ("^" in source), not_before, not_after, bits["stop"] | bits["mine"])

    def ends(self, places: Mapping[int, int]) -> int:
        """The positions at which a match ends."""
        reach = _where(self.opens, places) if self.opens else -1
        if self.not_before:
            # The "not" of "do not follow" belongs to the verb, and a run of verbs shares the word before it.
            first = _where(self.steps[0].classes, places)
            reach &= ~((_where(self.not_before, places) | first) << 1)
        passable = ~_where(self.barriers, places)
        found = 0
        for step in self.steps:
            for _ in range(step.gap):
                reach |= (reach & passable) << 1
            words = _where(step.classes, places)
            if not (found := reach & words):
                return 0
            for _ in range(_LONGEST_PHRASE - 1):
                found |= (found << 1) & words
            reach = found << 1
        return found & ~(_where(self.not_after, places) >> 1)


@cache
def _members(classes: int) -> tuple[int, ...]:
    return tuple(bits_of(classes))


def _where(classes: int, places: Mapping[int, int]) -> int:
    positions = 0
    for bit in _members(classes):
        positions |= places.get(bit, 0)
    return positions
