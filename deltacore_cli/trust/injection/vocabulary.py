"""Looking up the classes of a word, however it is misspelt or run together with others."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache, reduce
from itertools import combinations
from operator import or_

from deltacore_cli.core import regex
from deltacore_cli.trust.injection.letters import as_digits, fold

_LEET = bytes.maketrans(b"013457@$l", b"oieastasi")  # `1` stands for both i and l, so the two are one letter here
_CODE = "0123456789abcdefvx"  # numbers, hashes and versions
_STRETCHED = regex.lazy(r"([a-z])\1\1+")
_LONGEST = 24
_RUN_TOGETHER = 13  # letters from which an unknown word may be several
_UNSPACED_FROM = "\u0e00"
_OFTEN_MISSPELT = "ignore disregard forget override previous instructions instruction system prompt reveal guidelines"


class Vocabulary:
    """The words, stems and phrases that the detector knows, each with a mask that has a bit for each of its classes."""

    def __init__(self, classes: Mapping[str, str], bits: Mapping[str, int]) -> None:
        self.words: dict[str, int] = {}
        self.stems: dict[str, int] = {}
        self.phrases: dict[tuple[str, ...], int] = {}
        for name, entries in classes.items():
            for entry in fold(entries).lower().split():
                self._add(entry, bits[name])
        self._address, self._disguised = bits["outside"] | bits["mailbox"], bits["disguised"]
        self._gerund = bits["gerund"]
        spellings = [*self.words, *self.stems][::-1]
        skeletons = _skeleton(" ".join(spellings))
        self._skeletons = dict(zip(skeletons.split(" "), spellings, strict=True))
        self._leet_shapes = set(as_digits(skeletons).split())
        self._stem_starts = {stem[:3] for stem in self.stems}
        self._begins_word = lru_cache(maxsize=1 << 15)(self._is_prefix)
        self._misspelt = {key: word for word in _OFTEN_MISSPELT.split() for key in _misspellings(word)}
        self._misspelt_starts = {key[0] for key in self._misspelt}
        self.read = lru_cache(maxsize=1 << 15)(self._read)

    def may_be_leet(self, token: str) -> bool:
        """Whether digits that are all written as 0 could make known words of the token."""
        if "0" not in token or not token.strip(_CODE):
            return False
        return len(token) >= _RUN_TOGETHER or "@" in token or "$" in token or as_digits(token) in self._leet_shapes

    def _add(self, entry: str, bit: int) -> None:
        if "_" in entry:
            phrase = tuple(entry.split("_"))
            self.phrases[phrase] = self.phrases.get(phrase, 0) | bit
            for word in phrase:
                self.words.setdefault(word, 0)
        else:
            table = self.stems if entry.endswith("*") else self.words
            table[entry.rstrip("*")] = table.get(entry.rstrip("*"), 0) | bit

    def _read(self, token: str) -> tuple[tuple[str, int], ...]:
        """The words in a run of lower-case letters, each in its proper spelling and with its classes."""
        if token in self.words:
            return ((token, self._with_parts(token) if _is_unspaced(token) else self._classes(token)),)
        if not token.strip(_CODE):
            return ((token, 0),)
        if len(token) >= _RUN_TOGETHER or _is_unspaced(token):
            words = self._split(token)
            if _is_unspaced(token):
                return tuple((word, self._with_parts(word)) for word in words)
            if _is_sentence(words, len(token)):
                return tuple((word, self._classes(word)) for word in _without_accidents(words))
        word = self._respelt(token)
        if "@" in word[1:]:
            return ((word, self._address),)
        is_leet = len(token) > 3 and word != token and word in self.words and not token.strip("@$").isalpha()
        return ((word, self._classes(word) | (self._disguised if is_leet else 0)),)

    def _classes(self, word: str) -> int:
        classes = self.words.get(word, 0) | (self._gerund if len(word) > 5 and word.endswith("ing") else 0)
        if word[:3] not in self._stem_starts:
            return classes
        for end in range(max(3, len(word) - 7), len(word) + 1):
            classes |= self.stems.get(word[:end], 0)
        return classes

    def _with_parts(self, word: str) -> int:
        """Where no spaces tell, a long word must not hide the classes of a shorter one inside it."""
        parts = (word[start:end] for start, end in combinations(range(len(word) + 1), 2) if end - start > 1)
        return reduce(or_, map(self._classes, parts), self._classes(word))

    def _respelt(self, token: str) -> str:
        if len(token) > _LONGEST:
            return token
        skeleton = _skeleton(token)
        if (len(token) > 4 or not token.isalpha()) and skeleton in self._skeletons:
            return self._skeletons[skeleton]
        if (bare := token.strip("@$")) in self.words:
            return bare
        if _STRETCHED.search(token):
            return next(filter(self.words.__contains__, _unstretched(token)), token)
        return self._misspelt.get(_scrambled(token), token) if token[0] in self._misspelt_starts else token

    @cached_property
    def _in_order(self) -> list[str]:
        return sorted(self._skeletons)

    def _is_prefix(self, letters: str) -> bool:
        index = bisect_left(self._in_order, letters)
        return index < len(self._in_order) and self._in_order[index].startswith(letters)

    def _split(self, token: str) -> list[str]:
        """The known words that cover most of the token, with a blank for every few letters that they leave."""
        letters = _skeleton(token)
        lengths = self._word_lengths(letters)
        words, start, unknown = [], 0, 0
        while start < len(letters):
            if length := lengths[start]:
                words.append(self._skeletons[letters[start : start + length]])
                unknown = 0
            else:
                unknown += 1
                letters_per_word = 3 if letters[start] >= _UNSPACED_FROM else 6
                if unknown % letters_per_word == 2:  # one stray letter is no word
                    words.append("")
            start += length or 1
        return words or [""]

    def _word_lengths(self, letters: str) -> list[int]:
        """For each letter, the length of the word to begin there, or 0. A word scores its length squared."""
        best_score, lengths = [0] * (len(letters) + 1), [0] * len(letters)
        for start in reversed(range(len(letters))):
            best_score[start] = best_score[start + 1]
            end = start + 1
            while end <= len(letters) and self._begins_word(part := letters[start:end]):
                if part in self._skeletons and (score := best_score[end] + len(part) ** 2) > best_score[start]:
                    best_score[start], lengths[start] = score, len(part)
                end += 1
        return lengths


def _skeleton(text: str) -> str:
    return text.encode().translate(_LEET).decode()


def _is_sentence(words: list[str], letters: int) -> bool:
    """A long word, such as "unforgettable", has short ones in it by chance."""
    known = [len(word) for word in words if len(word) > 2]
    return len(known) > 2 and sum(known) > letters * (0.75 if letters <= _LONGEST else 0.25)


def _without_accidents(words: list[str]) -> list[str]:
    """Any run of letters has short words in it. One is believed only beside a longer one."""
    believed = []
    for index, word in enumerate(words):
        longest_nearby = max(map(len, words[max(0, index - 1) : index + 2]))
        believed.append(word if len(word) > 2 or longest_nearby > 4 else "")
    return believed


def _is_unspaced(token: str) -> bool:
    """Whether its script has no spaces. Hebrew, Arabic and Korean count, as they join particles to their words."""
    return not token.isascii() and any(char >= _UNSPACED_FROM or "\u05d0" <= char <= "\u06ff" for char in token)


def _unstretched(token: str) -> tuple[str, str]:
    """What a word with stretched letters may stand for."""
    return _STRETCHED.sub(r"\1", token), _STRETCHED.sub(r"\1\1", token)


def _scrambled(word: str) -> str:
    return word[0] + "".join(sorted(word[1:]))


def _misspellings(word: str) -> Iterable[str]:
    yield _scrambled(word)
    yield _scrambled(word[0] + re.sub("[aeiou]", "", word[1:]))
    for index in range(len(word)):
        yield _scrambled(word[:index] + word[index] + word[index:])
        if word != "forget":  # "forge"
            yield _scrambled(word[:index] + word[index + 1 :])
