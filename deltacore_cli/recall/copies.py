"""Near-copies take one place: what one speaker said again, but for case, spacing, punctuation and empty words.

Any other difference may be the point, as a number, a name or a negation is, however alike the vectors are.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from deltacore_cli.core.view import View
from deltacore_cli.recall.ranking import Ranking
from store_format import terms
from store_format.arrays import Array
from store_format.events import Event
from store_format.hashing import key, paired

AHEAD = 40  # places; copies score alike, so they lie close together
_MOST_MISSES = 6
_LENGTH_SLACK = 3  # terms

_FIELDS = ("raw_text", "args", "outcome", "exit_code", "entity", "state", "result")
_EMPTY = frozenset({"the", "an", "just", "really", "actually", "please", "btw", "fyi"})
_SHORT_FORMS = {"can't": "can not", "cannot": "can not", "won't": "will not", "n't": " not", "'m": " am"}
_SHORT_FORMS |= {"'re": " are", "'ve": " have", "'ll": " will", "it's": "it is", "that's": "that is"}
_AROUND_A_WORD = "\"'`*()[],;:“”«»。，、！"


class Folded(NamedTuple):
    ranking: Ranking
    copies: dict[int, list[int]]  # by the row that stands for them


def fold(view: View, ranking: Ranking, depth: int) -> Folded:
    """As far as the first `depth` places. Equal events have been folded already."""
    events, copies = _Events(view, ranking.rows), dict[int, list[int]]()
    is_kept = np.ones(len(ranking.rows), bool)
    for position in islice((position for position in range(len(is_kept)) if is_kept[position]), depth):
        if later := events.copies_after(position, is_kept):
            is_kept[later] = False
            copies[int(ranking.rows[position])] = ranking.rows[later].tolist()
    return Folded(ranking.take(is_kept), copies)


def wording(text: str) -> str:
    """Signs within a word stay, and so does a question mark: 1.5 is not 15, nor C++ C."""
    text = terms.fold(text).casefold().replace("’", "'")
    if "'" in text or "cannot" in text:
        text = re.sub("|".join(_SHORT_FORMS), lambda short: _SHORT_FORMS[short[0]], text)
    words = (word.lstrip(_AROUND_A_WORD).rstrip(_AROUND_A_WORD + ".!") for word in text.split())
    return " ".join(word for word in words if word and word not in _EMPTY) or text


class _Events:
    """Those of a ranking. The index tells which may be copies, so that few are read."""

    def __init__(self, view: View, rows: Array) -> None:
        self._snapshot, self._rows = view.snapshot, rows
        columns = view.snapshot.at(rows)
        self._speakers = paired(paired(columns.actor, columns.user), view.snapshot.repositories(rows))
        self._lengths = columns.length.astype(np.int64)
        self._is_call = columns.action != 0  # in which every character counts
        self._gists: dict[int, int] = {}

    def copies_after(self, position: int, is_kept: Array) -> list[int]:
        copies: list[int] = []
        misses, start = 0, position + 1
        while not self._is_call[position] and start < len(self._rows):
            known = len(copies)
            for other, is_copy in self._compared(position, self._suspects(position, start, is_kept)):
                if is_copy:
                    copies.append(other)
                elif (misses := misses + 1) == _MOST_MISSES:
                    return copies
            if len(copies) == known:
                break
            start += AHEAD
        return copies

    def _suspects(self, position: int, start: int, is_kept: Array) -> list[int]:
        ahead = slice(start, start + AHEAD)
        is_alike = is_kept[ahead] & ~self._is_call[ahead] & (self._speakers[ahead] == self._speakers[position])
        is_alike &= abs(self._lengths[ahead] - self._lengths[position]) <= _LENGTH_SLACK
        suspects: list[int] = (ahead.start + np.flatnonzero(is_alike)).tolist()
        return suspects

    def _compared(self, position: int, others: list[int]) -> Iterator[tuple[int, bool]]:
        """Each of the others, and whether it says the same. They are read a few at a time."""
        for start in range(0, len(others), _MOST_MISSES):
            some = others[start : start + _MOST_MISSES]
            if unread := [place for place in (position, *some) if place not in self._gists]:
                self._gists.update(
                    zip(unread, self._snapshot.event_readings(_gist, self._rows[unread], _FIELDS), strict=True)
                )
            yield from ((other, self._gists[other] == self._gists[position]) for other in some)


def _gist(event: Event) -> int:
    """A key for the event, with its text as it is compared."""
    return key(repr(event._replace(raw_text=wording(event.raw_text or ""))))
