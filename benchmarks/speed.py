"""Start-up, query and ingest speed, beside sentence-transformers in the same run. Needs the extra `models`."""

import shutil
import statistics
import sys
import time
from pathlib import Path

from benchmarks import baselines, corpus, datasets, harness
from benchmarks.harness import COMMAND, measure
from deltacore_cli import DeltaCore

QUESTION = "When did Caroline go to the support group?"
REFERENCE = (
    "from sentence_transformers import SentenceTransformer as Model;"
    f"Model('sentence-transformers/all-MiniLM-L6-v2', local_files_only=True).encode({QUESTION!r})"
)


def start_up(data, folder, keep):
    memory = DeltaCore(shutil.copytree(corpus.store(data, keep, 100_000).path, folder / "slept"))
    memory.sleep()
    query = (COMMAND, "query", QUESTION, "--store", memory.path)
    measure(*query)
    costs = {
        "sentence-transformers: import, and embed one query": measure(sys.executable, "-c", REFERENCE, runs=3),
        "`python -c pass`": measure(sys.executable, "-c", "pass", runs=11),
        "`deltacore --help`": measure(COMMAND, "--help", runs=11),
        "`query`, 100,000 events": measure(*query, runs=11),
        "`query --json`, 100,000 events": measure(*query, "--json", runs=11),
        "`check`, 100,000 events": measure(
            COMMAND, "check", "restart service-7 in region 3", "--store", memory.path, runs=11
        ),
    }
    memory.config_set("embedding.engine", "onnx")
    try:
        costs["`query`, with the engine set to `onnx`"] = measure(*query, runs=11)
    finally:
        memory.config_set("embedding.engine", "auto")
    reference = next(iter(costs.values())).seconds
    harness.table(
        "As a new process",
        ["Command", "Seconds", "Share of the first row", "Peak MB"],
        ([name, cost.seconds, cost.seconds / reference, round(cost.megabytes)] for name, cost in costs.items()),
    )
    questions = [question for question, _ in datasets.locomo(data)[0].questions]
    warm = statistics.median(timed(memory.query, question) for question in questions)
    calls = [record for record in corpus.stream(data, 1000, seed=2) if "action" in record]
    checking = statistics.median(timed(memory.check, call | {"episode": "e0-4"}) for call in calls)
    harness.table(
        "In a running process, over 100,000 events",
        ["Call", "Median ms"],
        [["`query`", f"{1000 * warm:.1f}"], ["`check`", f"{1000 * checking:.1f}"]],
    )


def timed(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def embedded_ingest(data, folder):
    """The whole command, start-up included, against `encode` alone with its model already loaded."""
    turns = {event["raw_text"]: event for task in datasets.locomo(data) for event in task.events}
    path = harness.write_jsonl(folder / "turns.jsonl", (event | {"id": None} for event in turns.values()))
    baselines.reference_model().encode(list(turns)[:64])
    rows = []
    for run in range(3):
        theirs = timed(baselines.reference_model().encode, list(turns))
        ours = measure(COMMAND, "ingest", path, "--quiet", "--store", folder / f"turns-{run}").seconds
        rows.append([run + 1, round(len(turns) / theirs), round(len(turns) / ours), f"{theirs / ours:.2f}"])
    harness.table(
        f"Embedded ingest of {len(turns):,} distinct chat turns, a second",
        ["Run", "sentence-transformers `encode`", "`deltacore ingest`", "Ratio"],
        rows,
    )


def deferred_ingest(data, folder):
    def row(events):
        path = harness.write_jsonl(folder / "stream.jsonl", corpus.stream(data, events))
        parsing = measure(sys.executable, "-c", f"import json\nfor line in open({str(path)!r}): json.loads(line)")
        cost = measure(
            COMMAND, "ingest", path, "--defer-embedding", "--quiet", "--store", folder / f"deferred-{events}"
        )
        return [f"{events:,}", round(events / parsing.seconds), round(events / cost.seconds), round(cost.megabytes)]

    harness.table(
        "Deferred ingest, events a second",
        ["Events", "`json.loads` alone", "`ingest --defer-embedding`", "Peak MB"],
        map(row, (100_000, 400_000)),
    )


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the large store between runs")
    parser.add_argument("--only", choices=["start-up", "embedded", "deferred"])
    arguments = parser.parse_args()
    with harness.scratch() as name:
        folder = Path(name)
        if arguments.only in (None, "start-up"):
            start_up(arguments.data, folder, arguments.keep or folder)
        if arguments.only in (None, "embedded"):
            embedded_ingest(arguments.data, folder)
        if arguments.only in (None, "deferred"):
            deferred_ingest(arguments.data, folder)


if __name__ == "__main__":
    main()
