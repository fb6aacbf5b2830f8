"""An event as something that is tried: a call of a tool, a shell script, or plain words."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, pairwise

from deltacore_cli.core import regex
from deltacore_cli.readers import tools
from deltacore_cli.readers.shell import edits, names, programs, script
from deltacore_cli.readers.shell.script import Command
from deltacore_cli.readers.tools import Effect
from deltacore_cli.readers.transcripts import shells
from store_format.events import Event, plain

SHORT = 40  # characters; a longer value is content, and no condition
MOST_VALUES = 24

# What a script is for. A test or a try fails as a matter of course: that is how it answers.
LOOKS, SEARCHES, EDITS, TIDIES, RUNS = "looks", "searches", "edits", "tidies", "runs"
TESTS, TRIES = "tests", "tries"  # the second runs a file that was written in the same episode

_SCRIPTS = ("command", "cmd", "script")  # arguments that are the action itself, in any tool but an editor
_STATEMENTS = ("sql", "statement")
_PREAMBLE = regex.lazy(r"^(?:\s*(?:(?:cd|source) \S+ *(?:&&|;)|[A-Z_]+=\S* |sudo ))+")
_QUOTED = regex.lazy(r"""(?<=\s)(?:"[^"]* [^"]*"|'[^']* [^']*')""")
_ACCOUNT = regex.lazy(r"(?<=\S) (?:failed|succeeded|crashed|timed out)\b")
_WORD_CHARACTER = regex.lazy(r"\w")
_SCENERY = frozenset({"cd", "pushd", "popd", "echo", "printf", "export", "set", "source", ".", "sleep", "true", "for"})
_JOINING = frozenset({"a", "an", "the", "of", "to", "for", "in", "on", "with", "and"})
_MOST_WORDS, _MOST_COMMANDS = 24, 8


class Attempt:
    """`head` is its tool, or empty for plain words and scripts. With `as_script`, plain words are read as a script."""

    def __init__(self, event: Event, *, as_script: bool = False) -> None:
        self.event = event
        args = tools.arguments_of(event)
        self.path = tools.path_of(event)
        given = shells.command(event.action or "", args) or (None if self.path else _first_text(args, _SCRIPTS))
        self.script = plain(given or (as_script and event.raw_text) or "")
        statement = self.script or _first_text(args, _STATEMENTS)
        self.head = "" if statement else event.action or ""
        self.text = statement or plain(event.raw_text or "")
        self.args = {} if statement else args  # a shell's other arguments, such as a description, say nothing
        self.work = edits.work_of(self.script) if self.script else tools.work_of(event)
        self.entity = (event.entity or "")[:SHORT].casefold()
        self.values = list(islice(_short_leaves(self.args, ""), MOST_VALUES))
        self.named = [
            (label, name)
            for label, name in (("entity", event.entity), *self.values)
            if name and (label == "entity" or " " not in name)
        ]

    @cached_property
    def effect(self) -> Effect:
        if self.head:
            return Effect.EDITS if self.work.edits else tools.effect_of(self.event)
        if self.work.commands or not self.script:
            return Effect.ACTS
        return Effect.EDITS if self.work.edits else Effect.LOOKS

    @cached_property
    def commands(self) -> list[Command]:
        """Those that a person would say it runs: not the `cd` before a test, nor the `tail` after it."""
        if self.work.commands or self.work.edits:
            working = [command for command in self.work.commands if programs.works(command)]
            return (working or self.work.commands)[-_MOST_COMMANDS:]
        parsed = script.commands(self.script)
        unfed = [*parsed[:1], *(command for before, command in pairwise(parsed) if before.operator != "|")]
        return [command for command in unfed if command.program not in _SCENERY][-_MOST_COMMANDS:]

    @cached_property
    def role(self) -> str:
        """Of a script, as far as it says itself."""
        if not self.work.commands:
            if self.work.edits:
                return EDITS
            return SEARCHES if any(map(programs.asks, script.commands(self.script)[-1:])) else LOOKS
        if any(map(programs.checks, self.commands)):
            return TESTS
        return RUNS if programs.works(self.commands[-1]) else TIDIES

    @cached_property
    def job(self) -> str:
        """Equal for two runs of one thing, whatever is edited on the way and wherever the output goes."""
        if self.work.commands:
            return "\0".join((self.entity, self.commands[-1].program, *self.commands[-1].arguments))
        return self.script or self.event.attempt

    @cached_property
    def names(self) -> list[str]:
        """Of its commands, if any of them does more than look; or else of itself."""
        if self.work.commands:
            return list(map(names.name_of, self.commands))
        return [] if self.script else [self.head or " ".join(self.words[:2])]

    @cached_property
    def words(self) -> list[str]:
        if not self.script:
            return words(self.text)
        return _distinct([word for command in self.commands for word in _unquoted(command)])

    @property
    def steps(self) -> list[str]:
        """The names by which it counts as having been done. An edit has none: all work waits for one."""
        if self.effect in (Effect.EDITS, Effect.PLANS):
            return []
        if self.head:
            return [self.head]
        if self.script:
            return [names.name_of(command) for command in self.work.commands[-_MOST_COMMANDS:]]
        openings = (self.words[:size] for size in (1, 2, 3) if len(self.words) >= size)
        return [" ".join(opening) for opening in openings if opening[-1] not in _JOINING]


def words(text: str) -> list[str]:
    """The words that say what is done: without a leading `cd` or variable, quotations, or an account of how it went."""
    text = _QUOTED.sub(" ", _PREAMBLE.sub("", text[:2000]))
    return _distinct([word.strip("()[],.:;!?") for word in _ACCOUNT.split(text, 1)[0].split()])


def label_of(name: str) -> str:
    return name[:SHORT].replace("\x1f", " ")


def _distinct(given: Sequence[str]) -> list[str]:
    kept = (word for word in given if len(word) <= SHORT and _WORD_CHARACTER.search(word))
    folded = (word if word.startswith("-") else word.lower() for word in kept)  # `-d` is not `-D`
    return list(dict.fromkeys(folded))[:_MOST_WORDS]


def _unquoted(command: Command) -> list[str]:
    return [word for word in (command.program, *command.arguments) if len(word.split()) == 1]


def _first_text(args: dict[str, object], wanted: Sequence[str]) -> str | None:
    return next((text for name in wanted if isinstance(text := args.get(name), str)), None)


def _short_leaves(value: object, label: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _short_leaves(item, f"{label}.{label_of(name)}" if label else label_of(name))
    elif isinstance(value, list):
        for item in value:
            yield from _short_leaves(item, label)
    elif len(text := value if isinstance(value, str) else json.dumps(value)) <= SHORT:
        yield label, text
