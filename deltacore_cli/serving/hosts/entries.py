"""Our entries in a host's settings: a hook for each event, and the MCP server."""

import math
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.serving.hook import PATIENCE_AT_START, TIMEOUT
from deltacore_cli.serving.hosts import invocations
from deltacore_cli.serving.hosts.catalogue import Host
from deltacore_cli.serving.hosts.documents import Document, SettingsError
from deltacore_cli.serving.hosts.invocations import Invocation
from store_format import checkouts

SERVER = "deltacore"

_SCOPE_OPTIONS = ("--store", "--project", "--agent", "--user")  # which the hook and the server share
_HOME = regex.lazy(r"\$HOME\b|\$\{(?:HOME|env:HOME|userHome)\}")
_EXPANSION = regex.lazy(r"[$`]")
_GRACE = 5  # seconds that a host waits beyond the hook's own limit, for Python to start


class Hook(NamedTuple):
    event: str
    keys: list[str | int]
    line: str
    invocation: Invocation


class Option(NamedTuple):
    """Of one of our commands, as it is written in a host's settings."""

    file: Path
    name: str
    value: str
    is_literal: bool  # whether neither a shell nor the host expands it

    @property
    def fixed_value(self) -> str | None:
        """None if it depends on the session: on a variable, a command's output or the working directory."""
        value = self.value if self.is_literal else _HOME.sub(lambda _: str(Path.home()), self.value)
        is_expanded = not self.is_literal and _EXPANSION.search(_HOME.sub("", self.value))
        is_relative = self.name == "--store" and not value.startswith(("/", "~"))
        return None if is_expanded or is_relative else value


class Entries:
    def __init__(self, host: Host, hooks: Document | None = None) -> None:
        """`hooks` is a file to use in place of the user's own."""
        self.host = host
        self.hooks_file = hooks or host.hooks.kind(host.hooks.path)
        shares_file = host.servers == host.hooks
        self.servers_file = self.hooks_file if shares_file else host.servers.kind(host.servers.path)
        self._server_keys = [host.servers_key, SERVER]

    def edited(self) -> list[Document]:
        return [document for document in dict.fromkeys((self.hooks_file, self.servers_file)) if document.is_edited]

    def save(self) -> None:
        for document in self.edited():
            document.save()

    def scope_options(self) -> dict[str, str]:
        """The store and scope that the host has now, as far as they are the same in every session."""
        hooks = self.hooks()
        options = self._hook_options(hooks[0]) if hooks else self._server_options()
        return {option.name: value for option in options if (value := option.fixed_value)}

    def varying_options(self) -> list[Option]:
        """The parts of the store and scope that depend on the session."""
        of_hooks = [option for hook in self.hooks() for option in self._hook_options(hook)]
        return [option for option in (*of_hooks, *self._server_options()) if option.fixed_value is None]

    def _hook_options(self, hook: Hook) -> list[Option]:
        return [
            Option(self.hooks_file.path, name, value, is_literal=shlex.quote(value) in hook.line)
            for name in _SCOPE_OPTIONS
            if (value := hook.invocation.options.get(name))
        ]

    def _server_options(self) -> list[Option]:
        """Arguments have no quotes to tell by, but what `setup` wrote is in a hook too."""
        server = self.server()
        literals = {option.value for hook in self.hooks() for option in self._hook_options(hook) if option.is_literal}
        return [
            Option(self.servers_file.path, name, value, is_literal=value in literals)
            for name in _SCOPE_OPTIONS
            if server and (value := server.options.get(name))
        ]

    def wrapped_hooks(self) -> list[str]:
        """The lines that run the hook among other things."""
        lines = [entry.get("command") for _, entry in self._all_hooks() if isinstance(entry, dict)]
        return [str(line) for line in lines if invocations.is_part_of(line, "hook")]

    def hooks(self) -> list[Hook]:
        return [
            Hook(str(keys[1]), keys, entry["command"], invocation)
            for keys, entry in self._all_hooks()
            if isinstance(entry, dict) and (invocation := invocations.in_line(entry.get("command"), "hook"))
        ]

    def put_hooks(self, invocation: Invocation) -> None:
        """One that is there is changed where it stands, and keeps its matcher and any other key."""
        self.hooks_file.put_version()
        for event in self.host.events:
            present = [hook for hook in self.hooks() if hook.event == event]
            for hook in present:
                _update(self.hooks_file, hook.keys, _hook(self.host, event, invocation))
            if not present:
                listed = self.hooks_file.get(["hooks", event], list)
                self.hooks_file.put(["hooks", event, len(listed)], entry(self.host, event, invocation))

    def remove_hooks(self) -> None:
        for hook in reversed(self.hooks()):  # so that no index moves
            if not self.host.groups_hooks:
                self.hooks_file.prune(hook.keys)
                continue
            self.hooks_file.delete(hook.keys)
            siblings, group = hook.keys[:-1], hook.keys[:-2]
            if not self.hooks_file.get(siblings, list) and not self.hooks_file.has_comment(group):
                self.hooks_file.prune(group)

    def server(self) -> Invocation | None:
        server = self.servers_file.get(self._server_keys, dict)
        arguments = server.get("args")
        if "command" not in server or not isinstance(arguments, list):
            return None
        return invocations.in_words([str(word) for word in (server["command"], *arguments)], "mcp")

    def server_environment(self) -> dict[str, str]:
        return {name: str(value) for name, value in self.servers_file.get([*self._server_keys, "env"], dict).items()}

    def has_foreign_server(self) -> bool:
        """Whether the user has given our name to a server that is started in another way, as in a container."""
        return self.server() is None and bool(self.servers_file.get(self._server_keys, dict))

    def put_server(self, invocation: Invocation) -> None:
        command, *arguments = invocation.words
        _update(self.servers_file, self._server_keys, {"command": command, "args": arguments})

    def remove_server(self) -> None:
        if self.server():
            self.servers_file.prune(self._server_keys)

    def _all_hooks(self) -> Iterator[tuple[list[str | int], object]]:
        for event, listed in self.hooks_file.get(["hooks"], dict).items():
            for index, item in enumerate(listed if isinstance(listed, list) else ()):
                if not self.host.groups_hooks:
                    yield ["hooks", event, index], item
                elif isinstance(item, dict) and isinstance(item.get("hooks"), list):
                    for inner_index, hook in enumerate(item["hooks"]):
                        yield ["hooks", event, index, "hooks", inner_index], hook


def overlapping(host: Host, folder: Path) -> list[Path]:
    """The files of the project around a folder that have our hooks too. A host runs both, and so stores twice."""
    project = checkouts.around(folder) or folder
    paths = [project / name for name in host.project_hooks if project / name != host.hooks.path]
    return [path for path in paths if Entries(host, host.hooks.kind(path)).hooks()]


def entry(host: Host, event: str, invocation: Invocation) -> dict[str, object]:
    """What to list under an event."""
    hook = _hook(host, event, invocation)
    if not host.groups_hooks:
        return hook
    matcher = host.events[event]
    return {"matcher": matcher, "hooks": [hook]} if matcher else {"hooks": [hook]}


def _hook(host: Host, event: str, invocation: Invocation) -> dict[str, object]:
    line = shlex.join(invocation.words)
    if host.blocks_on_any_failure:
        line += invocations.NEVER_BLOCK
    patience = PATIENCE_AT_START if event.lower() == "sessionstart" else 1
    try:
        wanted = math.ceil(patience * float(invocation.options.get("--timeout") or TIMEOUT)) + _GRACE
    except (ValueError, OverflowError):
        raise SettingsError(f"a hook in {host.hooks.path} has a --timeout that is no number; give it one") from None
    seconds = min(wanted, host.time_limits.get(event, wanted))
    return {"type": "command", "command": line, "timeout": seconds * host.ticks_per_second}


def _update(document: Document, keys: list[str | int] | list[str], members: dict[str, object]) -> None:
    present = document.get(keys, dict)
    for name, value in members.items():
        if present.get(name) != value:
            document.put([*keys, name], value)
