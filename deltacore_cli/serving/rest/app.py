"""The FastAPI application: the routes, their documentation, and errors in one shape."""

from collections.abc import Callable
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from starlette.exceptions import HTTPException

from deltacore_cli import __version__
from deltacore_cli.serving.rest import docs_page, guard, openapi, operator_routes, routes
from deltacore_cli.serving.rest.replies import Reply
from deltacore_cli.serving.rest.scheduler import Scheduler

_DESCRIPTION = """Long-term memory for AI agents. A request holds a command's long options, in its body or its URL,
and the answer is the command's JSON. `deltacore token add` makes a token, to send as
`Authorization: Bearer TOKEN`. An error is `{"error": "..."}`."""
_COMPONENTS = openapi.components()
_MESSAGES = {
    404: "there is no such route; /docs lists them",
    405: "the route takes another method; /docs lists them",
}


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        document["components"].setdefault("schemas", {}).update(_COMPONENTS)
        return document


def build(scheduler: Scheduler, log: Callable[[str], None]) -> FastAPI:
    async def refuse(_: Request, error: HTTPException) -> Response:
        message = _MESSAGES.get(error.status_code, error.detail)
        return guard.respond(Reply.error(error.status_code, message, error.headers), log)

    app = _App(
        title="DeltaCore",
        version=__version__,
        description=_DESCRIPTION,
        docs_url=None,  # the stock pages load their scripts from other sites
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={HTTPException: refuse},
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.state.scheduler, app.state.log = scheduler, log
    app.include_router(routes.router)
    app.include_router(operator_routes.router)

    @app.get("/", include_in_schema=False)
    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return HTMLResponse(docs_page.render(app.openapi()))

    return app
