"""Whose a reply is, if its sender named the user only on what the user said."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from deltacore_cli.intake import normalise
from deltacore_cli.intake.normalise import Proposal
from store_format import arrays
from store_format.events import Event
from store_format.hashing import keys
from store_format.snapshot import Snapshot

_ANSWERERS = frozenset({"assistant", "ai", "agent", "bot", "model", "tool", "function"})

_Episode = tuple[str, str | None, str]


def attributed(snapshot: Snapshot, proposals: Sequence[Proposal]) -> Iterator[Proposal]:
    """An assistant's turn or call takes the user of its episode, if there is one so far. Else all would read it."""
    waiting = [proposal.event for proposal in proposals if _is_unclaimed_reply(proposal)]
    users = _stored_users(snapshot, waiting)
    for proposal in proposals:
        event = proposal.event
        if waiting and event.user:
            users[_episode(event)].add(event.user)
        elif waiting and _is_unclaimed_reply(proposal) and len(only := users[_episode(event)]) == 1:
            yield normalise.with_user(proposal, *only)
            continue
        yield proposal


def _is_unclaimed_reply(proposal: Proposal) -> bool:
    event = proposal.event
    if event.user or not event.episode or proposal.recorded:  # an export names every user that it means
        return False
    return event.actor.lower() in _ANSWERERS if event.actor else bool(event.action)


def _episode(event: Event) -> _Episode:
    return event.project, event.agent, event.episode


def _stored_users(snapshot: Snapshot, events: Sequence[Event]) -> defaultdict[_Episode, set[str]]:
    users: defaultdict[_Episode, set[str]] = defaultdict(set)
    if events and not snapshot.columns.user.holds(0).all():
        named = keys({event.episode for event in events})
        rows = np.flatnonzero(snapshot.columns.episode.test(lambda episodes: arrays.among(episodes, named)))
        rows = rows[snapshot.columns.user[rows] != 0]
        _, first = np.unique(snapshot.episodes(rows), return_index=True)
        for event in snapshot.events(rows[first]):
            users[_episode(event)].add(event.user or "")
    return users
