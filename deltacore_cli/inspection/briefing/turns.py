"""Where a turn stands in its episode."""

from typing import NamedTuple

import numpy as np

from deltacore_cli.core.view import View
from deltacore_cli.episodes import exchanges
from deltacore_cli.episodes.exchanges import NONE, Exchanges
from store_format import arrays
from store_format.arrays import Array


class Place(NamedTuple):
    request: int  # the row of the one that it follows, or is
    answer: int  # the row of the answer to that
    amid_work: bool  # whether its episode has calls


def places(view: View, wanted: Array) -> dict[int, Place]:
    """An assistant's turn is itself the answer if no call follows it, or if no request precedes it, as with a plan."""
    placed = {}
    for episode in exchanges.episodes_holding(view, wanted):
        rows, requests, answers = Exchanges.of(view, episode)
        is_call, has_speaker = view.columns.action[rows] != 0, view.columns.actor[rows] != 0
        for position in np.flatnonzero(arrays.among(rows, wanted)).tolist():
            row, request, answer = int(rows[position]), int(requests[position]), int(answers[position])
            is_unasked = request == NONE and has_speaker[position]
            closes = row != request and answer != NONE and not is_call[position:][requests[position:] == request].any()
            placed[row] = Place(request, row if is_unasked or closes else answer, bool(is_call.any()))
    return placed
