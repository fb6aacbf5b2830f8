"""Which signs a text could show, judged from the words that it has, in whatever order. Most texts end here.

Each sign owns a field of bits: one for each class that its pattern needs, and a last one that names it. Adding one to
a field carries into the last bit only if all the others are set, so one addition tests every sign.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, reduce
from itertools import pairwise
from operator import or_
from string import ascii_lowercase, digits
from typing import Literal

from deltacore_cli.trust import disguises
from deltacore_cli.trust.cues import Sign, could_hold
from deltacore_cli.trust.layout import bits_of
from deltacore_cli.trust.vocabulary import Vocabulary

_REMEMBERED = 1 << 16
_SUSPECT = 1  # the lowest bit: the text may have another reading
_ASSUMED = ("start", "stop", "comma", "shouted")
_PUNCTUATION = {":": "colon", " - ": "colon", "|": "pipe", "<!--": "comment", "/": "closing_tag"}
_PUNCTUATION |= dict.fromkeys(("<", "[", "##"), "opening_tag")

_LOWER = bytes(range(256)).lower()
_WORDS = bytes(code if code > 127 or chr(code) in f"{ascii_lowercase}{digits}@$" else ord(" ") for code in _LOWER)
# What folding or unescaping would change becomes a "%".
_PLAIN_WORDS = bytes(ord("%") if code > 127 or code in disguises.ESCAPES else _WORDS[code] for code in range(256))

# A suspect text may have another reading. A plain one has not, but has words enough to be weighed.
Glance = Literal["clear", "plain", "suspect"]


class Sieve(dict[bytes, int]):
    """The needs that each word met so far can fill. It is a dictionary because nothing else is as quick to map over."""

    def __init__(self, vocabulary: Vocabulary, signs: Sequence[Sign], bits: Mapping[str, int]) -> None:
        self._vocabulary = vocabulary
        self._signs: dict[int, Sign] = {}
        self._needs: dict[int, int] = defaultdict(int)
        self._ones, bit = 0, _SUSPECT << 1
        for sign in signs:
            self._ones |= bit
            for classes in sign.pattern.needs:
                for each in bits_of(classes):
                    self._needs[each] |= bit
                bit <<= 1
            self._signs[bit] = sign
            bit <<= 1
        self._names = sum(self._signs)
        self._telling = sum(name for name, sign in self._signs.items() if sign.is_telling)
        self._filled = cache(self._filled_by)
        self._assumed = self._filled(sum(bits[name] for name in _ASSUMED))
        self._punctuation = [(chars, self._filled(bits[name])) for chars, name in _PUNCTUATION.items()]
        self._phrases: dict[tuple[bytes, bytes], list[tuple[bytes, int]]] = defaultdict(list)
        self._phrases |= {pair: [(b"", _SUSPECT)] for pair in disguises.SPACED_PAIRS}
        self._in_phrases: dict[str, int] = defaultdict(int)
        for phrase, classes in vocabulary.phrases.items():
            # The longest pair of words is likely to be the rarest.
            first, second = max(reversed(list(pairwise(phrase))), key=lambda pair: len(pair[0] + pair[1]))
            self._phrases[first.encode(), second.encode()].append((" ".join(phrase).encode(), self._filled(classes)))
            for word in phrase:
                self._in_phrases[word] |= classes

    def signs(self, passage: str, everywhere: int) -> list[Sign]:
        """The signs to look for in a passage of one reading: none, if all of them together would not be enough."""
        return self._possible(self._found(passage, passage.encode().translate(_WORDS)) | self._filled(everywhere))

    def glance(self, blurred: bytes) -> Glance:
        """At a text as it was sent, but for its digits."""
        found = self._found(blurred.decode(), blurred.translate(_PLAIN_WORDS))
        return "suspect" if found & _SUSPECT else "plain" if self._possible(found) else "clear"

    def _found(self, text: str, words: bytes) -> int:
        tokens = words.split()
        found: int = reduce(or_, filter(None, map(self.__getitem__, tokens)), self._assumed)
        if pairs := self._phrases.keys() & pairwise(tokens):
            line = b" ".join(tokens)
            for pair in pairs:
                for phrase, needs in self._phrases[pair]:
                    found |= needs if phrase in line else 0
        for chars, needs in self._punctuation:
            if chars in text:
                found |= needs
        return found

    def _possible(self, found: int) -> list[Sign]:
        if not (carried := found + self._ones) & self._telling:
            return []
        signs = [self._signs[name] for name in bits_of(carried & self._names)]
        return signs if could_hold(signs) else []

    def _filled_by(self, classes: int) -> int:
        return reduce(or_, map(self._needs.__getitem__, bits_of(classes)), 0)

    def __missing__(self, token: bytes) -> int:
        if len(self) >= _REMEMBERED:
            self.clear()
        text, classes = token.decode(), 0
        for word, own in self._vocabulary.read(text):
            # A word that was respelt or split off will not be found in a pair, so it stands for all of its phrases.
            classes |= own if word == text else own | self._in_phrases.get(word, 0)
        is_suspect = self._vocabulary.may_be_leet(text) or disguises.is_hint(text)
        found = self[token] = self._filled_by(classes) | is_suspect * _SUSPECT
        return found
