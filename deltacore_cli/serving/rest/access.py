"""Who a request comes from, and what that caller may do."""

import os
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace
from starlette.requests import Request

from deltacore_cli.core.errors import quote
from deltacore_cli.core.scope import Scope
from deltacore_cli.serving.rest import peers
from deltacore_cli.serving.rest.replies import RefusalError
from deltacore_cli.serving.rest.tokens import digest, is_within
from store_format import tokens
from store_format.tokens import ROLES, Token

_CHALLENGE = {"WWW-Authenticate": "Bearer"}
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-real-ip", "via")


class Caller(Struct, frozen=True):
    id: str
    role: str
    scope: Scope

    @classmethod
    def of(cls, token: Token) -> "Caller":
        return cls(token.id, token.role, Scope(token.project, token.agent, token.user, token.name))

    @classmethod
    def local(cls, scope: Scope) -> "Caller":
        return cls("local", "writer", replace(scope, source="rest"))

    def scope_for(self, user: str | None) -> Scope:
        """The scope of a request which names this user, or none."""
        if user is None:
            return self.scope
        if self.scope.user not in (None, user):
            raise RefusalError(403, f"this caller is bound to another user than {quote(user)}; leave the user out")
        return replace(self.scope, user=user)

    def scope_for_export(self, user: str | None, *, has_target: bool) -> Scope:
        """Any reader may have what it could read of one user. Only the operator's admin also gets what is held."""
        scope = self.scope_for(user)
        if has_target or scope.user is None:
            self.require("admin")
        if self.role != "admin":
            return replace(scope, given_project=scope.project)  # a store-wide token reads one project
        return scope.unbound if self.scope.is_operator else scope

    def require(self, role: str) -> None:
        if ROLES.index(self.role) < ROLES.index(role):
            raise RefusalError(
                403, f"this takes the role {role}, not {self.role}; run `deltacore token add NAME --role {role}`"
            )


class Keyring:
    """It reads the tokens at every request, so a change holds at once.

    On loopback, a store that never had a token lets the server's own user in without one, where the system says whose
    a connection is.
    """

    def __init__(self, root: Path, scope: Scope, address: peers.Address, *, loopback: bool) -> None:
        self._root, self._scope = root, scope
        self._content: bytes | None = None
        self._tokens: dict[str, Token] = {}
        self._refresh()
        knows_users = peers.owner(address, (address[0], 0)) == os.geteuid()
        self.open = loopback and knows_users and not tokens.were_made(root)

    def caller(self, request: Request) -> Caller:
        self._refresh()
        self.open &= self._content is None  # losing the file does not open the door again
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if not scheme and self.open and self._is_own_user(request):
            return Caller.local(self._scope)
        if scheme.lower() != "bearer":
            raise RefusalError(401, "send `Authorization: Bearer TOKEN`; `deltacore token add` makes one", _CHALLENGE)
        if not (token := self._tokens.get(digest(secret.strip()))):
            raise RefusalError(401, "the token is unknown or revoked; `deltacore token add` makes one", _CHALLENGE)
        if not is_within(token, self._scope):
            raise RefusalError(403, "the token is for another scope than this server's; use one of its own")
        return Caller.of(token)

    def _refresh(self) -> None:
        if (content := tokens.read(self._root)) != self._content:
            self._tokens = {token.sha256: token for token in tokens.parse(content)}
            self._content = content

    def _is_own_user(self, request: Request) -> bool:
        if any(name in request.headers for name in _PROXY_HEADERS) or not request.client:
            return False
        return peers.owner(request.client, request.scope["server"]) == os.geteuid()
