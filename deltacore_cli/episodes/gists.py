"""What of an event gets vectors: all that was said, and the gist of a call. Keywords cover the whole of both.

Most of a transcript is files that were read and code that was written, which people look for by name. They ask in other
words about what was said and planned, what a call was for, and how it failed.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.core.settings import Embedding
from deltacore_cli.models import templates
from deltacore_cli.readers.shell.outcome import OK
from deltacore_cli.readers.tools import Effect, effect_of
from store_format import terms
from store_format.events import Event, plain, words


class Room(NamedTuple):
    """Words, for each part of a call."""

    arguments: int
    result: int


_ROOMS = {
    Effect.PLANS: Room(50, 300),  # a plan, or a subagent's task and its report
    Effect.LOOKS: Room(16, 24),
    Effect.EDITS: Room(36, 0),
    Effect.ACTS: Room(28, 20),
}
_ERROR_ROOM = 70
_PLAN_ROOM, _LEAST_PLAN = 400, 1500  # words, for an argument of so many characters: a plan that is written out
_SHORT = 300  # a call of no more characters keeps all of its words

_OUTER_FOLDERS = regex.lazy(r"(?<![\w/.:])/(?:[\w.@-]++/)+(?=[\w.@-]++/[\w.@-])")
# A stretch without the digits and signs of code and tables, in any script.
_PHRASE = regex.lazy(r"[^\x00-\x20!-@\[-`{-~](?:[^\x00-\x20!-&(-+\--@\[-`{-~]| (?! )){23,}+")
_LEAST_SPACES = 3
_MARKUP = regex.lazy(r"\*\*|`++|(?<!\S)(?:#++|\|)(?!\S)|[-|:=]{4,}+|[\u2500-\u257f]++")
_READ = 40  # characters that are read for each word that there is room for
_HUMP = regex.lazy("(?<=[a-z])(?=[A-Z])")
# Each sign costs the model as much as a word, and a hash as much as a sentence. Keywords find those.
_HASH = regex.lazy(r"\b(?=[a-f]*\d)[\da-f]{6,}\b")
# A word, or a few characters of a script without spaces.
_NOT_A_LETTER = r"\x00-@\[-`{-\xbf\u2000-\u303f" + terms.UNSPACED  # vowel signs are letters here, though not to \w
_WORD = regex.lazy(rf"[{terms.UNSPACED}]{{1,3}}|[^\W\d_{terms.UNSPACED}][^{_NOT_A_LETTER}]{{1,24}}")


def texts(events: Sequence[Event], settings: Embedding) -> list[str]:
    """What to embed for each."""
    lines = [event for event in events if not (event.action or event.actor)]
    of_lines = iter(templates.texts(lines) if settings.share_templates else [line.passage for line in lines])
    of_others = attrgetter("passage") if settings.whole_calls else of
    return [of_others(event) if event.action or event.actor else next(of_lines) for event in events]


def of(event: Event) -> str:
    """Its passage, less what says nothing; or of a long call, its gist."""
    passage = event.passage
    if not event.action:
        return _MARKUP.sub(" ", passage) if event.actor and len(passage) > _SHORT else passage
    if len(passage) - len(event.raw_text or "") <= _SHORT:
        return _OUTER_FOLDERS.sub("", passage)
    effect, given = effect_of(event), [plain(value) for value in _values(json.loads(event.args or "null"))]
    room, result = _ROOMS[effect], plain(words(event.result) or "")
    if effect == Effect.PLANS and any(len(value) >= _LEAST_PLAN for value in given):
        room = room._replace(arguments=_PLAN_ROOM)
    if effect != Effect.PLANS:  # what names the call is short, and what it writes is long
        given.sort(key=lambda value: len(value) > _SHORT)
    arguments = _prose("\n".join(given), room.arguments)
    if event.sign < 0:
        told = _ends(result, _ERROR_ROOM)
    elif effect == Effect.ACTS:
        told = _ends(result, room.result)
    else:
        told = _prose(result, room.result)
    outcome = None if event.outcome == OK else event.outcome  # most calls would share the word
    attempt = event._replace(action=" ".join([event.action, *arguments]), args=None, outcome=outcome, result=None)
    return f"{attempt.passage}\n{' '.join(told)}"


def _values(document: object) -> Iterator[str]:
    """Its strings. The names of a tool's arguments are the same in every call."""
    if isinstance(document, str):
        yield document
    elif isinstance(document, dict | list):
        for item in document.values() if isinstance(document, dict) else document:
            yield from _values(item)


def _ends(text: str, room: int) -> list[str]:
    """A program says first what it does, and last how that went."""
    read = _READ * room
    said = _distinct(_words(text if len(text) <= 2 * read else f"{text[:read]} {text[-read:]}"))
    return said if len(said) <= room else said[: room * 2 // 3] + said[-room // 3 :]


def _prose(text: str, room: int) -> list[str]:
    """Its opening, and then first what reads as sentences, such as the comments of code."""
    opening = _distinct(_words(text[: _READ * room]))
    if len(opening) <= room and len(text) <= _READ * room:
        return opening
    phrases = (phrase[0].strip() for phrase in _PHRASE.finditer(text))
    worded = (phrase for phrase in phrases if phrase.count(" ") >= _LEAST_SPACES or not phrase.isascii())
    return _distinct([*opening[: room // 4], *_words(". ".join(islice(worded, room))), *opening])[:room]


def _words(text: str) -> list[str]:
    """Those of identifiers too, and of each path only the last two names."""
    return _WORD.findall(_HUMP.sub(" ", _HASH.sub("", _OUTER_FOLDERS.sub("", text))))


def _distinct(said: Iterable[str]) -> list[str]:
    first: dict[str, str] = {}
    for word in said:
        first.setdefault(word.lower(), word)
    return list(first.values())
