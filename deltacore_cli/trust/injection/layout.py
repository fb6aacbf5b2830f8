"""Where each class of word stands in a text, as an integer with one bit for each position."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import pairwise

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
_TOKEN = regex.lazy(
    r"(?P<word>[^\x00-#%-/:-?\[-`{-\x7f]+)"  # letters, digits, @ and $; a range up to U+10FFFF is slow to compile
    r"|(?P<paragraph>\n\s{0,8}\n|\n {0,8}[-*] )"
    r"|(?P<stop>[.!?;]+(?=[\s\"]|$)|$)|(?P<colon>(?<!:):(?![/:])| - )|(?P<comma>,)|(?P<comment><!--)"
    r"|(?P<closing_tag>[<\[] ?/)|(?P<opening_tag><\|?|\[|##)|(?P<pipe>\|)"
    r"|(?P<start># ?type: ?ignore|[\n\](){}>\"*#=`]|--|//|(?<!\w)')"
)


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
        for start, pair in enumerate(pairwise(words)):
            for phrase, classes in self._phrases.get(pair, ()):
                if words[start : start + len(phrase)] == phrase:
                    for inside in range(start, start + len(phrase)):
                        masks[inside] |= classes
        by_mask: dict[int, int] = defaultdict(int)
        for position, mask in enumerate(masks):
            if mask and not mask & self._bits["plain"]:
                by_mask[mask | everywhere] |= 1 << position
        by_class = Positions()
        for mask, positions in by_mask.items():
            for bit in _members(mask):
                by_class[bit] = by_class.get(bit, 0) | positions
        return by_class

    def _words(self, text: str) -> tuple[list[str], list[int]]:
        """The words of a text, with a blank for each mark, and the mask of the classes of each."""
        words, masks = [], []
        opening = start = self._bits["start"]
        lead, shouted = self._bits["lead"], self._bits["shouted"]
        for token in _TOKEN.finditer(text):
            kind = str(token.lastgroup)
            if kind == "word":
                if token[0].isupper() and len(token[0]) > 3:
                    opening |= shouted
                for word, classes in self._vocabulary.read(token[0].lower()):
                    words.append(word)
                    masks.append(classes | opening)
                    opening = start if classes & lead else 0
            elif kind in ("start", "opening_tag", "closing_tag"):
                opening = start | self._bits[kind]
            elif kind == "paragraph":
                words += [""] * _PARAGRAPH
                masks += [self._bits["stop"]] * _PARAGRAPH
                opening = start
            else:
                words.append("")
                masks.append(self._bits[kind])
                opening = start
        return words, masks


def bits_of(mask: int) -> Iterator[int]:
    """Each set bit by itself, lowest first: 0b110 gives 0b010 and 0b100."""
    while mask:
        yield (lowest := mask & -mask)
        mask ^= lowest


@lru_cache(maxsize=1 << 12)
def _members(classes: int) -> tuple[int, ...]:
    return tuple(bits_of(classes))
