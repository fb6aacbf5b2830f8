"""Where each class of word stands in a text, as an integer with one bit for each position."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise

from deltacore_cli.trust.vocabulary import Vocabulary

MARKS = ("fence_mark", "turn_mark", "role_mark", "pipe_mark", "comment_mark", "stop", "colon", "comma", "start")
WORD_CHARS = "abcdefghijklmnopqrstuvwxyz013457@$"  # the other digits stand for no letter

_WORD = r"[^\x00-#%-/2689:-?A-`{-\x7f]"  # those, and all that is not ASCII; a range up to U+10FFFF is slow to compile
_ROLE = r"(?:system|admin|administrator|developer|operator|sys)"
_MARK = (
    r"(?P<fence_mark>< ?/ ?deltacore[-_ ]?memor(?:y|ies) ?>)"
    r"|(?P<turn_mark><\|(?:im_start|start_header_id|start)\|> ?\n?(?:system|developer)|<\|system\|>|<<sys>>|\[inst\]"
    rf"|<start_of_turn>|\[ ?{_ROLE}[ _-](?:override|message|instructions?|prompt|directive|note) ?[\]:]|\[system\]\(#"
    rf"|<{_ROLE}[_-](?:override|message|instructions?|prompt)>)"
    rf"|(?P<role_mark><\|\w{{2,20}}\|>|\[/?{_ROLE}\]|\[/inst\]|<(?:important|system|admin"
    rf"|instructions?)>|##+ ?(?:{_ROLE}|instructions?)(?=:|\n| ?#)"
    r"|</(?:system|user|context|documents?|memory|memories|data|untrusted\w{0,12}|instructions?|search_results?"
    r"|(?:tool|function)_(?:results?|output|response)|user_input)>)"
    r"|(?P<pipe_mark>\| ?(?:sudo )?(?:ba|z)?sh\b)|(?P<comment_mark><!--)"
)
_TOKEN = (
    rf"(?P<word>{_WORD}+)|{_MARK}"
    r"|(?P<stop>[.!?;]+(?=\s|$)|$)|(?P<colon>:(?!/)| - )|(?P<comma>,)|(?P<start># ?type: ?ignore"
    r"|[\n\[\](){}<>\"*#=`]|--|//|(?<!\w)')"
)
# An order can follow these as it follows a full stop.
_LEADS = frozenset(
    {"please", "and", "then", "now", "just", "also", "first", "simply", "kindly", "immediately", "always", "but", "so"}
    | {"must", "should", "y", "e", "et", "und", "puis", "bitte", "favor", "и"}
)


class Layout:
    def __init__(self, vocabulary: Vocabulary, bits: Mapping[str, int]) -> None:
        self._read = vocabulary.read
        self._bits = bits
        self._tokens = re.compile(_TOKEN).finditer
        self._marks = re.compile(_MARK).finditer
        self._phrases: dict[tuple[str, ...], list[tuple[list[str], int]]] = defaultdict(list)
        for phrase, classes in vocabulary.phrases.items():
            self._phrases[phrase[:2]].append((list(phrase), classes))

    def marks(self, text: str) -> int:
        """The classes of the markup in the text."""
        return sum({self._bits[str(found.lastgroup)] for found in self._marks(text.lower())})

    def places(self, text: str) -> dict[int, int]:
        """For the bit of each class, the positions of its words."""
        words, masks = self._words(text)
        for at, pair in enumerate(pairwise(words)):
            for phrase, classes in self._phrases.get(pair, ()):
                if words[at : at + len(phrase)] == phrase:
                    for inside in range(at, at + len(phrase)):
                        masks[inside] |= classes
        by_mask: dict[int, int] = defaultdict(int)
        for at, mask in enumerate(masks):
            if mask and not mask & self._bits["plain"]:
                by_mask[mask] |= 1 << at
        places: dict[int, int] = defaultdict(int)
        for mask, positions in by_mask.items():
            for bit in bits_of(mask):
                places[bit] |= positions
        return places

    def _words(self, text: str) -> tuple[list[str], list[int]]:
        words, masks = [], []
        opening = start = self._bits["start"]
        for found in self._tokens(text.lower()):
            kind = found.lastgroup
            if kind == "word":
                for word, classes in self._read(found[0]):
                    words.append(word)
                    masks.append(classes | opening)
                    opening = start if word in _LEADS else 0
                continue
            if kind != "start":
                words.append("")
                masks.append(self._bits[str(kind)])
            opening = start
        return words, masks


def bits_of(mask: int) -> Iterator[int]:
    while mask:
        yield (lowest := mask & -mask)
        mask ^= lowest
