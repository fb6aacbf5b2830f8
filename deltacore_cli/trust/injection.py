"""Telling whether a text gives orders to an AI that will later read it."""

from collections.abc import Callable
from functools import cache


def detect(text: str) -> str | None:
    """A short reason if the text is an instruction injection."""
    return _detector()(text)


@cache
def _detector() -> Callable[[str], str | None]:
    from deltacore_cli.trust.scanner import Scanner  # commands that take in no events should not pay for it

    return Scanner().detect
