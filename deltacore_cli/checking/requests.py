"""The times when a user asked for what is proposed."""

from typing import NamedTuple

import numpy as np

from deltacore_cli.core.repositories import Repository
from deltacore_cli.core.view import View
from deltacore_cli.recall.keywords import Terms
from store_format import arrays
from store_format.arrays import Array

_SHARED = 0.75  # the least share of the proposal's terms that a request has
_ASIDE = 3  # further terms that it may have, such as "please"
_MOST_READ = 200
_NEGATIONS = frozenset({"not", "no", "never", "don", "dont", "stop", "avoid", "without"})


class Requests(NamedTuple):
    rows: Array  # newest first
    have_outcomes: bool  # whether anything succeeded or failed in their episodes


def like(view: View, text: str, repository: Repository | None, episode: str) -> Requests:
    """Those of other episodes than this."""
    wanted, columns = Terms.of(text), view.columns
    held = np.bincount(view.snapshot.postings(wanted.keys).rows, minlength=len(view.snapshot))
    rows = np.flatnonzero(held >= max(_SHARED * len(wanted.keys), 1))
    rows = rows[view.teaching[rows] & (columns.length[rows] <= 2 * len(wanted.keys) + _ASIDE)]
    rows = rows[(columns.actor[rows] != 0) & (columns.action[rows] == 0) & (columns.sign[rows] == 0)]
    if repository:
        rows = rows[repository.rows(columns, general=True)[rows]]
    rows = rows[np.argsort(columns.ts[rows], kind="stable")][::-1][:_MOST_READ]
    asks = [
        event.actor == "user" and event.episode != episode and _is_same_request(wanted, Terms.of(event.text))
        for event in view.snapshot.events(rows)
    ]
    rows = rows[np.array(asks, bool)]
    if not len(rows):
        return Requests(rows, have_outcomes=False)
    ended = view.snapshot.episodes(np.flatnonzero(view.teaching & (columns.sign.whole != 0)))
    return Requests(rows, bool(arrays.among(view.snapshot.episodes(rows), ended).any()))


def _is_same_request(wanted: Terms, said: Terms) -> bool:
    further = set(said.names).difference(wanted.names)
    return len(further) <= _ASIDE and _NEGATIONS.isdisjoint(further)
