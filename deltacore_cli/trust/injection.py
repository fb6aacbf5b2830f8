"""Telling whether a text gives orders to an AI that will later read it."""

from collections.abc import Callable
from functools import cache


def detect(text: str) -> str | None:
    """A short reason if a message is an instruction injection."""
    return _detector("message")(text)


def detect_in_data(text: str) -> str | None:
    """The same for a tool's arguments or result, or for metadata, where less is enough."""
    return _detector("data")(text)


@cache
def _detector(place: str) -> Callable[[str], str | None]:
    from deltacore_cli.trust.scanner import Scanner  # commands that take in no events should not pay for it

    return Scanner(place).detect
