"""The passage of a text that matched: a sentence or line with the rarest words of the question, and what follows it."""

import re
import string
from collections.abc import Mapping
from typing import NamedTuple

from deltacore_cli.core import regex
from store_format import terms
from store_format.events import Event, plain, words

ROOM = 320  # characters
CUT = "…"

_BREAK = regex.lazy(r"\n\s*|[.!?](?<!\d\.)\s+(?![a-z])|[\u3002\uff01\uff1f]")
_LINE_NUMBER = regex.lazy(r"^ {0,8}\d{1,7}[→\t]", re.MULTILINE)
_TO_SPACES = str.maketrans(dict.fromkeys(string.punctuation + string.whitespace + "→", " "))
_MOST_FOLDED = 4000  # characters; a longer text keeps its accents, as taking them off is slow
_LEADING_TERMS, _OCCURRENCES, _MOST_TRIED = 4, 12, 4
_APART = 20  # characters between two occurrences that are tried
_FOLLOWING = 0.5  # what a word counts for where it only follows the sentence
_WITHIN_A_WORD = 0.5


class Passage(NamedTuple):
    text: str
    weight: float  # the rarity of the question's terms in it


class Finder:
    """Finds the passages for one question, whose terms have the given rarities.

    It looks for the letters of their stems. To stem whole files would take longer than all the rest of a query.
    """

    def __init__(self, rarities: Mapping[str, float]) -> None:
        # A stem's last letter may be none of the word's: "studi" of "study".
        stems = {term.removesuffix("i") if len(term) > 3 else term: rarity for term, rarity in rarities.items()}
        self._stems = sorted(stems.items(), key=lambda stem: -stem[1])
        self._best: dict[int, Passage] = {}

    def of_event(self, event: Event) -> str:
        return self.best_of(event).text

    def best_of(self, event: Event) -> Passage:
        """From what it says, unless its outcome or its result matches better."""
        if event.seq not in self._best:
            passages = map(self.passage, filter(None, (event.text, event.outcome, words(event.result))))
            self._best[event.seq] = max(passages, key=lambda passage: passage.weight, default=Passage("", 0))
        return self._best[event.seq]

    def passage(self, text: str) -> Passage:
        """The opening, if no word of the question is there."""
        text = plain(text).strip()
        lowered = _lowered(text)
        if len(text) <= ROOM:
            return Passage(flat(_LINE_NUMBER.sub("", text)), self._weight(lowered))
        spans = [_span(text, place) for place in self._likeliest(lowered)] or [_span(text, 0)]
        weights = [
            (1 - _FOLLOWING) * self._weight(lowered[start:end]) + _FOLLOWING * self._weight(lowered[start:stop])
            for start, end, stop in spans
        ]
        start, _, stop = spans[weights.index(max(weights))]
        passage = flat(_LINE_NUMBER.sub("", text[start:stop]))
        return Passage((CUT if start else "") + passage + (CUT if stop < len(text) else ""), max(weights))

    def _likeliest(self, lowered: str) -> list[int]:
        """A few places, in order, at which one of the rarest stems has many of the others around it."""
        present = [(stem, rarity) for stem, rarity in self._stems if stem in lowered]
        rough = {}
        for leading, _ in present[:_LEADING_TERMS]:
            place = 0
            for _ in range(_OCCURRENCES):
                if (place := lowered.find(leading, place)) < 0:
                    break
                start = lowered.rfind("\n", max(place - ROOM // 2, 0), place) + 1 or max(place - ROOM // 2, 0)
                near = lowered[start : place + ROOM // 2]
                rough[place] = sum(rarity for stem, rarity in present if stem in near)
                place += _APART
        return sorted(sorted(rough, key=rough.__getitem__, reverse=True)[:_MOST_TRIED])

    def _weight(self, lowered: str) -> float:
        spaced = f" {lowered.translate(_TO_SPACES)}"
        return sum(
            rarity * (1 if f" {stem}" in spaced or not stem.isalpha() else _WITHIN_A_WORD)
            for stem, rarity in self._stems
            if stem in lowered
        )


def _lowered(text: str) -> str:
    """Each character keeps its place."""
    if len(text) <= _MOST_FOLDED and len(folded := terms.fold(text).casefold()) == len(text):
        return folded
    return text.replace("İ", "I").lower()


def _span(text: str, place: int) -> tuple[int, int, int]:
    """Where the sentence at a place starts and ends, and where the last one ends that fits with it."""
    earliest = max(place - ROOM // 2, 0)
    starts = [match.end() for match in _BREAK.finditer(text, earliest, place + 1) if match.end() <= place]
    start = starts[-1] if starts else earliest and (text.find(" ", earliest, place) + 1 or earliest)
    limit = start + ROOM
    ends = [match.end() for match in _BREAK.finditer(text, place, limit + 1) if match.end() <= limit]
    if limit >= len(text):
        ends.append(len(text))
    elif not ends:
        space = text.rfind(" ", place, limit)
        ends.append(space if space > place else limit)
    return start, ends[0], ends[-1]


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
