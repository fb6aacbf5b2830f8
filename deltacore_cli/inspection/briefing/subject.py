"""What a prompt is about, and how much of that another text shares."""

import math
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from deltacore_cli.core.view import View
from deltacore_cli.inspection.briefing import wording
from store_format import index
from store_format.arrays import Array

_TRUNKS = ("main", "master", "trunk", "dev", "develop", "HEAD")
_MOST_TERMS = 256
_LEAST_TEXTS = 30  # assumed, where a store is too small to show which words are common


class Subject(NamedTuple):
    text: str
    branch: str | None  # unless it is one on which everything is done
    rarities: dict[str, float]  # near 1 for a term of one text alone, and 0 for a term of all
    new: frozenset[str]  # the terms that the conversation has not had yet
    has_context: bool  # whether the conversation has begun, and so may be all that the prompt refers to
    is_question: bool

    @classmethod
    def of(cls, view: View, text: str, branch: str | None, spoken: Array, in_context: Array) -> Self:
        """The masks are of all that was said, and of what the model still has."""
        names = sorted(wording.subject_terms(text))[:_MOST_TERMS]
        hits = view.snapshot.postings(index.term_keys(names))
        holders = np.bincount(hits.which[spoken[hits.rows]], minlength=len(names))
        heard = set(hits.which[(spoken & in_context)[hits.rows]].tolist())
        texts = np.count_nonzero(spoken) + _LEAST_TEXTS
        rarities = np.log(texts / holders.clip(1)) / math.log(texts)
        return cls(
            text,
            None if branch in _TRUNKS else branch,
            dict(zip(names, rarities.tolist(), strict=True)),
            frozenset(name for number, name in enumerate(names) if number not in heard),
            bool((spoken & in_context).any()),
            wording.asks_to_know(text),
        )

    @property
    def weight(self) -> float:
        return sum(self.rarities.values())

    @property
    def novelty(self) -> float:
        return self.weigh(self.new) / self.weight

    def shared(self, text: str) -> set[str]:
        return wording.content_terms(text) & self.rarities.keys()

    def weigh(self, names: Iterable[str]) -> float:
        return sum(self.rarities[name] for name in names)
