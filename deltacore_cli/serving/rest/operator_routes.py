"""The routes that look after a store: sleep, export, erasure, review and figures."""

from functools import partial
from typing import Annotated

from fastapi import Path, Response
from fastapi.responses import JSONResponse

from deltacore_cli import Reviewed, __version__
from deltacore_cli.core.errors import quote
from deltacore_cli.serving.rest import bodies, operations, responses
from deltacore_cli.serving.rest.calls import Admin, Reader, new_router
from deltacore_cli.serving.rest.openapi import JSON_LINES, answers, content, in_body, in_url
from deltacore_cli.serving.rest.replies import RefusalError
from deltacore_cli.serving.rest.scheduler import Queue
from deltacore_cli.trust.security import Incident

_PHASES = ("auto", "nrem", "rem", "all")
_EXPORT = {"content": content(responses.Export)["content"] | JSON_LINES}

router = new_router()


@router.post(
    "/consolidate/{phase}",
    responses=answers(responses.SleepReport),
    openapi_extra=in_body(bodies.Sleep, required=False),
)
async def consolidate(call: Admin, phase: Annotated[str, Path(json_schema_extra={"enum": [*_PHASES]})]) -> Response:
    """Sleep: learn from what has been stored. It answers when the sleep is over."""
    if phase.lower() not in _PHASES:
        raise RefusalError(422, f"the phase must be one of {', '.join(_PHASES)}, not {quote(phase)}")
    options, scope = await call.read(bodies.Sleep)
    return await call.run(Queue.SLEEP, scope, partial(operations.sleep, phase.lower(), options, scoped=scope.given))


@router.get("/export", responses={200: _EXPORT}, openapi_extra=in_url(bodies.Export))
async def export(call: Reader) -> Response:
    """Answer an access request with all that `/forget` would take. With no user or subject, export the whole scope.

    A reader may export one user, and anything else takes an admin. Held events go only to an admin of no agent or user.
    """
    options, _ = await call.read(bodies.Export)
    scope = call.caller.scope_for_export(options.user, has_target=options.has_target)
    return await call.run(Queue.EXPORT, scope, partial(operations.export, options, scope.user))


@router.post("/forget", responses=answers(responses.ErasureReport), openapi_extra=in_body(bodies.Forget))
async def forget(call: Admin) -> Response:
    """Erase a subject, a user or old events, and all that was learned from them. `audit_result` says how it went."""
    options, scope = await call.read(bodies.Forget)
    if not (options.yes or options.dry_run):
        raise RefusalError(422, 'erasure cannot be undone; add "yes": true, or "dry_run": true to see the plan')
    return await call.run(Queue.ERASURE, scope, partial(operations.forget, options))


@router.get(
    "/erasure/verify/{entity:any_text}", responses=answers(responses.Findings), openapi_extra=in_url(bodies.Verify)
)
async def verify_erasure(call: Admin, entity: str) -> Response:
    """Look for any trace of a subject within the token's scope."""
    options, scope = await call.read(bodies.Verify)
    return await call.run(Queue.AUDIT, scope, partial(operations.verify, entity, options))


@router.get("/security/events", responses=answers(list[Incident]), openapi_extra=in_url())
async def security_events(call: Admin) -> Response:
    """Injections, bursts, outliers and changed tools, oldest first."""
    _, scope = await call.read(bodies.Options)
    return await call.run(Queue.REPORT, scope, operations.incidents)


@router.post("/quarantine/{id:any_text}/review", responses=answers(Reviewed), openapi_extra=in_body(bodies.Review))
async def review(call: Admin, id: str) -> Response:
    """Approve or reject an event. `user` says whose, where several have the id."""
    if not call.caller.scope.is_operator:
        raise RefusalError(403, "only the operator reviews events; use a token that is bound to no agent or user")
    options, _ = await call.read(bodies.Review)
    return await call.run(Queue.WRITE, call.caller.scope, partial(operations.review, id, options))


@router.get("/monitor", responses=answers(responses.Status), openapi_extra=in_url())
async def monitor(call: Reader) -> Response:
    """What the scope holds. Figures of the whole store are null, unless the token is store-wide."""
    _, scope = await call.read(bodies.Options)
    return await call.run(Queue.REPORT, scope, partial(operations.monitor, scoped=scope.given))


@router.get(
    "/metrics",
    response_class=Response,
    responses={200: {"content": {"text/plain": {"schema": {"type": "string"}}}}},
    openapi_extra=in_url(),
)
async def metrics(call: Reader) -> Response:
    """The same figures, for Prometheus."""
    _, scope = await call.read(bodies.Options)
    return await call.run(Queue.REPORT, scope, partial(operations.metrics, scoped=scope.given))


@router.get("/health", responses=answers(responses.Health))
async def health() -> Response:
    """Whether the server is up."""
    return JSONResponse({"status": "ok", "version": __version__})
