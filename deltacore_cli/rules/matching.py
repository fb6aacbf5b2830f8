"""Whether an operator's rule applies. All of an action is read. Keywords are plain text, so the time is linear."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from deltacore_cli.core import regex, seals
from deltacore_cli.rules import prohibitions, scripts
from deltacore_cli.rules.prohibitions import Meaning
from deltacore_cli.rules.rulebook import DENY, REQUIRE
from deltacore_cli.rules.scripts import Command
from store_format import terms
from store_format.events import Event, plain, words
from store_format.knowledge import Rule
from store_format.observations import decoded

_NEAR = 40  # words; on different lines and further apart, two words are not about the same act
_LONGEST_LABEL = 200  # characters
_MOST_OPTIONS = 16  # words between a program and its subcommand
_COMMANDS = ("command", "cmd", "sql", "statement", "script")  # arguments that are the action itself
_SQL = ("sql", "statement")
_ARGUMENT_LISTS = ("args", "argv", "arguments")
_CONTINUATION = regex.lazy(r"\\\r?\n")
# Programs that do not do what their first argument names.
_VIEWERS = frozenset("cat cd echo file grep head less ls man printf rg stat tail type wc which".split())  # noqa: SIM905


class _Place(NamedTuple):
    word: int
    line: int


class Wording:
    """An event's action, text, arguments and entity."""

    def __init__(self, event: Event) -> None:
        self._event = event
        self._action = (event.action or "").casefold()
        args = decoded(event.args or "")
        self._args: dict[str, object] = args if isinstance(args, dict) else {}
        self._listed = args if isinstance(args, list) else []
        said = " ".join(filter(None, (event.action, event.raw_text, words(event.args), event.entity)))
        self._said = _CONTINUATION.sub("", plain(said))
        self._analyse = cache(terms.analyser())

    def has(self, keyword: str) -> bool:
        """Whether it has the keyword as whole words. A single word counts in its other forms too."""
        if seals.is_sealed(keyword):
            return seals.fits(keyword, self._said)
        wanted = _folded(keyword)
        return _has_words(self._text, wanted) or any(term in self._places for term in self._forms(wanted))

    def says(self, meanings: Iterable[Meaning]) -> bool:
        """Whether it has all of them on one line, or near each other. Its name and short arguments are near all."""
        missing = [meaning for meaning in meanings if meaning.isdisjoint(self._labels)]
        mentions = sorted(
            (place, number)
            for number, meaning in enumerate(missing)
            for term in meaning
            for place in self._places.get(term, ())
        )
        latest: dict[int, _Place] = {}
        for place, number in mentions:
            latest[number] = place
            first = min(latest.values())
            if len(latest) == len(missing) and (first.line == place.line or place.word - first.word <= _NEAR):
                return True
        return not missing

    def does(self, action: str) -> bool:
        """Plain text does what its words say, and a script what any of its commands begins with."""
        if seals.is_sealed(action):
            return self.has(action)
        if self._action == action.casefold():
            return True
        if not (self._listed or any(self._args.get(name) for name in _COMMANDS)):
            return not self._action and self.has(action)
        wanted = _folded(action).split()
        if not all(map(self.has, wanted)):
            return False  # which spares the parsing of most scripts
        return any(self._runs(command, wanted) for command in self._commands)

    def _runs(self, command: Sequence[str], wanted: list[str]) -> bool:
        """Options may stand anywhere. The other words begin the command, or follow its program: `make deploy`."""
        options = [word for word in wanted[1:] if word.startswith("-")]
        name = " ".join(word for word in wanted if word not in options)
        for start in _starts(command, len(wanted) - len(options)):
            text = " ".join(start)
            if _has_words(_folded(text), name) or any(form in self._terms(text) for form in self._forms(name)):
                whole = _folded(" ".join(command))
                return all(_has_words(whole, option) for option in options)
        return False

    @cached_property
    def _commands(self) -> set[tuple[str, ...]]:
        commands = list(scripts.unwrapped(list(map(str, self._listed))))
        more = next((given for name in _ARGUMENT_LISTS if isinstance(given := self._args.get(name), list)), [])
        for name in _COMMANDS:
            commands += _commands_of(name, self._args.get(name), list(map(str, more)))
        return set(map(tuple, commands))

    @cached_property
    def _text(self) -> str:
        return _folded(self._said)

    @cached_property
    def _places(self) -> dict[str, list[_Place]]:
        """Where each term is."""
        places = defaultdict(list)
        tokens = ((line, token) for line, text in enumerate(self._said.split("\n")) for token in text.split())
        for word, (line, token) in enumerate(tokens):
            for term in self._analyse(token) or [token.strip("\"';").casefold()]:
                places[term].append(_Place(word, line))
            if token == "-f":
                places["forc"].append(_Place(word, line))  # the stem of "force"
        return places

    @cached_property
    def _labels(self) -> set[str]:
        short = (
            value
            for name, value in self._args.items()
            if name not in _COMMANDS and isinstance(value, str) and len(value) <= _LONGEST_LABEL
        )
        return self._terms(" ".join([self._event.action or "", self._event.entity or "", *short]))

    def _terms(self, text: str) -> set[str]:
        return {term for token in text.split() for term in self._analyse(token)}

    def _forms(self, wanted: str) -> list[str]:
        return self._analyse(wanted) if wanted.isalpha() and wanted.isascii() else []


def applies(rule: Rule, proposed: Wording, history: Sequence[Event]) -> bool:
    if rule.action and not proposed.does(rule.action):
        return False
    if rule.keywords and not any(map(proposed.has, rule.keywords)):
        return False
    if not (rule.action or rule.keywords) and not any(map(proposed.says, acts(rule))):
        return False
    if rule.type != REQUIRE or not rule.after:
        return True
    required_step = next((event for event in reversed(history) if _done(event, rule.after)), None)
    return required_step is None or required_step.sign < 0


def acts(rule: Rule) -> list[frozenset[Meaning]]:
    """What a sentence forbids. Any other, such as a stored one that would now be refused, needs all of its words."""
    if rule.type == DENY:
        try:
            return [act.meanings for act in prohibitions.read(rule.text).acts]
        except ValueError:
            pass
    telling = prohibitions.telling_terms(rule.text)
    return [frozenset(frozenset({term}) for term in telling)] if telling else []


def _done(event: Event, action: str) -> bool:
    only_said = event.actor and not (event.action or event.sign)
    return not only_said and Wording(event).does(action)


def _commands_of(name: str, given: object, arguments: list[str]) -> Iterator[Command]:
    if isinstance(given, str):
        if name in _SQL:
            yield from scripts.statements(given)
        else:
            yield from scripts.commands(f"{plain(given)} {shlex.join(arguments)}".replace("\r\n", "\n"))
    elif isinstance(given, list):
        items = list(map(str, given))
        yield from scripts.unwrapped(items + arguments)
        if items and " " in items[0]:  # then it lists lines, and not one command's words
            yield from scripts.commands("\n".join(items))


def _starts(command: Sequence[str], length: int) -> Iterator[list[str]]:
    """The ways in which a command begins: `git -C app push` begins `git push`, as `app` may be the option's value."""
    program = command[0]
    if scripts.program([program]) in _VIEWERS:
        yield list(command[:length])
        return
    yield [program]
    for position in range(1, min(len(command), _MOST_OPTIONS)):
        if command[position].startswith("-"):
            continue
        follows_option = command[position - 1].startswith("-") and "=" not in command[position - 1]
        # Quoted text is no subcommand.
        rest = [word for word in command[position : position + length] if " " not in word]
        yield [program, *rest]
        if not follows_option:
            return


def _folded(text: str) -> str:
    return " ".join(terms.fold(text).casefold().split())


def _has_words(text: str, wanted: str) -> bool:
    """Whether the text has `wanted` as whole words."""
    if wanted not in text:
        return False
    before = "(?<![a-z0-9])" if wanted[0].isascii() and wanted[0].isalnum() else ""
    after = "(?![a-z0-9])" if wanted[-1].isascii() and wanted[-1].isalnum() else ""
    return re.search(before + re.escape(wanted) + after, text) is not None
