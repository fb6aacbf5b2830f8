"""Whether a step that a user wants done first, such as "run the formatter", has been done since the last edit."""

import re
from collections.abc import Iterator, Sequence

from deltacore_cli.core import regex
from deltacore_cli.readers.shell.outcome import NOT_RUN
from deltacore_cli.rules.deeds import Call, Deed
from deltacore_cli.rules.speech.vocabulary import topic
from store_format.events import Event

# By a word for the step, the commands that may be it.
_STEPS = {
    "format": r"fmt|format|prettier|black|isort|biome|rubocop|spotless|gofumpt|goimports|yapf|autopep8|--fix",
    "lint": r"lint|ruff|flake8|clippy|vet|rubocop|biome|shellcheck|mypy",
    "test": r"test|spec|jest|mocha|tox|nox|phpunit|playwright|cypress",
    "typecheck": r"type|mypy|pyright|tsc",
    "build": r"build|compile|tsc|^c?make|^ninja|package|assemble",
}
_ALL_IN_ONE = r"pre-?commit|lefthook|^(?:make|just)$|^(?!ruff|cargo|npm ci)\S+ (?:run )?(?:check|ci|verify|all)\b"
_COMMAND = regex.lazy(r"(?:run(?:ning)?|use) (?!(?:the|an?|all|your|our|some|any) )|.*`", re.IGNORECASE)
_RUNNING = regex.lazy(r"run|use|format|lint|test|type|build|make|`|(?:the |all )*tests", re.IGNORECASE)  # not "write"
_PROSE = (".md", ".txt", ".rst")


def is_missing(step: str, deed: Deed, call: Call, history: Sequence[Event]) -> bool:
    """False for a step that could not be told if it were done, such as "think it over"."""
    wanted = topic(step)
    patterns = [pattern for word, pattern in _STEPS.items() if word in wanted]
    earlier = (*call.deeds[: call.deeds.index(deed)], *_since_last_edit(history))
    if patterns and _RUNNING.match(step):
        usual = re.compile("|".join([*patterns, _ALL_IN_ONE]))
        return not any(usual.search(done.line) for done in earlier if not (done.looks or "git" in done.head))
    return bool(_COMMAND.match(step)) and not any(wanted <= done.terms for done in earlier)


def _since_last_edit(history: Sequence[Event]) -> Iterator[Deed]:
    for event in reversed(history):
        if event.outcome == NOT_RUN or (event.actor and not event.action):
            continue
        earlier = Call(event)
        yield from earlier.deeds
        if event.sign >= 0 and any(not edit.path.endswith(_PROSE) for edit in earlier.edits):
            return
