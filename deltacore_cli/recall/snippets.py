"""The passage of a text that matched: a sentence or line with the rarest words of the question, and what follows it."""

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from store_format import terms
from store_format.events import Event, plain, words

ROOM = 320  # characters
CUT = "…"

_BREAK = re.compile(r"\n|(?<=[.!?])(?<!\d\.)\s+(?![a-z])|(?<=[\u3002\uff01\uff1f])")
_PIECE = re.compile(rf"\S.{{0,{ROOM // 2}}}(?!\S)|\S{{1,{ROOM // 2}}}")
_LINE_NUMBER = re.compile(r"^ {0,8}\d{1,7}[→\t]", re.MULTILINE)
_MOST_CHARACTERS = 200_000
_MOST_TRIED = 6  # sentences
_FOLLOWING = 0.5  # what a word counts for where it only follows the sentence


class Passage(NamedTuple):
    text: str
    weight: float  # the rarity of the question's terms in it


class Finder:
    """Finds the passages for one question, whose terms have the given rarities."""

    def __init__(self, rarities: Mapping[str, float]) -> None:
        self._rarities = rarities
        # A stem's last letter may be none of the word's: "studi" of "study".
        self._openings = [(term[:-1] if len(term) > 3 else term, rarity) for term, rarity in rarities.items()]
        self._analyse = cache(terms.analyser())
        self._snippets: dict[int, str] = {}

    def of_event(self, event: Event) -> str:
        """From what it says, unless its outcome or its result matches better."""
        if event.seq not in self._snippets:
            passages = map(self.passage, filter(None, (event.text, event.outcome, words(event.result))))
            self._snippets[event.seq] = max(passages, key=lambda passage: passage.weight, default=Passage("", 0)).text
        return self._snippets[event.seq]

    def passage(self, text: str) -> Passage:
        """The opening, if no word of the question is there."""
        text = _LINE_NUMBER.sub("", plain(text[:_MOST_CHARACTERS]))
        if len(text) <= ROOM:
            return Passage(flat(text), self._weight(self.terms(text)))
        sentences = _sentences(text if self._rarities else text[: 8 * ROOM])
        spans = [self._span(sentences, start) for start in self._likeliest(sentences)]
        if not spans:
            return Passage("", 0)
        weight, start, stop = max(spans, key=lambda span: span[0])
        opening, closing = CUT if start else "", CUT if stop < len(sentences) else ""
        return Passage(opening + flat(" ".join(sentences[start:stop])) + closing, weight)

    def _likeliest(self, sentences: list[str]) -> list[int]:
        """The positions of those worth analysing, in order. Looking for letters is far quicker than stemming."""
        rough = [0.0] * len(sentences)
        folded = terms.fold("\n".join(sentences)).casefold().split("\n")
        for opening, rarity in self._openings:
            for position in [position for position, sentence in enumerate(folded) if opening in sentence]:
                rough[position] += rarity
        best = sorted(range(len(rough)), key=rough.__getitem__, reverse=True)[:_MOST_TRIED]
        return sorted({*best[:1], *(position for position in best if rough[position])})

    def _span(self, sentences: list[str], start: int) -> tuple[float, int, int]:
        """The weight and the ends of as much as fits from one sentence on."""
        stop, length = start + 1, len(sentences[start])
        while stop < len(sentences) and (length := length + 1 + len(sentences[stop])) <= ROOM:
            stop += 1
        leading = self.terms(sentences[start])
        following = self.terms(" ".join(sentences[start + 1 : stop])) - leading
        return self._weight(leading) + _FOLLOWING * self._weight(following), start, stop

    def terms(self, text: str) -> set[str]:
        return {term for token in text.split() for term in self._analyse(token)}

    def _weight(self, present: set[str]) -> float:
        return sum(rarity for term, rarity in self._rarities.items() if term in present)


def flat(text: str) -> str:
    return " ".join(text.split())


def widened(text: str, snippet: str, room: int) -> str | None:
    """The snippet with as much around it as fits `room` characters, or None if it is not from this text."""
    whole, core = flat(text), snippet.strip(CUT)
    if (place := whole.find(core)) < 0:
        return None
    if len(whole) <= room:
        return whole
    spare = max(room - len(core), 0)
    start = max(min(place - spare // 3, len(whole) - room), 0) if spare else place
    stop = start + room
    if start:
        start = whole.find(" ", start - 1, place) + 1 or start
    return (CUT if start else "") + whole[start:stop] + (CUT if stop < len(whole) else "")


def _sentences(text: str) -> list[str]:
    """Lines and sentences. One that is too long for a snippet comes in pieces."""
    sentences = []
    for sentence in filter(None, map(str.strip, _BREAK.split(text))):
        sentences += [sentence] if len(sentence) <= ROOM else _PIECE.findall(sentence)
    return sentences
