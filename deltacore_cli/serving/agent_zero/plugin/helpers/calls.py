"""What the plugin does. Each call names the arguments that it takes, so none can set a scope or a source."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from usr.plugins.deltacore.helpers.command import PLUGIN, SOURCE, Command, CommandError, report

_INGEST = ("ingest", "--format=jsonl", "--ack")
_HEARD = f"{PLUGIN}_heard"  # the last message that was recalled for
_FATES = {
    "accepted": "Stored as {id}.",
    "duplicate": "That is already stored.",
    "private": "Not stored: all of it is marked private.",
    "quarantined": "Held as {id} for the operator to review. It is not recalled until then.",
    "blocked": "Not stored: it was erased before, or this source is no longer trusted.",
}

Arguments = dict[str, Any]


async def attempt(call: Callable[[Command, Arguments], Awaitable[str]], agent: Any, arguments: Arguments) -> str:
    """A tool's answer. A fault is an answer too, as an exception would end the host's task."""
    try:
        return await call(Command(agent), arguments)
    except Exception as error:  # noqa: BLE001
        return str(report(agent, error))


async def recall(agent: Any, loop_data: Any) -> None:
    """Once for each message, also one that is sent mid-task. The host keeps the block until the next."""
    try:
        message = agent.last_user_message
        if not message or loop_data.params_persistent.get(_HEARD) is message:
            return
        loop_data.params_persistent[_HEARD] = message
        command, question = Command(agent), _words(message.content)
        if command.settings["recall"] and question and (block := await _reminders(command, question)):
            # The host reads its prompt as a template, and stored text must stay text.
            loop_data.extras_persistent[PLUGIN] = block.replace("{{", "{&#123;")
    except Exception as error:  # noqa: BLE001
        report(agent, error)


async def capture(command: Command, arguments: Arguments) -> str:
    event = _taken(arguments, "text", optional=("outcome", "entity", "state", "tags"))
    ack = await command.ask(_INGEST, event | _origin(command))
    return _FATES[ack["status"]].format(id=ack["id"])


async def retrieve(command: Command, arguments: Arguments) -> str:
    request = _taken(arguments, "query", optional=("k", "since", "outcome"))
    request["text"] = request.pop("query")
    answer = await command.ask(
        ["query", "--batch=-", "--format=prompt"], request | {"budget": command.settings["budget"]}
    )
    return str(answer["prompt"]) if answer["results"] and answer["prompt"] else "Nothing matches."


async def validate(command: Command, arguments: Arguments) -> str:
    given = _taken(arguments, "id", "status", optional=("by",))
    by = [f"--by={given['by']}"] if "by" in given else []
    verdict = await command.ask(["validate", *by, "--", str(given["id"]), str(given["status"])])
    return f"{verdict['id']} is now {verdict['status']}; it was {verdict['previous']}."


async def reward(command: Command, arguments: Arguments) -> str:
    value = _taken(arguments, "value", optional=())["value"]
    rewarded = await command.ask(["reward", f"--episode={command.episode}", "--", str(value)])
    return f"This chat is rewarded with {rewarded['reward']:g}."


async def check(command: Command, arguments: Arguments) -> str:
    if not (proposal := _taken(arguments, optional=("text", "action", "args"))).keys() & {"text", "action"}:
        raise CommandError("there is nothing to check; give `action` or `text`")
    judgement = await command.ask(["check", "--batch=-"], proposal | {"episode": command.episode})
    shown = {name: judgement[name] for name in ("verdict", "risk", "reason")}
    return json.dumps(shown | {"worked_instead": [step["text"] for step in judgement["instead"]]}, ensure_ascii=False)


async def _reminders(command: Command, message: str) -> str:
    options = ["--task=-", "--all-repos", "--format=prompt", f"--budget={command.settings['budget']}"]
    return str((await command.ask(["brief", *options], command.cut(message)))["prompt"])


def _words(content: Any) -> str:
    text = (content.get("user_message") or content.get("user_intervention")) if isinstance(content, dict) else content
    return text.strip() if isinstance(text, str) else ""


def _origin(command: Command) -> Arguments:
    return {"source": SOURCE, "episode": command.episode}


def _taken(arguments: Arguments, *required: str, optional: tuple[str, ...]) -> Arguments:
    given = {name: arguments[name] for name in (*required, *optional) if arguments.get(name) not in (None, "")}
    if missing := [name for name in required if name not in given]:
        raise CommandError(f"`{missing[0]}` is missing; give it in tool_args")
    return given
