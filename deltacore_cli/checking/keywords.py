"""Whether an operator's rule applies. Keywords are plain text, never patterns, so the time is linear."""

import re
from collections.abc import Sequence
from functools import cached_property

from deltacore_cli.learning import conditions
from deltacore_cli.learning.conditions import command_of
from deltacore_cli.learning.rules import REQUIRE, telling_terms
from store_format import terms
from store_format.events import Event, plain, words
from store_format.knowledge import Rule


class Wording:
    """An event's action, text, arguments and entity."""

    def __init__(self, event: Event) -> None:
        self.action = (event.action or "").casefold()
        said = " ".join(filter(None, (event.action, event.raw_text, words(event.args), event.entity)))
        self._command, self._plain = command_of(event), not event.action
        self._text = _folded(plain(said))

    @cached_property
    def terms(self) -> set[str]:
        return set(terms.terms(self._text[:100_000]))

    def has(self, keyword: str) -> bool:
        """As whole words; a single word also in its other forms."""
        wanted, text = _folded(keyword), self._text
        at = text.find(wanted)
        while at >= 0:
            end = at + len(wanted)
            if not (_joined(text[at - 1 : at], wanted[0]) or _joined(wanted[-1], text[end : end + 1])):
                return True
            at = text.find(wanted, end)
        return wanted.isalpha() and wanted.isascii() and any(term in self.terms for term in terms.terms(wanted))

    def does(self, action: str) -> bool:
        """Plain text does what its words say, and a command what the first words of its parts do."""
        if self._command:
            starts = (
                " ".join(conditions.words(part)[: len(action.split()) + 1])
                for part in re.split("&&|[;|]", self._command[:2000])
            )
            return self.action == action.casefold() or any(
                Wording(Event(raw_text=start)).has(action) for start in starts
            )
        return self.action == action.casefold() or (self._plain and self.has(action))


def applies(rule: Rule, proposed: Wording, history: Sequence[Event]) -> bool:
    if rule.action and not proposed.does(rule.action):
        return False
    if rule.keywords and not any(map(proposed.has, rule.keywords)):
        return False
    if not (rule.action or rule.keywords) and not telling_terms(rule.text) <= proposed.terms:
        return False
    last = next((event for event in reversed(history) if _done(event, rule.after)), None) if rule.after else None
    return rule.type != REQUIRE or last is None or last.sign < 0


def _done(event: Event, action: str) -> bool:
    only_said = event.actor and not (event.action or event.sign)
    return not only_said and Wording(event).does(action)


def _folded(text: str) -> str:
    return " ".join(terms.fold(text).casefold().split())


def _joined(left: str, right: str) -> bool:
    return (left + right).isascii() and left.isalnum() and right.isalnum()
