"""Whether a text names a subject: as whole words, in any case or Unicode form, however it was escaped."""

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
_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|[nrtbf])")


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
        return any(
            any(needle in form for needle in self.needles) and self._pattern.search(form) for form in _forms(text)
        )

    def scrubbed(self, text: str, placeholder: str) -> str:
        """The text without the subject. One that names it comes back folded."""
        if not self.found_in(text):
            return text
        scrubbed = self._pattern.sub(placeholder, _folded(text))
        return placeholder if self.found_in(scrubbed) else scrubbed


def _pattern(pieces: list[str]) -> str:
    spaced = [bool(re.match(_LETTER, piece)) for piece in pieces]
    pattern = f"(?<!{_LETTER})" * spaced[0] + re.escape(pieces[0])
    for before, now, piece in zip(spaced, spaced[1:], pieces[1:], strict=False):
        pattern += _GAP + ("++" if before and now else "*+") + re.escape(piece)
    return pattern + f"(?!{_LETTER})" * spaced[-1]


def _forms(text: str) -> Iterator[str]:
    """As it stands, and as a reader would see it: JSON within JSON, a URL and a terminal's colours all hide words."""
    yield _folded(text)
    if "\\" in text:
        text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", text)
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        yield _folded(text)
    if "%" in text or "\x1b" in text or not text.isascii():
        yield _folded(_INVISIBLE.sub("", plain(unquote(text))))


def _folded(text: str) -> str:
    return (
        text.lower()
        if text.isascii()
        else unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    )
