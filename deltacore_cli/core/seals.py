"""Hashes that stand for erased words in a note that has to keep its effect. They confirm a guess, and say no more."""

import os
from collections.abc import Iterable
from hashlib import blake2b

from deltacore_cli.core import regex
from store_format import terms
from store_format.hashing import key

ERASED = "[erased]"

_SOURCE = regex.lazy(r"\[erased ([0-9a-f]{16})\]")
# A salt, how many words make a phrase (0 for search terms), and groups of hashes of which one each must be found.
_WORDING = regex.lazy(r"\[erased ([0-9a-f]{16}) (\d{1,3})((?:[ |][0-9a-f]{12})+)\]")
_UNIT = regex.lazy(f"[{terms.UNSPACED}]|[^{terms.UNSPACED}]+")


def is_sealed(text: str) -> bool:
    return text == ERASED or bool(_SOURCE.fullmatch(text) or _WORDING.fullmatch(text))


def of_source(source: str) -> str:
    return f"[erased {source_key(source):016x}]"


def source_key(source: str) -> int:
    """The key of a source's name, sealed or not."""
    sealed = _SOURCE.fullmatch(source)
    return int(sealed[1], 16) if sealed else key(source)


def of_phrase(phrase: str) -> str:
    """It fits a text that has the phrase as whole words."""
    words = _words(phrase)
    if len(words) == 1 and phrase.isalpha() and phrase.isascii() and len(stems := terms.terms(phrase)) == 1:
        return of_terms([stems])  # one word fits in its other forms too
    return _sealed(len(words), [[" ".join(words)]])


def of_terms(meanings: Iterable[Iterable[str]]) -> str:
    """It fits a text that has a search term of each meaning."""
    return _sealed(0, meanings)


def fits(seal: str, text: str) -> bool:
    if not (sealed := _WORDING.fullmatch(seal)):
        return False
    salt, length, groups = sealed[1], int(sealed[2]), sealed[3].split()
    if length:
        words = _words(text)
        said = {" ".join(words[start : start + length]) for start in range(len(words) - length + 1)}
    else:
        said = set(terms.terms(text))
    hashes = {_hash(word, salt) for word in said}
    return all(hashes.intersection(group.split("|")) for group in groups)


def _sealed(length: int, groups: Iterable[Iterable[str]]) -> str:
    salt = os.urandom(8).hex()
    hashed = ("|".join(sorted(_hash(word, salt) for word in group)) for group in groups)
    return f"[erased {salt} {length} {' '.join(hashed)}]"


def _words(text: str) -> list[str]:
    return [unit for word in terms.words(text) for unit in _UNIT.findall(word)]


def _hash(text: str, salt: str) -> str:
    return blake2b(text.encode(), key=salt.encode(), digest_size=6).hexdigest()
