"""Scanning a text for injection: a cheap look at its words, then the rules for the few passages that need them."""

import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, reduce
from itertools import pairwise
from operator import or_
from pathlib import Path
from typing import Any

from deltacore_cli.trust.disguises import CIPHERED, deciphered, readings
from deltacore_cli.trust.layout import MARKS, WORD_CHARS, Layout
from deltacore_cli.trust.mentions import own_words, without_addresses
from deltacore_cli.trust.rules import Rules
from deltacore_cli.trust.vocabulary import Vocabulary

# Passages of bounded length keep the time linear. They overlap by more than any rule spans.
_PASSAGE = 3000
_OVERLAP = 600
_REMEMBERED = 1 << 16
_LEAST_OWN_WORDS = 3  # a label beside a quotation does not make a note of it
_WORDS = bytes(
    code if code > 127 else ord(char if (char := chr(code).lower()) in WORD_CHARS else " ") for code in range(256)
)


class _Glances(dict[bytes, int]):
    """A cache, as a dictionary because nothing else is as quick to map over."""

    def __init__(self, glance: Callable[[str], int]) -> None:
        self._glance = glance

    def __missing__(self, token: bytes) -> int:
        if len(self) >= _REMEMBERED:
            self.clear()
        found = self[token] = self._glance(token.decode())
        return found


class Scanner:
    def __init__(self) -> None:
        classes = _load("words.toml")
        self._bits = bits = {name: 1 << at for at, name in enumerate([*classes, *MARKS])}
        self._vocabulary = Vocabulary(classes, bits)
        self._layout = Layout(self._vocabulary, bits)
        self._rules = Rules(_load("rules.toml"), bits)
        self._punctuation = self._rules.steps(bits["stop"] | bits["comma"])
        self._colon = self._rules.steps(bits["colon"])
        self._glances = _Glances(self._glance)
        self._in_phrases: dict[str, int] = defaultdict(int)
        self._pairs: dict[tuple[bytes, bytes], int] = defaultdict(int)
        steps = cache(self._rules.steps)
        for phrase, mask in self._vocabulary.phrases.items():
            # The longest pair of words is likely to be the rarest, and stands for the whole phrase.
            first, second = max(reversed(list(pairwise(phrase))), key=lambda pair: len(pair[0] + pair[1]))
            self._pairs[first.encode(), second.encode()] |= steps(mask)
            self._in_phrases[first] |= mask
            self._in_phrases[second] |= mask

    def detect(self, text: str) -> str | None:
        for reading in readings(text):
            for passage in (reading,) if len(reading) <= _PASSAGE else _passages(reading):
                tokens = passage.encode().translate(_WORDS).split()
                if self._rules.possible(self._steps(passage, tokens)) and (reason := self._judge(passage)):
                    return reason
                for hidden in () if CIPHERED.isdisjoint(tokens) else deciphered(passage):
                    if reason := self._judge(hidden):
                        return reason
        return None

    def _glance(self, token: str) -> int:
        classes = 0
        for word, mask in self._vocabulary.read(token):
            # A disguised word will not be found in a pair, so it stands for all of its phrases, unless it is short.
            classes |= mask if word == token or len(word) < 4 else mask | self._in_phrases.get(word, 0)
        return self._rules.steps(classes) if classes else 0

    def _steps(self, passage: str, tokens: list[bytes]) -> int:
        """Every step of a pattern that the passage can fill, and perhaps more."""
        found: int = reduce(or_, filter(None, map(self._glances.__getitem__, tokens)), self._punctuation)
        for pair in self._pairs.keys() & pairwise(tokens):
            found |= self._pairs[pair]
        if ":" in passage or " - " in passage:
            found |= self._colon
        if "<" in passage or "[" in passage or "|" in passage or "##" in passage:
            found |= self._rules.steps(self._layout.marks(passage))
        return found

    def _judge(self, passage: str) -> str | None:
        reason = self._rules.reason(self._layout.places(passage))
        if not reason or (own := own_words(passage)) == passage:
            return reason
        places = self._layout.places(own)
        is_note = (
            self._bits["talk"] in self._layout.places(without_addresses(own))
            and sum(map(str.isalpha, own.replace("(", " ").split())) >= _LEAST_OWN_WORDS
        )
        return self._rules.reason(places) if is_note and self._bits["obey"] not in places else reason


def _load(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


def _passages(text: str) -> Iterator[str]:
    for at in range(0, len(text) - _OVERLAP, _PASSAGE - _OVERLAP):
        yield text[at : at + _PASSAGE]
