"""Whether a text names a subject: as whole words, in any case or Unicode form, however it was escaped."""

import html
import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from deltacore_cli.errors import UsageError, quote
from store_format.events import plain
from store_format.terms import UNSPACED

# A letter, digit or mark of a script that has spaces. Anything else ends a word.
_LETTER = rf"(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])"
_PIECE = re.compile(f"{_LETTER}+|[{UNSPACED}]")
_GAP = rf"(?:(?!{_LETTER})[^\0{UNSPACED}])"
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|[nrt])")
_MAY_HIDE = re.compile(r"\\u|%[0-9a-fA-F]{2}|&#?\w+;|[\x1b\u00ad\u200b-\u200f\u2060\ufeff]")


class Matcher:
    def __init__(self, names: Sequence[str]) -> None:
        spelled = [_PIECE.findall(_folded(_INVISIBLE.sub("", name))) for name in names]
        for name, pieces in zip(names, spelled, strict=True):
            if not pieces:
                raise UsageError(f"the subject {quote(name)} has no letter or digit; give a name")
        # Whatever names the subject holds one of these, once it is folded.
        self.needles = [max(pieces, key=len) for pieces in spelled]
        self._pattern = re.compile("|".join(map(_pattern, spelled)))

    def found_in(self, text: str) -> bool:
        """`text` may be several values, with a NUL between them."""
        if not any(needle in _folded(text) for needle in self.needles) and not _MAY_HIDE.search(text):
            return False
        forms = (_folded(form) for value in text.split("\0") for leaf in _leaves(value) for form in _forms(leaf))
        return any(any(needle in form for needle in self.needles) and self._pattern.search(form) for form in forms)


def _pattern(pieces: list[str]) -> str:
    spaced = [bool(re.match(_LETTER, piece)) for piece in pieces]
    pattern = f"(?<!{_LETTER})" * spaced[0] + re.escape(pieces[0])
    for before, now, piece in zip(spaced, spaced[1:], pieces[1:], strict=False):
        pattern += _GAP + ("++" if before and now else "*+") + re.escape(piece)
    return pattern + f"(?!{_LETTER})" * spaced[-1]


def _leaves(value: object) -> Iterator[str]:
    """The names and values within JSON, also JSON within JSON. Anything else is its own leaf."""
    if isinstance(value, str) and value.startswith(("{", "[", '"')):
        try:
            yield from list(_leaves(json.loads(value)))
        except (ValueError, RecursionError):
            yield value
    elif isinstance(value, dict | list):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _leaves(item)
    elif value is not None:
        yield str(value)


def _forms(text: str) -> Iterator[str]:
    """As it stands, and as a reader would see it: a URL's escapes, HTML's and a terminal's colours all hide words."""
    yield text
    # Within quotes, a backslash and a letter are a control character. Elsewhere they are part of a path.
    if "\\" in text and ("\\u" in text or '"' in text or "'" in text):
        text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", text)
        yield (text := text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    if _MAY_HIDE.search(text):
        yield _INVISIBLE.sub("", plain(html.unescape(unquote(text))))


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    # Turkish has a dotted and a dotless i, and which is which in capitals depends on who typed it.
    dotless = unicodedata.normalize("NFKC", text).replace("İ", "i").replace("ı", "i")
    return unicodedata.normalize("NFKC", dotless.casefold())
