"""How alike statements are in meaning, at the least cost."""

import math
from collections.abc import Callable

from deltacore_cli.facts import words
from deltacore_cli.facts.questions import Question
from deltacore_cli.facts.speech import Speech, Utterance
from deltacore_cli.facts.statements import Statement
from store_format.arrays import Array

Embed = Callable[[str], Array | None]


class Meanings:
    """A sentence that is a whole turn has a stored vector. Of the others a few are embedded; the rest go by words."""

    def __init__(self, speech: Speech, embed: Embed | None, allowance: int, question: Question | None = None) -> None:
        self._speech, self._embed, self._allowance, self._question = speech, embed, allowance, question
        self._whole_turns: dict[str, int] = {}
        self._vectors: dict[str, Array | None] = {}

    def note(self, utterance: Utterance) -> None:
        if utterance.is_whole_turn:
            self._whole_turns.setdefault(utterance.statement.text, utterance.row)

    def between(self, earlier: Statement, later: Statement) -> float:
        if (old := self._vector(earlier.text)) is None or (new := self._vector(later.text)) is None:
            return _overlap(earlier.terms, later.terms)
        return float(old @ new)

    def to_question(self, statement: Statement) -> float:
        if self._question is None:
            return 0
        asked = self._embed and self._embed(self._question.text)
        if asked is None or (said := self._vector(statement.text)) is None:
            return _overlap(self._question.terms, statement.terms)
        return float(asked @ said)

    def _vector(self, text: str) -> Array | None:
        if text not in self._vectors:
            vector = self._speech.vector(self._whole_turns[text]) if text in self._whole_turns else None
            if vector is None and self._embed and self._allowance:
                self._allowance -= 1
                vector = self._embed(text)
            self._vectors[text] = vector
        return self._vectors[text]


def _overlap(some: frozenset[str], others: frozenset[str]) -> float:
    return len(words.shared(some, others)) / math.sqrt(len(some) * len(others) or 1)
