"""Passing a text at once if all its words are known to be plain."""

from string import ascii_letters, digits

from deltacore_cli.trust.disguises import CIPHERED, byte_table, has_broken_word
from deltacore_cli.trust.layout import MARK_WORDS
from deltacore_cli.trust.letters import fold
from deltacore_cli.trust.vocabulary import Vocabulary

_REMEMBERED = 1 << 16
_BLOB = 20
# All numbers of one length are one token. A sign of markup or of an escape stays, and keeps its token from being plain.
_TOKENS = byte_table({ascii_letters: ascii_letters.lower(), digits: "0", " \t\r\n!\"#'()*+,-./:;=>?[]^_`{}~": " "}, "%")
_LONE_LETTERS = b"aistmd"  # any other may be part of a word that is spelt out


class Prefilter:
    """Every rule needs a word of a rare class, so a text with none of them and no disguise is honest."""

    def __init__(self, vocabulary: Vocabulary, rare: int, common_words: frozenset[str]) -> None:
        self._read = vocabulary.read
        self._rare = rare
        self._anchors = {
            max(phrase, key=lambda word: (word not in common_words, len(word)))
            for phrase, classes in vocabulary.phrases.items()
            if classes & rare
        } | MARK_WORDS
        self._plain: set[bytes] = set()

    def passes(self, text: str) -> bool:
        raw = (text if text.isascii() else fold(text)).encode()
        tokens = raw.translate(_TOKENS).split()
        if not self._plain.issuperset(tokens):
            if len(self._plain) > _REMEMBERED:
                self._plain.clear()
            for token in set(tokens) - self._plain:
                if not self._is_plain(token):
                    return False
                self._plain.add(token)
        return not has_broken_word(raw)

    def _is_plain(self, token: bytes) -> bool:
        if not token.isalpha():
            return token.isdigit() and len(token) < _BLOB
        if len(token) >= _BLOB or token in CIPHERED or (len(token) == 1 and token not in _LONE_LETTERS):
            return False
        return not any(classes & self._rare or word in self._anchors for word, classes in self._read(token.decode()))
