"""Facts, as callers get them."""

from typing import Literal

from deltacore_cli.core.results import Result


class Said(Result, frozen=True, kw_only=True):
    """A sentence of an event."""

    id: str
    ts: str
    text: str


class Fact(Result, frozen=True, kw_only=True):
    """What one person last said of one thing."""

    text: str  # the sentence, in their words
    kind: Literal["fact", "preference"]
    ts: str  # when it was last said
    evidence: list[str]  # the ids of the latest events that say it, oldest first
    count: int = 1  # of all such events
    confidence: float  # it grows with the number of episodes that show it
    history: list[Said] = []  # what it replaced, newest first
    later: list[str] = []  # the ids of later statements about the same thing, which may have replaced it
    updated_by: str | None = None  # the id of the event that replaced it
    actor: str | None = None
    user: str | None = None
