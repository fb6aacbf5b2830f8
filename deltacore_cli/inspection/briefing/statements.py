"""Of a query's results, those that hold by themselves and help with a prompt: notes, and what people stated."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from deltacore_cli.core import references
from deltacore_cli.core.view import View
from deltacore_cli.episodes.exchanges import NONE
from deltacore_cli.inspection.briefing import bearing, nearness, turns, wording
from deltacore_cli.inspection.briefing.digests import digest
from deltacore_cli.inspection.briefing.nearness import Likeness, Nearness
from deltacore_cli.inspection.briefing.subject import Subject
from deltacore_cli.recall.packet import Memory
from store_format.hashing import id_key, key

_REMARK = 400  # characters
_ASIDES_READ = 3
_NO_MATCH, _SURE_MATCH = 0.25, 0.7


class _Hit(NamedTuple):
    memory: Memory
    row: int
    request: int
    amid_work: bool


def helpful(
    view: View, subject: Subject, near: Nearness, results: Sequence[Memory], exchanges: Sequence[Memory]
) -> list[Memory]:
    """With the `exchanges` in their place among them, and nothing that was replaced."""
    judge = _Judge(subject, near, nearness.background([memory.similarity for memory in results]))
    stated = [(hit, told) for place, hit in enumerate(_hits(view, results)) if (told := judge.statement(hit, place))]
    schemas = [memory for memory in results if judge.is_apt_schema(memory)]
    # In a chat an answer mostly repeats the statement, whose flags and history matter more. Amid work it is the news.
    said_in_chat = [told for hit, told in stated if not hit.amid_work]
    said_at_work = [] if exchanges else [told for hit, told in stated if hit.amid_work][:1]
    by_id: dict[str, Memory] = {}
    for memory in (*schemas, *said_in_chat, *said_at_work, *exchanges):
        if current := _current(memory, results):
            by_id.setdefault(current.id, current)
    return list(by_id.values())


def by_row(view: View, memories: Sequence[Memory]) -> dict[int, Memory]:
    """Those that are events, in their order. Several users may have an event of one id."""
    events = [memory for memory in memories if memory.kind == "event"]
    rows = references.rows_by_id(view.snapshot, view.scope.project, [memory.id for memory in events])
    rows = rows[view.visible[rows]]
    known_by = zip(view.columns.id[rows].tolist(), view.columns.user[rows].tolist(), strict=True)
    stored = dict(zip(known_by, rows.tolist(), strict=True))
    places = (stored.get((id_key(view.scope.project, memory.id), key(memory.user))) for memory in events)
    return {row: memory for row, memory in zip(places, events, strict=True) if row is not None}


def _current(memory: Memory, results: Sequence[Memory]) -> Memory | None:
    """What replaced a statement is told in its place, with it as history, though it may resemble the prompt less."""
    by_id = {result.id: result for result in results}
    parts = (by_id.get(said.id) for said in (memory, memory.answer) if said)
    successor = next((part.updated_by for part in parts if part and part.updated_by), None)
    while successor:
        if successor not in by_id:
            return None
        memory = replace(by_id.pop(successor), answer=None, question=None)
        successor = memory.updated_by
    return memory


def _hits(view: View, results: Sequence[Memory]) -> list[_Hit]:
    memories = by_row(view, results)
    places = turns.places(view, np.array(list(memories), np.int64))
    return [_Hit(memory, row, places[row].request, places[row].amid_work) for row, memory in memories.items()]


class _Judge(Struct, frozen=True):
    subject: Subject
    near: Nearness
    background: float

    def is_apt_schema(self, memory: Memory) -> bool:
        """A written schema is a note. What sleep has learned is for the briefing."""
        is_written = memory.schema is not None and memory.schema["origin"] == "operator"
        return is_written and bearing.is_apt_note(self.subject, memory.text, self._likeness(memory.text))

    def statement(self, hit: _Hit, place: int) -> Memory | None:
        """The hit as it is told, if it holds by itself and is apt."""
        memory, likeness = hit.memory, Likeness(hit.memory.similarity, self.background)
        if memory.actor is None or memory.action:
            is_worded = not (memory.action and f"{memory.text} ".startswith(f"{memory.action} "))
            is_apt = is_worded and bearing.is_apt_note(self.subject, f"{memory.text} {memory.outcome or ''}", likeness)
        elif (
            hit.request not in (hit.row, NONE) or wording.is_pleasantry(memory.text) or wording.is_fragment(memory.text)
        ):
            is_apt = False
        elif self.subject.is_question and not hit.amid_work and (verdict := _answers(memory, place)) is not None:
            if verdict and memory.answer and wording.asks_for_an_answer(self.subject.text):
                return replace(memory, question=None)
            is_apt = verdict
        elif (remark := wording.stated(memory.text)) == memory.text.strip() and len(remark) <= _REMARK:
            is_apt = bearing.is_apt_remark(self.subject, remark, likeness, amid_work=hit.amid_work)
        else:
            return self._aside(hit, remark) if hit.request == hit.row and place < _ASIDES_READ else None
        return replace(memory, answer=None, question=None) if is_apt else None

    def _aside(self, hit: _Hit, stated: str) -> Memory | None:
        """What a turn states beside its request. The turn's vector is mostly of the request."""
        remark = digest(stated, _REMARK, self.subject) if stated else ""
        if not remark or (hit.amid_work and len(stated) > _REMARK):
            return None
        likeness = self._likeness(remark)
        if not bearing.is_apt_remark(self.subject, remark, likeness, amid_work=hit.amid_work):
            return None
        text = hit.memory.text if len(hit.memory.text) <= _REMARK else remark
        return replace(hit.memory, text=text, snippet=None, answer=None)

    def _likeness(self, text: str) -> Likeness:
        return Likeness(self.near.of_text(text), self.background)


def _answers(turn: Memory, place: int) -> bool | None:
    """In a chat, a query's own measure settles the clear cases. It knows of dates, and of facts said in passing."""
    if turn.match is None or turn.similarity is None:
        return None
    if turn.match < _NO_MATCH:
        return False
    is_sure = place == 0 and turn.match >= _SURE_MATCH and wording.content_terms(wording.stated(turn.text))
    return True if is_sure else None
