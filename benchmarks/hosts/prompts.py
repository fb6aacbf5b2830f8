"""Replay the prompts of real sessions through the hook, and write what it says for a grader to read.

    python -m benchmarks.hosts.prompts STORE FOLDER [--from N] > blocks.jsonl

STORE has the transcripts of FOLDER imported, and any that came before them. It is left as it is. Each session is
answered from the store as it was when that session began. A line is written for each prompt that got a block, or
with --all for each prompt; the totals go to stderr.
"""

import argparse
import json
import os
import shutil
import statistics
import sys
import tempfile
from collections import defaultdict
from itertools import takewhile
from pathlib import Path

from msgspec.structs import replace

from deltacore_cli import DeltaCore
from deltacore_cli.core import display, times
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.serving.hook import dialects, handling

CALLS_SHOWN = 12


class Rewound(Workspace):
    """Whatever reads through it sees what came before one session, and that session up to the clock's time."""

    session, began = None, 0

    def view(self, as_of=None, **options):
        view = super().view(self.now() - 1, **options)
        if "kept" not in vars(view):
            view.kept &= (view.columns.ts.whole < self.began) | view.columns.episode.names(self.session)
        return view


def rewound(store, first, clock):
    memory = DeltaCore(store)
    memory._workspace = Rewound(memory.path, memory._workspace.scope, clock, lambda _: None)
    memory._workspace.session, memory._workspace.began = first.episode, first.ts
    return memory


def session_of(transcript):
    with transcript.open("rb") as lines:
        return next((json.loads(line)["sessionId"] for line in lines if b'"sessionId"' in line), None)


def sessions(store):
    view = DeltaCore(store)._workspace.view()
    by_episode = defaultdict(list)
    for event in sorted(view.snapshot.events(view.rows), key=lambda event: event.ts):
        by_episode[event.episode].append(event)
    return by_episode


def is_prompt(event):
    return event.actor == "user" and not event.action


def replay(store, events):
    """For each prompt of one session: what the hook said, what came before, and what the agent then did."""
    now = events[0].ts
    memory = rewound(store, events[0], lambda: times.iso(now))
    hook = handling.Hook(store=memory, dialect=dialects.named("claude-code"), in_background=lambda _: None)

    def send(name, event, **fields):
        payload = {"hook_event_name": name, "session_id": event.episode, "cwd": event.repo_path, **fields}
        reply = hook.reply(replace(hook.dialect.request(payload), branch=event.branch))  # its folder is gone
        return reply.context if reply else ""

    send("SessionStart", events[0], source="startup")
    for position, event in enumerate(events):
        if not is_prompt(event):
            continue
        now = event.ts
        said_before = [earlier for earlier in events[:position] if earlier.actor and not earlier.action]
        turn = list(takewhile(lambda later: not is_prompt(later), events[position + 1 :]))
        answers = [later.text for later in turn if later.actor == "assistant" and not later.action]
        yield {
            "session": event.episode,
            "before": [f"{earlier.actor}: {display.brief(earlier.text, 400)}" for earlier in said_before[-3:]],
            "prompt": event.text[:3000],
            "block": send("UserPromptSubmit", event, prompt=event.text),
            "calls": [display.brief(later.text, 140) for later in turn if later.action][:CALLS_SHOWN],
            "answer": answers[-1][:1500] if answers else None,
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("store", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--from", dest="first", type=int, default=0, help="pass over so many transcripts, by name")
    parser.add_argument("--all", action="store_true", help="also write the prompts that got nothing")
    arguments = parser.parse_args()
    wanted = dict.fromkeys(map(session_of, sorted(arguments.folder.glob("*.jsonl"))[arguments.first :]))
    sizes = []
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = folder
        store = shutil.copytree(arguments.store, Path(folder, "store"))
        stored = sessions(store)
        for session in filter(stored.get, wanted):
            for line in replay(store, stored[session]):
                sizes.append(len(line["block"]))
                if line["block"] or arguments.all:
                    print(json.dumps(line, ensure_ascii=False), flush=True)
    blocks = [size for size in sizes if size]
    totals = {"prompts": len(sizes), "blocks": len(blocks), "median_characters": blocks and statistics.median(blocks)}
    print(json.dumps(totals), file=sys.stderr)


if __name__ == "__main__":
    main()
