"""An action that is proposed, and the episode that it would be taken in."""

from collections.abc import Iterable, Mapping
from functools import partial

import numpy as np
from msgspec import Struct

from deltacore_cli.core.errors import UsageError, quote
from deltacore_cli.core.repositories import Repository
from deltacore_cli.core.times import MINUTE
from deltacore_cli.core.view import View
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.episodes import clones
from deltacore_cli.intake import normalise
from deltacore_cli.readers.records import RefusedError
from deltacore_cli.rules.conditions import WINDOW
from deltacore_cli.rules.situations import Situation
from store_format.events import Event


class ProposedAction(Struct, frozen=True):
    event: Event  # as it would be stored, and so as its like were learned from
    verbatim: Event  # with its private and redacted parts, in which a written rule must find what it forbids
    history: list[Event]  # those that are not stored have no sequence number
    situation: Situation
    episode: str
    repository: Repository | None  # in which it would be taken, if the record says


def read(workspace: Workspace, view: View, record: Mapping[str, object], history: object) -> ProposedAction:
    settings = workspace.settings
    reader = partial(normalise.Normaliser, settings, workspace.scope, normalise.Defaults(), screened=False)

    def event_of(given: object, what: str, normaliser: normalise.Normaliser) -> Event | None:
        try:
            normalised = normaliser(given)
        except RefusedError as refusal:
            raise UsageError(f"{what}: {refusal}") from None
        return normalised.event if isinstance(normalised, normalise.Proposal) else None

    if (verbatim := event_of(record, "the action to check", reader(verbatim=True))) is None:
        raise UsageError("there is no action to check; give a text or an action")
    as_stored = reader()
    event = event_of(record, "the action to check", as_stored) or verbatim
    if not workspace.scope.sees(event.owner):
        part, name = ("user", event.user) if event.project == workspace.scope.project else ("project", event.project)
        raise UsageError(f"the {part} {quote(name)} is not the one being read; give it as --{part}")
    if isinstance(history, str | Mapping) or not isinstance(history, Iterable | None):
        raise UsageError("history must be a list of events")
    told = [event_of(step, f"event {number} of the history", as_stored) for number, step in enumerate(history or (), 1)]
    repository = clones.repository(view, event.repository) if event.repository else None
    if repository and not repository.path and not (view.visible & repository.rows(view.columns, general=False)).any():
        workspace.warn(f"no event is of a repository named {quote(repository.name)}; check the name, or give its path")
    episode = event.episode
    if not episode and history is None:
        episode = _open_episode(view, repository, workspace.now(), settings.ingest.episode_idle_minutes)
    stored, situation = view.derived(_stored, episode)
    # How it came out is not known yet, whatever the record says.
    event = event._replace(outcome=None, exit_code=None, result=None, state=None, sign=0)
    events = [*stored, *filter(None, told)][-WINDOW:]
    return ProposedAction(event, verbatim, events, Situation(events) if told else situation, episode, repository)


def _stored(view: View, episode: str) -> tuple[list[Event], Situation]:
    events = view.snapshot.events(np.flatnonzero(view.visible & view.columns.episode.names(episode))[-WINDOW:])
    return events, Situation(events)


def _open_episode(view: View, repository: Repository | None, now: int, idle_minutes: float) -> str:
    """The episode that an event with no episode would join."""
    last = view.derived(_last_of_open_episode, repository)
    return last.episode if last and abs(now - last.ts) <= idle_minutes * MINUTE else ""


def _last_of_open_episode(view: View, repository: Repository | None) -> Event | None:
    """The reader's latest event, if its episode was opened for it, and no reward has closed that."""
    columns, scope = view.columns, view.scope
    readers = view.visible & columns.agent.names(scope.agent) & columns.user.names(scope.user)
    rows = np.flatnonzero(readers & repository.rows(columns, general=False) if repository else readers)
    if not len(rows):
        return None
    last = view.snapshot.event(rows[-1])
    return last if last.stream_key and all(note.target != last.episode for note in view.notes("reward")) else None
