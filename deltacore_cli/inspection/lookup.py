"""Looking memories up by name, not by likeness."""

from deltacore_cli.beliefs import beliefs
from deltacore_cli.core import documents
from deltacore_cli.core.documents import Document
from deltacore_cli.core.errors import NotFoundError, quote
from deltacore_cli.core.view import View, unknown
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.episodes import deltas
from deltacore_cli.recall import memories
from deltacore_cli.recall import rules as rule_memories
from deltacore_cli.recall.packet import Memory
from deltacore_cli.rules import rulebook
from deltacore_cli.schemas.catalogue import Catalogue, Entry
from deltacore_cli.trust import security
from store_format import arrays


def show(workspace: Workspace, id: str) -> Document:
    view = workspace.view()
    if (row := view.find(id)) is not None:
        return _event(workspace, view, row)
    if entry := view.derived(Catalogue).find(id):
        return described(workspace, [entry], all_events=True)[0].to_dict()
    if rule := rulebook.find(view, id):
        return rule_memories.described(view, [rule])[0].to_dict()
    if id.startswith("belief:"):
        return believed(workspace, id.removeprefix("belief:"), None, history=True)[0].to_dict()
    if workspace.scope.is_operator:  # who may want to know why an event was withdrawn
        view = workspace.view(tainted=True)
        if (row := view.find(id)) is not None:
            return _event(workspace, view, row)
    raise unknown(id)


def _event(workspace: Workspace, view: View, row: int) -> Document:
    event = view.snapshot.event(row)
    delta = deltas.delta(view, row, event, workspace.now(), workspace.settings)
    return documents.from_event(event) | {"delta": delta, "trust": security.trust_of(view, row, event)}


def schemas(workspace: Workspace, limit: int | None, *, synthetic: bool, all_events: bool) -> list[Memory]:
    entries = workspace.view().derived(Catalogue).ranked(synthetic=synthetic)
    return described(workspace, entries[:limit], all_events=all_events)


def listed_rules(workspace: Workspace, *, everything: bool) -> list[Memory]:
    view = workspace.view()
    rules = [rule for rule in rulebook.with_cautions(view) if everything or rulebook.is_listed(rule)]
    if warning := rulebook.crowding(view, workspace.settings.rules):
        workspace.warn(warning)
    return rule_memories.described(view, rules)


def described(workspace: Workspace, entries: list[Entry], *, all_events: bool = False) -> list[Memory]:
    return memories.of_schemas(
        [(entry, {}) for entry in entries], workspace.now(), workspace.settings, all_events=all_events
    )


def believed(workspace: Workspace, entity: str | None, as_of: int | None, *, history: bool) -> list[beliefs.Belief]:
    """About one entity, or all in order of name. For the operator, what is shared comes before each user's."""
    view, now = workspace.view(as_of, narrow=True), workspace.now() if as_of is None else as_of
    observed = view.derived(beliefs.Observations)
    wanted = arrays.distinct(observed.things) if entity is None else observed.things_named(entity.strip())
    by_thing = beliefs.believed(view, wanted, now, workspace.settings.beliefs, history=history)
    if entity is not None and not by_thing:
        when = "" if as_of is None else " by then"
        raise NotFoundError(f"no state of {quote(entity)} has been observed{when}; `deltacore belief` lists entities")
    newest_first = sorted(by_thing.values(), key=lambda belief: belief.observed_at.removesuffix("Z"), reverse=True)
    return sorted(newest_first, key=lambda belief: (belief.entity.casefold(), belief.user is not None))
