"""The tables that `sql` offers. Each is made for the one statement, from what the reader may see."""

import json
import re
from collections.abc import Callable, Iterator, Set
from typing import Any

from deltacore_cli.beliefs import beliefs
from deltacore_cli.core.documents import EVENT_FIELDS
from deltacore_cli.core.view import View
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.episodes import credit
from deltacore_cli.rules import rulebook
from deltacore_cli.schemas.catalogue import Catalogue
from deltacore_cli.schemas.history import with_database
from deltacore_cli.trust import alerts
from store_format import arrays, database, journal, sql, tables
from store_format.knowledge import TABLES

Maker = Callable[[Workspace, View], tables.Table]

_CONTENTS = ("raw_text", "args", "result")


def run(workspace: Workspace, statement: str) -> Iterator[dict[str, Any]]:
    words = set(re.findall(r"\w+", statement.lower()))
    wanted: Set[str] = words & MAKERS.keys()
    if not wanted and words & {"show", "information_schema", "duckdb_views"}:
        wanted = MAKERS.keys()  # it asks which tables there are
    made = with_database(workspace, lambda view: {name: MAKERS[name](workspace, view) for name in wanted})
    rows = sql.run(statement, made)
    if "events" in wanted:
        return alerts.watching(workspace, rows, lambda row: not row.keys().isdisjoint(_CONTENTS))
    return rows


def _events(workspace: Workspace, view: View) -> tables.Table:
    credits, settings = credit.of(view, workspace.settings.credit), workspace.settings.credit
    more = {
        "credit": credits.share(view.rows),
        "utility": credit.utility(view.snapshot, credits, view.rows, workspace.now(), settings),
    }
    return sql.events(view.snapshot, view.rows, ["seq", *EVENT_FIELDS, "sign", "trust"], more)


def _notes(workspace: Workspace, view: View) -> tables.Table:
    return tables.from_rows(view.own_notes(), journal.COLUMNS).drop_columns("origin_key")


def _schemas(workspace: Workspace, view: View) -> tables.Table:
    now, settings = workspace.now(), workspace.settings
    rows = [
        (*entry.schema, entry.utility(now, settings), entry.tier(now, settings))
        for entry in view.derived(Catalogue).entries()
    ]
    return tables.from_rows(rows, TABLES["schemas"] | {"utility": "float64", "tier": "string"})


def _members(workspace: Workspace, view: View) -> tables.Table:
    seqs = view.columns.seq.whole
    rows = [(entry.schema.id, seq) for entry in view.derived(Catalogue).entries() for seq in seqs[entry.rows].tolist()]
    return tables.from_rows(rows, {"schema_id": "string", "seq": "int64"})


def _beliefs(workspace: Workspace, view: View) -> tables.Table:
    entities = arrays.distinct(view.derived(beliefs.Observations).things)
    rows = [
        (
            belief.entity,
            name,
            _text(attribute.state),
            attribute.confidence,
            attribute.stale,
            attribute.contradicted,
            attribute.observed_at,
            attribute.id,
            belief.user,
        )
        for belief in beliefs.believed(view, entities, workspace.now(), workspace.settings.beliefs).values()
        for name, attribute in belief.attributes.items()
    ]
    columns = {
        **dict.fromkeys(("entity", "attribute", "state"), "string"),
        "confidence": "float64",
        **dict.fromkeys(("stale", "contradicted"), "bool"),
        **dict.fromkeys(("observed_at", "event_id", "user"), "string"),
    }
    return tables.from_rows(rows, columns)


def _text(state: object) -> str:
    return state if isinstance(state, str) else json.dumps(state, ensure_ascii=False)


def _stored(name: str) -> Maker:
    def make(workspace: Workspace, view: View) -> tables.Table:
        file, scope = view.snapshot.database, view.scope
        table = database.read(workspace.root, file, [name])[name] if file else tables.from_rows([], TABLES[name])
        # Until they are derived again, these may hold what is being erased, or was withdrawn.
        outdated = view.snapshot.manifest.pending or len(view.tainting)
        table = sql.where_in(table, "project", [] if outdated else [scope.project])
        if scope.agent is not None:
            table = sql.where_in(table, "agent", [None, scope.agent])
        return table if scope.is_operator else sql.where_in(table, "user", [None, scope.user])

    return make


MAKERS: dict[str, Maker] = {
    "events": _events,
    "notes": _notes,
    "schemas": _schemas,
    "rules": lambda _, view: tables.from_rows(rulebook.with_cautions(view), TABLES["rules"]),
    "members": _members,
    "beliefs": _beliefs,
    **{name: _stored(name) for name in ("versions", "links", "concepts")},
}
