"""What `forget`, `export` and `audit erasure` share: whom they mean, and how they tell what they have left."""

import shlex
from collections.abc import Iterator, Sequence
from typing import TypeVar

import typer
from msgspec.structs import replace

from deltacore_cli.commands.call import Call
from deltacore_cli.core import display
from deltacore_cli.core.errors import quote
from deltacore_cli.erasure.report import VERIFIED, Doubtful, ErasureReport, Findings, Omissions, UncertainEpisode

Result = TypeVar("Result", ErasureReport, Findings)

_MEANINGS_SHOWN = 20
_LONGEST_COMMAND = 2000  # characters


def user_named(call: Call, context: typer.Context) -> str | None:
    """A user who is only in the environment is a scope, and no request for all that is theirs."""
    source = context.get_parameter_source("user")
    return call.user if source and source.name == "COMMANDLINE" else None


def for_store(result: Result, store: str | None) -> Result:
    """The result, with commands that go to the same store as the one that was run."""
    finish_command = with_store(result.finish_command, store)
    return replace(result, finish_command=finish_command, doubtful=_in_store(result.doubtful, store))


def _in_store(doubtful: Sequence[Doubtful], store: str | None) -> list[Doubtful]:
    return [replace(meaning, command=with_store(meaning.command, store) or "") for meaning in doubtful]


def with_store(command: str | None, store: str | None) -> str | None:
    return f"{command} --store {shlex.quote(store)}" if command and store else command


def what_is_left(result: ErasureReport | Findings) -> Iterator[str]:
    if result.doubtful:
        yield "These are doubtful, and are kept. If one means the subject, the command under it shows it and asks."
        yield from _doubtful(result.doubtful)
    for residue in result.residue:
        yield f"left: {residue}"
    if isinstance(result, ErasureReport) and result.audit_result != VERIFIED and result.uncertain_episodes:
        yield from _uncertain(result.uncertain_episodes)
        yield "If they are not, leave them: `forget --mentions-only`, with the SUBJECT or --user, certifies the rest."
    if result.finish_command:
        yield f"To erase the subject's other events, run: {result.finish_command}"


def what_is_omitted(omissions: Omissions, store: str | None) -> Iterator[str]:
    if omissions.doubtful:
        yield "These are doubtful, and are left out. If one means the subject, the command under it exports it."
        yield from _doubtful(_in_store(omissions.doubtful, store))
    if omissions.uncertain_episodes:
        yield from _uncertain(omissions.uncertain_episodes)
        yield "They are left out. `export --episode ID` gives one that is."
    if omissions.held_events:
        yield f"Left out, as only the operator may read what is held: {display.count(omissions.held_events, 'event')}."


def _doubtful(doubtful: Sequence[Doubtful]) -> Iterator[str]:
    for meaning in doubtful[:_MEANINGS_SHOWN]:
        example = f": {display.brief(meaning.example, 80)}" if meaning.example else ""
        yield f"  {quote(meaning.spelling)}, {meaning.reason}, {meaning.count:,} in project {meaning.project}{example}"
        is_short = len(meaning.command) <= _LONGEST_COMMAND
        yield f"    {meaning.command}" if is_short else "    The command is long; see --json."
    if (more := len(doubtful) - _MEANINGS_SHOWN) > 0:
        yield f"  And {more:,} more; --json has them all."


def _uncertain(episodes: Sequence[UncertainEpisode]) -> Iterator[str]:
    yield "It is uncertain whether these are the subject's:"
    for uncertain in episodes:
        user = f" of user {quote(uncertain.user)}" if uncertain.user else ""
        example = f": {display.brief(uncertain.example, 80)}" if uncertain.example else ""
        yield f"  episode {quote(uncertain.episode)}{user}, {uncertain.count:,} in project {uncertain.project}{example}"
