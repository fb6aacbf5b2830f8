"""A hook is told no id of a prompt, so a prompt is known by its session, its words, and how often they came before.

So is any other `kind` of step whose id the hook cannot learn, such as an answer.
"""

import re

from deltacore_cli.core import regex
from deltacore_cli.readers.transcripts.steps import fingerprint

_ASIDE = regex.lazy(
    r"<(system-reminder|hook_context)>(?:(?!</?\1>).)*+</\1>|<(ide_\w++)>(?:(?!</?ide_).)*+</\2>", re.DOTALL
)
_UNSTEADY = regex.lazy(r"[\s\ud800-\udfff\ufffd]+")  # what a hook and a file may tell differently


class PromptIds:
    """For the prompts of one input, in order."""

    def __init__(self, kind: str = "prompt") -> None:
        self._kind = kind
        self._repeats: dict[str, dict[str | int, int]] = {}  # by words, then by the entry that said them

    def next(self, session: str, text: str, entry: str = "") -> str:
        """An entry that the file holds twice is no repeat."""
        repeats = self._repeats.setdefault(prompt_id(session, text), {})
        return prompt_id(session, text, repeats.setdefault(entry or len(repeats), len(repeats)), self._kind)


def prompt_id(session: str, text: str, repeats: int = 0, kind: str = "prompt") -> str:
    words = fingerprint(session.strip(), _UNSTEADY.sub(" ", without_asides(text)))
    return f"{kind}-{fingerprint(words, str(repeats)) if repeats else words}"


def without_asides(text: str) -> str:
    """Hosts add reminders, and what is open in the editor, to what the user typed."""
    return _ASIDE.sub("", text).strip()


def between(text: str, opening: str, closing: str) -> str | None:
    """From the first opening to the last closing."""
    inner, closed, _ = text.partition(opening)[2].rpartition(closing)
    return inner.strip() if closed else None


def element(text: str, tag: str) -> str | None:
    return between(text, f"<{tag}>", f"</{tag}>")
