"""Text to search terms. Stored postings depend on every rule here, so a change is a change of format."""

import re
import unicodedata
from collections.abc import Callable

STOP_WORDS = frozenset(
    """a about am an and any are as at be been being but by can could d did do does doing for from had has have
    having he her here him his how i if in is it its ll m me my of on or our re s she should so some t than that
    the their them there these they this those to too ve very was we were what when where which who whom why
    will with would you your""".split()  # noqa: SIM905
)

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: scripts where spaces do not delimit words.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_LETTER = r"(?:[^\W_]|[\u0900-\u0963\u0966-\u0dff])"  # Indic vowel signs are part of a word, but not \w
_WORD = re.compile(f"{_LETTER}+")
_COMPOUND = re.compile(rf"{_LETTER}+(?:[-_.:/@]+{_LETTER}+)*")
# The same for ASCII, and twice as quick.
_PLAIN_WORD, _PLAIN_COMPOUND = re.compile("[a-z0-9]+"), re.compile("[a-zA-Z0-9]++(?:[-_.:/@]++[a-zA-Z0-9]++)*")
_ACCENTS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d\u2060\ufeff]")
_HUMP = re.compile("(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_LONGEST = 128


def fold(text: str) -> str:
    """Text without accents, invisible joiners or compatibility forms."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))


def words(text: str) -> list[str]:
    return _WORD.findall(fold(text).casefold())


def terms(text: str) -> list[str]:
    analyse = analyser()
    return [term for token in text.split() for term in analyse(token)]


def analyser() -> Callable[[str], list[str]]:
    """A function from a run of non-space characters to its terms. It is for one thread."""
    import Stemmer

    stem = Stemmer.Stemmer("english", 0).stemWord

    def analyse(token: str) -> list[str]:
        token_terms, word, compound_of = [], _PLAIN_WORD, _PLAIN_COMPOUND
        if not token.isascii():
            word, compound_of = _WORD, _COMPOUND
            # Odd pieces are runs of an unspaced script, found by their characters and pairs.
            pieces = re.split(f"([{UNSPACED}]+)", fold(token))
            for run in pieces[1::2]:
                token_terms += [*run, *(run[start : start + 2] for start in range(len(run) - 1))]
            token = " ".join(pieces[::2])
        for compound in (token,) if token.isalnum() else compound_of.findall(token):
            whole = compound.casefold()
            if compound.isalnum() and (compound[1:] == whole[1:] or compound.isupper()):
                parts = [whole]
            else:
                parts = word.findall(_HUMP.sub(" ", compound).casefold())
            token_terms += [stem(part) if part.isalpha() else part for part in parts if part not in STOP_WORDS]
            # An identifier is found whole as well as by its parts: ERR_CONN_42, 10.0.0.7, getUser.
            if len(parts) > 1 and len(whole) <= _LONGEST:
                token_terms.append(stem(whole) if whole.isalpha() else whole)
        return token_terms

    return analyse
