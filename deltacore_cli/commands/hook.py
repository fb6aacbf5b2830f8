from __future__ import annotations

import json
import os
import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import Annotated

from deltacore_cli.commands import output
from deltacore_cli.commands.call import Call, command, flag, option
from deltacore_cli.core.errors import DeltaCoreError
from deltacore_cli.serving.hook import PATIENCE_AT_START, TIMEOUT


@command
def hook(
    call: Call,
    host: Annotated[str | None, option("claude-code, codex, gemini or cursor; guessed if absent.", "HOST")] = None,
    settings: Annotated[bool, flag("--settings", "Print what to add to the host's settings by hand.")] = False,
    timeout: Annotated[float, option("Give up after so long; 5 if absent.", "SECONDS", min=0.1, max=600)] = TIMEOUT,
) -> None:
    """Answer a coding agent's hooks; `setup` adds them.

    It recalls on a prompt, checks before a tool, records the conversation, and starts a sleep that is due. The host
    runs it with a request on stdin; on a terminal it prints the settings. Whatever goes wrong, the exit code is 1,
    which blocks nothing.

    \b
    Example:
      deltacore hook --settings --host codex --project shop
    """
    if settings or sys.stdin.isatty():
        _print_settings(call, host or "claude-code", timeout)
        return
    with _Deadline(timeout) as deadline:
        _answer(call, host, deadline)


def _answer(call: Call, host: str | None, deadline: _Deadline) -> None:
    environment = os.environ | ({"DELTACORE_NOW": call.now} if call.now else {})
    os.environ["HF_HUB_OFFLINE"] = "1"  # a download is for `sleep`; until then, keywords serve

    from deltacore_cli.serving.hook import background, dialects, handling
    from deltacore_cli.serving.hook.request import Moment, read_payload
    from deltacore_cli.serving.resident import control

    payload = read_payload(sys.stdin.buffer)
    sender = dialects.sender(payload)
    dialect = dialects.named(host or sender)
    # Cursor also runs the hooks in Claude Code's settings, and would be heard twice.
    is_borrowed = sender == "cursor" and dialect.host != "cursor"
    if is_borrowed or (request := dialect.request(payload)) is None:
        return
    if request.moment == Moment.SESSION_START:
        deadline.seconds *= PATIENCE_AT_START
    store = call.open()
    deadline.at_the_end = partial(control.start_if_absent, store.path, environment)
    handler = handling.Hook(
        store=store,
        project=call.project,
        agent=call.agent,
        user=call.user,
        dialect=dialect,
        in_background=partial(background.start, environment=environment),
        hears_turns_end=host is not None,
    )
    try:
        reply = handler.reply(request)
        if (response := dialect.response(request, reply)) is not None:
            output.emit([response])
        if reply:
            deadline.code = 0  # or the host would drop the reply, over a fault that only the record has
    finally:
        try:
            handler.record(request)
        except (DeltaCoreError, OSError) as error:
            if deadline.code:
                raise
            output.complain(str(error))
    deadline.at_the_end()


class _Deadline:
    """Ends the process, whatever it waits on. The store is safe against a crash at any point."""

    code = 1

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds  # which may be raised meanwhile
        self.at_the_end: Callable[[], None] = lambda: None  # even if it gives up, or the next would be as slow
        self._done = threading.Event()
        self._watcher = threading.Thread(target=self._watch)

    def __enter__(self) -> _Deadline:
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._watcher.join()

    def _watch(self) -> None:
        waited = 0.0
        while (left := self.seconds - waited) > 0:
            if self._done.wait(left):
                return
            waited += left
        try:
            output.complain(f"the hook gave up after {waited:g} s, as the store is busy or slow; see --timeout")
            self.at_the_end()
        finally:
            os._exit(self.code)


def _print_settings(call: Call, name: str, timeout: float) -> None:
    from deltacore_cli.serving.hosts import catalogue, entries
    from deltacore_cli.serving.hosts.invocations import Invocation

    host = catalogue.named(name)
    options = {
        "--host": host.name,
        "--store": str(call.open().path),
        "--project": call.project,
        "--agent": call.agent,
        "--user": call.user,
        "--timeout": None if timeout == TIMEOUT else f"{timeout:g}",
    }
    invocation = Invocation.of_this_installation("hook", {name: value for name, value in options.items() if value})
    hooks = {event: [entries.entry(host, event, invocation)] for event in host.events}
    document = json.loads(host.hooks.kind.empty) | {"hooks": hooks}
    call.answer(document, lambda: output.say(json.dumps(document, indent=2)))
    if not (call.quiet or call.json):
        output.note(f"Add this to {host.project_hooks[-1]} in a project. For all projects: deltacore setup {host.name}")
