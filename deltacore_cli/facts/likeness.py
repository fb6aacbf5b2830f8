"""How alike statements are in meaning, at the least cost."""

import math
from collections.abc import Callable
from functools import cached_property

from deltacore_cli.facts import words
from deltacore_cli.facts.questions import Question
from deltacore_cli.facts.speech import Speech, Utterance
from store_format.arrays import Array

_REMOTE = 0.2

Embed = Callable[[str], Array | None]


class Meanings:
    """A sentence that is a whole turn has a stored vector. Of the others a few are embedded; the rest go by words."""

    def __init__(self, speech: Speech, question: Question | None, embed: Embed | None, allowance: int) -> None:
        self.question = question
        self._speech, self._embed, self._allowance = speech, embed, allowance
        self._embedded: dict[str, Array | None] = {}

    def vector(self, utterance: Utterance) -> Array | None:
        if utterance.is_whole_turn and (stored := self._speech.vector(utterance.row)) is not None:
            return stored
        text = utterance.statement.text
        if self._embed and text not in self._embedded and len(self._embedded) < self._allowance:
            self._embedded[text] = self._embed(text)
        return self._embedded.get(text)

    def fit(self, utterance: Utterance) -> float:
        """Its likeness to the question."""
        if self.question is None:
            return 0
        asked = self._embed(self.question.text) if self._embed else None
        if asked is None or (said := self.vector(utterance)) is None:
            return _overlap(self.question.terms, utterance.statement.terms)
        return float(asked @ said)


class Likeness:
    """The cosines of one pair. Each may cost a run of the model, so grammar is asked first."""

    def __init__(self, meanings: Meanings, earlier: Utterance, later: Utterance) -> None:
        self._meanings, self._earlier, self._later = meanings, earlier, later

    @property
    def topic(self) -> float:
        """To each other."""
        return (
            _overlap(self._earlier.statement.terms, self._later.statement.terms)
            if self._cosine is None
            else self._cosine
        )

    @property
    def are_remote(self) -> bool:
        """Only vectors can show that."""
        return self._cosine is not None and self._cosine < _REMOTE

    @cached_property
    def earlier_fit(self) -> float:
        return self._meanings.fit(self._earlier)

    @cached_property
    def later_fit(self) -> float:
        return self._meanings.fit(self._later)

    def both_answer(self, least: float) -> bool:
        return self.earlier_fit >= least and self.later_fit >= least

    @cached_property
    def _cosine(self) -> float | None:
        old = self._meanings.vector(self._earlier)
        new = None if old is None else self._meanings.vector(self._later)
        return None if old is None or new is None else float(old @ new)


def _overlap(some: frozenset[str], others: frozenset[str]) -> float:
    return len(words.shared(some, others)) / math.sqrt(len(some) * len(others) or 1)
