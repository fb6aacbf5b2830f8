"""The signs that a passage answers a question. They compare across answers."""

import math
import re
import string
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from deltacore_cli.models.specs import MULTILINGUAL
from deltacore_cli.recall import questions, turns
from deltacore_cli.recall.context import QueryContext
from deltacore_cli.recall.recipe import Signs
from store_format import languages, terms

_USUAL_FLOOR = 0.25  # `recall.min_similarity` for the model that the weights were fitted to
_STATEMENT, _PARAGRAPH = 8, 18  # terms
_MODEST, _VAST = 50_000, 1_000_000  # terms in a store
_KINDS = ("number", "name", "call")  # stems that say what kind of answer is wanted, and not of what
_TERM, _LONGEST = 5, 2000  # characters
_LARGEST_STORE = 2000  # events; beyond it, scores grow as fast as the chance of an accident


class Passage(NamedTuple):
    text: str
    cosine: float  # NaN if it or the question has no vector
    relevance: float  # by vectors and keywords
    lent: float = 0.0  # by the events around it
    closeness: float = 1.0  # to the time that is asked about
    is_by_another: bool = False  # than the speaker that the question names
    versions: str = ""  # what it replaced, and what replaced it


class Question:
    """What all passages are held against."""

    def __init__(self, context: QueryContext) -> None:
        asked, self._context = context.asked, context
        self._analyse = cache(terms.analyser())
        self._speakers = {term for name in turns.named_speakers(context.view, asked.text) for term in terms.terms(name)}
        rarities = context.relevance.bm25.rarities
        is_multilingual = context.view.snapshot.manifest.model == MULTILINGUAL
        self.is_english = questions.is_english(asked.text, in_doubt=not is_multilingual)
        self.is_understood = self.is_english or is_multilingual  # by the model
        subject = asked.when.subject
        if not self.is_english:  # whose capitals may be those of any noun
            subject = languages.without_small_words(subject).lower()
        topic = [term for term in questions.topic(subject) if term not in self._speakers]
        self._topic = set(topic)
        specific = [term for term in topic if term not in _KINDS] or topic
        self.rarities = {term: rarities[term] for term in specific if term in rarities}
        names = (set(terms.terms(name)) - self._speakers for name in questions.names(subject))
        self._names = [name for name in names if name]
        self._codes = [code.strip(string.punctuation) for code in questions.identifiers(asked.when.subject)]
        codes = self._terms(" ".join(self._codes))
        self.is_about_a_code = bool(codes) and codes >= set(self.rarities)
        self._pairs = [pair for pair in self._neighbours(subject) if set(pair) <= self._topic]
        self.wanted = questions.wanted(asked.text)

    @property
    def vastness(self) -> float:
        """From zero for a store of a few conversations to one for a store of a million words."""
        size = math.log(max(self._context.relevance.bm25.total_length, 1) / _MODEST) / math.log(_VAST / _MODEST)
        return min(max(size, 0), 1)

    @property
    def unknown_share(self) -> float:
        """Of its subject, by rarity: the words that no event has."""
        unknown = self._context.relevance.bm25.unknown
        return sum(self.rarities.get(term, 0) for term in unknown) / (sum(self.rarities.values()) or 1)

    def signs(self, passage: Passage) -> Signs:
        context = self._context
        own = context.view.snapshot.text_reading(_terms_of, passage.text)
        present = own | self._codes_within(passage.text) | self._terms(passage.versions)
        present |= context.relevance.bm25.inflected_in(passage.text)
        shared = [rarity for term, rarity in self.rarities.items() if term in present]
        floor = min(context.settings.recall.min_similarity, 0.99)
        cosine = 0.0 if math.isnan(passage.cosine) else 1 - (1 - passage.cosine) * (1 - _USUAL_FLOOR) / (1 - floor)
        missing_names = sum(not name <= present for name in self._names) / max(len(self._names), 1)
        missing_kind = bool(self.wanted and not questions.could_give(passage.text, self.wanted, context.asked.text))
        length = min(len(own), len(passage.text) / _TERM)  # without spaces, every character gives two terms
        brevity = min(max((_PARAGRAPH - length) / (_PARAGRAPH - _STATEMENT), 0), 1)
        statement = 0 if self._speakers else brevity
        return Signs(
            always=1,
            cosine=cosine,
            relevance=math.log1p(max(passage.relevance, 0)),
            lent=passage.lent * (1 - statement),  # a statement stands by itself
            coverage=sum(shared) / sum(self.rarities.values()) if self.rarities else 1,
            missing_names=missing_names,
            missing_kind=missing_kind,
            other_time=1 - passage.closeness,
            other_speaker=passage.is_by_another,
            named_speaker=bool(self._speakers),
            store_size=math.log(min(max(len(context.view.rows), 1), _LARGEST_STORE)),
            statement=statement,
            statement_half_shared=statement * (0 < len(self._topic & present) < len(self._topic)),
            statement_cosine=statement * cosine,
            statement_missing_names=statement * missing_names,
            statement_missing_kind=statement * missing_kind,
            statement_other_thing=statement and statement * self._is_about_another_thing(passage.text, present),
        )

    def _is_about_another_thing(self, text: str, present: frozenset[str]) -> bool:
        """Whether it lacks one word of a phrase in the question, and has another word in its place."""
        pairs = self._neighbours(text) if self._pairs else []
        firsts, seconds = {first for first, _ in pairs}, {second for _, second in pairs}
        return any(
            (first not in present and second in seconds) or (second not in present and first in firsts)
            for first, second in self._pairs
        )

    def _codes_within(self, text: str) -> set[str]:
        """The terms of the question's codes that are part of a longer one, as an address is of "10.0.0.7:80"."""
        inside = (code for code in self._codes if code in text and re.search(rf"\b{re.escape(code)}\b", text))
        return self._terms(" ".join(inside))

    def _terms(self, text: str) -> set[str]:
        return {term for token in text.split() for term in self._analyse(token)}

    def _neighbours(self, text: str) -> list[tuple[str, str]]:
        """The terms of words that follow each other, with no small word between."""
        words = (self._terms(word) for word in terms.words(text[:_LONGEST]) if word != "s")
        return [(min(first), min(second)) for first, second in pairwise(words) if first and second]


def _terms_of(text: str) -> frozenset[str]:
    return frozenset(terms.terms(text))
