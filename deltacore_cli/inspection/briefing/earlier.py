"""Of a query's results, those that help with a prompt, in the form in which they are told."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from deltacore_cli.core import references
from deltacore_cli.core.times import iso
from deltacore_cli.core.view import View
from deltacore_cli.episodes import exchanges
from deltacore_cli.episodes.exchanges import NONE
from deltacore_cli.facts.records import Said
from deltacore_cli.inspection.briefing import bearing, wording
from deltacore_cli.inspection.briefing.bearing import Likeness
from deltacore_cli.inspection.briefing.digests import digest
from deltacore_cli.inspection.briefing.subject import Subject
from deltacore_cli.recall import similarity
from deltacore_cli.recall.episodes import asks_for_episodes
from deltacore_cli.recall.packet import Memory
from store_format.arrays import Array
from store_format.hashing import key

__all__ = ["asks_for_episodes", "helpful", "row_of"]

_STATEMENT, _REQUEST, _ANSWER = 400, 200, 620  # characters
_BACKGROUND_PLACE, _USUAL_BACKGROUND = 8, 0.2
_ANSWER_ALONE = 0.05  # what a cosine loses for being that of one side only
_EXCHANGES_READ = 8
_NEAR_TIE = 0.05
_SAID = ("id", "ts", "raw_text", "action", "args", "actor")


class _Exchange(NamedTuple):
    hit: Memory
    request: int
    answer: int
    cosine: float | None


def helpful(view: View, subject: Subject, vector: Array | None, results: Sequence[Memory], now: int) -> list[Memory]:
    """Summaries that were asked for, or else statements, and then the best exchange or two."""
    if summaries := [memory for memory in results if memory.kind in ("episode", "profile")]:
        return summaries
    if not subject.rarities:
        return []
    hits = {row: memory for memory in results if memory.kind == "event" and (row := row_of(view, memory)) is not None}
    cosines = sorted((memory.similarity for memory in hits.values() if memory.similarity is not None), reverse=True)
    background = max([_USUAL_BACKGROUND, *cosines[_BACKGROUND_PLACE - 1 : _BACKGROUND_PLACE]])
    around = exchanges.around(view, np.array(list(hits), np.int64))
    statements = [memory for memory in results if _is_written_schema(memory) and _is_apt(subject, memory, background)]
    closed: dict[int, _Exchange] = {}
    for row, request, answer in zip(*(part.tolist() for part in around), strict=True):
        memory = hits[row]
        if _holds_by_itself(view, memory, row, request, answer) and _is_apt(subject, memory, background):
            statements.append(_as_statement(memory))
        elif answer != NONE and answer not in closed:
            closed[answer] = _Exchange(memory, request, answer, _cosine(view, vector, request, answer))
    return [*statements, *_best(view, subject, list(closed.values()), background, now)]


def row_of(view: View, memory: Memory) -> int | None:
    """Several users may have an event of one id."""
    rows = references.rows_by_id(view.snapshot, view.scope.project, [memory.id])
    rows = rows[view.visible[rows] & (view.columns.user[rows] == np.uint64(key(memory.user)))]
    return int(rows[0]) if len(rows) else None


def _is_written_schema(memory: Memory) -> bool:
    return bool(memory.schema and memory.schema["origin"] == "operator")


def _holds_by_itself(view: View, memory: Memory, row: int, request: int, answer: int) -> bool:
    """A note does, and so does a person's turn that set off no work. A call is told only if it is put in words."""
    if memory.action:
        return not memory.text.startswith(f"{memory.action} ") and memory.text != memory.action
    if memory.actor is None or request == NONE:
        return not wording.is_pleasantry(memory.text)
    return row == request and not _led_to_work(view, request)


def _led_to_work(view: View, request: int) -> bool:
    (episode,) = exchanges.episodes_holding(view, np.array([request]))
    rows, requests, _ = exchanges.Exchanges.of(view, episode)
    return bool(view.columns.action[rows[requests == request]].any())


def _is_apt(subject: Subject, memory: Memory, background: float) -> bool:
    is_note = memory.actor is None
    statement = f"{memory.text} {memory.outcome or ''}" if is_note else wording.stated(memory.text)
    return bearing.is_apt(subject, statement, Likeness(memory.similarity, background), is_note=is_note)


def _as_statement(memory: Memory) -> Memory:
    return replace(memory, answer=None, question=None)


def _cosine(view: View, vector: Array | None, request: int, answer: int) -> float | None:
    """A request may be a mere "yes", and an answer has no vector until the next sleep."""
    asked, answered = similarity.cosines(view.snapshot, vector, np.array([request, answer])).tolist()
    if np.isnan(answered):
        return None if np.isnan(asked) else float(asked - _ANSWER_ALONE)
    return float(np.fmax((asked + answered) / 2, answered - _ANSWER_ALONE))


def _best(view: View, subject: Subject, closed: list[_Exchange], background: float, now: int) -> Iterator[Memory]:
    """A second is told only if it is as good as the first."""
    nearest = sorted(closed, key=lambda exchange: -(1 if exchange.cosine is None else exchange.cosine))
    judged = []
    for exchange in nearest[:_EXCHANGES_READ]:
        request, answer = view.snapshot.partial_events(np.array([exchange.request, exchange.answer]), _SAID)
        asked, answered = digest(request.text, _REQUEST, subject), digest(answer.text, _ANSWER, subject)
        likeness = Likeness(exchange.cosine, background)
        if (strength := bearing.of_exchange(subject, asked, answered, likeness, now - answer.ts)) > 0:
            said = Said(id=answer.id, ts=iso(answer.ts), text=answered)
            told = {"id": request.id, "ts": iso(request.ts), "actor": request.actor, "text": asked, "answer": said}
            judged.append((strength, replace(exchange.hit, **told, snippet=None, question=None, count=1)))
    judged.sort(key=lambda pair: -pair[0])
    return (memory for strength, memory in judged[:2] if strength >= judged[0][0] - _NEAR_TIE)
