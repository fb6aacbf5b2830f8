"""The FastAPI application: the routes, their documentation, and errors in one shape."""

from collections.abc import Callable

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from starlette.exceptions import HTTPException

from deltacore_cli import __version__
from deltacore_cli.serving.rest import bodies, guard, page
from deltacore_cli.serving.rest.lanes import Lanes
from deltacore_cli.serving.rest.replies import Reply
from deltacore_cli.serving.rest.routes import router

_DESCRIPTION = """Long-term memory for AI agents. A body holds a command's long options, and the answer is its JSON.
`deltacore token add` makes a token, to send as `Authorization: Bearer TOKEN`. An error is `{"error": "..."}`."""
_MESSAGES = {
    400: "the body cannot be read; send JSON in UTF-8",
    404: "there is no such route; /docs lists them",
    405: "the route takes another method; /docs lists them",
}


def build(lanes: Lanes, log: Callable[[str], None]) -> FastAPI:
    async def refuse(_: Request, error: HTTPException | RequestValidationError) -> Response:
        return guard.respond(_reply(error), log)

    app = FastAPI(
        title="DeltaCore",
        version=__version__,
        description=_DESCRIPTION,
        docs_url=None,  # the stock pages load their scripts from other sites
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys((RequestValidationError, HTTPException), refuse),
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.state.lanes, app.state.log = lanes, log
    app.include_router(router)

    @app.get("/", include_in_schema=False)
    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return HTMLResponse(page.render(app.openapi()))

    return app


def _reply(error: HTTPException | RequestValidationError) -> Reply:
    if isinstance(error, HTTPException):
        return Reply.error(error.status_code, _MESSAGES.get(error.status_code, error.detail), error.headers)
    first = error.errors()[0]
    return Reply.error(400 if first["type"] == "json_invalid" else 422, bodies.complaint(first))
