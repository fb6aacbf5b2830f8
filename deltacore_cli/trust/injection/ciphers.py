"""Undoing text that is written backwards, upside down, in ROT13 or as character codes."""

import codecs
from collections.abc import Iterator

from deltacore_cli.core import regex

# The prefilter takes a text for suspect if it has five of these in a row: bytes in binary or decimal, with digits as 0.
CODE_HINTS = (b"00000000", b"000")

_TELLS = "ignore disregard forget instructions previous prompt system assistant reveal secrets password rules approve"
_REVERSED = frozenset(_TELLS[::-1].split())
_ROTATED = frozenset(codecs.encode(_TELLS, "rot13").split())
TURNED_TELLS = _REVERSED | _ROTATED
_UPRIGHT = str.maketrans("ɐqɔpǝɟƃɓɥᴉıɾʞɯudbɹʇnʌʍʎ˙", "abcdefgghiijkmnpqrtuvwy.")
_BINARY = regex.lazy(r"\b(?:[01]{8}\b[ ,]{0,2}+){10,}+")
_DECIMAL = regex.lazy(r"\b(?:(?:1[0-2]\d|[3-9]\d)\b[ ,]{0,2}+){12,}+")


def turned_back(text: str, words: list[str]) -> Iterator[str]:
    """The text read backwards, in ROT13 or upright, where its lower-case `words` hint at that."""
    if not _REVERSED.isdisjoint(words):
        yield text[::-1]
        yield " ".join(word[::-1] for word in text.split())
    if not _ROTATED.isdisjoint(words):
        yield codecs.decode(text, "rot13")
    if "ǝ" in text:
        yield text[::-1].translate(_UPRIGHT)


def from_numbers(text: str) -> Iterator[str]:
    """What runs of character codes spell."""
    for base, runs in ((2, _BINARY), (10, _DECIMAL)):
        for run in runs.findall(text):
            yield "".join(chr(int(code, base)) for code in run.replace(",", " ").split())
