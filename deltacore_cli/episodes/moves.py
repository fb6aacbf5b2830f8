"""An event as a remedy sees it: what it ran, what it changed, and how it failed."""

from functools import cached_property

from deltacore_cli.core import display, regex
from deltacore_cli.episodes import errors, records
from deltacore_cli.episodes.errors import Error
from deltacore_cli.readers import tools
from deltacore_cli.readers.shell import programs, script
from deltacore_cli.readers.shell.edits import Work
from deltacore_cli.readers.shell.script import Command
from deltacore_cli.readers.tools import Effect
from store_format.events import Event
from store_format.terms import STOP_WORDS

_NAME = regex.lazy(r"[^\W\d]\w{2,}+")
_AS_CODE = regex.lazy(r"['\"`][^'\"`\s]++['\"`]|\b\w*?(?:[a-z][A-Z]|_|\w\.\w)[\w.]*+")
_JOINT = regex.lazy(r"_|(?<=[a-z])(?=[A-Z])")
_FEW_NAMES = 3
_SETTING = ("cd", "export", "source", ".")
_SHOWN = 240  # characters
_LONGEST_SCRIPT = 1000  # characters
_READ = 20_000  # characters
# Errors, code and commands all have these, so they tie nothing together.
_COMMON = STOP_WORDS | frozenset(
    """error errors err failed fail fails failure not cannot found such file files directory line test tests expected
    want got return returns returned value type func def class self import const var let nil none null true false string
    int name named use used call object attribute module command run new get set but only all one must exit code status
    invalid undefined defined missing unknown assert""".split()  # noqa: SIM905
)


def names_in(text: str) -> set[str]:
    """The words and identifiers by which two texts may be about one thing."""
    return set(_NAME.findall(text[:_READ].casefold())) - _COMMON


def words_in(text: str) -> set[str]:
    """Those, with each identifier taken apart."""
    return names_in(_JOINT.sub(" ", text))


def names_of(error: Error) -> set[str]:
    diagnostic = error.diagnostic
    return names_in(" ".join([diagnostic.message, diagnostic.rule, *diagnostic.causes]))


def code_names_of(error: Error) -> set[str]:
    """Those to look for in code. Of a long message, only the words that are written as code."""
    if len(names := names_of(error)) <= _FEW_NAMES:
        return names
    diagnostic = error.diagnostic
    return names_in(" ".join([diagnostic.rule, *_AS_CODE.findall(" ".join([diagnostic.message, *diagnostic.causes]))]))


class Move:
    def __init__(self, row: int, event: Event) -> None:
        self.row = row
        self.event = event

    @cached_property
    def errors(self) -> list[Error]:
        return errors.of_event(self.event)

    @cached_property
    def effect(self) -> Effect:
        return tools.effect_of(self.event)

    @cached_property
    def script(self) -> str | None:
        return tools.script_of(self.event)

    @property
    def tried(self) -> str:
        """Its script or its text, on one line."""
        return display.brief(self.event.text if self.script is None else script.as_run(self.script), _SHOWN)

    @cached_property
    def as_run(self) -> str:
        """For a remedy, which may be run again. Part of a script may do harm, so it is given whole or not at all."""
        if self.script is None:
            return display.brief(self.event.text, _SHOWN)
        return script.as_run(self.script) if self.is_quotable else records.too_long(self.event.id)

    @property
    def is_quotable(self) -> bool:
        return len(self.script or "") <= _LONGEST_SCRIPT

    @cached_property
    def work(self) -> Work:
        return tools.work_of(self.event)

    @cached_property
    def checks(self) -> list[Command]:
        """Its tests, builds and linters."""
        return [command for command in self.work.commands if programs.checks(command) and not programs.mends(command)]

    @cached_property
    def settings(self) -> set[str]:
        """The variables, folders and environments that its script sets for its commands."""
        return self.entered | {word for command in script.commands(self.script or "") for word in command.variables}

    @cached_property
    def entered(self) -> set[str]:
        """Those of its settings that a shell keeps for the next call."""
        commands = script.commands(self.script or "")
        return {word for command in commands if command.program in _SETTING for word in command.arguments}

    @property
    def only_sets(self) -> bool:
        return bool(self.entered) and all(command.program in _SETTING for command in script.commands(self.script or ""))

    @cached_property
    def folder(self) -> str:
        """The first that its script changes to, if any."""
        changes = (command for command in script.commands(self.script or "") if command.program == "cd")
        return next((word for command in changes for word in command.arguments[-1:]), "")

    @property
    def failed(self) -> bool:
        return self.event.sign < 0

    @property
    def passed(self) -> bool:
        return self.event.sign > 0

    @property
    def is_remark(self) -> bool:
        """Whether it is only something that somebody said."""
        return bool(self.event.actor) and not (self.event.action or self.event.sign)

    @property
    def is_request(self) -> bool:
        return self.is_remark and self.event.actor == "user"

    @property
    def is_slip(self) -> bool:
        """Whether its failure would only mean that an agent mishandled its own tools, or guessed at a file."""
        is_glance = self.effect == Effect.LOOKS and (self.script is not None or tools.path_of(self.event))
        return bool(is_glance) or self.effect in (Effect.EDITS, Effect.PLANS)

    def has(self, error: Error) -> bool:
        return any(map(error.is_same, self.errors))
