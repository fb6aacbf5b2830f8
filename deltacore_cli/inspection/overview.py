"""What the page of `monitor --html` shows. Its size is bounded, whatever the store's."""

import numpy as np
from msgspec import Struct, convert

from deltacore_cli.core.results import Result
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.inspection.briefing import Brief, brief
from deltacore_cli.inspection.graph import Graph, graph
from deltacore_cli.inspection.growth import Growth, growth
from deltacore_cli.inspection.monitor import Status, status
from deltacore_cli.news import telling
from deltacore_cli.news.records import News
from deltacore_cli.rules import rulebook
from deltacore_cli.schemas.catalogue import Catalogue
from deltacore_cli.trust.security import Incident, incidents

MOST_ROWS = 10  # of each list
_MOST_REPOSITORIES = 3
_BRIEF_TOKENS = 1600  # of each


class TopSchema(Struct, frozen=True, kw_only=True):
    id: str
    agent: str | None
    user: str | None
    repo: str | None
    form: str
    origin: str
    text: str
    pattern: str
    decision: str | None
    error: str | None
    support: int
    successes: int
    failures: int
    tier: str


class TopRule(Struct, frozen=True, kw_only=True):
    id: str
    agent: str | None
    user: str | None
    type: str
    origin: str
    status: str
    text: str


class Overview(Result, frozen=True, kw_only=True):
    status: Status
    news: list[News]
    briefs: list[Brief]  # of the repositories with the most events, or one of all; none that is empty
    growth: Growth | None
    schemas: list[TopSchema]  # written ones first, then those that tell most
    rules: list[TopRule]  # those in review first, then the strongest
    graph: Graph
    incidents: list[Incident]  # the latest first
    incidents_total: int


def overview(workspace: Workspace) -> Overview:
    noticed = incidents(workspace)
    return Overview(
        status=status(workspace),
        news=telling.headlines_of_day(workspace.view(), workspace.now()),
        briefs=_briefs(workspace),
        growth=growth(workspace.view(), workspace.now()),
        schemas=_schemas(workspace),
        rules=_rules(workspace),
        graph=graph(workspace),
        incidents=noticed[::-1][:MOST_ROWS],
        incidents_total=len(noticed),
    )


def _briefs(workspace: Workspace) -> list[Brief]:
    view = workspace.view()
    rows = np.flatnonzero(view.teaching & ~view.columns.repo.names(None))
    _, first, counts = np.unique(view.columns.repo[rows], return_index=True, return_counts=True)
    largest = rows[first[np.argsort(-counts, kind="stable")[:_MOST_REPOSITORIES]]]
    repos = [event.repo for event in view.snapshot.partial_events(largest, ("repo",))]
    return list(filter(None, (brief(workspace.view(narrow=True), repo, _BRIEF_TOKENS) for repo in repos or [None])))


def _schemas(workspace: Workspace) -> list[TopSchema]:
    entries = workspace.view().derived(Catalogue).ranked()
    telling = [entry for entry in entries if entry.schema.worth or entry.schema.origin != "learned"]
    top = (telling or entries)[:MOST_ROWS]
    now, settings = workspace.now(), workspace.settings
    return [convert(entry.schema._asdict() | {"tier": entry.tier(now, settings)}, TopSchema) for entry in top]


def _rules(workspace: Workspace) -> list[TopRule]:
    listed = [rule for rule in rulebook.of(workspace.view()) if rulebook.is_listed(rule)]
    listed.sort(key=lambda rule: rule.status != "review")
    return [convert(rule._asdict(), TopRule) for rule in listed[:MOST_ROWS]]
