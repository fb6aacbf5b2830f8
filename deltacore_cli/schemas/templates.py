"""An event with its variable parts masked. The result is stored, so a change raises `segment_features.VERSION`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, reduce
from typing import NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.readers.logs import gist
from deltacore_cli.schemas.opposites import is_polar
from store_format.events import Event, plain, words
from store_format.hashing import key
from store_format.observations import decoded
from store_format.terms import UNSPACED

SLOT = "<*>"
MAX_TOKENS = 48

_MAX_CHARACTERS = 2000
_SHORT_ARGUMENT = 12  # words; a longer argument is content, and is masked whole
_NAMED_ARGUMENTS = 2  # a call that has more is known by its tool: a list of their names says nothing
_COMMANDS = frozenset({"command", "cmd", "sql", "statement", "script"})  # arguments that are the action itself
_PIECE = regex.lazy(rf"(=?)([^\s=,;()\[\]{{}}<>\"'`|\u3000-\u303f\uff00-\uff20{UNSPACED}]+)")
_VARIABLE = regex.lazy(r".*\d|.*[/\\@].|.+\.\w+\.\w|[\w-]+\.[a-z]{1,4}$|[a-f]{12,}$")
_CALENDAR = frozenset("Mon Tue Wed Thu Fri Sat Sun Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec UTC GMT".split())  # noqa: SIM905
_UNIT = regex.lazy(r"(?:[KMGT]i?B|B|bytes?|ms|s|secs?|seconds?|mins?|minutes?|hours?|days?)\W*$")
_EMPTY = regex.lazy(r"(?:\(\)|\[\]|\{\}|''|\"\")[,.:;]?")  # where a value is lacking
_LETTER = regex.lazy(r"[^\W_]")
_CAUSE = regex.lazy(r"^\W*(?:E +)?(?:[\w.]*(?:Error|Exception)\b|error\b|fatal\b|FAILED\b)")
_VERDICT = regex.lazy(r"(?:fail(?:ed|ure)?|error|fatal)\b[\s:,.-]*(?:with\s+)?", re.IGNORECASE)


class Token(NamedTuple):
    masked: str  # by which templates are compared
    named: str  # as it is shown where events differ in it
    constant: str | None  # as it is shown while they do not

    @property
    def shown(self) -> str:
        return self.constant or self.named


Template = Sequence[Token]


def of_event(event: Event) -> Template:
    args = decoded(event.args or "")
    args = args if isinstance(args, dict) else {}
    if event.raw_text:
        text = event.raw_text
        if not (event.actor or event.action):  # it may be of a log
            if trace := gist.of_trace(text):
                named, _, frame = trace.rpartition(" at ")  # by its exception, or else by a message, which may vary
                return [*_tokens(named, {}), _word(f"at {frame}")] if " " in named else [_word(trace)]
            text = gist.message(text)
        given = {str(value): name for name, value in args.items() if type(value) in (str, int, float)}
        return _tokens(text, ({event.entity: "entity"} if event.entity else {}) | given)
    tokens = [_word(word) for word in (event.action or "").split()] if args else _tokens(event.text, {})
    is_brief = len(args.keys() - _COMMANDS) <= _NAMED_ARGUMENTS
    for name, value in args.items():
        if isinstance(value, str) and 0 < len(value.split()) <= _SHORT_ARGUMENT and name in _COMMANDS:
            tokens += _tokens(value, {})
        elif is_brief or name in _COMMANDS:
            short = type(value) in (str, int, float, bool) and len(str(value)) <= 40
            tokens.append(Token(f"{name}={SLOT}", f"<{name}>", f"{name}={value}" if short else None))
    return tokens[:MAX_TOKENS]


def of_error(event: Event) -> Template:
    """What a failed event says went wrong, if it says more than that it failed."""
    for said in (event.outcome, words(event.result)):
        lines = plain(said or "")[-_MAX_CHARACTERS * 10 :].strip().splitlines() or [""]
        # Output may open with a banner or a traceback, and come to the cause only later.
        line = next((line for line in lines if _CAUSE.search(line[:300])), lines[0]).strip()
        verdict = _VERDICT.match(line)
        if cause := line[verdict.end() if verdict else 0 :]:
            return _tokens(cause, {event.entity: "entity"} if event.entity else {})[:16]
    return [_word(word) for word in f"exit code {event.exit_code}".split()] if event.exit_code else []


def merged(templates: Iterable[Template]) -> Template:
    """What templates of one length have in common. Neither their order nor their grouping matters."""
    return [reduce(common, tokens) for tokens in zip(*templates, strict=True)]


def shown(template: Template) -> str:
    return " ".join(token.shown for token in template)


def is_slot(masked: str) -> bool:
    return SLOT in masked and not _LETTER.search(masked)


def common(one: Token, other: Token) -> Token:
    if one == other or (one.constant is None and (one.masked, one.named) == (other.masked, other.named)):
        return one
    return Token(
        one.masked if one.masked == other.masked else SLOT,
        one.named if one.named == other.named else SLOT,
        one.constant if one.constant == other.constant else None,
    )


def _word(word: str) -> Token:
    return Token(word, word, word)


def _tokens(text: str, names: Mapping[str, str]) -> list[Token]:
    """`names` are of the values that the event's fields show to be variable."""
    tokens: list[Token] = []
    after_slot = False
    for word in plain(text[:_MAX_CHARACTERS]).split():
        token, slot = _masked(word)
        if names and (bare := word.strip("\"'`()[],.:;")) in names and tokens and not is_polar(bare):
            token, slot = Token(SLOT, word.replace(bare, f"<{names[bare]}>"), word), False
        if after_slot and (slot or _UNIT.match(word)):
            # A list of any length, a date, or a number with its unit is one slot.
            tokens[-1] = Token(SLOT, SLOT, f"{tokens[-1].constant} {word}")
        else:
            tokens.append(token)
            after_slot = slot
    if len(tokens) > MAX_TOKENS:
        tokens[MAX_TOKENS - 1 :] = [Token(f"{key(' '.join(token.masked for token in tokens)):x}", "…", "…")]
    return tokens


@lru_cache(maxsize=1 << 16)
def _masked(word: str) -> tuple[Token, bool]:
    """The token, and whether it is nothing but a slot."""
    if _EMPTY.fullmatch(word):
        return Token(SLOT, word[0] + SLOT + word[1:], word), True
    named = _PIECE.sub(lambda match: match[1] + _piece(match[2], assigned=bool(match[1])), word)
    return Token(SLOT if is_slot(named) else named, named, word), is_slot(named)


def _piece(piece: str, *, assigned: bool) -> str:
    core = piece.rstrip(".:!?")
    label, _, value = core.partition(":")
    if label.isalpha() and value and not value.startswith(("//", "\\")):
        return f"{label}:{_piece(piece[len(label) + 1 :], assigned=False)}"
    flag = core.lower() in ("true", "false")
    if core in _CALENDAR or _VARIABLE.match(core[:200]) or (assigned and core and (flag or not is_polar(core))):
        return SLOT + piece[len(core) :]
    return piece
