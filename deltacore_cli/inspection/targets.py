"""The target of an erasure or an access request, with the short ids that tables show spelled out."""

from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from deltacore_cli.core import references
from deltacore_cli.core.errors import DamagedStoreError, UsageError, quote
from deltacore_cli.core.view import View
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.episodes import names
from deltacore_cli.erasure import belongings
from deltacore_cli.erasure.target import Target
from deltacore_cli.inspection import prefixes

_TYPED = 20  # ids; more are a program's, which has them whole, and each unknown one costs a search


def spelled_out(workspace: Workspace, target: Target) -> Target:
    if not 0 < len(target.ids) + len(target.episodes) <= _TYPED:
        return target
    view = workspace.within(target.scope).view()
    snapshot, reach = view.snapshot, target.reach(view.snapshot)
    projects = [target.project] if target.project else belongings.projects_in(snapshot, reach)

    def whole(given: str, meant: Callable[[View, str], str]) -> str:
        try:
            longer = meant(view, given)
        except UsageError as ambiguity:
            workspace.warn(f"{quote(given)} was not taken for a prefix: {ambiguity}")
            return given
        if longer == given or prefixes.is_unmistakable(given, longer):
            return longer
        workspace.warn(f"{quote(given)} is too like a whole id to stand for {quote(longer)}; give that, if it is meant")
        return given

    def is_an_id(id: str) -> bool:
        return any(reach[references.rows_by_id(snapshot, project, [id])].any() for project in projects)

    def is_an_episode(name: str) -> bool:
        return bool((reach & snapshot.columns.episode.names(name)).any())

    with suppress(DamagedStoreError):  # which the erasure reports, and which must not stop it
        return replace(
            target,
            ids=frozenset(id if is_an_id(id) else whole(id, prefixes.meant) for id in target.ids),
            episodes=frozenset(name if is_an_episode(name) else whole(name, names.meant) for name in target.episodes),
        )
    return target
