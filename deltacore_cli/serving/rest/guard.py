"""What every request passes before it is routed: its origin, its token, its rate, and only then its body."""

import asyncio
from collections.abc import Callable
from ipaddress import ip_address

from msgspec import Struct
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from deltacore_cli.core import regex
from deltacore_cli.serving.rest import bodies, parsing, replies
from deltacore_cli.serving.rest.access import Keyring
from deltacore_cli.serving.rest.rate_limit import RateLimit
from deltacore_cli.serving.rest.replies import RefusalError, Reply
from store_format.errors import StoreError

PUBLIC = ("/", "/docs", "/openapi.json", "/health")  # these say nothing of what is stored
LINES = ("application/x-ndjson", "application/jsonl")
HEADERS = {
    "Cache-Control": "no-store",  # a cached answer would outlive an erasure
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

_HOST = regex.lazy(r"(?:\[(?P<ipv6>[^]]+)]|(?P<name>[^:]+))(?::\d+)?")
_SILENCE_SECONDS = 30


def respond(reply: Reply, log: Callable[[str], None]) -> Response:
    if reply.note:
        log(reply.note)
    return Response(reply.body, reply.status, reply.headers, reply.media_type)


def media_type(headers: Headers) -> str:
    return headers.get("content-type", "").partition(";")[0].strip().lower()


class Guard(Struct, frozen=True):
    app: ASGIApp
    keyring: Keyring
    rate_limit: RateLimit
    max_body_bytes: int
    loopback: bool
    log: Callable[[str], None]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            self._check_origin(request.headers)
            if scope["path"] in PUBLIC:
                _check_bare(request)
            else:
                self._identify(request)
                receive = _replaying(await self._body(request), receive)
            await self.app(scope, receive, send)
            return
        except ClientDisconnect:
            return
        except RefusalError as refusal:
            reply = refusal.reply
        except StoreError as error:
            reply = replies.unavailable(error)
        except asyncio.CancelledError:
            reply = Reply.error(503, "the server is stopping; send the request again later")
        except Exception as error:  # noqa: BLE001 - or uvicorn would log its message, which may quote a memory
            reply = replies.fault(error)
        await respond(reply, self.log)(scope, receive, send)

    def _check_origin(self, headers: Headers) -> None:
        """A page that rebinds its name to loopback still sends that name. Off loopback, it lacks a token."""
        host = headers.get("host", "")
        local = _names_loopback(host)
        if self.loopback and not local:
            raise RefusalError(403, "the Host header names another machine; ask for localhost or 127.0.0.1")
        own_origin = f"http://{host}" if local else None
        is_other_origin = headers.get("origin", own_origin) != own_origin
        is_other_site = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if is_other_origin or is_other_site:
            raise RefusalError(403, "requests from web pages are refused; call from your own program")

    def _identify(self, request: Request) -> None:
        try:
            request.state.caller = self.keyring.caller(request)
        except RefusalError:
            # Strangers have an allowance apart, so that they cannot use up a neighbour's.
            self.rate_limit.spend(request.client.host if request.client else "")
            raise
        self.rate_limit.spend(request.state.caller.id)

    async def _body(self, request: Request) -> bytes:
        self._check_size(int(request.headers.get("content-length", 0)))
        body = bytearray()
        try:
            async with asyncio.timeout(_SILENCE_SECONDS) as deadline:
                async for chunk in request.stream():
                    body += chunk
                    self._check_size(len(body))
                    deadline.reschedule(asyncio.get_running_loop().time() + _SILENCE_SECONDS)
        except TimeoutError:
            raise RefusalError(408, "the body stopped coming; send the request again") from None
        if body:
            _check_type(request, bytes(body[:2]))
        return bytes(body)

    def _check_size(self, size: int) -> None:
        if size > self.max_body_bytes:
            raise RefusalError(
                413, f"the body is over {self.max_body_bytes:,} bytes; split it, or raise the server's --max-body-bytes"
            )


def _check_bare(request: Request) -> None:
    """A public route takes no option but the user, and its answer is the same for all."""
    if int(request.headers.get("content-length", 0)) or "transfer-encoding" in request.headers:
        raise RefusalError(422, "this route takes no body; leave it out")
    parsing.options(bodies.Options, request.scope["query_string"])


def _check_type(request: Request, start: bytes) -> None:
    """No web form can send these types. A gzipped body, which `ingest` would unpack, could be of any size."""
    sent = media_type(request.headers)
    if not (sent == "application/json" or (sent in LINES and request.scope["path"] == "/ingest")):
        raise RefusalError(415, "the body must be JSON; send `Content-Type: application/json`, as `curl --json` does")
    if start == b"\x1f\x8b" or request.headers.get("content-encoding", "identity") != "identity":
        raise RefusalError(415, "the body is compressed; send it plain")


def _names_loopback(host: str) -> bool:
    if not (parts := _HOST.fullmatch(host.lower())):
        return False
    try:
        return ip_address(parts["ipv6"] or parts["name"]).is_loopback
    except ValueError:
        return parts["name"] in ("localhost", "localhost.")


def _replaying(body: bytes, receive: Receive) -> Receive:
    pending: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return pending.pop() if pending else await receive()

    return replay
