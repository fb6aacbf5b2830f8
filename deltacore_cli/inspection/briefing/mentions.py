"""What a text calls by name, as search terms. Unlike a word, a name that two texts share is seldom chance."""

import re

from deltacore_cli.core import regex
from store_format import terms

_NO_TRACKER = "utf|sha|iso|aes|rsa|gpt|top|base|ipv|python|node|java|ubuntu|line|step"
_TICKET = regex.lazy(
    rf"(?<![\w.-])(?!(?:{_NO_TRACKER})-)([a-z]{{2,10}}-\d{{2,6}})(?![\w.-]\w)(?!\w)"
    r"|(?:(?<![\w&])#|\b(?:pr|mr|pull request|issue|ticket) ?#?|/(?:pull|issues|merge_requests)/)(\d{2,6})\b",
    re.IGNORECASE,
)
_NAME = regex.lazy(r"\b(?:[A-Za-z]\w*?(?:[a-z][A-Z]|_[^\W_]))\w*+(?:\.[a-z]{1,4}\b)?|(?<![\w-])--\w++(?:-\w++)++")
_FILE = regex.lazy(r"\.[a-z]{1,4}$")


def tickets(text: str) -> set[str]:
    """Such as `ent-53` and, for "PR #68", `68`. One digit is more often an item of a list."""
    return {(keyed or number).lower() for keyed, number in _TICKET.findall(text)}


def names(text: str) -> set[str]:
    """Such as `parseDate`, `MAX_ATTEMPTS`, `tax_rates.py` and `--dry-run`."""
    return {term for name in _NAME.findall(text) for term in terms.terms(name)[-1:]}


def is_file(name: str) -> bool:
    return bool(_FILE.search(name))
