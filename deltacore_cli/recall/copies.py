"""Near-copies take one place: what one speaker said again, but for case, spacing, punctuation and empty words.

Any other difference may be the point, as a number, a name or a negation is, however alike the vectors are.
"""

import re
from typing import NamedTuple

import numpy as np

from deltacore_cli.core.view import View
from deltacore_cli.recall.ranking import Ranking
from store_format import terms
from store_format.hashing import paired

_AHEAD = 40  # places; copies score alike, so they lie close together
_MOST_MISSES = 6
_LENGTH_SLACK = 3  # terms

_FIELDS = ("raw_text", "action", "args", "outcome", "exit_code", "entity", "state", "result")
_EMPTY = frozenset({"the", "an", "just", "really", "actually", "please", "btw", "fyi"})
_SHORT_FORMS = {"can't": "can not", "cannot": "can not", "won't": "will not", "n't": " not", "'m": " am"}
_SHORT_FORMS |= {"'re": " are", "'ve": " have", "'ll": " will", "it's": "it is", "that's": "that is"}
_AROUND_A_WORD = "\"'`*()[],;:“”«»。，、！"


class Folded(NamedTuple):
    ranking: Ranking
    copies: dict[int, list[int]]  # by the row that stands for them


def fold(view: View, ranking: Ranking, depth: int) -> Folded:
    """As far as the first `depth` places. Equal events have been folded already."""
    rows, wordings = ranking.rows, _Wordings(view)
    is_kept, copies = np.ones(len(rows), bool), dict[int, list[int]]()
    columns = view.snapshot.at(rows)
    speakers = paired(paired(columns.actor, columns.user), view.snapshot.repositories(rows))
    lengths, is_said = columns.length.astype(np.int64), columns.action == 0
    places = 0
    for position in range(len(rows)):
        if not is_kept[position]:
            continue
        if (places := places + 1) > depth:
            break
        if not is_said[position]:  # in a call, every character counts
            continue
        ahead = np.arange(position + 1, min(position + _AHEAD, len(rows)))
        alike = (speakers[ahead] == speakers[position]) & (abs(lengths[ahead] - lengths[position]) <= _LENGTH_SLACK)
        misses = 0
        for other in ahead[alike & is_said[ahead] & is_kept[ahead]].tolist():
            if wordings[int(rows[other])] == wordings[int(rows[position])]:
                is_kept[other] = False
                copies.setdefault(int(rows[position]), []).append(int(rows[other]))
            elif (misses := misses + 1) == _MOST_MISSES:
                break
    return Folded(ranking.take(is_kept), copies)


def wording(text: str) -> list[str]:
    """Signs within a word stay, and so does a question mark: 1.5 is not 15, nor C++ C."""
    text = terms.fold(text).casefold().replace("’", "'")
    if "'" in text or "cannot" in text:
        text = re.sub("|".join(_SHORT_FORMS), lambda short: _SHORT_FORMS[short[0]], text)
    words = (word.lstrip(_AROUND_A_WORD).rstrip(_AROUND_A_WORD + ".!") for word in text.split())
    return [word for word in words if word and word not in _EMPTY] or text.split()


class _Wordings(dict[int, list[str]]):
    """By row, each read when it is first needed."""

    def __init__(self, view: View) -> None:
        self._snapshot = view.snapshot

    def __missing__(self, row: int) -> list[str]:
        (event,) = self._snapshot.partial_events(np.array([row]), _FIELDS)
        self[row] = wording(event.passage)
        return self[row]
