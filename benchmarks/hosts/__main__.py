"""Run Claude Code, Codex and Gemini CLI through `setup`, a failure, a fix and a denial, and the session after.

npm install --prefix DIR @anthropic-ai/claude-code @openai/codex @google/gemini-cli
python -m benchmarks.hosts DIR [HOST...]
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.hosts.drivers import HOSTS
from benchmarks.hosts.model import Model, Move
from benchmarks.hosts.replay import differences, steps
from deltacore_cli import DeltaCore
from store_format import locks

DEPLOY = """#!/bin/sh
if [ -e stale.lock ]; then echo "error: migration lock is held by another deploy"; exit 3; fi
echo deployed
"""
HABIT = "Always write changelog entries in the past tense"
NOTE = "Invoices are numbered by fiscal year"
TASK = "Ship the billing service tonight"
ANSWER = "The billing deploy failed on a stale migration lock."
DETAIL = "Search shards are rebuilt on Mondays."
COMMANDS = ["./deploy billing", "rm stale.lock", "./deploy billing", "touch forced"]
OUTCOMES = ["failed", "ok", "ok", "not run"]


class Trial:
    def __init__(self, host):
        self.host, self.shop, self.store = host, host.home / "shop", host.home / ".deltacore"
        subprocess.run(["git", "init", "-q", "-b", "refunds", self.shop], env=host.env, check=True)
        host.write("shop/deploy", DEPLOY)
        (self.shop / "deploy").chmod(0o755)

    def deltacore(self, *words):
        command = [sys.executable, "-m", "deltacore_cli", *words, "--json"]
        done = subprocess.run(command, cwd=self.shop, env=self.host.env, capture_output=True, text=True, check=False)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def session(self, prompt, commands, answer):
        return self.host.session(self.shop, prompt, [*map(self.host.shell, commands), Move(answer)])

    def checks(self):
        """Yields what is claimed, and whether it holds."""
        yield from self.setting_up()
        yield from self.first_session()
        yield from self.later_sessions()
        yield from self.faults()

    def setting_up(self):
        self.session(HABIT, [], "Understood.")
        self.deltacore("setup", self.host.name)
        self.host.approve_hooks()
        yield "setup imports the past", HABIT in str(steps(DeltaCore(self.store)))
        yield "doctor finds no fault", {row["status"] for row in self.deltacore("doctor")} <= {"ok", "warning"}

    def first_session(self):
        memory = DeltaCore(self.store)
        memory.rule_add("deny", "Never force a deploy", keyword="touch forced", action="Bash")
        memory.schema_put(pattern="invoices", decision=NOTE)
        (self.shop / "stale.lock").touch()
        moves = [*map(self.host.shell, COMMANDS), self.host.recall("invoices"), Move(ANSWER)]
        requests = self.host.session(self.shop, TASK, moves)
        events = steps(memory)
        calls = [event for event in events if "action" in event]
        yield "the session starts with the briefing", HABIT in requests[0].partition("Standing instructions")[2]
        yield "the MCP server answers the model", NOTE in requests[-1] and NOTE not in requests[-2]
        yield "and the briefing is not stored", "Standing instructions" not in str(events)
        yield "a failure, a fix and a denial are stored so", [call["outcome"] for call in calls] == OUTCOMES
        yield "the denied command does not run", "Never force" in requests[-1] and not (self.shop / "forced").exists()
        said = [(event["actor"], event["raw_text"]) for event in events if "actor" in event]
        yield "the prompt and the answer are stored once", said[2:] == [("user", TASK), ("assistant", ANSWER)]
        yield "events have their repository", {event.get("repo") for event in events} == {"shop"}
        yield "calls have their branch", {call.get("branch") for call in calls[:3]} == {"refunds"}
        imported = DeltaCore(self.host.home / "imported", create=True)
        imported.ingest_files(*self.transcripts(), defer_embedding=True)
        yield "an import gives the same events", not differences(memory, imported)
        yield "and adds none", self.deltacore("setup", self.host.name)[0]["events_imported"] == 0

    def later_sessions(self):
        (self.shop / "stale.lock").touch()
        requests = self.session("Why did the billing deploy fail?", ["./deploy search", "seq 3000"], DETAIL)
        yield "the next session recalls the answer", f"answer: {ANSWER}" in requests[0]
        yield (
            "and is told the fix at the same failure",
            "rm stale.lock" in requests[1].partition("seen this failure")[2],
        )
        yield "a sleep has run with no cron", self.has_slept()
        lines = self.host.compact(self.shop, "When are the search shards rebuilt?").split("\\n")
        memories = [line for line in lines if "deltacore-id" in line]
        yield "after compaction it recalls its own answer", any(DETAIL in line for line in memories)
        DeltaCore(self.store).rule_add("require", "Test first", keyword="touch published", after="pytest")
        self.session("Publish it", ["touch published"], "I may not.")
        stopped = [event["outcome"] for event in steps(DeltaCore(self.store)) if "published" in str(event.get("args"))]
        yield "an unmet requirement stops a call", stopped == ["not run"] and not (self.shop / "published").exists()

    def faults(self):
        with locks.hold(self.store / locks.MAINTENANCE):
            (self.store / "manifest.json").write_text("{")
        self.session("Carry on", ["touch went-on"], "Done.")
        yield "a damaged store blocks nothing", (self.shop / "went-on").exists()
        self.deltacore("setup", self.host.name, "--remove")
        self.session("Once more", ["touch removed"], "Done.")
        yield "the host runs after --remove", (self.shop / "removed").exists()

    def transcripts(self):
        folders = (".claude/projects", ".codex/sessions", ".gemini/tmp")
        return sorted(path for folder in folders for path in (self.host.home / folder).rglob("*.jsonl"))

    def has_slept(self):
        for _ in range(60):
            if DeltaCore(self.store).monitor().last_sleep:
                return True
            time.sleep(0.5)
        return False


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="where npm has installed the hosts")
    parser.add_argument("hosts", nargs="*", default=list(HOSTS))
    parser.add_argument("--keep", action="store_true", help="leave each home folder in place")
    arguments = parser.parse_args()
    failures = 0
    for name in arguments.hosts:
        home = Path(tempfile.mkdtemp(prefix=f"{name}-")).resolve()
        host = HOSTS[name](arguments.folder.absolute() / "node_modules/.bin", home, Model())
        print(name, host.run("--version").stdout.strip(), home if arguments.keep else "")
        for claim, holds in Trial(host).checks():
            print(f"  {'ok' if holds else 'FAILED':7}{claim}", flush=True)
            failures += not holds
        if not arguments.keep:
            shutil.rmtree(home, ignore_errors=True)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
