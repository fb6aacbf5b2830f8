"""Which language a text is in, and the stems of its words. Stored postings depend on every rule here.

Search terms are stemmed as English. A text in another language is also indexed by that language's stems, and since a
question is often too short to tell its language, its words are looked for as each language would stem them.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from store_format import terms

# By the name of its Snowball stemmer: a language's commonest words, less those that are also English or common in code.
_SMALL_WORDS = {
    "german": "der das und ist nicht ich wir sie ein eine einen einem einer dem des von zu zum zur auf für auch sich "
    "wird wurde wurden sind haben habe nach bei beim aus im mein meine noch nur oder aber kein keine über vom "
    "werden unser unsere unserer meiner meinem meinen welche welcher welches wie wo wann warum",
    "dutch": "het een en de niet ik wij zijn voor naar ook maar heeft hebben heb wordt werd mijn nog dat deze bij geen",
    "french": "le la les de des du un une et est nous vous je il elle pas dans sur avec pour qui que au aux sont été "
    "avons ont mon mes ce cette à quel quelle où quand",
    "spanish": "el la los las de un una en que es por para se al está están muy pero más fue hemos mis sus tiene como "
    "qué cuál dónde cuándo cómo cuántos tengo",
    "portuguese": "de dos das da uma não que para é está estão muito mais foi foram na nas nos meu minha eu ao "
    "pelo pela você",
    "italian": "il lo la le gli di un una che è sono della delle degli dei nel nella alla abbiamo hanno mio mia più "
    "anche questo sul",
    "swedish": "och att det som en ett är på för inte jag har av från också mycket",
    "danish": "og det som en et er på ikke jeg har af fra også meget til blev",
    "norwegian": "og det som en et er på ikke jeg har av fra også mye til ble å",
    "finnish": "ja ei että oli ovat mutta myös kun minä minun tämä hän kanssa olen olemme vain",
    "romanian": "și în este nu la de cu pe din pentru că sunt fost să mai",
    "hungarian": "az és hogy nem egy volt meg csak már vagy nagyon én",
    "turkish": "bir ve bu için ile çok değil ama daha gibi olarak şu",
    "indonesian": "yang di ini itu dengan untuk tidak dari saya kami akan sudah adalah ke pada",
}
# The script tells these. Other languages in Cyrillic or Arabic letters share many of their endings.
_SCRIPTS = {
    "russian": "\u0400-\u04ff",
    "greek": "\u0370-\u03ff\u1f00-\u1fff",
    "armenian": "\u0531-\u0587",
    "arabic": "\u0620-\u065f\u066e-\u06d3",
    "hindi": "\u0900-\u0963",
    "tamil": "\u0b82-\u0bd7",
}
_LATIN = "a-z\u00df-\u00f6\u00f8-\u024f"
_SMALL = {language: frozenset(words.split()) for language, words in _SMALL_WORDS.items()}
_ANY_SMALL = frozenset[str]().union(*_SMALL.values())
ENGLISH = terms.STOP_WORDS - {"a", "am", "an", "as", "d", "do", "i", "in", "m", "me", "on", "s", "so", "t", "ve"}
_OPENING = 1000  # characters, by which a text's language is told
_MOST_WORDS_FOR_EACH_SMALL = 20  # any sparser, and it is a name or an accident
_SHORTEST, _LONGEST = 3, 40  # letters of a word that is stemmed


class Stem(NamedTuple):
    language: str
    letters: str

    @property
    def term(self) -> str:
        """One that no text yields, so that a stem matches only in its own language."""
        return f"\0{self.language} {self.letters}"


def in_latin_letters(text: str) -> list[str]:
    """The language whose small words it has most of, or several that tie. None for English, or if nothing tells."""
    words = text[:_OPENING].lower().split()
    if _ANY_SMALL.isdisjoint(words):
        return []
    distinct = set(words)
    votes = {language: len(small & distinct) for language, small in _SMALL.items()}
    most = max(votes.values())
    if most <= len(ENGLISH & distinct) or most * _MOST_WORDS_FOR_EACH_SMALL < len(distinct):
        return []
    return [language for language, count in votes.items() if count == most]


def without_small_words(text: str) -> str:
    return " ".join(word for word in text.split() if word.lower().strip("¿?.,!") not in _ANY_SMALL)


class Stemming:
    """It is for one thread, and remembers words, so it is not to be kept."""

    def __init__(self) -> None:
        self._stemmer = cache(_stemmer)
        self._stems: dict[tuple[str, str], Stem] = {}

    def of_text(self, text: str) -> list[Stem]:
        """The stem of each word that is not English, as often as it occurs."""
        latin = in_latin_letters(text)
        if not latin and (text.isascii() or not _any_script().search(text)):
            return []
        return [stem for word, languages in _words(text, latin) for stem in self._of_word(word, languages)]

    def of_question(self, text: str) -> dict[Stem, str]:
        """Each stem that its words have in any language, and the word."""
        return {stem: word for word, languages in _words(text, [*_SMALL]) for stem in self._of_word(word, languages)}

    def _of_word(self, word: str, languages: list[str]) -> list[Stem]:
        for language in languages:
            if (language, word) not in self._stems:  # accents go last, as endings are told by them
                self._stems[language, word] = Stem(language, terms.fold(self._stemmer(language)(word)))
        return [self._stems[language, word] for language in languages]


def _words(text: str, latin: list[str]) -> list[tuple[str, list[str]]]:
    """Each word, and the languages that it may be in."""
    lowered = unicodedata.normalize("NFC", text).replace("İ", "i").lower()
    return [
        (word[0], [word.lastgroup] if word.lastgroup else latin)
        for word in _word(only_ascii=lowered.isascii()).finditer(lowered)
        if _SHORTEST <= len(word[0]) <= _LONGEST
    ]


@cache
def _word(*, only_ascii: bool) -> re.Pattern[str]:
    """Most commands meet no other script, and need not compile its letters."""
    scripts = (f"(?P<{language}>[{letters}]+)" for language, letters in _SCRIPTS.items())
    return re.compile("[a-z]+" if only_ascii else "|".join([f"[{_LATIN}]+", *scripts]))


@cache
def _any_script() -> re.Pattern[str]:
    return re.compile(f"[{''.join(_SCRIPTS.values())}]")


def _stemmer(language: str) -> Callable[[str], str]:
    import Stemmer

    stem: Callable[[str], str] = Stemmer.Stemmer(language, 0).stemWord
    return stem
