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
EMPTY, TURN_END = "`python -c pass`", "Hook, as a turn ends"


def requests(transcripts, store):
    """For each round: a session's first prompt, a later one, a shell call that passed, and one that failed."""
    memory = DeltaCore(store, create=True, on_warning=id)
    memory.ingest_files(*transcripts, defer_embedding=True)
    prompts = (
        "SELECT raw_text FROM events WHERE actor = 'user' QUALIFY row_number() OVER (PARTITION BY episode ORDER BY ts)"
    )
    calls = "SELECT args, result FROM events WHERE action = 'Bash' AND sign"
    kinds = (f"{prompts} = 1", f"{prompts} > 1", f"{calls} > 0", f"{calls} < 0")
    return list(zip(*(memory.sql(f"{kind} ORDER BY hash(id) LIMIT {ROUNDS}") for kind in kinds), strict=False))


def cases(memory, rounds):
    """For each round, the command lines with their input."""
    (place,) = memory.sql("SELECT mode(repo_path) AS folder FROM events")
    hook = [*program(), "hook", "--host", "claude-code", "--store", memory.path, "--timeout", "60"]
    for prompt, later, call, failure in rounds:
        common = {"session_id": uuid4().hex, "cwd": place["folder"]}
        asking = common | {"hook_event_name": "UserPromptSubmit"}
        tool = common | {"tool_name": "Bash", "tool_input": json.loads(call["args"]), "tool_use_id": uuid4().hex}
        printed = json.loads(call["result"] or '""')
        failed = tool | {"tool_input": json.loads(failure["args"]), "error": json.loads(failure["result"])}
        failed |= {"hook_event_name": "PostToolUseFailure", "tool_use_id": uuid4().hex}
        yield {
            EMPTY: ([sys.executable, "-c", "pass"], None),
            "Hook, as a session starts": (hook, common | {"hook_event_name": "SessionStart", "source": "startup"}),
            "Hook, at its first prompt": (hook, asking | {"prompt": prompt["raw_text"]}),
            "Hook, before a call": (hook, tool | {"hook_event_name": "PreToolUse"}),
            "Hook, after a call": (
                hook,
                tool | {"hook_event_name": "PostToolUse", "tool_response": {"stdout": printed}},
            ),
            "Hook, after a failure": (hook, failed),
            "Hook, at a later prompt": (hook, asking | {"prompt": later["raw_text"]}),
            "`query`": ([*program(), "query", "--store", memory.path, "--", prompt["raw_text"][:100]], None),
        }


def turn_ends(memory, transcripts, folder):
    """The requests at the end of each session's last turn. All that came before that turn is stored first."""
    hook = [*program(), "hook", "--host", "claude-code", "--store", memory.path, "--timeout", "60"]
    folder.mkdir()
    for transcript in transcripts:
        lines = transcript.read_bytes().splitlines(keepends=True)
        said = (json.loads(line).get("message", {}).get("content") for line in lines)
        last_prompt = max((number for number, content in enumerate(said) if isinstance(content, str)), default=0)
        (copy := folder / transcript.name).write_bytes(b"".join(lines[:last_prompt]))
        memory.ingest_files(copy, format="claude-code", source="claude-code", defer_embedding=True)
        shutil.copy(transcript, copy)
        yield hook, {"hook_event_name": "Stop", "session_id": transcript.stem, "transcript_path": str(copy)}


def seconds(words, request, environment):
    started = time.perf_counter()
    subprocess.run(words, input=json.dumps(request).encode(), env=environment, capture_output=True, check=True)
    return time.perf_counter() - started


def main():
    parser = harness.parser(__doc__, data=False)
    parser.add_argument("store", type=Path, help="a store of Claude Code's transcripts, which is copied")
    parser.add_argument("transcripts", nargs="+", type=Path, help="later ones, which give the prompts and the calls")
    arguments, times = parser.parse_args(), defaultdict(list)

    def take_turns(rounds_by_store):
        for rounds in zip(*rounds_by_store, strict=True):
            for switch, commands in zip(stores, rounds, strict=True):
                environment = os.environ | {"DELTACORE_RESIDENT": switch, "XDG_STATE_HOME": scratch}
                for name, (words, request) in commands.items():
                    times[name, switch].append(seconds(words, request, environment))

    with harness.scratch() as scratch:
        copies = {switch: shutil.copytree(arguments.store, Path(scratch, switch)) for switch in ("1", "0")}
        stores = {switch: DeltaCore(path, on_warning=id) for switch, path in copies.items()}
        for memory in stores.values():
            memory.sleep()
            memory.config_set("sleep.due_events", 10**6)  # one that fell due would run beside what is timed
        asked = requests(arguments.transcripts, Path(scratch, "asked"))
        subprocess.run([*program(), "resident", "start", "--quiet", "--store", stores["1"].path], check=True)
        take_turns([cases(memory, asked) for memory in stores.values()])
        take_turns(
            [{TURN_END: end} for end in turn_ends(memory, arguments.transcripts, Path(scratch, f"sessions-{switch}"))]
            for switch, memory in stores.items()
        )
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
