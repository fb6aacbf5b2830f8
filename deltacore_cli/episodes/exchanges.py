"""A request, and the answer that closed it. An old question is worth recalling only with its answer."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from deltacore_cli.core.view import View
from store_format import arrays
from store_format.arrays import Array
from store_format.hashing import keys, paired

NONE = -1

_ASSISTANTS = keys(("assistant", "agent", "ai", "model", "bot", "chatbot"))
_MACHINERY = keys((None, "system", "developer", "tool", "function"))


class Exchanges(NamedTuple):
    """For each of an episode's rows, in order of time: the request that it follows, and the answer to that."""

    rows: Array
    requests: Array
    answers: Array

    @classmethod
    def of(cls, view: View, rows: Array) -> "Exchanges":
        """A person's turn is answered by the assistant's last word before the next, unless a call came after that.

        Where no assistant takes part, it is answered by the next turn, if that is another person's.
        """
        columns = view.snapshot.at(rows)
        is_turn = (columns.action == 0) & ~arrays.among(columns.actor, _MACHINERY)
        by_assistant = is_turn & arrays.among(columns.actor, _ASSISTANTS)
        by_person = is_turn & ~by_assistant
        asked = np.flatnonzero(by_person)
        if by_assistant.any():
            work = np.flatnonzero(is_turn | (columns.action != 0))
            last = work[np.searchsorted(work, np.append(asked, len(rows))[1:]) - 1]
            answers = np.where(by_assistant[last], rows[last], NONE)
        else:
            following = np.append(asked[1:], asked[-1:])
            answers = np.where(columns.actor[following] != columns.actor[asked], rows[following], NONE)
        numbers = np.cumsum(by_person) - 1  # what precedes the first request gets the NONE that is appended
        return cls(rows, np.append(rows[asked], NONE)[numbers], np.append(answers, NONE)[numbers])

    @property
    def opening(self) -> "Exchanges":
        """Only the requests."""
        return arrays.take(self, np.flatnonzero(self.rows == self.requests))


def around(view: View, rows: Array) -> Exchanges:
    """The exchange that each of some visible rows is part of, in their order."""
    known, parts = view.derived(_by_first_row), []
    for episode in episodes_holding(view, rows):
        if (first := int(episode[0])) not in known:
            known[first] = Exchanges.of(view, episode)
        parts.append(known[first])
    if not parts:
        return Exchanges(rows, rows, rows)
    joined = arrays.concatenated(parts)
    order = np.argsort(joined.rows)
    return arrays.take(joined, order[np.searchsorted(joined.rows[order], rows)])


def _by_first_row(_: View) -> dict[int, Exchanges]:
    """Those of the episodes that have been asked for."""
    return {}


def episodes_holding(view: View, rows: Array) -> Iterator[Array]:
    """The whole of each episode that has any of the rows."""
    named = view.columns.episode.test(partial(arrays.among, wanted=view.columns.episode[rows]))
    members = np.flatnonzero(named & view.visible)
    labels = episode_keys(view, members)
    wanted = arrays.among(labels, labels[arrays.among(members, rows)])
    for _, positions in arrays.groups(labels[wanted]):
        yield in_time_order(view, members[wanted][positions])


def episode_keys(view: View, rows: Array) -> Array:
    """Two users' episodes of one name are two episodes. Where only one has it, its shared events are in theirs."""
    names, users = view.columns.episode[rows], view.columns.user[rows]
    if not view.scope.is_operator or not users.any():
        return names
    _, firsts = np.unique(paired(names, users)[users != 0], return_index=True)
    used, counts = np.unique(names[users != 0][firsts], return_counts=True)
    return np.where(arrays.among(names, used[counts > 1]), paired(names, users), names)


def in_time_order(view: View, rows: Array) -> Array:
    """A hook stores calls as they happen and what was said when the turn ends, so arrival is not the order."""
    ordered: Array = rows[np.argsort(view.columns.ts[rows], kind="stable")]
    return ordered
