"""DeltaCore beside MemPalace, Chroma, LanceDB and mem0, with the same model and data, in one run."""

import json
import subprocess
import sys
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import mean, median

from benchmarks import datasets, harness
from benchmarks.peers import report
from benchmarks.peers.environment import Environment
from benchmarks.peers.systems import SYSTEMS
from deltacore_cli import DeltaCore

ROUNDS = 5


@dataclass
class Trial:
    """One system's store, and what has been measured on it."""

    environment: Environment
    folder: Path
    figures: dict[report.Column, float] = field(default_factory=dict)
    starts: list[harness.Cost] = field(default_factory=list)
    failure: str | None = None

    @property
    def store(self):
        return self.folder / "store"


def install(trial):
    environment = trial.environment
    environment.install()
    trial.figures[report.INSTALL] = size(environment.venv) / 1e6
    trial.figures[report.MODEL] = size(environment.home / ".cache") / 1e6


def ingest(trial, tasks):
    trial.store.mkdir(parents=True)
    seconds, cost = drive(trial, "ingest", trial.store, {scope: task.events for scope, task in tasks.items()})
    events = sum(len(task.events) for task in tasks.values())
    trial.figures[report.RATE] = events / seconds
    trial.figures[report.INGEST_MEMORY] = cost.megabytes
    trial.figures[report.DISK] = size(trial.store) / events


def ask(trial, tasks):
    answers, _ = drive(trial, "ask", trial.store, {scope: list(dict(task.questions)) for scope, task in tasks.items()})
    found = {scope: {text: ids for text, (ids, _) in own.items()} for scope, own in answers.items()}
    trial.figures[report.RECALL] = mean(
        share for scope, task in tasks.items() for share in datasets.recall_at_ten(task, found[scope].get)
    )
    trial.figures[report.WARM] = 1000 * median(seconds for own in answers.values() for _, seconds in own.values())


def start(trial, tasks):
    """One more query from a new process, with a question that no earlier one had."""
    scope, task = next(iter(tasks.items()))
    text, _ = task.questions[len(trial.starts)]
    trial.starts.append(harness.measure(*trial.environment.search(trial.store, scope, text)))
    trial.figures[report.NEW_PROCESS] = median(cost.seconds for cost in trial.starts)
    trial.figures[report.QUERY_MEMORY] = max(cost.megabytes for cost in trial.starts)


def import_transcripts(trial, sessions):
    store = trial.folder / "transcripts"
    store.mkdir()
    seconds, _ = drive(trial, "import_transcripts", store, sessions)
    trial.figures[report.TRANSCRIPTS] = len(sessions["events"]) / seconds


def read_sessions(files, folder):
    """The files, and their events as plain text for the systems that do not read transcripts."""
    memory = DeltaCore(folder, create=True)
    memory.ingest_files(*files, defer_embedding=True)
    events = memory.sql("""
        SELECT id, concat_ws(' ', action, args, raw_text) AS raw_text, coalesce(actor, '') AS actor,
            CAST(ts AS TEXT) AS ts, episode
        FROM events ORDER BY events.ts
    """)
    return {"files": [str(file.resolve()) for file in files], "events": list(events)}


def drive(trial, step, store, given):
    """What the driver makes of the given JSON, and the cost of its process."""
    source, target = trial.folder / f"{step}.in.json", trial.folder / f"{step}.out.json"
    source.write_text(json.dumps(given))
    cost = harness.measure(*trial.environment.driver(step, store, source, target))
    return json.loads(target.read_text()), cost


def size(folder):
    """The bytes that a folder takes on disk, as `du` counts them."""
    return sum(path.lstat().st_blocks * 512 for path in folder.rglob("*"))


def compare(trials, tasks, sessions):
    """Systems take each step in turn, so that the machine's changes of pace fall on all of them alike."""
    steps = [partial(install), *(partial(step, tasks=tasks) for step in (ingest, ask, *[start] * ROUNDS))]
    if sessions:
        steps.append(partial(import_transcripts, sessions=sessions))
    for step in steps:
        for trial in (each for each in trials if each.failure is None):
            print(f"{trial.environment.system.name}: {step.func.__name__}", file=sys.stderr)
            try:
                step(trial)
            except (subprocess.CalledProcessError, OSError) as error:
                print(error, file=sys.stderr)
                trial.failure = "could not be installed" if step.func is install else "could not be run"


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the systems' environments between runs")
    parser.add_argument("--only", nargs="+", choices=SYSTEMS, default=SYSTEMS, help="the systems to compare")
    parser.add_argument("--conversations", type=int, metavar="N", help="use only the first N")
    parser.add_argument("--transcripts", type=Path, nargs="+", metavar="FILE", help="a coding agent's, to import too")
    arguments = parser.parse_args()
    conversations = datasets.locomo(arguments.data)[: arguments.conversations]
    if not conversations:
        parser.error(f"no conversations were taken from {arguments.data / 'locomo'}; check DATA and --conversations")
    tasks = {f"conversation-{number}": task for number, task in enumerate(conversations, 1)}
    with harness.scratch() as name:
        kept = (arguments.keep or Path(name)).resolve() / "peers"
        chosen = [system for system in SYSTEMS.values() if system.key in arguments.only]
        trials = [Trial(Environment(system, kept / system.key), Path(name) / system.key) for system in chosen]
        sessions = arguments.transcripts and read_sessions(arguments.transcripts, Path(name, "sessions"))
        compare(trials, tasks, sessions)
        report.figures(trials, conversations, sessions)
        report.ratios(trials)
        report.setups(trials)
