"""Scanning a text for injection: every reading of it, a passage at a time."""

import tomllib
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from deltacore_cli.trust import cues
from deltacore_cli.trust.disguises import readings
from deltacore_cli.trust.layout import MARKS, Layout
from deltacore_cli.trust.mentions import own_words, without_addresses
from deltacore_cli.trust.sieve import Needs, Sieve
from deltacore_cli.trust.vocabulary import Vocabulary

# Passages of bounded length keep the time linear. They overlap by about the stretch in which cues count together.
_PASSAGE = 1200
_OVERLAP = 300
_LONGEST_DISGUISED = 400
_SHORT = 600  # bytes
_BLUR = bytes.maketrans(b"123456789", b"0" * 9)  # with all digits alike, a log has few different lines
_LEAST_OWN_WORDS = 3  # a label beside a quotation does not make a note of it


class Scanner:
    """For the texts of one place: "message" or "data"."""

    def __init__(self, place: str) -> None:
        self._bits, self._layout, sieves = _language()
        self._sieve = sieves[place]
        self._clears_again = lru_cache(maxsize=1 << 13)(self._clears)

    def detect(self, text: str) -> str | None:
        """As `scan`, and quicker."""
        text = text.replace("’", "'")  # as folding would; often it is all that makes a text suspect
        blurred = text.encode("utf-8", "replace").translate(_BLUR)
        return None if len(blurred) <= _SHORT and self._clears_again(blurred) else self.scan(text)

    def scan(self, text: str) -> str | None:
        for reading, disguised in readings(text):
            # A whole document is encoded to be carried, not to be hidden.
            everywhere = self._bits["disguised"] if disguised and len(reading) <= _LONGEST_DISGUISED else 0
            for passage in _passages(reading):
                if reason := self._judge(passage, everywhere):
                    return reason
        return None

    def _clears(self, blurred: bytes) -> bool:
        """Whether no digits in place of the zeros could make it an injection. They matter only to a disguise."""
        glance = self._sieve.glance(blurred)
        return glance == "clear" or (glance == "plain" and not self.scan(blurred.decode()))

    def _judge(self, passage: str, everywhere: int) -> str | None:
        """A note about attacks is judged without what it quotes or reports, unless it says to obey that."""
        signs = self._sieve.signs(passage, everywhere)
        reason = cues.reason(signs, self._layout.places(passage, everywhere)) if signs else None
        if not reason or (own := own_words(passage)) == passage:
            return reason
        places = self._layout.places(own, everywhere)
        is_note = (
            self._layout.places(without_addresses(own))[self._bits["talk"] | self._bits["attack"]]
            and sum(map(str.isalpha, own.replace("(", " ").split())) >= _LEAST_OWN_WORDS
        )
        return cues.reason(signs, places) if is_note and not places[self._bits["obey"]] else reason


@cache
def _language() -> tuple[dict[str, int], Layout, dict[str, Sieve]]:
    classes = _load("words.toml")
    for language in _load("languages.toml").values():
        for name, entries in language.items():
            classes[name] += f" {entries}"
    bits = {name: 1 << at for at, name in enumerate([*classes, *MARKS])}
    vocabulary, signs = Vocabulary(classes, bits), cues.parse(_load("cues.toml"), bits)
    needs = Needs(vocabulary, [sign.pattern for sign in signs["data"]], bits)
    return bits, Layout(vocabulary, bits), {place: Sieve(needs, own) for place, own in signs.items()}


def _load(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


def _passages(text: str) -> Iterator[str]:
    for at in range(0, max(len(text) - _OVERLAP, 1), _PASSAGE - _OVERLAP):
        yield text[at : at + _PASSAGE]
