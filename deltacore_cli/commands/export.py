import json
from itertools import chain
from typing import Annotated

import typer

from deltacore_cli.commands import erasure_text, output
from deltacore_cli.commands.call import Call, command, flag, option
from deltacore_cli.erasure.report import Omissions


@command
def export(
    call: Call,
    context: typer.Context,
    subject: Annotated[str | None, option("All that `forget` would take for this name, address or id.", "TEXT")] = None,
    alias: Annotated[list[str] | None, option("Another name for the subject; repeatable.", "TEXT")] = None,
    id: Annotated[list[str] | None, option("An event, or a written schema or rule; repeatable.", "ID", "--id")] = None,
    episode: Annotated[list[str] | None, option("All events of this episode; repeatable.", "ID")] = None,
    mentions_only: Annotated[bool, flag("--mentions-only", "Only what names the subject.")] = False,
    whole_episodes: Annotated[bool, flag("--whole-episodes", "Also the rest of each episode that matches.")] = False,
    all_projects: Annotated[bool, flag("--all-projects", "Export every project of the store.")] = False,
) -> None:
    """Print events and notes as JSONL that `ingest` reads back.

    With --subject or --user it answers an access request: all that `forget` would take, in every project unless
    --project is given, with held events and derived facts marked. What is doubtful is left out, and told on standard
    error; with --json, as one object.

    \b
    Example:
      deltacore export --all-projects | gzip > memory.jsonl.gz
      deltacore ingest memory.jsonl.gz --store /srv/new
      deltacore export --subject "Ann Lee" > ann.jsonl
    """

    def tell(omissions: Omissions) -> None:
        if omissions and call.json:
            output.note(json.dumps(omissions.to_dict()))
            return
        for line in erasure_text.what_is_omitted(omissions, call.store):
            output.note(line)

    lines = call.open().export(
        subject,
        alias=alias,
        id=id,
        episode=episode,
        user=erasure_text.user_named(call, context),
        whole_episodes=whole_episodes,
        mentions_only=mentions_only,
        all_projects=all_projects,
        on_omissions=tell,
    )
    if first := next(lines, None):
        output.emit(chain([first], lines))
    elif subject is not None and not (call.json or call.quiet):
        output.note("Nothing matches for sure, so nothing was exported.")
