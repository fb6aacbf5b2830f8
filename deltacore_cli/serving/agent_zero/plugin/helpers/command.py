"""Running the `deltacore` command within the host's scope. The host's Python needs nothing installed."""

import asyncio
import json
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from helpers import files, plugins, projects
from helpers.secrets import get_secrets_manager

PLUGIN, SOURCE = "deltacore", "agent-zero"

_LONGEST = 4000  # characters of a question, or of a recorded argument or result

Done = subprocess.CompletedProcess[bytes]


class CommandError(Exception):
    """Its message is one line, with the cause."""


class Command:
    def __init__(self, agent: Any) -> None:
        # The host gives config.json in place of the defaults, not over them.
        self.settings = plugins.get_default_plugin_config(PLUGIN) | (
            plugins.get_plugin_config(PLUGIN, agent=agent) or {}
        )
        self.episode = f"agent-zero-{agent.context.id}"
        self.patience = float(self.settings["timeout_seconds"])
        self._store = Path(files.get_abs_path(str(Path(self.settings["store"]).expanduser())))
        self._project = projects.get_context_project_name(agent.context) or "default"
        self._agent = agent.config.profile or "agent0"  # without one, the reader would see every agent's memories
        self._secrets = get_secrets_manager(agent.context)

    async def ask(self, words: Sequence[str], request: dict[str, Any] | str | None = None) -> dict[str, Any]:
        """The first line of the answer. The model's text goes in `request`, which is sent on standard input."""
        done = await self._run(words, request)
        if not done.stdout:
            raise _failure(done)
        answer: dict[str, Any] = json.loads(done.stdout.splitlines()[0])
        if "error" in answer:
            raise CommandError(answer["error"])
        return answer

    async def tell(self, words: Sequence[str], request: dict[str, Any]) -> None:
        """For a command that need not answer."""
        if (done := await self._run(words, request)).returncode:
            raise _failure(done)

    def cut(self, value: Any) -> Any:
        """Both ends of a long text, where an error is likeliest. It is masked first, as half a secret cannot be."""
        if not isinstance(value, str) or len(value := self.masked(value)) <= _LONGEST:
            return value
        return f"{value[: _LONGEST // 2]} … {value[-_LONGEST // 2 :]}"

    def masked(self, value: Any) -> Any:
        """The host puts real secrets into a tool's arguments. This puts their placeholders back."""
        if isinstance(value, dict):
            return {name: self.masked(item) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(self.masked, value))
        return self._secrets.mask_values(value) if isinstance(value, str) else value

    async def _run(self, words: Sequence[str], request: dict[str, Any] | str | None) -> Done:
        if words[0] != "init" and not self._store.exists():
            await self.ask(["init"])
        program, seconds = shlex.split(self.settings["command"]), self.patience
        scope = [f"--store={self._store}", f"--project={self._project}", f"--agent={self._agent}"]
        if (user := self.settings.get("user")) is not None:
            scope.append(f"--user={user}")
        try:
            return await asyncio.to_thread(
                subprocess.run,
                [*program, words[0], *scope, "--json", *words[1:]],
                input=_encoded(self.masked(request)),
                capture_output=True,
                timeout=seconds,
            )
        except subprocess.TimeoutExpired:
            raise CommandError(f"no answer within {seconds:g} s; see the plugin's setting `timeout_seconds`") from None
        except OSError as error:
            raise CommandError(
                f"cannot run {program[0]}: {error.strerror}; see the plugin's setting `command`"
            ) from None


def report(agent: Any, error: Exception) -> str:
    message = f"DeltaCore failed: {error if isinstance(error, CommandError) else repr(error)}"
    agent.context.log.log(type="warning", content=message)
    return message


def _encoded(request: dict[str, Any] | str | None) -> bytes:
    if isinstance(request, dict):
        return json.dumps(request, default=str).encode() + b"\n"
    return (request or "").encode(errors="replace")


def _failure(done: Done) -> CommandError:
    said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2].removeprefix("error: ")
    return CommandError(said or f"the command ended with code {done.returncode}, and no answer")
