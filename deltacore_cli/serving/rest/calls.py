"""What every route starts from: a request by a caller of some role."""

from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, Request, Response, Security
from fastapi.security import HTTPBearer, SecurityScopes
from msgspec import Struct
from starlette.convertors import PathConvertor, register_url_convertor

from deltacore_cli.core.scope import Scope
from deltacore_cli.serving.rest import bodies, guard, operations, parsing, responses
from deltacore_cli.serving.rest.access import Caller
from deltacore_cli.serving.rest.openapi import content
from deltacore_cli.serving.rest.scheduler import Queue

Given = TypeVar("Given", bound=bodies.Options)

_BEARER = HTTPBearer(scheme_name="token", auto_error=False)  # for the OpenAPI document; the guard has checked it
_ERROR: dict[str, Any] = content(responses.Error) | {"description": "The cause, and the next step."}


class _AnyText(PathConvertor):
    regex = "(?s:.+)"  # line breaks too


register_url_convertor("any_text", _AnyText())


def new_router() -> APIRouter:
    return APIRouter(responses={"4XX": _ERROR, 503: _ERROR})


class Call(Struct, frozen=True):
    request: Request
    caller: Caller

    async def read(self, model: type[Given]) -> tuple[Given, Scope]:
        """The request's options, and the scope that they give it. No route has a scope without reading them all."""
        options = parsing.options(model, self.request.scope["query_string"], await self.request.body())
        return options, self.caller.scope_for(options.user)

    async def run(self, queue: Queue, scope: Scope, operation: operations.Operation) -> Response:
        state = self.request.app.state
        return guard.respond(await state.scheduler.perform(queue, scope, operation), state.log)


async def _call(request: Request, roles: SecurityScopes, _: Annotated[object, Depends(_BEARER)]) -> Call:
    request.state.caller.require(*roles.scopes)
    return Call(request, request.state.caller)


Reader = Annotated[Call, Security(_call, scopes=["reader"])]
Writer = Annotated[Call, Security(_call, scopes=["writer"])]
Admin = Annotated[Call, Security(_call, scopes=["admin"])]
