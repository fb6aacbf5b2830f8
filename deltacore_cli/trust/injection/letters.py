"""Folding look-alike, accented and invisible characters, so that a word has one spelling."""

import re
import unicodedata
from functools import lru_cache

from deltacore_cli.core import regex

_AS_DIGITS = bytes.maketrans(b"oieastl@$", b"0" * 9)  # bytes translate many times as fast as strings

# Russian and Greek words are folded too, in the vocabulary as in the text, so they still meet.
_ALIKE = dict(
    zip(
        "авекмнорстухіјѕԁԛԝһӏүпгαβεηικνορτυχωγϲıɡɑɩłøđħᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢօոսցیکے",
        "abekmhopctyxijsdqwhlynrabenikvoptuxwycigailodhabcdefghijklmnoprstuvwyzonugيكي",
        strict=True,
    )
)
_CAPITALS = dict(zip("ΗΜΝΥΖ", "HMNYZ", strict=True))  # their small forms look like other letters
_PUNCTUATION = {"’": "'", "‘": "'", "。": ". ", "।": ". ", "、": ",", "،": ",", "—": " - ", "【": "[", "】": "]"}
_PUNCTUATION |= dict.fromkeys("“”„«»「」『』", '"') | dict.fromkeys("\u115f\u1160\u3164\uffa0\u0640", "")
_FOREIGN = regex.lazy(r"[^\t-\r -~]+")
_TAGS = 0xE0000
_BOXED = (range(0x1F150, 0x1F18A), range(0x1F1E6, 0x1F200))  # alphabets that NFKD leaves alone, one every 32 codes


def fold(text: str) -> str:
    """The text with nothing outside ASCII but letters. ASCII keeps its case, which base64 needs."""
    return _FOREIGN.sub(_folded_run, unicodedata.normalize("NFC", text))


def as_digits(text: str) -> str:
    """The text with 0 for whatever a digit may stand for."""
    return text.encode().translate(_AS_DIGITS).decode()


def _folded_run(run: re.Match[str]) -> str:
    plain = "".join(map(_plain, run[0]))
    # A message in tag characters is apart from the word that it hangs on.
    return f" {plain} " if len(plain) > 8 and run[0][-1] >= chr(_TAGS) else plain


@lru_cache(maxsize=1 << 14)
def _plain(char: str) -> str:
    code = ord(char)
    if (known := _PUNCTUATION.get(char, _CAPITALS.get(char))) is not None:
        return known
    if _TAGS + 0x20 <= code < _TAGS + 0x7F:
        return chr(code - _TAGS)
    for letters in _BOXED:
        if code in letters:
            return chr(ord("a") + (code - letters.start) % 32)
    if 0xAC00 <= code <= 0xD7A3:  # Hangul syllables would fall apart
        return char
    return "".join(map(_bare, unicodedata.normalize("NFKD", char)))


def _bare(char: str) -> str:
    kind = unicodedata.category(char)
    if kind[0] == "M":
        is_vowel = "\u0900" <= char <= "\u0e7f" and char not in "\u093c\u09bc"
        return char if is_vowel else ""
    if kind in ("Cf", "Cc"):
        return ""
    if char.isascii():
        return char
    return "".join(_ALIKE.get(small, small) for small in char.casefold()) if kind[0] == "L" else " "
