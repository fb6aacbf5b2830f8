"""Log levels, under one name each."""

from deltacore_cli.core import regex

_SPELLINGS = {
    "debug": "debug dbg trace trc verbose vrb fine finer finest",
    "info": "info inf information informational notice note log default",
    "warning": "warning warn wrn",
    "error": "error err eror severe fail exception",
    "fatal": "fatal ftl critical crit alert emerg emergency panic dpanic",
}
_LEVELS = {spelling: level for level, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_SYSLOG = ("fatal", "fatal", "fatal", "error", "warning", "info", "info", "debug")
_PINO = {1: "debug", 2: "debug", 3: "info", 4: "warning", 5: "error", 6: "fatal"}  # by tens; Bunyan's too
_GOOGLE = {1: "debug", 2: "info", 3: "info", 4: "warning", 5: "error", 6: "fatal", 7: "fatal", 8: "fatal"}  # hundreds
_OFFSET = regex.lazy(r"[-+]\d+$")  # slog's ERROR+4

LETTERS = {"V": "debug", "D": "debug", "I": "info", "W": "warning", "E": "error", "F": "fatal"}
NAMES = tuple(_SPELLINGS)
FAILURES = ("error", "fatal")


def of_word(word: str) -> str | None:
    return _LEVELS.get(word.lower())


def of_priority(priority: int) -> str:
    """Syslog's, with or without its facility."""
    return _SYSLOG[priority % len(_SYSLOG)]


def of_value(value: object) -> str | None:
    """The level that a field gives, by name or by number."""
    text = str(value).strip()
    if not (text.isascii() and text.isdigit() and len(text) <= len("800")):
        return of_word(_OFFSET.sub("", text))
    if (number := int(text)) < len(_SYSLOG):
        return of_priority(number)
    return _PINO.get(number // 10) or _GOOGLE.get(number // 100)
