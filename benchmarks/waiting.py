"""How long a host waits for the hook, and a person for `query`, as whole processes: with the resident and without."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from uuid import uuid4

from benchmarks import harness
from deltacore_cli import DeltaCore
from deltacore_cli.serving.program import program

ROUNDS = 21
EMPTY = "`python -c pass`"


def cases(memory):
    """For each round, the command lines with their input. Prompts and commands are the store's own."""
    where = "WHERE repo_path = (SELECT mode(repo_path) FROM events)"
    prompts = memory.sql(f"SELECT raw_text, repo_path FROM events {where} AND actor = 'user' ORDER BY hash(id)")
    calls = memory.sql(f"SELECT args FROM events {where} AND action = 'Bash' AND sign > 0 ORDER BY hash(id)")
    failures = memory.sql(f"SELECT args, result FROM events {where} AND action = 'Bash' AND sign < 0 ORDER BY hash(id)")
    hook = [*program(), "hook", "--host", "claude-code", "--store", memory.path]
    prompts = list(prompts)
    for prompt, later, call, failure in zip(
        prompts[:ROUNDS], prompts[ROUNDS:], list(calls), list(failures), strict=False
    ):
        common = {"session_id": uuid4().hex, "cwd": prompt["repo_path"]}
        asking = common | {"hook_event_name": "UserPromptSubmit"}
        tool = common | {"tool_name": "Bash", "tool_input": json.loads(call["args"]), "tool_use_id": uuid4().hex}
        failed = tool | {"tool_input": json.loads(failure["args"]), "error": json.loads(failure["result"])}
        failed |= {"hook_event_name": "PostToolUseFailure", "tool_use_id": uuid4().hex}
        yield {
            EMPTY: ([sys.executable, "-c", "pass"], None),
            "Hook, as a session starts": (hook, common | {"hook_event_name": "SessionStart", "source": "startup"}),
            "Hook, at its first prompt": (hook, asking | {"prompt": prompt["raw_text"]}),
            "Hook, before a call": (hook, tool | {"hook_event_name": "PreToolUse"}),
            "Hook, after a call": (hook, tool | {"hook_event_name": "PostToolUse", "tool_response": {"stdout": "ok"}}),
            "Hook, after a failure": (hook, failed),
            "Hook, at a later prompt": (hook, asking | {"prompt": later["raw_text"]}),
            "`query`": ([*program(), "query", "--store", memory.path, "--", prompt["raw_text"][:100]], None),
        }


def seconds(words, request, environment):
    started = time.perf_counter()
    subprocess.run(words, input=json.dumps(request).encode(), env=environment, capture_output=True, check=True)
    return time.perf_counter() - started


def main():
    parser = harness.parser(__doc__, data=False)
    parser.add_argument("store", type=Path, help="a store of Claude Code's transcripts, which is copied")
    source, times = parser.parse_args().store, defaultdict(list)
    with harness.scratch() as scratch:
        stores = {switch: DeltaCore(shutil.copytree(source, Path(scratch, switch))) for switch in ("1", "0")}
        subprocess.run([*program(), "resident", "start", "--quiet", "--store", stores["1"].path], check=True)
        for rounds in zip(*map(cases, stores.values()), strict=True):
            for switch, commands in zip(stores, rounds, strict=True):
                environment = os.environ | {"DELTACORE_RESIDENT": switch, "XDG_STATE_HOME": scratch}
                for name, (words, request) in commands.items():
                    times[name, switch].append(seconds(words, request, environment))
        subprocess.run([*program(), "resident", "stop", "--quiet", "--store", stores["1"].path], check=True)
    medians = {case: statistics.median(taken) for case, taken in times.items()}
    rows = []
    for name in dict.fromkeys(name for name, _ in medians):
        pairs = ((medians[name, switch] * 1000, medians[name, switch] / medians[EMPTY, switch]) for switch in stores)
        rows.append([name, *(f"{taken:.0f} ({ratio:.1f})" for taken, ratio in pairs)])
    headers = ["Process", "With the resident", "Without"]
    harness.table("Median milliseconds, and times the first row", headers, rows)


if __name__ == "__main__":
    main()
