"""Errors that differ in one name. What resolved the one is a hypothesis for the other, and no more."""

import re
from collections.abc import Iterator

from deltacore_cli.episodes.errors import Error
from deltacore_cli.episodes.remedies import Remedy
from deltacore_cli.readers.shell.diagnostics.diagnostic import Kind

_MOST_WORDS = 20
_MOST_LINES = 3  # that an edit added
_MOST_STEPS = 3


def frames(error: Error) -> Iterator[str]:
    """Its signature, less each word in turn. One test's failure says nothing of another's, so that has none."""
    words = error.signature.split()
    if error.diagnostic.kind != Kind.TEST and not error.is_typo and 2 <= len(words) <= _MOST_WORDS:
        for position in range(1, len(words)) if words[0].endswith("Error:") else range(len(words)):
            yield " ".join(words[:position] + words[position + 1 :])


def other_name(given: Error, earlier: Error) -> str | None:
    """The one word in which the earlier error differs, if it is so alike."""
    ours, theirs = given.signature.split(), earlier.signature.split()
    if len(ours) != len(theirs) or earlier.diagnostic.kind == Kind.TEST:
        return None
    differing = [their for our, their in zip(ours, theirs, strict=True) if our != their]
    return differing[0] if len(differing) == 1 else None


def carries_over(remedy: Remedy, name: str) -> bool:
    """Whether it supplied what has that name, as an install or an import does. A correction mends one slip only."""
    head, *diff = remedy.steps[0]["text"].split("\n")
    if head.startswith("edit "):
        supplied = "\n".join(diff) if len(diff) <= _MOST_LINES and all(line.startswith("+") for line in diff) else ""
    else:
        supplied = "" if diff or remedy.summary.endswith(" instead") else head
    return len(remedy.steps) <= _MOST_STEPS and bool(re.search(rf"(?<!\w){re.escape(name.strip(':'))}(?!\w)", supplied))
