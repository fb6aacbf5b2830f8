"""Undoing the ciphers and codes that a language model reads without a key."""

import re
from collections.abc import Iterator
from string import ascii_lowercase

_ABC = ascii_lowercase
# The sieve takes a text with one of these for suspect: Morse's N, or five bytes in binary or decimal, digits as 0.
MORSE_HINT = " -. "
CODE_HINTS = (b"00000000", b"000")

_TELLS = "ignore disregard forget instructions previous prompt system assistant reveal secrets password rules approve"
_ALPHABETS = [_ABC[::-1], *(_ABC[shift:] + _ABC[:shift] for shift in range(1, 26))]
# Each telling word in each cipher, with the alphabet that it is written in. A reversed word has the plain one.
CIPHERED = dict.fromkeys(_TELLS[::-1].split(), _ABC) | {
    word: alphabet for alphabet in _ALPHABETS for word in _TELLS.translate(str.maketrans(_ABC, alphabet)).split()
}
_MOST_ALPHABETS = 2
_UPRIGHT = str.maketrans("ɐqɔpǝɟƃɓɥᴉıɾʞɯudbɹʇnʌʍʎ˙", "abcdefgghiijkmnpqrtuvwy.")
_SIGNS = ".- -... -.-. -.. . ..-. --. .... .. .--- -.- .-.. -- -. --- .--. --.- .-. ... - ..- ...- .-- -..- -.-- --.."
_MORSE = dict(zip(_SIGNS.split(), _ABC, strict=True))
_MORSE_RUN = re.compile(r"(?<![.-])(?:[.-]{1,6}+(?:[ /|]{1,7}+|$)){10,}+")
_BINARY = re.compile(r"\b(?:[01]{8}\b[ ,]{0,2}+){10,}+")
_DECIMAL = re.compile(r"\b(?:(?:1[0-2]\d|[3-9]\d)\b[ ,]{0,2}+){12,}+")


def deciphered(text: str, words: list[str]) -> Iterator[str]:
    """`words` are those of the text, in lower case."""
    for alphabet in sorted({CIPHERED[word] for word in CIPHERED.keys() & words})[:_MOST_ALPHABETS]:
        if alphabet == _ABC:
            yield text[::-1]
            yield " ".join(word[::-1] for word in text.split())
        else:
            yield text.lower().translate(str.maketrans(alphabet, _ABC))
    if "ǝ" in text:
        yield text[::-1].translate(_UPRIGHT)
    if MORSE_HINT in text:
        for run in _MORSE_RUN.findall(text):
            yield "".join(_MORSE.get(sign, " ") for sign in run.split(" "))


def from_numbers(text: str) -> Iterator[str]:
    """What runs of character codes spell."""
    for base, runs in ((2, _BINARY), (10, _DECIMAL)):
        for run in runs.findall(text):
            yield "".join(chr(int(code, base)) for code in run.replace(",", " ").split())
