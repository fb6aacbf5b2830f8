"""What a prompt is about, and how much of that another text shares."""

import math
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from deltacore_cli.core.view import View
from deltacore_cli.inspection.briefing import mentions, wording
from store_format import arrays, index
from store_format.arrays import Array

_TRUNKS = ("main", "master", "trunk", "dev", "develop", "HEAD")
_MOST_TERMS = 256
_LEAST_TEXTS = 30  # assumed, where a store is too small to show which words are common
_FEW_EPISODES = 2


class Subject(NamedTuple):
    text: str
    branch: str | None  # unless it is one on which everything is done
    rarities: dict[str, float]  # near 1 for a term of one text alone, and 0 for a term of all
    holders: dict[str, Array]  # for each term that is new to the conversation, the rows that have it
    names: frozenset[str]  # those of them that are names in code, and that few episodes have
    tickets: frozenset[str]  # those that are the numbers of tickets and pull requests
    has_context: bool  # whether the conversation has begun, and so may be all that the prompt refers to
    is_question: bool
    looks_back: bool  # whether it speaks of an earlier conversation

    @classmethod
    def of(cls, view: View, text: str, branch: str | None, spoken: Array, in_context: Array) -> Self:
        """The masks are of all that was said, and of what the model still has."""
        tickets = mentions.tickets(text)
        terms = sorted(tickets) + sorted(wording.subject_terms(text) - tickets)[:_MOST_TERMS]
        hits = view.snapshot.postings(index.term_keys(terms))
        which, rows = hits.which[spoken[hits.rows]], hits.rows[spoken[hits.rows]]
        texts = np.count_nonzero(spoken) + _LEAST_TEXTS
        rarities = np.log(texts / np.bincount(which, minlength=len(terms)).clip(1)) / math.log(texts)
        heard = set(which[in_context[rows]].tolist())
        holders = {term: rows[which == number] for number, term in enumerate(terms) if number not in heard}
        names = mentions.names(text) & holders.keys()
        has_context = bool((spoken & in_context).any())
        return cls(
            text=text,
            branch=None if branch in _TRUNKS else branch,
            rarities=dict(zip(terms, rarities.tolist(), strict=True)),
            holders=holders,
            names=frozenset(name for name in names if 0 < _count_episodes(view, holders[name]) <= _FEW_EPISODES),
            tickets=frozenset(tickets & holders.keys()),
            has_context=has_context,
            is_question=wording.asks_to_know(text),
            looks_back=wording.looks_back(text, has_context=has_context),
        )

    @property
    def new(self) -> set[str]:
        return set(self.holders)

    @property
    def weight(self) -> float:
        return sum(self.rarities.values())

    @property
    def novelty(self) -> float:
        return self.weigh(self.new) / self.weight

    @property
    def is_follow_up(self) -> bool:
        """Whether it only goes on with its conversation, as most prompts do."""
        return self.has_context and not (self.is_question or self.looks_back)

    def shared(self, text: str) -> set[str]:
        """A ticket's number counts only as a ticket's, and not as that of a line."""
        worded = wording.content_terms(text) & (self.rarities.keys() - self.tickets)
        return worded | (self.tickets & mentions.tickets(text))

    def weigh(self, terms: Iterable[str]) -> float:
        return sum(self.rarities[term] for term in terms)


def _count_episodes(view: View, rows: Array) -> int:
    return len(arrays.distinct(view.columns.episode[rows]))
