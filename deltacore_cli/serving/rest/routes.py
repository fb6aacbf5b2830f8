"""The routes: for each, the role that it takes, its lane, and its operation."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Request, Response, Security
from fastapi.security import HTTPBearer, SecurityScopes
from starlette.convertors import PathConvertor, register_url_convertor

from deltacore_cli import __version__
from deltacore_cli.checking.judgement import Judgement
from deltacore_cli.curation.rewards import RewardReport
from deltacore_cli.inspection.security import Incident
from deltacore_cli.learning.beliefs import Belief
from deltacore_cli.recall.packet import Memory
from deltacore_cli.scope import Scope
from deltacore_cli.serving.rest import bodies, guard, operations, shapes
from deltacore_cli.serving.rest.lanes import Lane
from deltacore_cli.serving.rest.replies import RefusalError

_BULK_BYTES = 32 << 10
_EVENT = {"type": "object", "examples": [{"text": "deploy billing", "outcome": "failed: lock held"}]}
_EVENTS = {"type": "array", "items": _EVENT}
_WRAPPED = {"type": "object", "required": ["events"], "properties": {"events": _EVENTS}}
_INGEST_BODY = {
    "required": True,
    "content": {
        "application/json": {"schema": {"anyOf": [_EVENT, _EVENTS, _WRAPPED]}},
        "application/x-ndjson": {"schema": {"type": "string"}},
    },
}
_BEARER = HTTPBearer(scheme_name="token", auto_error=False)  # for the OpenAPI document; the guard has checked it
_ERROR: dict[str, Any] = {"model": shapes.Error, "description": "The cause, and the next step."}


class _AnyText(PathConvertor):
    regex = "(?s:.+)"  # line breaks too


register_url_convertor("any_text", _AnyText())
router = APIRouter(responses={"4XX": _ERROR, 503: _ERROR})


@dataclass(frozen=True)
class Call:
    request: Request
    scope: Scope

    async def run(self, lane: Lane, operation: operations.Operation) -> Response:
        state = self.request.app.state
        return guard.respond(await state.lanes.perform(lane, self.scope, operation), state.log)


async def _call(request: Request, roles: SecurityScopes, _: Annotated[object, Depends(_BEARER)]) -> Call:
    request.state.caller.require(*roles.scopes)
    return Call(request, request.state.caller.scope)


Reader = Annotated[Call, Security(_call, scopes=["reader"])]
Writer = Annotated[Call, Security(_call, scopes=["writer"])]
Admin = Annotated[Call, Security(_call, scopes=["admin"])]


@router.post("/ingest", response_model=shapes.IngestReport, openapi_extra={"requestBody": _INGEST_BODY})
async def ingest(call: Writer, options: Annotated[bodies.IngestOptions, Query()]) -> Response:
    """Store an event, an array of events, or JSON lines. Options go in the URL, or beside `{"events": [...]}`.

    Events that cannot be stored are listed in `refusals`, and the rest are kept. If all are refused, the status is 422.
    """
    if not (body := await call.request.body()).strip():
        raise RefusalError(422, 'there is no body; send an event, such as {"text": "deploy failed"}')
    operation = partial(operations.ingest, body, options, lines=guard.media_type(call.request.headers) in guard.LINES)
    return await call.run(Lane.BULK if len(body) > _BULK_BYTES else Lane.WRITE, operation)


@router.post("/reward", response_model=RewardReport)
async def reward(call: Writer, body: bodies.Reward) -> Response:
    """Say how an episode went. Rewarding it again replaces its reward."""
    return await call.run(Lane.WRITE, partial(operations.reward, body))


@router.post("/query", response_model=shapes.Packet)
async def query(call: Reader, body: bodies.Query | None = None) -> Response:
    """Recall memories by meaning and by keyword."""
    return await call.run(Lane.READ, partial(operations.query, body or bodies.Query()))


@router.post("/check", response_model=Judgement)
async def check(call: Reader, body: bodies.Check) -> Response:
    """Judge an action before it is taken. The status is 200 whatever the verdict."""
    return await call.run(Lane.READ, partial(operations.check, body))


@router.get("/belief/{entity:any_text}", response_model=Belief)
async def belief(call: Reader, entity: str, options: Annotated[bodies.Belief, Query()]) -> Response:
    """The believed state of an entity."""
    return await call.run(Lane.READ, partial(operations.belief, entity, options))


@router.post("/schemas/compose", response_model=shapes.Procedure)
async def compose(call: Writer, body: bodies.Compose) -> Response:
    """Join schemas into a procedure."""
    return await call.run(Lane.WRITE, partial(operations.compose, body))


@router.get("/schemas/{id:any_text}", response_model=Memory)
async def schema(call: Reader, id: str) -> Response:
    """A schema in full, as `deltacore show` gives it."""
    return await call.run(Lane.READ, partial(operations.schema, id))


@router.post("/consolidate/{phase}", response_model=shapes.SleepReport)
async def consolidate(
    call: Admin, phase: Literal["auto", "nrem", "rem", "all"], body: bodies.Sleep | None = None
) -> Response:
    """Sleep: learn from what has been stored. It answers when the sleep is over."""
    return await call.run(Lane.SLEEP, partial(operations.sleep, phase, body or bodies.Sleep(), scoped=call.scope.given))


@router.post("/forget", response_model=shapes.ErasureReport)
async def forget(call: Admin, body: bodies.Forget) -> Response:
    """Erase a subject within the token's scope, and all that was learned from it. `audit_result` says how it went."""
    if not (body.yes or body.dry_run):
        raise RefusalError(422, 'erasure cannot be undone; add "yes": true, or "dry_run": true to see the plan')
    return await call.run(Lane.ERASURE, partial(operations.forget, body))


@router.get("/erasure/verify/{entity:any_text}", response_model=shapes.Findings)
async def verify_erasure(call: Admin, entity: str, options: Annotated[bodies.Verify, Query()]) -> Response:
    """Look for any trace of a subject within the token's scope."""
    return await call.run(Lane.AUDIT, partial(operations.verify, entity, options))


@router.get("/security/events", response_model=list[Incident])
async def security_events(call: Admin) -> Response:
    """Injections, bursts, outliers and changed tools, oldest first."""
    return await call.run(Lane.REPORT, operations.incidents)


@router.post("/quarantine/{id:any_text}/review", response_model=shapes.Reviewed)
async def review(call: Admin, id: str, body: bodies.Review) -> Response:
    """Approve or reject an event."""
    if call.scope.agent:
        raise RefusalError(403, "only the operator reviews events; use a token that is bound to no agent")
    return await call.run(Lane.WRITE, partial(operations.review, id, body))


@router.get("/monitor", response_model=shapes.Status)
async def monitor(call: Reader) -> Response:
    """What the scope holds. Figures of the whole store are null, unless the token is store-wide."""
    return await call.run(Lane.REPORT, partial(operations.monitor, scoped=call.scope.given))


@router.get(
    "/metrics", response_class=Response, responses={200: {"content": {"text/plain": {"schema": {"type": "string"}}}}}
)
async def metrics(call: Reader) -> Response:
    """The same figures, for Prometheus."""
    return await call.run(Lane.REPORT, partial(operations.metrics, scoped=call.scope.given))


@router.get("/health", response_model=shapes.Health)
async def health() -> dict[str, str]:
    """Whether the server is up."""
    return {"status": "ok", "version": __version__}
