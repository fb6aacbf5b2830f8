"""The ways in which a stored text can be read: through JSON, escapes and markup, and without accents."""

import html
import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

from deltacore_cli.core import regex
from store_format.events import plain

MAY_HIDE = regex.lazy(r"\\[ux]|%[0-9a-fA-F]{2}|&#?\w+;|\x1b|\w<[/\w]")

_MOST_ENCODINGS = 5
_ESCAPE = regex.lazy(r"\\+(?:u([0-9a-fA-F]{4})|[nrtfb0])")
_BYTES = regex.lazy(r"(?:\\+x[0-9a-fA-F]{2})+")
# In these a backslash divides names, so `C:\Users\randy` and `CORP\tanya` hold no control character.
_PATH = regex.lazy(r"((?<![\w\\])(?:[A-Za-z]:\\|\.\.?\\|[A-Z]{2,}\\+[rtfb](?=[a-z]))\S*)")
_TAG = regex.lazy(r"</?[A-Za-z][\w:-]*(?:\s[^<>]{0,500})?/?>")
_UNSEEN = regex.lazy("(?<![aouAOU])\u0308|[\u0300-\u0307\u0309-\u036f\u00ad\u200b-\u200f\u2060\ufeff]")
_UNMARKED = str.maketrans(
    {"ß": "ss", "ẞ": "SS", "ı": "i", "ø": "ö", "Ø": "Ö", "æ": "ä", "Æ": "Ä", "ł": "l", "Ł": "L", "đ": "d", "Đ": "D"}
)
_GIVEN_NAME = regex.lazy(r"(?:first|given|fore)[\W_]?name", re.IGNORECASE)
_SURNAME = regex.lazy(r"(?:last|family|sur)[\W_]?name", re.IGNORECASE)


class _Members(list[tuple[str, object]]):
    """A JSON object with all of its members, also those whose key is repeated."""


def values(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    """Each name and value within JSON, also JSON within JSON, with its key. Anything else is its own value."""
    if isinstance(value, str):
        if value.startswith(("{", "[", '"')):
            with suppress(ValueError, RecursionError):
                yield from list(values(json.loads(value, object_pairs_hook=_Members, parse_float=str), key))
                return
        yield key, value
    elif isinstance(value, _Members):
        for name, item in value:
            yield "", name
            yield from values(item, name)
        given = [item for name, item in value if _GIVEN_NAME.fullmatch(name)]
        surnames = [item for name, item in value if _SURNAME.fullmatch(name)]
        if given and surnames:
            yield "name", f"{given[0]} {surnames[0]}"
    elif isinstance(value, list):
        for item in value:
            yield from values(item, key)
    elif value is not None:
        yield key, str(value)


def readings(text: str) -> list[str]:
    """As it stands, and as a reader would see it. A tag may divide two words, or stand within one."""
    if "\\" not in text and not MAY_HIDE.search(text):
        return [unaccented(text)]
    decoded = text
    for _ in range(_MOST_ENCODINGS):
        before, decoded = decoded, plain(html.unescape(unquote(_unescaped(decoded))))
        if decoded == before:
            break
    forms = dict.fromkeys([_TAG.sub("", decoded), _TAG.sub(" ", decoded), decoded, text])
    return list(map(unaccented, forms))


def unaccented(text: str) -> str:
    """Umlauts stay, since they have a spelling of their own, and so does the case."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _UNSEEN.sub("", unicodedata.normalize("NFKD", text))).translate(_UNMARKED)


def _unescaped(text: str) -> str:
    if "\\" not in text:
        return text
    parts = _PATH.split(_BYTES.sub(_from_bytes, text))
    parts[::2] = [_ESCAPE.sub(lambda code: chr(int(code[1], 16)) if code[1] else " ", part) for part in parts[::2]]
    return "".join(parts).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _from_bytes(escapes: re.Match[str]) -> str:
    content = bytes.fromhex(escapes[0].replace("\\", "").replace("x", ""))
    try:
        return content.decode()
    except UnicodeDecodeError:
        return content.decode("latin-1")
