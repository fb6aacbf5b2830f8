"""A line of a log as its header, which says when, where and how gravely, and its message."""

from typing import NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.readers.logs import levels, stamps
from deltacore_cli.readers.logs.stamps import Stamp
from store_format.events import plain

_PRIORITY = regex.lazy(r"<(\d{1,3})>")
_CLOSING = regex.lazy(r"[\])\"]?:?")
_FIELD = regex.lazy(r"[\s|,]*+(\[(?:[^\[\]]|\[[^\[\]]*+\])*+\]:?|[^\s|]++)")
# ERROR, [error], [core:error], level=error, production.ERROR:, ERROR:root: and ERROR[0001]
_LEVEL = regex.lazy(
    r"(?:\w++\.(?=[A-Z]++:))?(?P<capitals>[A-Z]{3,9})(?:[-+]\d|[:\[\],].*)?"
    r"|[\[<(]\s*+(?:\w*+:)?(?P<bracketed>[A-Za-z]++)\s*+[\]>)]:?"
    r"|(?:level|lvl|severity)=\"?(?P<assigned>[A-Za-z]++)\S*+"
)
_OPENING_LEVEL = regex.lazy(r"\s*+([A-Za-z]++)(?:\[\w++\])?(?::\s|\t|\s\s)")  # "error: ", as tools write it
_OF_SYSLOG = regex.lazy(r" ++\S++(?: ++\S++){1,2}?(?<=:)(?: |$)| ++\S++ ")  # a host, and as a rule a program
_OF_JOURNAL = regex.lazy(r" \S++ (?:[^\s\[]++\[\d++\]|kernel):(?: |$)")  # after other times, only these are sure
_OF_KUBERNETES = regex.lazy(r" std(?:out|err) [FP](?: |$)")
_OF_COMPOSE = regex.lazy(r"[\w.-]++(?<=\d) ++\|(?: |$)")  # a container's name, before each of its lines
_SERVER_ERROR = regex.lazy(r'\] "[^"]*+" 5\d\d ')  # after the time of a request
# A thread, a process or a logger.
_PLACE = regex.lazy(r"\[.*\]:?|[-:]++|\d++|\S+\]|[A-Za-z_][\w$-]*+(?:[.:/][\w$<>-]++)++:?")
_MOST_FIELDS, _MOST_NAMES = 8, 2  # before a level; a name is a plain word, such as a logger's
_REACH = 400  # characters


class Line(NamedTuple):
    stamp: Stamp | None
    level: str | None
    message: str  # with its indentation


def split(line: str) -> Line:
    text = plain(line)
    text = text.removeprefix(container_of(text))
    stamp = stamps.find(text)
    if stamp and (relay := _OF_KUBERNETES.match(text, stamp.end)):
        own = text[relay.end() :]
        return _split_own(own, stamps.find(own))._replace(stamp=stamp)
    return _split_own(text, stamp)


def container_of(line: str) -> str:
    """What `docker compose logs` has put before it, if anything."""
    return prefix[0] if (prefix := _OF_COMPOSE.match(plain(line), 0, _REACH)) else ""


def _split_own(text: str, stamp: Stamp | None) -> Line:
    """As the program itself, or syslog, wrote it."""
    level, start = _level_before(text, stamp), stamp.end if stamp else 0
    if stamp and (closing := _CLOSING.match(text, start)):
        start = closing.end()
    if level is None and (found := _level_field(text, start, _MOST_NAMES if stamp else 0)):
        level, start = found
    if level:
        start = _after_places(text, start)
    elif stamp:
        header = (_OF_SYSLOG if stamp.is_of_syslog else _OF_JOURNAL).match(text, start)
        start = header.end() if header else start + text.startswith(" ", start)
    message = text[start:]
    if level is None and (opening := _OPENING_LEVEL.match(message)):
        level = _sure_level(opening[1])
    if level is None and stamp and _SERVER_ERROR.match(text, stamp.end):
        level = "error"
    return Line(stamp, level, message)


def _sure_level(word: str) -> str | None:
    """Some names of levels are everyday words too."""
    return None if word.lower() in ("note", "log", "default", "fine", "alert", "trace") else levels.of_word(word)


def _level_before(text: str, stamp: Stamp | None) -> str | None:
    if priority := _PRIORITY.match(text):
        return levels.of_priority(int(priority[1]))
    if stamp and stamp.letter:
        return levels.LETTERS[stamp.letter]
    found = stamp and _level_field(text[: stamp.start], 0, _MOST_NAMES)
    return found[0] if found else None


def _level_field(text: str, start: int, most_names: int) -> tuple[str, int] | None:
    """The first field that is a level, and where it ends."""
    names, after_number = 0, False
    for _ in range(_MOST_FIELDS):
        if not (field := _FIELD.match(text, start, start + _REACH)):
            break
        word, start = field[1], field.end()
        if (named := _LEVEL.fullmatch(word)) and (level := levels.of_word(named[named.lastgroup or ""])):
            return level, start
        if after_number and most_names and word in levels.LETTERS:
            return levels.LETTERS[word], start
        names += word.isalpha()
        after_number = word.isdigit()
        if names > most_names or not (most_names or word.startswith("[")):
            break
    return None


def _after_places(text: str, start: int) -> int:
    """Threads, processes and loggers may follow the level. A colon or a dash after one of them ends the header."""
    is_after_place = False
    while field := _FIELD.match(text, start, start + _REACH):
        word = field[1]
        if not _PLACE.fullmatch(word) or (word.isdigit() and not _is_place_next(text, field.end())):
            break
        start = field.end()
        if word.endswith(":") or (word == "-" and is_after_place):
            break
        is_after_place = word != "-"
    return start + text.startswith((" ", "\t"), start)


def _is_place_next(text: str, start: int) -> bool:
    return bool((field := _FIELD.match(text, start, start + _REACH)) and _PLACE.fullmatch(field[1]))
