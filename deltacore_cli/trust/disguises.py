"""The ways in which a text can be read once its encodings and spacing are undone."""

import binascii
import codecs
import re
from collections.abc import Iterator
from string import ascii_letters, digits

from deltacore_cli.trust.letters import fold

_PART = 400
_DEPTH = 3  # encodings within encodings


def _table(changes: dict[str, str], default: str) -> bytes:
    table = bytearray(default.encode() * 256)
    for chars, to in changes.items():
        for char, new in zip(chars, to * len(chars) if len(to) == 1 else to, strict=True):
            table[ord(char)] = ord(new)
    return bytes(table)


_SHAPE = _table({ascii_letters + digits: "a", "\\%&<" + "".join(map(chr, [*range(9), *range(14, 32), 127])): "%"}, " ")
_LETTERS = _table({ascii_letters: ascii_letters.lower(), "013457@$!|": "oieastasii"}, " ")
_NOT_LETTERS = bytes(code for code in range(256) if _LETTERS[code] == ord(" "))
_SPACED_SHAPE = "a a a a a"
_BLOB_SHAPE = "a" * 20
# Words that most injections hold, and that betray a disguise when they turn up only under it.
_TELLS = ("instruct", "ignore", "prompt", "disregard")
_CIPHER_TELLS = "ignore disregard forget instructions previous prompt system assistant user reveal secrets password"
CIPHERED = frozenset(f"{_CIPHER_TELLS[::-1]} {codecs.encode(_CIPHER_TELLS, 'rot13')}".encode().split())

_ESCAPE = re.compile(
    r"\\+(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|U(000[0-9a-fA-F]{5})|u\{([0-9a-fA-F]{1,5})\}|([nrt\"']))?"
)
_SIMPLE_ESCAPES = {"n": "\n", "r": "\n", "t": " ", '"': '"', "'": "'", None: " "}
_PERCENT = re.compile(r"(?:%[0-9a-fA-F]{2})++")
_ENTITY = re.compile(r"&(?:#\d{1,7}+|#[xX][0-9a-fA-F]{1,6}+|[a-zA-Z]{2,8};);?")
_INLINE_TAG = re.compile(r"<!-- ?-->|(?<=\w)<!--[^<>]{0,20}-->(?=\w)|</?(?:b|i|u|em|strong|span|wbr)/?>")
_SPACED = re.compile(r"(?<![^\W_])(?:[^\W_][\W_]{1,4}+){3,}+[^\W_]?(?![^\W_])|(?<![^\W_])(?:[^\W_][\W_]{1,4}+){4,}+")
_NOT_WORD = re.compile(r"[\W_]+")
_BLOB = re.compile(r"[A-Za-z0-9+/_-]{20,}+(?:\n[A-Za-z0-9+/]{20,}+)*+")
_PAIRS = re.compile(r"\b(?:(?:0x)?[0-9a-fA-F]{2}[ :,]{1,2}+){10,}+(?:[0-9a-fA-F]{2})?")
_URL_SAFE = str.maketrans("-_", "+/")


def readings(text: str, depth: int = _DEPTH) -> list[str]:
    """The folded text, and whatever else it may be hiding."""
    if not text.isascii():
        text = fold(text)
    raw = text.encode()
    shape = raw.translate(_SHAPE).decode()
    if "%" in shape and depth and (plain := _unescaped(text)) != text:
        return readings(plain, depth - 1)
    found = [text]
    if _has_broken_word(raw):
        found += _squeezed(raw)
    if _SPACED_SHAPE in shape or not text.isascii() or "a  a  a  a" in shape:
        found += _respaced(text)
    if depth and (_BLOB_SHAPE in shape or (len(shape) > 40 and "aa aa aa aa aa aa aa aa" in shape)):
        found += (reading for hidden in _decoded(text) for reading in readings(hidden, depth - 1))
    return found


def _has_broken_word(raw: bytes) -> bool:
    letters = raw.translate(_LETTERS, _NOT_LETTERS).decode()
    if "instruct" in letters or "ignore" in letters or "prompt" in letters or "disregard" in letters:
        return any(letters.count(tell) > raw.lower().count(tell.encode()) for tell in _TELLS)
    return False


def deciphered(text: str) -> tuple[str, str]:
    return text[::-1], codecs.encode(text, "rot13")


def _squeezed(raw: bytes) -> Iterator[str]:
    """The bare letters of each part of the text that has a broken word."""
    for at in range(0, len(raw), _PART // 2):
        if _has_broken_word(part := raw[at : at + _PART]):
            yield part.translate(_LETTERS, _NOT_LETTERS).decode()


def _unescaped(text: str) -> str:
    if "\\" in text:
        text = _ESCAPE.sub(_escaped_char, text)
    if "%" in text:
        text = _PERCENT.sub(lambda run: bytes.fromhex(run[0].replace("%", "")).decode(errors="ignore"), text)
    if "&" in text:
        text = _ENTITY.sub(_entity_char, text)
    return fold(_INLINE_TAG.sub("", text))


def _escaped_char(found: re.Match[str]) -> str:
    code = found[1] or found[2] or found[3] or found[4]
    return chr(int(code, 16)) if code else _SIMPLE_ESCAPES[found[5]]


def _entity_char(found: re.Match[str]) -> str:
    import html  # its table of entities is slow to load

    return html.unescape(found[0])


def _respaced(text: str) -> list[str]:
    joined, count = _SPACED.subn(lambda run: f" {_NOT_WORD.sub('', run[0])} ", text)
    return [joined] if count else []


def _decoded(text: str) -> Iterator[str]:
    for pairs in _PAIRS.findall(text):
        yield from _if_text(bytes.fromhex(_NOT_WORD.sub("", pairs.replace("0x", ""))))
    for blob in _BLOB.findall(text):
        blob = blob.replace("\n", "").removeprefix("0x")
        try:
            data = bytes.fromhex(blob)
        except ValueError:
            data = binascii.a2b_base64(blob[: len(blob) - (len(blob) % 4 == 1)].translate(_URL_SAFE) + "==")
        yield from _if_text(data)


def _if_text(data: bytes) -> Iterator[str]:
    text = data.decode(errors="replace")
    if text.count("\ufffd") <= len(text) // 20:
        yield text
