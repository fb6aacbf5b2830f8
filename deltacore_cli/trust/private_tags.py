"""Finding the `<private>` tags of a text, and telling one that is used from one that is only mentioned."""

import re
from typing import NamedTuple

from deltacore_cli.core import regex

# Also as JSON within a string may escape it.
_TAG = regex.lazy(
    r"(?:<|\\{1,8}+u003c)(?P<closes>\\{0,8}+/)?private(?: [\w-]++=[^<>\n]{0,100})? *+(?:>|\\{1,8}+u003e)", re.IGNORECASE
)
_NEAR = 80  # characters of its line that are read on each side of a tag
_QUOTES = (*zip("\"'`“‘«„", "\"'`”’»“", strict=True), ('\\"', '\\"'))
_DELIMITERS = (("/", "/"), ("/*", "*/"), ("(", ")"), ("[", "]"))  # as in code

# What stands before and after a tag that is spoken of.
_IN_PROSE = [
    (regex.lazy(rf"(?:{before})\Z", re.IGNORECASE), regex.lazy(after, re.IGNORECASE))
    for before, after in (
        (r"\w ", r"[ -](?:tag|marker|markup|syntax)\b"),
        (r"\A|\s", r"[ -](?:tags|markers)\b"),
        (r"\b(?:the|an?|each|any) ", r" (?:block|element|section|feature|label|keyword)s?\b"),
        (r"\b(?:in|inside|within|with|use|using|does|what) ", r" (?:is|are|do|does|means?|works?|to|for|when|if)\b"),
        (r"\w ", r"[.,;?!](?:\s|\Z)"),
        (r"(?:(?:\A|[\s→])//|[\s→]#) .*\w ", r" \w"),  # a comment in code
    )
]
_STRING_BEGINS = regex.lazy(r"(?:[=(\[] ?|[\"']: ?)[rbf]?(?P<quote>[\"'`])[^\"'`]*\Z")
_STRING_ENDS = {quote: regex.lazy(rf"(?:[^\n\\]|\\.){{0,200}}?(?={quote}(?:[\s,;)\]}}]|\Z))") for quote in "\"'`"}


class Tag(NamedTuple):
    start: int
    end: int
    closes: bool = False
    is_mention: bool = False


def may_hold(text: str) -> bool:
    return ("<" in text or "\\" in text) and "private" in text.lower()


def find(text: str) -> list[Tag]:
    return [Tag(tag.start(), tag.end(), bool(tag["closes"]), _is_mention(tag)) for tag in _TAG.finditer(text)]


def end_of_string(text: str, tag: Tag) -> int | None:
    """Where the string ends, if the tag is in one of code or of a log line, as in `q="<private>jet" 200`."""
    begins = _STRING_BEGINS.search(_line_before(text, tag.start))
    rest = begins and _STRING_ENDS[begins["quote"]].match(text, tag.end)
    return rest.end() if rest else None


def _is_mention(tag: re.Match[str]) -> bool:
    before, after = _line_before(tag.string, tag.start()), tag.string[tag.end() : tag.end() + _NEAR]
    if _is_between(_QUOTES, before, after):
        return True
    if tag["closes"]:
        return False
    is_type = before[-1:].isalnum() and "Private" in tag[0]  # as in `Key<Private>`
    in_prose = any(ahead.match(after) and behind.search(before) for behind, ahead in _IN_PROSE)
    return is_type or in_prose or _is_between(_DELIMITERS, before, after)


def _is_between(pairs: tuple[tuple[str, str], ...], before: str, after: str) -> bool:
    """A mark with a word right after it opens something new, as the second of `"<private>"Ann" is…` does."""
    return any(
        before.endswith(left) and after.startswith(right) and not after.removeprefix(right)[:1].isalnum()
        for left, right in pairs
    )


def _line_before(text: str, position: int) -> str:
    return text[max(position - _NEAR, 0) : position].rpartition("\n")[2]
