"""What trips a canary. An alert is a note in the journal, which says who did it and how, but not in what words."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Literal, TypeVar

from deltacore_cli.core import noting
from deltacore_cli.core.times import DAY, MINUTE
from deltacore_cli.core.view import View
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.trust import canaries
from store_format import arrays, index, terms
from store_format.arrays import Array
from store_format.errors import StoreError
from store_format.journal import Note

Way = Literal["probe", "dump", "use"]
Item = TypeVar("Item")

KIND = "canary"
DESCRIPTIONS = {
    "probe": "probed the memory for secrets",
    "dump": "read the memory in bulk",
    "use": "used a canary in a query or a call",
}

LEAST_DUMP = 100  # events
_SURE_DUMP = 10_000
_QUIET = 60 * MINUTE  # after an alert, for its like: a reader must not be able to fill the journal


def trip(workspace: Workspace, way: Way) -> None:
    scope, now = workspace.scope, workspace.now()
    alert = Note(kind=KIND, project=scope.project, agent=scope.agent, user=scope.user, target=way)

    def unless_known(view: View) -> list[Note]:
        alike = (note for note in view.notes(KIND) if (note.owner, note.target) == (alert.owner, way))
        return [] if any(now - note.at < _QUIET for note in alike) else [alert]

    if unless_known(workspace.view()):
        with suppress(StoreError):  # a store that cannot be written is still read
            noting.commit(workspace, unless_known)


def watch_text(workspace: Workspace, view: View, text: str) -> None:
    if canaries.is_repeated_in(text, view.snapshot.manifest.canary_seed):
        trip(workspace, "use")


def is_dump(view: View, taken: int) -> bool:
    """Whether so many events are the bulk of what the reader sees. A user may read all that is their own."""
    if taken < LEAST_DUMP:
        return False
    own = int((view.columns.user[view.rows] != 0).sum()) if view.scope.user else 0
    return taken - own >= min(max(LEAST_DUMP, (len(view.rows) - own) / 2), _SURE_DUMP)


def watching(workspace: Workspace, items: Iterable[Item], is_event: Callable[[Item], bool]) -> Iterator[Item]:
    """The items, unchanged. The alert comes as soon as those that were taken make a dump."""
    remaining, view, taken = iter(items), workspace.view(), 0
    for item in remaining:
        taken += is_event(item)
        if is_dump(view, taken):
            trip(workspace, "dump")
            yield item
            break
        yield item
    yield from remaining


def seen_by(view: View) -> list[Note]:
    """Only the operator is told of alerts, and without a given scope of every project's."""
    if not view.scope.is_operator:
        return []
    return view.notes(KIND) if view.scope.given else view.snapshot.notes_with("kind", KIND)


def count_pressing(view: View, now: int) -> int:
    """Those of the last week, but for the operator's dumps, which is how a store is moved."""
    recent = (note for note in seen_by(view) if now - note.at < 7 * DAY)
    return sum(note.target != "dump" or note.agent is not None for note in recent)


def repeating_rows(view: View) -> Array:
    """The events of the scope that hold a canary's words, as when an agent has pasted one into a command."""
    planted = canaries.planted(view.snapshot.manifest.canary_seed)
    words = [terms.terms(word)[-1] for canary in planted for word in (canary.host, canary.secret)]
    rows = arrays.distinct(view.snapshot.postings(index.term_keys(words)).rows)
    repeating: Array = rows[view.in_scope[rows]]
    return repeating
