"""The answer to an access request: a subject's events and notes, and what has been concluded from those alone.

A schema or rule that other people's events have a part in is theirs too, and is left out.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import numpy as np

from deltacore_cli.beliefs import beliefs
from deltacore_cli.core import documents
from deltacore_cli.core.documents import Document
from deltacore_cli.core.errors import UsageError
from deltacore_cli.core.scope import Scope
from deltacore_cli.core.view import View
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.erasure import disclosure
from deltacore_cli.erasure.disclosure import Disclosure
from deltacore_cli.erasure.forgetting import Request
from deltacore_cli.erasure.report import Omissions
from deltacore_cli.facts import current
from deltacore_cli.recall import memories, rules
from deltacore_cli.recall.packet import listed_schema
from deltacore_cli.rules import rulebook
from deltacore_cli.schemas.catalogue import Catalogue
from store_format import arrays
from store_format.arrays import Array
from store_format.snapshot import Snapshot


class _Excerpt(View):
    """A reader's view, as if it had only some of its events."""

    def __init__(self, snapshot: Snapshot, scope: Scope, rows: Sequence[int]) -> None:
        super().__init__(snapshot, scope)
        self.in_scope = np.zeros(len(snapshot), bool)
        self.in_scope[rows] = True
        self._seqs = snapshot.columns.seq[np.array(rows)]

    def has_all(self, seqs: Array | Sequence[int]) -> bool:
        return bool(len(seqs) and arrays.among(np.asarray(seqs), self._seqs).all())


def answer(
    workspace: Workspace,
    request: Request,
    named_user: str | None,
    on_omissions: Callable[[Omissions], None] | None,
    *,
    all_projects: bool,
) -> Iterator[Document]:
    scope = workspace.scope
    if all_projects and request.target.project:
        raise UsageError("all projects cannot be exported from within a scope; leave out the project and agent")
    # An agent, a front end with a source, and a reader who only acts for a user may all pass text on to a model.
    by_operator = scope.agent is None and scope.source is None and scope.user in (None, named_user)
    disclosed = disclosure.of(workspace, request, with_held=by_operator)
    if on_omissions:
        on_omissions(disclosed.omissions)
    elif disclosed.omissions:
        workspace.warn("doubtful, uncertain or held events were left out of the export; `on_omissions` is told which")
    return chain(disclosed.lines(), _conclusions(workspace, disclosed))


def _conclusions(workspace: Workspace, disclosed: Disclosure) -> Iterator[Document]:
    rows_by_reader = defaultdict(list)
    for row, event in zip(disclosed.rows.tolist(), disclosed.events, strict=True):
        rows_by_reader[Scope(event.project, disclosed.target.scope.agent, event.user)].append(row)
    for scope, rows in rows_by_reader.items():
        view, reader = _Excerpt(disclosed.snapshot, scope, rows), workspace.within(scope)
        whole_user = scope.user if disclosed.target.whole_user else None
        yield from (documents.derived("fact", scope.owner, fact) for fact in _facts(view))
        yield from (documents.derived("belief", scope.owner, belief) for belief in _beliefs(reader, view))
        yield from _schemas(reader, view, whole_user)
        yield from _rules(view, whole_user)


def _facts(view: View) -> Iterator[Document]:
    for fact in current.ever_stated(view):
        yield fact.to_dict() | {"preference": fact.kind == "preference"}


def _beliefs(workspace: Workspace, view: View) -> Iterator[Document]:
    things = arrays.distinct(view.derived(beliefs.Observations).things)
    believed = beliefs.believed(view, things, workspace.now(), workspace.settings.beliefs, history=True)
    return (belief.to_dict() for belief in believed.values())


def _schemas(workspace: Workspace, view: _Excerpt, whole_user: str | None) -> Iterator[Document]:
    """One that was written is among the notes."""
    for entry in view.derived(Catalogue).entries(synthetic=True):
        is_theirs = view.has_all(entry.members) or (whole_user is not None and entry.schema.user == whole_user)
        if is_theirs and entry.schema.origin in ("learned", "synthetic"):
            (memory,) = memories.of_schemas([(entry, {})], workspace.now(), workspace.settings, all_events=True)
            yield documents.derived("schema", entry.schema.owner, listed_schema(memory))


def _rules(view: _Excerpt, whole_user: str | None) -> Iterator[Document]:
    for rule in rulebook.with_cautions(view, exhaustive=True):
        is_theirs = view.has_all(rule.evidence) or (whole_user is not None and rule.user == whole_user)
        if is_theirs and rule.origin != "operator":
            (memory,) = rules.described(view, [rule])
            said = {"id": memory.id, "text": memory.text, "ts": memory.ts, "status": memory.status}
            yield documents.derived("rule", rule.owner, said | {"rule": rule.type, "provenance": memory.provenance})
