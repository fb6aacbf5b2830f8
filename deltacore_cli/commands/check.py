from __future__ import annotations

import json
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

from deltacore_cli.commands import output
from deltacore_cli.commands.call import Call, argument, command, option
from deltacore_cli.core import display
from deltacore_cli.core.errors import UsageError
from deltacore_cli.episodes.records import in_line

if TYPE_CHECKING:
    from deltacore_cli.checking.judgement import AppliedRule, Judgement

EXIT_CODES = {"allowed": 0, "caution": 10, "denied": 11}
_STYLES = {"allowed": "bold green", "caution": "bold yellow", "denied": "bold red"}


@command
def check(
    call: Call,
    text: Annotated[list[str] | None, argument("What is about to be done, in words or as a command.", "[TEXT]")] = None,
    action: Annotated[str | None, option("The action or tool.", "NAME")] = None,
    args: Annotated[str | None, option("Its arguments, as an object.", "JSON")] = None,
    entity: Annotated[str | None, option("What it is done to.", "NAME")] = None,
    episode: Annotated[str | None, option("The episode that it is part of; the open one if absent.", "ID")] = None,
    repo: Annotated[str | None, option("Go only by what was learned in this repository, or in none.", "REPO")] = None,
    batch: Annotated[
        str | None, option("Check a proposed event a line, each with an optional `history`; - for stdin.", "FILE")
    ] = None,
) -> int:
    """Judge an action before it is taken.

    It gives a verdict, the risk of failure, the credit to expect, and what worked instead. The exit code is 0 if
    it is allowed, 10 for caution and 11 if it is denied. A batch exits 0.

    \b
    Example:
      deltacore check "git push --force origin main"
      deltacore check --action refund --args '{"order": "W17"}' --episode c9
    """
    given = {
        "text": " ".join(text) if text else None,
        "action": action,
        "args": None if args is None else _json_object(args),
        "entity": entity,
        "episode": episode,
        "repo": repo,
    }
    if batch is not None and text:
        raise UsageError("give either TEXT or --batch, not both")
    if batch is None and not (text or action):
        raise UsageError("there is nothing to check; give TEXT, --action or --batch")
    memory = call.open()
    defaults = {name: value for name, value in given.items() if value is not None}
    if batch is not None:
        from deltacore_cli.commands.batch import answer_each

        def answer(request: dict[str, Any]) -> dict[str, Any]:
            history = request.pop("history", None)
            echo = {"id": request["id"]} if "id" in request else {}
            return echo | memory.check(defaults | request, history=history).to_dict()

        return answer_each(batch, answer)
    judgement = memory.check(defaults)
    call.answer(judgement.to_dict(), lambda: _draw(judgement))
    return EXIT_CODES[judgement.verdict]


def _json_object(text: str) -> object:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), dict):
            return value
    raise UsageError("""--args must be a JSON object, such as '{"path": "/tmp"}'""")


def _cited(rule: AppliedRule, reason: str) -> str:
    label = f"{rule['id']} {rule['type']} ({rule['origin']})"
    return label if rule["text"] in reason else f"{label}: {display.brief(rule['text'])}"


def _draw(judgement: Judgement) -> None:
    steps = ", then ".join(in_line(step, 240) for step in judgement.instead)
    output.fields(
        [
            ("verdict", output.cell(judgement.verdict, _STYLES[judgement.verdict])),
            ("reason", display.brief(judgement.reason)),
            ("risk", f"{judgement.risk:.2f}"),
            ("value", f"{judgement.value:+.3f}"),
            *(("rule", _cited(rule, judgement.reason)) for rule in judgement.rules),
            ("worked instead", steps or None),
            ("evidence", ", ".join(judgement.evidence) or None),
        ]
    )
