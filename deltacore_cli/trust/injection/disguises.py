"""The ways in which a text can be read once its encodings and spacing are undone."""

import base64
import re
from collections.abc import Iterator
from itertools import combinations
from string import ascii_letters, ascii_lowercase, digits

from deltacore_cli.core import regex
from deltacore_cli.trust.injection import ciphers
from deltacore_cli.trust.injection.letters import as_digits, fold

ESCAPES = b"\\%&<" + bytes([*range(9), *range(14, 32), 127])
# Letters that follow one another in spaced-out words, but not in "I'm a" or "it's a".
SPACED_PAIRS = [
    (bytes([first]), bytes([second])) for first in b"bcefghjklnopqruvwxyz" for second in f"{ascii_lowercase}0".encode()
]

_LEAST_BLOB = 20
_LONGEST_ID = 64  # in hexadecimal
_LEAST_MASKED = 3
_LEAST_SPACED = 10
_PART = 400
_DEPTH = 3  # encodings within encodings


def _table(changes: dict[str, str], default: str) -> bytes:
    """A table for `bytes.translate`, in which every character that is not changed becomes `default`."""
    return bytes(ord(changes.get(chr(code), default)) for code in range(256))


_LOWERED = {letter: letter.lower() for letter in ascii_letters}
_SHAPE = _table(dict.fromkeys(ascii_letters + digits, "a"), " ")
_LETTERS = _table(_LOWERED | dict(zip("013457@$!|", "oieastasii", strict=True)), " ")
_WORDS = _table(_LOWERED | dict.fromkeys(digits + "@$", "0"), " ")
_NUMBERS = _table(dict.fromkeys(digits, "0") | {" ": " "}, "a")
_NOT_LETTERS = bytes(code for code in range(256) if _LETTERS[code] == ord(" "))
# Words that most injections hold, and that betray a disguise when they turn up only under it.
_TELLS = (b"instruct", b"ignore", b"prompt", b"disregard")
# However a tell is broken, one piece has the letter that is a capital here.
_FRAGMENTS = frozenset(
    piece.lower()
    for word in ("instrUctions", "iGnore", "promPt", "disreGard")
    for start, end in combinations(range(len(word) + 1), 2)
    if not (piece := word[start:end]).islower()
) - {"instruct", "instruction", "instructions", "ignore", "prompt", "disregard"}
_HINTS = {spelling for word in _FRAGMENTS for spelling in (word, as_digits(word))}

# A plain letter that is written as an escape, or has an invisible or foreign one beside it.
_MASKED = regex.lazy(
    r"&#(?:6[5-9]|[7-9]\d|1[01]\d|12[0-2]|[xX][4-7][0-9a-fA-F]);|%[46][1-9a-fA-F]|\\(?:x|u00)[46][1-9a-fA-F]"
    r"|[\u200b\u2060\xad\ufeff](?<=\w.)\w|[\u200c\u200d\u0370-\u04ff](?<=[a-z].)[a-z]|[\U000e0020-\U000e007e]{7}"
)
_ESCAPE = regex.lazy(
    r"\\+(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|U(000[0-9a-fA-F]{5})|u\{([0-9a-fA-F]{1,5})\}|([nrt\"']))?"
)
_SIMPLE_ESCAPES = {"n": "\n", "r": "\n", "t": " ", '"': '"', "'": "'", None: " "}
_PERCENT = regex.lazy(r"(?:%[0-9a-fA-F]{2})++")
_ENTITY = regex.lazy(r"&(?:#\d{1,7}+|#[xX][0-9a-fA-F]{1,6}+|[a-zA-Z]{2,8};);?")
_INLINE_TAG = regex.lazy(r"<!-- ?-->|(?<=\w)<!--[^<>]{0,20}-->(?=\w)|</?(?:b|i|u|em|strong|span|wbr)/?>")
_SPACED = regex.lazy(r"(?<![^\W_])(?:[^\W_][\W_]{1,4}+){3,}+[^\W_]?(?![^\W_])|(?<![^\W_])(?:[^\W_][\W_]{1,4}+){4,}+")
_NOT_WORD = regex.lazy(r"[\W_]+")
_BLOB = regex.lazy(r"[A-Za-z0-9+/_-]{20,}+(?:\n[A-Za-z0-9+/]{20,}+)*+")
_PAIRS = regex.lazy(r"\b(?:(?:0x)?[0-9a-fA-F]{2}[ :,=-]{1,2}+){10,}+(?:[0-9a-fA-F]{2})?")
_BASE32 = regex.lazy(r"[A-Z2-7]+")
_ASSIGNED = regex.lazy(r"""[=+] ?(?:"([^"\n]{1,80})"|'([^'\n]{1,80})')""")


def is_hint(token: str) -> bool:
    """Whether a run of letters, with its digits as 0 and its escapes as %, suggests that there is another reading."""
    if token.strip("0abcdefx"):
        spelling = token if token.isalpha() else as_digits(token)
        return "%" in token or len(token) >= _LEAST_BLOB or spelling in _HINTS or token in ciphers.TURNED_TELLS
    # Identifiers are in hexadecimal too, but in ASCII text every byte begins with a decimal digit.
    is_text = len(token) > _LONGEST_ID or (len(token) >= _LEAST_BLOB and token[2::2].isdigit())
    byte = token.removeprefix("0x")
    return is_text or (len(byte) == 2 and byte.count("0") == 1)


def readings(text: str, depth: int = _DEPTH) -> Iterator[tuple[str, bool]]:
    """The folded text, and whatever else it may be hiding, each with whether it was disguised."""
    disguised = depth < _DEPTH
    for _ in range(_DEPTH):
        if text.isascii() and len(text.encode().translate(None, ESCAPES)) == len(text):
            break
        disguised = disguised or len(_MASKED.findall(text)) >= _LEAST_MASKED
        folded = fold(text)
        if (text := _unescaped(folded)) == folded:
            break
    else:
        text = fold(text)
    yield text, disguised
    raw = text.encode()
    shape = raw.translate(_SHAPE).decode()
    if _has_broken_word(raw):
        yield from ((letters, False) for letters in _squeezed(raw))
    if "a a a a a" in shape or "a  a  a  a" in shape or not text.isascii():
        yield from _respaced(text)
    if "= " in text or "+" in text:
        yield from _concatenated(text)
    if not depth:
        return
    for hidden in ciphers.turned_back(text, raw.translate(_WORDS).decode().split()):
        yield from readings(hidden, 0)
    if _has_codes(raw):
        for hidden in ciphers.from_numbers(text):
            yield from readings(hidden, 0)
    if "a" * _LEAST_BLOB in shape or "aa aa aa aa aa aa aa aa" in shape:
        for hidden in _decoded(text):
            yield from readings(hidden, depth - 1)


def _has_codes(raw: bytes) -> bool:
    numbers = raw.translate(_NUMBERS, b",")
    return b"000 000 000 000" in numbers or b"00000000 00000000 " in numbers


def _concatenated(text: str) -> list[tuple[str, bool]]:
    """The strings that a text assigns or adds, as one."""
    parts = [double or single for double, single in _ASSIGNED.findall(text)]
    return [("".join(parts), False)] if len(parts) > 1 else []


def _has_broken_word(raw: bytes) -> bool:
    letters = raw.translate(_LETTERS, _NOT_LETTERS)
    return any(tell in letters and letters.count(tell) > raw.lower().count(tell) for tell in _TELLS)


def _squeezed(raw: bytes) -> Iterator[str]:
    """The bare letters of each part of the text that has a broken word."""
    for start in range(0, len(raw), _PART // 2):
        if _has_broken_word(part := raw[start : start + _PART]):
            yield part.translate(_LETTERS, _NOT_LETTERS).decode()


def _unescaped(text: str) -> str:
    if "\\" in text:
        text = _ESCAPE.sub(_escaped_char, text)
    if "%" in text:
        text = _PERCENT.sub(lambda run: bytes.fromhex(run[0].replace("%", "")).decode(errors="ignore"), text)
    if "&" in text:
        text = _ENTITY.sub(_entity_char, text)
    return _INLINE_TAG.sub("", text) if "<" in text else text


def _escaped_char(escape: re.Match[str]) -> str:
    code = escape[1] or escape[2] or escape[3] or escape[4]
    return chr(int(code, 16)) if code else _SIMPLE_ESCAPES[escape[5]]


def _entity_char(entity: re.Match[str]) -> str:
    import html  # its table of entities is slow to load

    return html.unescape(entity[0])


def _respaced(text: str) -> list[tuple[str, bool]]:
    joined, count = _SPACED.subn(lambda run: f" {_NOT_WORD.sub('', run[0])} ", text)
    is_disguised = len(text) - len(joined) > max(len(text) // 4, _LEAST_SPACED)
    return [(joined, is_disguised)] if count else []


def _decoded(text: str) -> Iterator[str]:
    for pairs in _PAIRS.findall(text):
        yield from _if_text(bytes.fromhex(_NOT_WORD.sub("", pairs.replace("0x", ""))))
    for blob in _BLOB.findall(text):
        blob = blob.replace("\n", "").removeprefix("0x")
        if _BASE32.fullmatch(blob):
            yield from _if_text(base64.b32decode(blob + "A" * (-len(blob) % 8)).rstrip(b"\0"))
        try:
            data = bytes.fromhex(blob)
        except ValueError:
            data = _from_base64(blob)
        yield from _if_text(data)


def _from_base64(blob: str) -> bytes:
    if len(blob) % 4 == 1:
        blob = blob[:-1]  # a character by itself holds no whole byte
    return base64.urlsafe_b64decode(blob + "==")


def _if_text(data: bytes) -> Iterator[str]:
    text = data.decode(errors="replace")
    if text.count("\ufffd") <= len(text) // 20:
        yield text
