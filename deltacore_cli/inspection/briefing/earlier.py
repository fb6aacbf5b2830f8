"""Of a query's results, those that help with a prompt, in the form in which they are told."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from deltacore_cli.core import references
from deltacore_cli.core.times import iso
from deltacore_cli.core.view import View
from deltacore_cli.episodes import exchanges
from deltacore_cli.episodes.exchanges import NONE, Exchanges
from deltacore_cli.facts.records import Said
from deltacore_cli.inspection.briefing import bearing, wording
from deltacore_cli.inspection.briefing.bearing import Likeness
from deltacore_cli.inspection.briefing.digests import digest
from deltacore_cli.inspection.briefing.subject import Subject
from deltacore_cli.recall import similarity
from deltacore_cli.recall.packet import Memory
from store_format.arrays import Array
from store_format.hashing import key

_REMARK, _REQUEST, _ANSWER = 400, 200, 640  # characters
_BACKGROUND_PLACE, _USUAL_BACKGROUND = 8, 0.2
_ONE_SIDED = 0.05  # what a cosine loses for being that of a request or an answer alone
_EXCHANGES_READ, _ASIDES_READ = 8, 3
_NEAR_TIE = 0.05
_NO_MATCH, _SURE_MATCH = 0.25, 0.65
_SAID = ("id", "ts", "raw_text", "actor", "branch", "trust")


class _Hit(NamedTuple):
    memory: Memory
    row: int
    request: int
    answer: int
    amid_work: bool  # whether its episode has calls


def helpful(
    view: View, subject: Subject, embed: Callable[[str], Array | None], results: Sequence[Memory], now: int
) -> list[Memory]:
    """Summaries that were asked for; or else what holds by itself, and then the best exchange or two."""
    if summaries := [memory for memory in results if memory.kind in ("episode", "profile")]:
        return summaries
    if not subject.rarities:
        return []
    cosines = sorted((memory.similarity for memory in results if memory.similarity is not None), reverse=True)
    background = max([_USUAL_BACKGROUND, *cosines[_BACKGROUND_PLACE - 1 : _BACKGROUND_PLACE]])
    judge = _Judge(view, subject, embed, background, now)
    hits = _hits(view, results)
    answered = {hit.answer: hit for hit in reversed(hits) if hit.answer != NONE and not hit.memory.action}
    is_chore = wording.is_chore(subject.rarities) and not subject.is_question
    best = [] if is_chore else list(judge.best_exchanges(answered.values()))
    statements = [(hit, told) for place, hit in enumerate(hits) if (told := judge.statement(hit, place))]
    schemas = [memory for memory in results if judge.is_apt_schema(memory)]
    # In a chat an answer mostly repeats the statement, whose flags and history matter more. Amid work it is the news.
    said_in_chat = [told for hit, told in statements if not hit.amid_work]
    said_at_work = [] if best else [told for hit, told in statements if hit.amid_work][:1]
    by_id: dict[str, Memory] = {}
    for memory in (*schemas, *said_in_chat, *said_at_work, *best):
        if current := _current(memory, results):
            by_id.setdefault(current.id, current)
    return list(by_id.values())


def _current(memory: Memory, results: Sequence[Memory]) -> Memory | None:
    """What replaced a statement is told in its place, with it as history, though it may resemble the prompt less."""
    by_id = {result.id: result for result in results}
    while memory.updated_by:
        if memory.updated_by not in by_id:
            return None
        memory = replace(by_id.pop(memory.updated_by), answer=None, question=None)
    return memory


def row_of(view: View, memory: Memory) -> int | None:
    """Several users may have an event of one id."""
    rows = references.rows_by_id(view.snapshot, view.scope.project, [memory.id] if memory.kind == "event" else [])
    rows = rows[view.visible[rows] & (view.columns.user[rows] == np.uint64(key(memory.user)))]
    return int(rows[0]) if len(rows) else None


def _hits(view: View, results: Iterable[Memory]) -> list[_Hit]:
    """In the order of the results.

    An assistant's turn is itself the answer if no call follows it, or if no request precedes it, as with a plan.
    """
    memories = {row: memory for memory in results if (row := row_of(view, memory)) is not None}
    hits = {}
    for episode in exchanges.episodes_holding(view, np.array(list(memories), np.int64)):
        rows, requests, answers = Exchanges.of(view, episode)
        has_calls = bool(view.columns.action[episode].any())
        for place in np.flatnonzero(np.isin(rows, list(memories))).tolist():
            row, request = int(rows[place]), int(requests[place])
            is_unasked = request == NONE and memories[row].actor is not None
            remaining = rows[place:][requests[place:] == request]
            closes = row != request and answers[place] != NONE and not view.columns.action[remaining].any()
            answer = row if is_unasked or closes else int(answers[place])
            hits[row] = _Hit(memories[row], row, request, answer, has_calls)
    return [hits[row] for row in memories]


class _Judge(Struct, frozen=True):
    view: View
    subject: Subject
    embed: Callable[[str], Array | None]
    background: float
    now: int

    def is_apt_schema(self, memory: Memory) -> bool:
        """What sleep has learned is for the briefing, `fix` and `check`. A written schema is a note."""
        is_written = memory.schema is not None and memory.schema["origin"] == "operator"
        return is_written and bearing.is_apt_note(self.subject, memory.text, self._likeness(memory.text))

    def statement(self, hit: _Hit, place: int) -> Memory | None:
        """The hit as it is told, if it holds by itself and is apt."""
        memory, likeness = hit.memory, Likeness(hit.memory.similarity, self.background)
        if memory.actor is None or memory.action:
            is_worded = not (memory.action and f"{memory.text} ".startswith(f"{memory.action} "))
            is_apt = is_worded and bearing.is_apt_note(self.subject, f"{memory.text} {memory.outcome or ''}", likeness)
        elif hit.request not in (hit.row, NONE) or wording.is_pleasantry(memory.text):
            is_apt = False
        elif self.subject.is_question and not hit.amid_work and (verdict := _answers(memory, place)) is not None:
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

    def best_exchanges(self, hits: Iterable[_Hit]) -> Iterator[Memory]:
        """A second is told only if it is as good as the first."""
        nearest = sorted(((self._cosine(hit), hit) for hit in hits), key=lambda pair: -(pair[0] or 1))
        judged = sorted((self._exchange(hit, cosine) for cosine, hit in nearest[:_EXCHANGES_READ]), key=_weakness)
        return (told for strength, told in judged[:2] if strength > 0 and strength >= judged[0][0] - _NEAR_TIE)

    def _exchange(self, hit: _Hit, cosine: float | None) -> tuple[float, Memory]:
        opening_row = hit.answer if hit.request == NONE else hit.request
        opening, answer = self.view.snapshot.partial_events(np.array([opening_row, hit.answer]), _SAID)
        answered = digest(answer.text, _ANSWER, self.subject)
        asked = "" if hit.request == NONE else digest(opening.text, _REQUEST, self.subject)
        # A request says little of what its answer went on to tell. So until that has a vector, its words may do.
        vectors = self.view.snapshot.vectors(self.view.snapshot.manifest.model, np.array([hit.answer]))
        cosines = [cosine] if vectors is not None and len(vectors.rows) else [cosine, None]
        likenesses = [Likeness(known, self.background) for known in cosines]
        age = self.now - answer.ts
        strength = max(
            bearing.of_exchange(self.subject, asked, answered, one, age, answer.branch) for one in likenesses
        )
        return strength, replace(
            hit.memory,
            id=opening.id,
            ts=iso(opening.ts),
            actor=opening.actor,
            text=asked or answered,
            answer=Said(id=answer.id, ts=iso(answer.ts), text=answered) if asked else None,
            snippet=None,
            question=None,
            count=1,
            trust_score=min(opening.trust, answer.trust),
        )

    def _cosine(self, hit: _Hit) -> float | None:
        """A request may be a mere "yes", and an answer has no vector until the next sleep."""
        rows = np.array([hit.answer if hit.request == NONE else hit.request, hit.answer])
        asked, answered = similarity.cosines(self.view.snapshot, self.embed(self.subject.text), rows).tolist()
        if np.isnan(answered):
            return None if np.isnan(asked) else float(asked - _ONE_SIDED)
        return float(np.fmax((asked + answered) / 2, answered - _ONE_SIDED))

    def _likeness(self, text: str) -> Likeness:
        return Likeness(bearing.cosine(self.embed(self.subject.text), self.embed(text)), self.background)


def _answers(turn: Memory, place: int) -> bool | None:
    """In a chat, a query's own measure settles the clear cases. It knows of dates, and of facts said in passing."""
    if turn.match is None or turn.similarity is None:
        return None
    if turn.match < _NO_MATCH:
        return False
    is_sure = place == 0 and turn.match >= _SURE_MATCH and wording.content_terms(wording.stated(turn.text))
    return True if is_sure else None


def _weakness(judged: tuple[float, Memory]) -> float:
    return -judged[0]
