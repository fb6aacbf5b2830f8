"""The rules of rules.toml, and finding the first that holds for a passage."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache, reduce
from operator import or_
from typing import Any

from deltacore_cli.trust.layout import bits_of
from deltacore_cli.trust.patterns import Pattern

_NEAR = 32  # words between two cues that count together; a power of two


@dataclass(frozen=True)
class Rule:
    reason: str
    needs: tuple[int, ...]  # for each cue that it needs, the patterns that would do


class Rules:
    """Each pattern owns a field of bits, one for each step and a last one that names the pattern.

    Adding one to a field carries into the last bit only if every step is set. So one addition tells, for all patterns,
    whether a passage has the classes that they need.
    """

    def __init__(self, source: dict[str, Any], bits: dict[str, int]) -> None:
        self._patterns: dict[int, Pattern] = {}
        self._steps: dict[int, int] = defaultdict(int)
        self._ones = 0
        self._next = 1
        cues = {
            name: sum(self._add(Pattern.parse(pattern, bits)) for pattern in patterns)
            for name, patterns in source["cues"].items()
        }
        self._names = sum(self._patterns)
        self._rules = [
            Rule(rule["reason"], tuple(sum(cues[name] for name in names.split()) for names in needs))
            for rule in source["rules"]
            for needs in rule["any"]
        ]
        self._leading = reduce(or_, (rule.needs[0] for rule in self._rules))
        self._partners = lru_cache(maxsize=1 << 12)(self._partners_of)

    def _add(self, pattern: Pattern) -> int:
        self._ones |= self._next
        for step in pattern.steps:
            for bit in bits_of(step.classes):
                self._steps[bit] |= self._next
            self._next <<= 1
        name = self._next
        self._patterns[name] = pattern
        self._next <<= 1
        return name

    def steps(self, classes: int) -> int:
        """The steps that words of these classes can fill."""
        return reduce(or_, map(self._steps.__getitem__, bits_of(classes)), 0)

    def possible(self, steps: int) -> int:
        """The patterns worth trying on a passage that can fill these steps, in whatever order."""
        filled = steps + self._ones
        if not (leading := filled & self._leading) or not filled & self._partners(leading):
            return 0
        patterns, useful = filled & self._names, 0
        for rule in self._rules:
            if patterns & rule.needs[0] and patterns & rule.needs[-1]:
                useful |= rule.needs[0] | rule.needs[-1]
        return patterns & useful

    def _partners_of(self, leading: int) -> int:
        """The patterns that would complete a rule. A rule's first cue is its rarer one, so few sets of them occur."""
        return reduce(or_, (rule.needs[-1] for rule in self._rules if leading & rule.needs[0]), 0)

    def reason(self, places: dict[int, int]) -> str | None:
        ends = {name: self._patterns[name].ends(places) for name in bits_of(self.possible(self.steps(sum(places))))}
        matched = sum(name for name, found in ends.items() if found)
        for rule in self._rules if matched & self._leading else ():
            if not (matched & rule.needs[0] and matched & rule.needs[-1]):
                continue
            first, last = (
                reduce(or_, map(ends.__getitem__, bits_of(matched & need)), 0)
                for need in (rule.needs[0], rule.needs[-1])
            )
            if first and _around(first) & last:
                return rule.reason
        return None


def _around(positions: int) -> int:
    width = 1
    while width < _NEAR:
        positions |= positions << width | positions >> width
        width *= 2
    return positions
