"""Whether the word beside a name makes it a longer name, and so another person's."""

from deltacore_cli.core import regex
from store_format.terms import STOP_WORDS

# At the start of a sentence any word has a capital, so only these are known to be names there.
_FORENAMES = """
ali amy ana andrew ann anna anne barbara betty beth billy bobby carl carlos carol charles chris daniel david eva
elizabeth emily emma eric george hans helen james jan jane jean jennifer jessica jo joe john jose joseph juan julie
karen karl kate kelly kim laura leigh li linda lisa lou louise lucy luis margaret maria marie mary matthew michael
mohammed muhammad nancy paul peter pierre richard robert ruth sally sam sara sarah sophie susan thomas tom wei william
"""
# These have a capital beside a name, and are no part of it.
_CAPITALISED = """
mr mrs ms miss mx dr prof doctor professor nurse sir madam herr frau aunt uncle manager director president
customer client patient user guest member caller account holder contact name order invoice ticket profile email phone
address id re fwd hi hello hey dear thanks thank please welcome regards call ask tell meet meeting today tomorrow
yesterday monday tuesday wednesday thursday friday saturday sunday january february march april may june july august
september october november december
"""
_KNOWN_NAMES = frozenset(_FORENAMES.split())
_NO_NAMES = STOP_WORDS | frozenset(_CAPITALISED.split())
_WORD_BEFORE = regex.lazy(r"(?P<sentence>[^\W_],? )?\b(?P<word>[^\W\d_]{2,}) $")
_WORD_AFTER = regex.lazy(r" ([^\W\d_]{2,})\b(?![:=@]|\.\w)")  # and not a label or an address


def names_beside(before: str, after: str, *, is_a_name: bool) -> list[str]:
    """`is_a_name` says that the text is no sentence, but stands where a name is expected."""
    words = []
    if left := _WORD_BEFORE.search(before):
        capital_tells = is_a_name or left["sentence"]
        if left["word"].lower() in _KNOWN_NAMES or (capital_tells and may_be_a_name(left["word"])):
            words.append(left["word"])
    if (right := _WORD_AFTER.match(after)) and may_be_a_name(right[1]):
        words.append(right[1])
    return words


def may_be_a_name(word: str) -> bool:
    return word.istitle() and word.lower() not in _NO_NAMES
