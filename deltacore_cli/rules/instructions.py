"""Standing instructions: what users have told their agents to do from now on, in their own words."""

import re

import numpy as np
from msgspec import Struct

from deltacore_cli.core.repositories import Repository
from deltacore_cli.core.view import View
from store_format import index
from store_format.hashing import key
from store_format.owners import Owner

_ORDER = re.compile(
    r"(?:^|(?<=[.!?] ))(?:In this repo,? we |From now on,? )?(?:[Nn]ever|[Aa]lways) .{3,200}?(?:\.(?= )|$)"
)


class Instruction(Struct, frozen=True, kw_only=True):
    id: str  # of the rule that it is
    type: str  # DENY, REQUIRE or PREFER
    text: str  # the user's sentence, as last said
    ts: int  # when it was last said
    count: int  # how often it was said
    evidence: list[str]  # the ids of the events that say it, newest first
    owner: Owner
    repo: str | None


def standing(view: View, repository: Repository | None = None) -> list[Instruction]:
    """Those that hold, the most repeated and then the newest first. With a repository: its own, and the general."""
    spoken = view.teaching & view.admissions.trusted & view.columns.actor.holds(index.actor_key("user"))
    if repository:
        spoken &= repository.rows(view.columns, general=True)
    return [
        Instruction(
            id=f"r-{key(sentence) >> 16:012x}",
            type="DENY" if "never" in sentence.lower() else "REQUIRE",
            text=sentence,
            ts=event.ts,
            count=1,
            evidence=[event.id],
            owner=event.owner,
            repo=event.repo,
        )
        for event in reversed(view.snapshot.events(np.flatnonzero(spoken)))
        for sentence in _ORDER.findall(event.raw_text or "")
    ]
