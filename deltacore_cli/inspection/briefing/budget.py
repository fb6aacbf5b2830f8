"""Sharing a number of tokens among the sections of a briefing."""

from collections import deque
from collections.abc import Iterable, Mapping

from deltacore_cli.core import fence
from deltacore_cli.inspection.briefing.records import Item, opening_of
from deltacore_cli.recall.prompts import tokens

_SHARES = {"instructions": 8, "facts": 4, "commands": 3, "errors": 3, "episodes": 4}


def fitted(sections: Mapping[str, Iterable[Item]], budget: int, short_ids: Mapping[str, str]) -> dict[str, list[Item]]:
    """The section that is furthest behind its share goes next, so what one leaves unused goes to the others."""
    waiting = {name: deque(items) for name, items in sections.items()}
    chosen: dict[str, list[Item]] = {name: [] for name in sections}
    spent = dict.fromkeys(sections, 0)
    opened: set[str] = set()
    while names := [name for name, items in waiting.items() if items]:
        name = min(names, key=lambda name: spent[name] / _SHARES[name])
        item = waiting[name].popleft()
        line = tokens(item.line(short_ids)) + 1
        cost = line if opening_of(item) in opened else line + tokens(opening_of(item) + fence.CLOSING) + 1
        if cost <= budget:
            chosen[name].append(item)
            opened.add(opening_of(item))
            spent[name] += line
            budget -= cost
    return chosen
