"""What of an event gets vectors: all that was said, and the gist of a call. Keywords cover the whole of both.

Most of a transcript is files that were read and code that was written, which people look for by name. They ask in other
words about what was said and planned, what a call was for, and how it failed.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from deltacore_cli.core.settings import Embedding
from deltacore_cli.models import templates
from deltacore_cli.readers.tools import Effect, effect_of
from store_format.events import Event, plain, words


class Room(NamedTuple):
    """Characters, for each part of a call."""

    arguments: int
    result: int


_ROOMS = {
    Effect.PLANS: Room(3000, 3000),  # a plan, or a subagent's task and its report
    Effect.LOOKS: Room(200, 600),
    Effect.EDITS: Room(600, 100),
    Effect.ACTS: Room(400, 400),
}
_ERROR_ROOM = 900
_SHORT = 300  # a call of no more characters is taken as it is

_OUTER_FOLDERS = re.compile(r"(?<![\w/.:])/(?:[\w.@-]++/)+(?=[\w.@-]++/[\w.@-])")
# A stretch without the digits and signs of code and tables, in any script.
_PHRASE = re.compile(r"[^\x00-\x20!-@\[-`{-~](?:[^\x00-\x20!-&(-+\--@\[-`{-~]| (?! )){23,}+")
_LEAST_SPACES = 3


def texts(events: Sequence[Event], settings: Embedding) -> list[str]:
    """What to embed for each."""
    whole = templates.texts(events) if settings.share_templates else [event.passage for event in events]
    if settings.whole_calls:
        return whole
    return [of(event) if event.action else text for event, text in zip(events, whole, strict=True)]


def of(event: Event) -> str:
    """Its passage, unless it is a long call."""
    passage = event.passage
    if not event.action or len(passage) - len(event.raw_text or "") <= _SHORT:
        return passage
    effect = effect_of(event)
    room, result = _ROOMS[effect], plain(words(event.result) or "")
    if event.sign < 0:
        result = _ends(result, _ERROR_ROOM)
    elif effect == Effect.ACTS:
        result = _ends(result, room.result)
    else:
        result = _prose(result, room.result)
    arguments = _prose(plain(words(event.args) or ""), room.arguments)
    attempt = event._replace(action=f"{event.action} {arguments}", args=None, result=None)
    return f"{attempt.passage}\n{result}"


def _ends(text: str, room: int) -> str:
    """A program says first what it does, and last how that went."""
    text = _flat(text)
    return text if len(text) <= room else f"{text[: room * 2 // 3]} {text[-room // 3 :]}"


def _prose(text: str, room: int) -> str:
    """Its opening, and then only what reads as words, such as the comments of code."""
    if len(flat := _flat(text)) <= room:
        return flat
    phrases = (phrase.strip() for phrase in _PHRASE.findall(text, room // 4))
    worded = (phrase for phrase in phrases if phrase.count(" ") >= _LEAST_SPACES or not phrase.isascii())
    return ". ".join([flat[: room // 4], *dict.fromkeys(worded)])[:room]


def _flat(text: str) -> str:
    """On one line, and with only the last two names of each path."""
    return " ".join(_OUTER_FOLDERS.sub("", text).split())
