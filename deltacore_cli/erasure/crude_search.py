"""The verification's own search for a name. It shares nothing with the matcher, so it can see what that misses.

It knows no grammar and no JSON. It undoes every escape bluntly, and looks for the name's letters in their order.
"""

import base64
import html
import re
import unicodedata
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from deltacore_cli.core import regex

_FEWEST_LETTERS, _FEWEST_DIGITS = 2, 5
_DISTINCT = 6  # letters, from which they do not come together by chance
_ROUNDS = 8
_CODE = regex.lazy(r"\\+(?:u\{?([0-9a-fA-F]{4})\}?|U000([0-9a-fA-F]{5})|([0-3][0-7]{2}))")
_BYTE = regex.lazy(r"\\+x(?=[0-9a-fA-F]{2})")
_CONTROL = regex.lazy(r"\\+[nrtfb]")
_MARKUP = regex.lazy(r"<[^<>\0]{0,500}>|\x1b\[[0-9;]*m")
_MARKS = regex.lazy("[\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufeff]")
_ALPHABETIC = "a-z\u0370-\u052f"
_JUNK = "[^a-z0-9]"  # a row with more than ASCII is read in any case


class CrudeSearch:
    def __init__(self, names: Sequence[str]) -> None:
        self.needles: list[str] = []
        self._encoded: list[str] = []
        patterns = []
        for name in names:
            words = re.findall(r"[^\W_]+", _flattened(name))
            letters = "".join(words)
            if len(letters) < (_FEWEST_DIGITS if letters.isdigit() else _FEWEST_LETTERS):
                continue
            is_distinct = len(letters) >= _DISTINCT and not letters.isdigit()
            units = list(letters) if is_distinct else words
            self.needles.append(f"{_JUNK}*".join(units))
            patterns.append(_not_after(letters[0]) + r"(?:[^\w\0]|_){0,3}".join(units) + _not_before(letters[-1]))
            if is_distinct:
                self._encoded += _in_base64(name)
        self.needles += [*map(re.escape, self._encoded), r"\\[0-3][0-7]{2}"]
        self._pattern = re.compile("|".join(patterns) or "(?!)")

    def found_in(self, text: str) -> bool:
        if any(encoded in text for encoded in self._encoded):
            return True
        for _ in range(_ROUNDS):
            before, text = text, html.unescape(unquote(_BYTE.sub("%", _CODE.sub(_character, text))))
            if text == before:
                break
        text = _flattened(_CONTROL.sub(" ", text))
        return any(self._pattern.search(form) for form in {text, _MARKUP.sub("", text)})


def _flattened(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _MARKS.sub("", unicodedata.normalize("NFKD", text.casefold())))


def _character(escape: re.Match[str]) -> str:
    short, long, octal = escape.groups()
    return chr(int(octal, 8) if octal else int(short or long, 16))


def _continuation(edge: str) -> str:
    """What would make it another word or number."""
    if edge.isdigit():
        return rf"[\d{_ALPHABETIC}]"
    if "\u0590" <= edge <= "\u0dff":
        return "[\u0590-\u0dff]"
    return r"[^\W\d_\u0e00-\U0003134f]" if edge < "\u0e00" else "(?!)"


def _not_after(edge: str) -> str:
    return f"(?<!{_continuation(edge)})"


def _not_before(edge: str) -> str:
    return f"(?!{_continuation(edge)})"


def _in_base64(name: str) -> Iterator[str]:
    """The characters that depend on the name alone, at each of the three offsets."""
    for offset, skipped in enumerate((0, 2, 3)):
        content = bytes(offset) + name.encode(errors="replace")
        yield base64.b64encode(content).decode()[skipped : len(content) * 4 // 3]
