"""Start-up, query and ingest speed, beside sentence-transformers in the same run. Needs `.[dev,models]`."""

import shutil
import statistics
import sys
from statistics import mean

from benchmarks import baselines, corpus, datasets, harness
from benchmarks.growth import QUESTION, asked
from benchmarks.harness import COMMAND, measure, timed
from deltacore_cli import DeltaCore
from tests.serving.fronts import mcp_server, rest

REFERENCE = (
    "from sentence_transformers import SentenceTransformer as Model;"
    f"Model('sentence-transformers/all-MiniLM-L6-v2', local_files_only=True).encode({QUESTION!r})"
)


def slept(data, folder, keep):
    if not (path := folder / "slept").exists():
        DeltaCore(shutil.copytree(corpus.store(data, keep, 100_000).path, path)).sleep()
    return path


def start_up(data, folder, keep):
    query = (COMMAND, "query", QUESTION, "--store", slept(data, folder, keep))
    measure(*query)
    costs = {
        "sentence-transformers: import, and embed one query": measure(sys.executable, "-c", REFERENCE, runs=3),
        "`python -c pass`": measure(sys.executable, "-c", "pass", runs=11),
        "`deltacore --help`": measure(COMMAND, "--help", runs=11),
        "`query`, 100,000 events": measure(*query, runs=11),
    }
    reference = next(iter(costs.values())).seconds
    harness.table(
        "As a new process",
        ["Command", "Seconds", "Share of the first row", "Peak MB"],
        ([name, cost.seconds, cost.seconds / reference, round(cost.megabytes)] for name, cost in costs.items()),
    )


def servers(data, folder, keep):
    """The ways take turns. Each is then asked for what a command has just written, and for what one has erased."""
    path = slept(data, folder, keep)
    memory, scope = DeltaCore(path), ("--store", path)
    with rest.serving(path) as server, mcp_server.serve("mcp", *scope) as session:
        ways = {
            "Python": lambda text: str(memory.query(text).results),
            "REST": rest.Front(server.holder("reader", "default")).recall,
            "MCP": mcp_server.Front(session).recall,
        }
        times = list(zip(*([timed(way, text) for way in ways.values()] for text in asked(data)), strict=True))
        measure(COMMAND, "ingest", harness.write_jsonl(folder / "new.jsonl", [{"text": "Okonkwo's tuba"}]), *scope)
        written = ["Okonkwo" in way("tuba") for way in ways.values()]
        measure(COMMAND, "forget", "Okonkwo", "--yes", "--quiet", *scope)
        erased = ["Okonkwo" not in way("tuba") for way in ways.values()]
    harness.table(
        "A warm query, over 100,000 events",
        ["Through", "Median ms", "95th percentile", "Sees a write at once", "And an erasure"],
        (
            [name, *(f"{1000 * statistics.quantiles(own, n=20)[at]:.1f}" for at in (9, 18)), *seen]
            for name, own, *seen in zip(ways, times, written, erased, strict=True)
        ),
    )


def prose(data, folder, _):
    """The whole command, start-up included, against `encode` alone with its model already loaded."""
    turns = {event["raw_text"]: event for task in datasets.locomo(data) for event in task.events}
    path = harness.write_jsonl(folder / "turns.jsonl", (event | {"id": None} for event in turns.values()))
    baselines.reference_model().encode(list(turns)[:64])
    theirs = timed(baselines.reference_model().encode, list(turns))
    ours = measure(COMMAND, "ingest", path, "--quiet", "--store", folder / "turns").seconds
    harness.table(
        f"Embedded ingest of {len(turns):,} distinct chat turns, a second",
        ["sentence-transformers `encode`", "`deltacore ingest`", "Ratio"],
        [[round(len(turns) / theirs), round(len(turns) / ours), f"{theirs / ours:.2f}"]],
    )


def logs(data, folder, _):
    (task,) = datasets.log_identifiers(data)
    path = harness.write_jsonl(folder / "logs.jsonl", task.events)
    templates = {row["Content"]: row["EventTemplate"] for rows in datasets.logs(data).values() for row in rows}

    def row(shared):
        memory = DeltaCore(folder / f"logs-{shared}", create=True)
        memory.config_set("embedding.share_templates", shared)
        seconds = measure(COMMAND, "ingest", path, "--quiet", "--store", memory.path).seconds

        def first(text):
            return next((each.text for each in memory.query(text, k=1).results), None)

        return [
            str(shared).lower(),
            round(len(task.events) / seconds),
            mean(datasets.recall_at_ten(task, lambda text: [each.id for each in memory.query(text).results])),
            mean(float(first(event["text"]) == event["text"]) for event in task.events[::30]),
            mean(float(templates.get(first(each.replace("<*>", ""))) == each) for each in set(templates.values())),
        ]

    headers = ["Lines a second", "Recall@10 of an identifier", "A line finds itself first", "Its words find its kind"]
    title = f"Embedded ingest of {len(task.events):,} distinct log lines"
    harness.table(title, ["`embedding.share_templates`", *headers], map(row, (False, True)))


def deferred(data, folder, _):
    def row(events):
        path = harness.write_jsonl(folder / "stream.jsonl", corpus.stream(data, events))
        parsing = measure(sys.executable, "-c", f"import json\nfor line in open({str(path)!r}): json.loads(line)")
        cost = measure(COMMAND, "ingest", path, "--defer-embedding", "--quiet", "--store", folder / str(events))
        return [f"{events:,}", round(events / parsing.seconds), round(events / cost.seconds), round(cost.megabytes)]

    harness.table(
        "Deferred ingest, events a second",
        ["Events", "`json.loads` alone", "`ingest --defer-embedding`", "Peak MB"],
        map(row, (100_000, 400_000)),
    )


def main():
    harness.run_parts(__doc__, start_up, servers, prose, logs, deferred)


if __name__ == "__main__":
    main()
