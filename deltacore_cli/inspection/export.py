"""Everything that a reader may see, in the order in which it arrived, and for the operator what must not come back."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from hashlib import blake2b
from itertools import chain
from operator import itemgetter

import numpy as np
from msgspec import Struct

from deltacore_cli.core import documents, identities
from deltacore_cli.core.documents import Document
from deltacore_cli.core.errors import UsageError
from deltacore_cli.core.view import View
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.erasure.report import Omissions
from store_format.arrays import Array
from store_format.events import Admission
from store_format.tombstones import SECRET_BYTES, Tombstones

Numbered = Iterator[tuple[int, Document]]


class Request(Struct, frozen=True):
    """Whose data an access request is for, as `forget` is told it. An ordinary export names nobody."""

    subject: str | None
    aliases: Sequence[str]
    ids: Sequence[str]
    episodes: Sequence[str]
    user: str | None
    whole_episodes: bool
    mentions_only: bool

    @property
    def names_someone(self) -> bool:
        return self.subject is not None or self.user is not None or bool(self.aliases or self.ids or self.episodes)


def export(
    workspace: Workspace, request: Request, on_omissions: Callable[[Omissions], None] | None, *, all_projects: bool
) -> Iterator[Document]:
    scope = workspace.scope
    if request.names_someone:
        if all_projects and (scope.given_project or scope.agent):
            raise UsageError("all projects cannot be exported from within a scope; leave out the project and agent")
        return _access_request(workspace, request, on_omissions)
    if request.whole_episodes or request.mentions_only:
        raise UsageError("--whole-episodes and --mentions-only go with --subject or --user")
    if all_projects and scope.given:
        raise UsageError("all projects cannot be exported from within a scope; leave out the project, agent and user")
    return _everything(workspace.view(), all_projects=all_projects)


def _access_request(
    workspace: Workspace, request: Request, on_omissions: Callable[[Omissions], None] | None
) -> Iterator[Document]:
    from deltacore_cli.erasure import disclosure, forgetting
    from deltacore_cli.erasure.target import Target
    from deltacore_cli.inspection import conclusions

    scope = workspace.scope
    target = Target.of(scope, request.subject, request.aliases, request.ids, request.episodes, request.user)
    erasure = forgetting.Request.of(target, "verified", request.whole_episodes, request.mentions_only, None)
    # An agent, a front end with a source, and a reader who merely acts for a user may all pass text to a model.
    by_operator = scope.agent is None and scope.source is None and scope.user in (None, request.user)
    disclosed = disclosure.of(workspace, erasure, with_held=by_operator)
    if on_omissions:
        on_omissions(disclosed.omissions)
    elif disclosed.omissions:
        workspace.warn("doubtful, uncertain or held events were left out of the export; `on_omissions` is told which")
    return chain(disclosed.lines(), conclusions.lines(workspace, disclosed))


def _everything(view: View, *, all_projects: bool) -> Iterator[Document]:
    snapshot, scope = view.snapshot, view.scope
    restores = scope.is_operator and not scope.source  # whether the reader could import the operator's decisions
    notes = snapshot.notes_with("kind", *documents.NOTE_TARGETS) if all_projects else view.own_notes()
    outcomes = snapshot.notes_with("kind", "outcome") if all_projects else view.notes("outcome")
    ordered = heapq.merge(
        _events(view, view.admissions.admitted if all_projects else view.kept, approvals=restores),
        ((note.seq, documents.from_note(note)) for note in notes),
        ((note.seq, documents.from_oversight(note)) for note in outcomes if restores),
        key=itemgetter(0),
    )
    yield from (document for _, document in ordered)
    if restores:
        # They come last, so that they block nothing that this export holds.
        rejected = view.admissions.rejected if all_projects else view.admissions.rejected & view.in_scope
        for tombstones in (*documents.tombstones_of(snapshot), _of_rejected(view, np.flatnonzero(rejected))):
            yield from documents.from_tombstones(tombstones)


def _events(view: View, mask: Array, *, approvals: bool) -> Numbered:
    snapshot = view.snapshot
    reviews = {(note.project, note.target): note for note in snapshot.notes_with("kind", "review") if note.value}
    wanted = np.flatnonzero(mask)
    for segment, positions, rows in snapshot.split(wanted):
        trusted = view.admissions.trusted[wanted[positions]].tolist()
        for event, is_trusted in zip(segment.events(rows.tolist()), trusted, strict=True):
            document = documents.from_event(event)
            yield event.seq, document if is_trusted else document | {documents.TRUST_CEILING: event.trust}
            if approvals and is_trusted and event.admission != Admission.TRUSTED:
                approval = reviews[event.project, event.id]._replace(**event.owner._asdict())
                yield event.seq, documents.from_oversight(approval)
        segment.release()


def _of_rejected(view: View, rows: Array) -> Tombstones:
    """What was rejected or withdrawn is left out, so in another store a replay of its log would bring it back."""
    events = view.snapshot.events(rows)
    seed = repr([event.digest for event in events]).encode()  # so that two exports of one store are equal
    secret = np.frombuffer(blake2b(seed, digest_size=SECRET_BYTES).digest(), np.uint8)
    return Tombstones(secret).adding(identities.buried(view.snapshot, rows, events, {event.seq for event in events}))
