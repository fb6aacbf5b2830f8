"""Bulk work here, against the same on one and two workers of a Dask cluster on loopback. It needs Linux."""

import json
import os
import shutil
import subprocess
import time
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

from benchmarks import corpus, harness
from deltacore_cli import DeltaCore
from store_format.store import Store
from tests import loopback

NOW = "2025-06-01"
CORES = sorted(os.sched_getaffinity(0))


@contextmanager
def held_to(cores):
    """Processes that start meanwhile get only these cores, and so as many threads for the model."""
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, CORES)


def prepare(data, folder, embedded, events, queries):
    """The inputs of each run. The large store has no vectors, so that its sleep is all segments and knowledge."""
    prose = (each for each in corpus.records(data) if "actor" in each)
    harness.write_jsonl(folder / "prose.jsonl", islice(prose, embedded))
    harness.write_jsonl(folder / "queries.jsonl", ({"text": each["text"][:60]} for each in islice(prose, queries)))
    DeltaCore(folder / "deferred", create=True, now=NOW).ingest_files(folder / "prose.jsonl", defer_embedding=True)
    large = DeltaCore(folder / "large", create=True, now=NOW)
    large.config_set("embedding.engine", "none")
    large.ingest(corpus.stream(data, events), defer_embedding=True)


def run(inputs, folder, *options):
    """The seconds that each command takes as a new process, and all that they made."""
    seconds, made = [], []
    for name in ("deferred", "large"):
        shutil.copytree(inputs / name, folder / name)
    for store, *command in (
        ("new", "ingest", inputs / "prose.jsonl"),
        ("deferred", "sleep", "--phase", "nrem"),
        ("large", "sleep", "--phase", "nrem"),
        ("large", "forget", "Caroline", "--yes"),
        # Without a budget of time, a busy core cannot change an answer.
        ("new", "query", "--batch", inputs / "queries.jsonl", "--max-cost-ms", "1e6"),
    ):
        started = time.perf_counter()
        line = [harness.COMMAND, *command, "--store", folder / store, "--now", NOW, "--json", *options]
        done = subprocess.run(line, capture_output=True, text=True, check=True)
        seconds.append(time.perf_counter() - started)
        assert "done here" not in done.stderr, done.stderr
        assert "goes on here" not in done.stderr, done.stderr
        manifest = Store(folder / store).snapshot().manifest
        made.append([file.sha256 for file in manifest.files() if file.path.startswith(("hot", "warm", "cold"))])
    return seconds, [made, list(map(json.loads, done.stdout.splitlines()))]


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--embedded", type=int, default=1000, help="events of prose to embed")
    parser.add_argument("--events", type=int, default=60_000, help="events to sleep on, and to erase among")
    parser.add_argument("--queries", type=int, default=256)
    sizes, runs = parser.parse_args(), {}
    with harness.scratch() as name, closing(loopback.Cluster(inputs := Path(name))) as cluster:
        prepare(sizes.data, inputs, sizes.embedded, sizes.events, sizes.queries)
        for label, cores in (("Local, 1 core", CORES[:1]), ("Local, 2 cores", CORES[:2])):
            with held_to(cores):
                runs[label] = run(inputs, inputs / label)
        cluster.start()
        for count, (label, core) in enumerate(zip(("1 worker", "2 workers"), CORES, strict=False), 1):
            with held_to([core]):
                cluster.scale(count)
            runs[label] = run(inputs, inputs / label, "--scheduler", cluster.address)
        segments = len(Store(inputs / label / "large").snapshot().segments)
    work = (
        f"`ingest` of {sizes.embedded:,} events of prose",
        "`sleep` that embeds them",
        f"`sleep` on {sizes.events:,} events in {segments} segments, without vectors",
        "`forget` of a name in every segment",
        f"`query --batch` of {sizes.queries:,}",
    )
    rows = ([what, *(f"{seconds[at]:.1f}" for seconds, _ in runs.values())] for at, what in enumerate(work))
    harness.table("Seconds for each command, as a new process", ["Work", *runs], rows)
    assert all(made == runs[label][1] for _, made in runs.values()), "the runs differ"
    print("\nEvery run made the same files and gave the same answers.")


if __name__ == "__main__":
    main()
