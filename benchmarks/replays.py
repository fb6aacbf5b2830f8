"""Recorded runs replayed through `check`: each call is judged on what came before it."""

import gzip
import json
from collections import Counter, defaultdict
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks import datasets, harness
from deltacore_cli import DeltaCore
from deltacore_cli.readers import formats
from deltacore_cli.readers.records import Transcribed
from deltacore_cli.readers.shell import outcome
from deltacore_cli.readers.source import Source

FOLDS = 5
HISTORY = 100  # events: as many as `check` goes by


class Call(NamedTuple):
    task: object
    failed: bool  # as the data has it
    went_wrong: bool  # it was declined, or it failed by more than a search that found nothing
    risk: float
    baseline: float  # the failure rate of its tool so far
    verdict: str
    reason: str
    event: dict


class Learner:
    """A memory, and beside it the failure rate of each tool."""

    def __init__(self, folder):
        self.now = None
        self.memory = DeltaCore(folder, create=True, now=lambda: self.now or harness.in_days(0))
        self._tried, self._failed = Counter(), Counter()

    def learn(self, events, path=None):
        self._tried.update(event.get("action") for event in events)
        self._failed.update(event.get("action") for event in events if has_failed(event))
        if path:
            self.memory.ingest_files(path)
        else:
            self.memory.ingest(events)

    def judge(self, task, events):
        for position, event in enumerate(events):
            if action := event.get("action"):
                self.now = event.get("ts")
                judged = self.memory.check(
                    action=action,
                    args=event["args"],
                    repo=event.get("repo_path") or event.get("repo"),
                    history=events[max(position - HISTORY, 0) : position],
                )
                baseline = self._failed[action] / max(self._tried[action], 1)
                ending = has_failed(event), has_gone_wrong(event)
                yield Call(task, *ending, judged.risk, baseline, judged.verdict, judged.reason, event)


@contextmanager
def new_learner(*, vectors):
    with harness.scratch() as folder:
        DeltaCore(folder, create=True)
        if not vectors:
            with Path(folder, "deltacore.toml").open("a") as settings:
                settings.write('\n[embedding]\nengine = "none"\n')
        yield Learner(folder)


def has_failed(event):
    return event.get("outcome") == outcome.FAILED or bool(event.get("exit_code"))


def has_gone_wrong(event):
    if "outcome" in event:
        return event["outcome"] in (outcome.FAILED, outcome.NOT_RUN)
    command, printed = event["args"]["command"], event.get("result") or ""
    return has_failed(event) and outcome.judge(command, printed, event["exit_code"]).outcome == outcome.FAILED


def tau(data, domain, *, vectors):
    """Each fold of the tasks is checked after learning from the others."""
    runs = datasets.tau(data, domain)
    for fold in range(FOLDS):
        known = [run for run in runs if run.task % FOLDS != fold]
        with new_learner(vectors=vectors) as learner:
            learner.learn(
                [record for run in known for record in (*run.events, {"type": "reward", "reward": run.reward})]
            )
            learner.memory.sleep()
            for run in runs:
                if run.task % FOLDS == fold:
                    yield from learner.judge(run.task, run.events)


def swe(data, share, *, vectors):
    """Of the first `share` of each repository's tasks, the later half is checked after learning from the earlier."""
    repositories = defaultdict(lambda: defaultdict(list))
    with gzip.open(data / "swe" / "runs.jsonl.gz", "rt") as file:
        for record in map(json.loads, file):
            repositories[record.pop("project")][record["episode"]].append(record)
    for runs in repositories.values():
        tasks = list(runs)[: int(share * len(runs))]
        earlier, later = tasks[: len(tasks) // 2], tasks[len(tasks) // 2 :]
        with new_learner(vectors=vectors) as learner:
            learner.learn([record for task in earlier for record in runs[task]])
            learner.memory.sleep()
            for task in later:
                yield from learner.judge(task, runs[task])


def transcripts(paths, start, *, vectors):
    """Each transcript from position `start` on is checked after learning from all before it."""
    with new_learner(vectors=vectors) as learner:
        for position, path in enumerate(paths):
            events = _events_in(path)
            learner.now = next((event["ts"] for event in events if "ts" in event), learner.now)
            if position >= start:
                learner.memory.sleep()
                yield from learner.judge(path.name, events)
            learner.learn(events, path)


def _events_in(path):
    with path.open("rb") as file:
        values = [
            record.value for record in formats.read(Source(file, lambda: None, None), path.name, "auto", None, 4 << 20)
        ]
    return [value.event for value in values if isinstance(value, Transcribed) and not value.prompt]
