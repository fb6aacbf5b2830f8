"""Taking an injection out of what a tool returned, if that is long, so that the rest of the event is kept.

The passage becomes a held event of its own. The event has a marker with the passage's id in its place, and the
passage names the event as its cause.
"""

import json
from bisect import bisect_left
from typing import Any, NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.trust import authors, documents, injection, screening
from deltacore_cli.trust.screening import Screening
from store_format.events import Admission, Concern, Event
from store_format.hashing import key

ID_PREFIX = "withheld-"

_LONG = 800  # characters of a field
_MOST_PASSAGES = 20  # an event with more is held whole
_WINDOW, _STEP = 1200, 600
# An injection seldom ends with the words that betray it, so its surroundings go with it.
_BEFORE, _AFTER = 200, 400
_FURTHEST = 300  # beyond those, to the end of a line or a sentence
_MOST_NEIGHBOURS = 3
_PARAGRAPH = regex.lazy(r"\n[ \t]*+(?:\d++[→\t][ \t]*+)?\r?\n\s*+")  # a blank line, also in a numbered listing
_SENTENCE = regex.lazy(r"\n|(?<=[.!?。]) ")


class Passage(NamedTuple):
    id: str
    text: str


class Split(NamedTuple):
    fields: dict[str, Any]  # those that were cut, with markers
    screened: Screening  # of the event with those fields
    passages: tuple[Passage, ...]


def split(event: Event, redacted: int) -> Split | None:
    """The event apart from its passages. None if what it received is short, or it would be held even so."""
    withholder = _Withholder(event)
    fields: dict[str, Any] = {}
    if event.result and len(event.result) >= _LONG and authors.of_result(event) == "data":
        fields["result"] = documents.encoded(withholder.value(json.loads(event.result)))
    if event.outcome and len(event.outcome) >= _LONG:
        fields["outcome"] = withholder.value(event.outcome)
    if event.raw_text and len(event.raw_text) >= _LONG and authors.of_text(event) == "data":
        fields["raw_text"] = withholder.value(event.raw_text)
    if not 0 < len(withholder.passages) <= _MOST_PASSAGES:
        return None
    screened = screening.screen(event._replace(**fields), redacted)
    return None if screened.injection else Split(fields, screened, tuple(withholder.passages))


def as_event(passage: Passage, origin: Event) -> Event:
    """The passage as a held event. `origin` is the event that it was taken from, as that is stored."""
    return Event(
        id=passage.id,
        ts=origin.ts,
        recorded_at=origin.recorded_at,
        project=origin.project,
        agent=origin.agent,
        user=origin.user,
        episode=origin.episode,
        source=origin.source,
        actor="tool",
        raw_text=passage.text,
        causes=[origin.id],
        subjects=origin.subjects,
        admission=Admission.QUARANTINED,
        concerns=int(Concern.INJECTION | Concern.RELAYED),
    )


def origin_of(event: Event) -> str | None:
    """The id of the event from which this one was withheld, if it is a passage."""
    return event.causes[0] if event.id.startswith(ID_PREFIX) and event.causes else None


class _Withholder:
    def __init__(self, event: Event) -> None:
        self._identity = f"{event.content_key} {event.id}"  # the same in a replay
        self.passages: list[Passage] = []

    def value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: self.value(item) for name, item in value.items()}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        return self._text(value) if isinstance(value, str) and _offends(value) else value

    def _text(self, text: str) -> str:
        kept, done = [], 0
        while len(self.passages) <= _MOST_PASSAGES and (core := _next_core(text, done)):
            start, end = _widened(text, *core, earliest=done)
            id = f"{ID_PREFIX}{key(f'{self._identity} {len(self.passages)}'):016x}"
            self.passages.append(Passage(id, text[start:end].strip()))
            kept += [text[done:start], f"[a passage is held as {id}]"]
            done = end
        return "".join([*kept, text[done:]])


def _offends(text: str) -> bool:
    return injection.detect(text, "data") is not None


def _next_core(text: str, after: int) -> tuple[int, int] | None:
    """The first stretch that is an injection by itself, cut as short as it can be."""
    starts = range(after, len(text), _STEP)
    first = next((start for start in starts if _offends(text[start : start + _WINDOW])), None)
    if first is None:
        return None
    window = text[first : first + _WINDOW]
    end = bisect_left(range(len(window)), True, key=lambda cut: _offends(window[:cut]))
    start = bisect_left(range(1, end), True, key=lambda cut: not _offends(window[cut:end]))
    return first + start, first + end


def _widened(text: str, start: int, end: int, *, earliest: int) -> tuple[int, int]:
    """The stretch, out to the edges of its paragraph if they are near, and over neighbours that give orders too."""
    start, end = _paragraph_start(text, start, earliest), _paragraph_end(text, end)
    for _ in range(_MOST_NEIGHBOURS):
        gap = _PARAGRAPH.match(text, end)
        further = _paragraph_end(text, gap.end()) if gap else end
        if further == end or not (text.endswith(":", 0, end) or injection.gives_orders(text[end:further])):
            break
        end = further
    for _ in range(_MOST_NEIGHBOURS):
        gaps = [gap for gap in _PARAGRAPH.finditer(text, max(start - _BEFORE, earliest), start) if gap.end() == start]
        further = _paragraph_start(text, gaps[0].start(), earliest) if gaps else start
        if further == start or not injection.gives_orders(text[further:start]):
            break
        start = further
    return start, end


def _paragraph_start(text: str, position: int, earliest: int) -> int:
    near, far = max(position - _BEFORE, earliest), max(position - _BEFORE - _FURTHEST, earliest)
    breaks = list(_PARAGRAPH.finditer(text, near, position)) or list(_SENTENCE.finditer(text, far, near))
    return breaks[-1].end() if breaks else far


def _paragraph_end(text: str, position: int) -> int:
    near, far = position + _AFTER, min(position + _AFTER + _FURTHEST, len(text))
    boundary = _PARAGRAPH.search(text, position, near) or _SENTENCE.search(text, near, far)
    return boundary.start() if boundary else far
