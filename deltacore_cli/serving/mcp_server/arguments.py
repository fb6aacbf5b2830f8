"""The arguments that several tools take."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from deltacore_cli.core import repositories
from deltacore_cli.engine import DeltaCore
from deltacore_cli.readers import values
from store_format import checkouts

ROOM = 12_000  # characters, for all the texts of one answer
HERE, EVERYWHERE = ".", "*"


def about(description: str, **limits: Any) -> Any:
    return Field(description=description, **limits)


Action = Annotated[str | None, about("The name of the tool or action.")]
Args = Annotated[dict[str, Any] | None, about("The action's arguments.")]
Entity = Annotated[str | None, about("The thing concerned, such as a service, a file or an order.")]
Episode = Annotated[str | None, about("A name for the task. If absent, the one that is open.")]
Since = Annotated[str | None, about("Only from this time: an ISO date, a month, yesterday, or an age such as 7d.")]
Until = Annotated[str | None, about("Only up to this time.")]
Repo = Annotated[str, about("A repository's name or path, or * for all. If absent, the one that you work in.")]
Names = Annotated[
    list[str] | None, BeforeValidator(lambda value: values.tags(value) if isinstance(value, str) else value)
]


def repository(memory: DeltaCore, given: str | None) -> str | None:
    """A client that works in no repository may start the server anywhere, so a plain folder counts only if known."""
    if given != HERE:
        return None if given == EVERYWHERE else given
    folder = Path.cwd()
    return repositories.containing(str(folder)) if checkouts.around(folder) else memory.known_repo(folder)
