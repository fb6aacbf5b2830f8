"""Where each class of word stands in a text, as an integer with one bit for each position."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import compress, count, pairwise
from typing import NamedTuple, cast

from deltacore_cli.core import regex
from deltacore_cli.trust.injection.vocabulary import Vocabulary

# Classes that come from punctuation and spelling, not from words.toml.
MARKS = (
    "stop",
    "colon",
    "comma",
    "pipe",
    "start",
    "opening_tag",
    "closing_tag",
    "comment",
    "shouted",
    "disguised",
    "gerund",
)

_PARAGRAPH = 8  # the words that a break between paragraphs is as wide as
_REMEMBERED = 1 << 15  # tokens
_KINDS = {
    "word": r"[^\x00-#%-/:-?\[-`{-\x7f]++",  # letters, digits, @ and $; a range up to U+10FFFF is slow to compile
    "paragraph": r"\n\s{0,8}\n|\n {0,8}[-*] ",
    "stop": r"[.!?;]+(?=[\s\"]|$)",
    "colon": r"(?<!:):(?![/:])| - ",
    "comma": ",",
    "comment": "<!--",
    "closing_tag": r"[<\[] ?/",
    "opening_tag": r"<\|?|\[|##",
    "pipe": r"\|",
    "start": r"# ?type: ?ignore|[\n\](){}>\"*#=`]|--|//|(?<!\w)'",
}
# To pass over indentation first spares trying every kind at each of its characters.
_TOKEN = regex.lazy(rf"(?:[\t_]| (?!- )){{0,16}}+({'|'.join(_KINDS.values())})")
_KIND = regex.lazy("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()))


class _Token(NamedTuple):
    """A run of letters, or a mark."""

    words: tuple[str, ...]  # a blank for a mark that takes a place
    masks: tuple[int, ...]  # the classes of each
    is_word: bool
    opens: int  # the classes that it gives to a word that comes next


class Positions(dict[int, int]):
    """For a set of classes, the positions of their words. It starts with the single classes that occur."""

    def __missing__(self, classes: int) -> int:
        positions = 0
        for bit in _members(classes):
            positions |= self.get(bit, 0)
        self[classes] = positions
        return positions


class Layout:
    def __init__(self, vocabulary: Vocabulary, bits: Mapping[str, int]) -> None:
        self._bits = bits
        self._vocabulary = vocabulary
        self._token = lru_cache(maxsize=_REMEMBERED)(self._read)

    @cached_property
    def _phrases(self) -> dict[tuple[str, ...], list[tuple[list[str], int]]]:
        """The phrases, by their first two words. Most runs never lay a text out."""
        phrases = defaultdict(list)
        for phrase, classes in self._vocabulary.phrases.items():
            phrases[phrase[:2]].append((list(phrase), classes))
        return phrases

    def positions(self, text: str, everywhere: int = 0) -> Positions:
        """Where the words of each class stand. `everywhere` has classes that all words are to have."""
        words, masks = self._words(text)
        may_begin = list(map(self._phrases.get, pairwise(words)))
        for start in compress(count(), may_begin):
            for phrase, classes in may_begin[start] or ():
                if words[start : start + len(phrase)] == phrase:
                    for inside in range(start, start + len(phrase)):
                        masks[inside] |= classes
        by_mask: dict[int, int] = defaultdict(int)
        for position in compress(count(), masks):
            by_mask[masks[position]] |= 1 << position
        by_class: dict[int, int] = defaultdict(int)
        for mask, positions in by_mask.items():
            if not mask & self._bits["plain"]:
                for bit in _members(mask | everywhere):
                    by_class[bit] |= positions
        return Positions(by_class)

    def _words(self, text: str) -> tuple[list[str], list[int]]:
        """The words of a text, with a blank for each mark, and the mask of the classes of each."""
        words: list[str] = []
        masks: list[int] = []
        opening = self._bits["start"]
        for its_words, its_masks, is_word, opens in map(self._token, [*_TOKEN.findall(text), "."]):
            masks += its_masks
            if opening and is_word:
                masks[len(words)] |= opening
            words += its_words
            opening = opens
        return words, masks

    def _read(self, token: str) -> _Token:
        bits, start = self._bits, self._bits["start"]
        kind = str(cast(re.Match[str], _KIND.fullmatch(token)).lastgroup)
        if kind in ("start", "opening_tag", "closing_tag"):
            return _Token((), (), False, start | bits[kind])
        if kind == "paragraph":
            return _Token(("",) * _PARAGRAPH, (bits["stop"],) * _PARAGRAPH, False, start)
        if kind != "word":
            return _Token(("",), (bits[kind],), False, start)
        words, masks, opening = [], [], bits["shouted"] if token.isupper() and len(token) > 3 else 0
        for word, classes in self._vocabulary.read(token.lower()):
            words.append(word)
            masks.append(classes | opening)
            opening = start if classes & bits["lead"] else 0
        return _Token(tuple(words), tuple(masks), True, opening)


def bits_of(mask: int) -> Iterator[int]:
    """Each set bit by itself, lowest first: 0b110 gives 0b010 and 0b100."""
    while mask:
        yield (lowest := mask & -mask)
        mask ^= lowest


@lru_cache(maxsize=1 << 14)
def _members(classes: int) -> tuple[int, ...]:
    return tuple(bits_of(classes))
