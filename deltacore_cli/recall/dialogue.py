"""An old question comes with its answer, and an answer with its question."""

import re
from typing import NamedTuple

import numpy as np

from deltacore_cli.core import display, regex
from deltacore_cli.core.times import iso
from deltacore_cli.episodes import exchanges
from deltacore_cli.facts.records import Said
from deltacore_cli.recall import snippets, turns
from deltacore_cli.recall.context import QueryContext
from store_format.arrays import Array
from store_format.events import Event

_ANSWER, _QUESTION = 600, 200  # characters
_REACH = 64  # events
_QUESTION_MARK = regex.lazy("[?\uff1f\u061f]")
_REQUEST = regex.lazy(
    r"\W*(?:please|how|what|why|which|where|who|can you|could you|tell|explain|give|show|write|list|suggest|recommend"
    r"|help|find|compare|summari[sz]e|describe|draft)\b",
    re.IGNORECASE,
)


class OtherHalf(NamedTuple):
    answer: Said | None = None
    question: Said | None = None


def other_halves(context: QueryContext, rows: Array) -> dict[int, OtherHalf]:
    """For those of the rows that are a request or the answer that closed it. The reply to a remark is no answer."""
    view = context.view
    said = rows[turns.are_turns(view, rows)]
    if not len(said):
        return {}
    halves, around = {}, exchanges.around(view, said)
    is_half = (around.answers != exchanges.NONE) & ((said == around.requests) | (said == around.answers))
    context.events(np.append(around.requests[is_half], around.answers[is_half]))  # in one go, which is quicker
    for row, request_row, answer_row in zip(*(part[is_half].tolist() for part in around), strict=True):
        other_row = answer_row if row == request_row else request_row
        if view.admissions.trusted[other_row] < view.admissions.trusted[row] or view.admissions.rejected[other_row]:
            continue  # it would be quoted without its flags
        request, answer = context.events(np.array([request_row, answer_row]))
        if not (_asks(request.text) or _took_work(context, request_row, answer_row)):
            continue
        if row == request_row:
            passage = context.snippets.passage(answer.text).text
            halves[row] = OtherHalf(answer=_said(answer, snippets.widened(answer.text, passage, _ANSWER) or passage))
        else:
            halves[row] = OtherHalf(question=_said(request, display.brief(request.text, _QUESTION)))
    return halves


def _asks(text: str) -> bool:
    return bool(_QUESTION_MARK.search(text) or _REQUEST.match(text))


def _took_work(context: QueryContext, request: int, answer: int) -> bool:
    """Whether a call came between the two. A hook stores calls ahead of what was said, so time decides."""
    view = context.view
    earlier = view.rows[: np.searchsorted(view.rows, answer)][-_REACH:]
    calls = earlier[view.columns.action[earlier] != 0]
    if not len(calls):
        return False
    nearby = view.snapshot.at(calls)
    is_between = (nearby.ts >= view.columns.ts.item(request)) & (nearby.ts <= view.columns.ts.item(answer))
    return bool((is_between & (nearby.episode == view.columns.episode.item(answer))).any())


def _said(event: Event, text: str) -> Said:
    return Said(id=event.id, ts=iso(event.ts), text=text)
