from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from deltacore_cli.commands import output
from deltacore_cli.commands.call import Call, argument, command, flag, group, option
from deltacore_cli.core import display
from deltacore_cli.core.scope import Scope

if TYPE_CHECKING:
    from store_format.tokens import Token

token = group(
    """Make, list and revoke the tokens of `serve`.

    A token is bound to a project and a role, and perhaps to an agent and a user. One that has no user may name any
    in a request. A running server sees each change at once.

    \b
    Example:
      deltacore token add planner --project shop --agent planner
    """
)


@token.command()
@command
def add(
    call: Call,
    name: Annotated[str, argument("Who will use it; this is the source of its events.", "NAME")],
    role: Annotated[
        str, option("reader, writer (the default), or admin, who may sleep, review, export and forget.", "ROLE")
    ] = "writer",
    store_wide: Annotated[
        bool, flag("--store-wide", "Bind it to no project: it writes and erases in all, and sees the store's figures.")
    ] = False,
) -> None:
    """Make a token, and print it. Only its hash is kept.

    From the first token on, the server answers nobody without one.

    \b
    Example:
      TOKEN=$(deltacore token add planner --project shop --agent planner)
      deltacore token add phone --project shop --user u-17
      deltacore token add dashboard --role reader --store-wide
    """
    from deltacore_cli.serving.rest import tokens

    made, secret = tokens.add(call.open().path, _scope(call), name, role.lower(), _now(call), store_wide=store_wide)
    call.answer(_document(made) | {"token": secret}, lambda: output.say(secret))
    if not (call.json or call.quiet):
        output.note(f"Made the {made.role} token {made.id} for {_reach(made)}. It cannot be shown again.")


@token.command("list")
@command
def list_all(call: Call) -> None:
    """List tokens, oldest first: of every project, unless one is given.

    \b
    Example:
      deltacore token list --project shop
    """
    from deltacore_cli.serving.rest import tokens

    listed = tokens.listed(call.open().path, _scope(call))
    call.answer_list(listed, _draw, "There are no tokens; `deltacore token add` makes one.", _document)


@token.command()
@command
def revoke(call: Call, id: Annotated[str, argument("A token's id, or a name for all that have it.", "ID")]) -> None:
    """Revoke a token. Its events stay; `source withdraw` takes them out.

    \b
    Example:
      deltacore token revoke planner
    """
    from deltacore_cli.serving.rest import tokens

    gone = [revoked.id for revoked in tokens.revoke(call.open().path, _scope(call), id, _now(call))]
    call.report({"revoked": gone}, f"Revoked {', '.join(gone)}.")


def _scope(call: Call) -> Scope:
    return Scope(call.project, call.agent, call.user)


def _now(call: Call) -> int:
    from deltacore_cli.core.workspace import Workspace

    return Workspace(call.open().path, Scope(), call.now, None).now()


def _draw(tokens: Sequence[Token]) -> None:
    rows = ([token.id, token.name, token.role, _reach(token), display.minute(token.created_at)] for token in tokens)
    output.table(["id", "name", "role", "scope", "made (UTC)"], rows)


def _document(token: Token) -> dict[str, object]:
    return {name: getattr(token, name) for name in ("id", "name", "role", "project", "agent", "user", "created_at")}


def _reach(token: Token) -> str:
    if token.project is None:
        return "the whole store"
    scope = {"project": token.project, "agent": token.agent, "user": token.user}
    return ", ".join(f"{part} {name}" for part, name in scope.items() if name)
