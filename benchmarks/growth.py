"""Every command at 10,000, 100,000 and 1,000,000 events, the aims for a million, and a store fed an event at a time."""

import json
import os
import shutil
from contextlib import suppress
from dataclasses import astuple
from itertools import chain, count
from pathlib import Path

from benchmarks import composed, corpus, datasets, fidelity, harness
from benchmarks.harness import COMMAND, Cost, measure
from deltacore_cli import DeltaCore

SIZES = (10_000, 100_000, 1_000_000)
QUESTION = "When did Caroline go to the support group?"
ABOUT_FAILURES = "why did deploy service-7 fail?"

_UNCHANGING = (".parquet", ".index", ".vectors")
_PADDINGS = count(1)
_LOOKUPS = {
    "belief": ["service-7"],
    "show": ["marker"],
    "validate": ["marker", "validated"],
    "profile": ["Melanie"],
    "schema list": [],
    "rule list": [],
    "review": [],
    "source list": [],
    "monitor": [],
    "audit security": [],
    "config get": [],
}


def built(data, keep, size):
    """A store with composed vectors, and the exact answers in it. One that is already in `keep` is used again."""
    path, answers = keep / f"composed-{size}", keep / f"composed-{size}.json"
    if not answers.exists():
        shutil.rmtree(path, ignore_errors=True)
        memory = DeltaCore(path, create=True)
        memory.config_set("sleep.reembed_share", 0)  # or sleep would find that they are not the model's
        memory.ingest(corpus.stream(data, size), defer_embedding=True)
        answers.write_text(json.dumps(fidelity.exact(data, composed.attach(path))))
    return path, json.loads(answers.read_text())


def piped_in(data, keep, size):
    """A store whose texts repeat, as one long `ingest` of a pipe left it, and what that cost. It too is used again."""
    path, record = keep / f"piped-{size}", keep / f"piped-{size}.json"
    if not record.exists():
        shutil.rmtree(path, ignore_errors=True)
        DeltaCore(path, create=True)
        cost = harness.measure_piped(corpus.repeated(data, size), COMMAND, "ingest", "-", "--quiet", "--store", path)
        record.write_text(json.dumps(astuple(cost)))
    return path, Cost(*json.loads(record.read_text()))


def costs(paths, arguments, runs=1):
    """For each store. They take turns, so that a change in the machine's speed falls on all alike."""
    turns = [
        [measure(COMMAND, *(arguments() if callable(arguments) else arguments), "--store", path) for path in paths]
        for _ in range(runs)
    ]
    return [Cost.of(own) for own in zip(*turns, strict=True)]


def linked(path, folder):
    """A copy of a store. It shares the files that never change."""

    def copy(source, target):
        (os.link if Path(source).suffix in _UNCHANGING else shutil.copy)(source, target)

    with suppress(OSError):  # across file systems
        return shutil.copytree(path, folder / path.name, copy_function=copy)
    shutil.rmtree(folder / path.name)
    return shutil.copytree(path, folder / path.name)


def row(name, found):
    first, last = found[0].seconds, found[-1].seconds
    seconds = (f"{each.seconds:.2f}" for each in found)
    return [name, *seconds, f"{last / first:.2f}", f"{1000 * (last - first):,.0f}", f"{found[-1].megabytes:,.0f}"]


def commands(data, folder, paths):
    numbers = count()

    def ingesting(records, *options):
        return ["ingest", harness.write_jsonl(folder / "new.jsonl", records), "--quiet", *options]

    yield row("`query`", costs(paths, ["query", QUESTION], 15))
    yield row("`query`, about failures", costs(paths, ["query", ABOUT_FAILURES], 5))
    yield row("`query`, filters only", costs(paths, ["query", "--entity", "service-7", "--outcome", "failure"], 3))
    proposal = harness.write_jsonl(folder / "proposal.jsonl", [{"text": "restart service-7 in region 3"}])
    yield row("`check`", costs(paths, ["check", "--batch", proposal], 5))  # alone, it exits with its verdict
    yield row("`ingest`, one event", costs(paths, lambda: ingesting([{"text": f"note {next(numbers)}"}]), 15))
    yield row("`reward`", costs(paths, lambda: ["reward", next(numbers), "--episode", "e0-4"], 3))
    costs(paths, ingesting([{"id": "marker", "text": "a marker"}]))
    for name, arguments in _LOOKUPS.items():
        yield row(f"`{name}`", costs(paths, [*name.split(), *arguments], 3))
    costs(paths, ingesting(corpus.stream(data, 1000, seed=1)))
    yield row("`sleep`, after 1,000 more", costs(paths, ["sleep"]))
    yield row("`sleep --if-due`, with none due", costs(paths, ["sleep", "--if-due"], 3))
    yield row("`sql`, a count by action", costs(paths, ["sql", "SELECT action, count(*) FROM events GROUP BY ALL"]))
    yield row("`audit check`", costs(paths, ["audit", "check"]))
    yield row("`export`", costs(paths, ["export"]))
    yield row("`backup`", costs(paths, lambda: ["backup", folder / f"backup-{next(numbers)}"]))
    yield row("`forget`, 4.5% of the events", costs(paths, ["forget", "Caroline", "--yes", "--quiet"]))


def asked(data):
    """Each call pads them anew, or a process would remember their vectors from the last store."""
    padding = " " * next(_PADDINGS)
    return [question + padding for question, _ in datasets.locomo(data)[0].questions]


def qualities(data, path, size, truth):
    memory = DeltaCore(path)
    text = sum(len(record.get("text", "").encode()) for record in corpus.stream(data, size))
    disk = sum(file.stat().st_size for file in path.rglob("*") if file.is_file())
    calls = [record | {"episode": "e0-4"} for record in corpus.stream(data, 500, seed=size) if "action" in record]
    shares = fidelity.shares(data, memory, truth)
    return {
        "Warm `query`, median ms": harness.median_ms(memory.query, asked(data)),
        "Warm `check`, median ms": harness.median_ms(memory.check, calls),
        **{f"Share of the exact top ten, for {kind}": share for kind, share in shares.items()},
        "Bytes on disk for an event, beyond its text": round((disk - text) / size),
    }


def growth(data, folder, keep):
    stores = {size: built(data, keep, size) for size in SIZES}
    paths = [linked(path, folder) for path, _ in stores.values()]
    sizes, first_sleep = [f"{size:,}" for size in SIZES], row("`sleep`, the first", costs(paths, ["sleep"]))
    found = [qualities(data, path, size, stores[size][1]) for size, path in zip(SIZES, paths, strict=True)]
    harness.table("After a sleep", ["Events", *sizes], ([name, *(each[name] for each in found)] for name in found[0]))
    headers = ["Seconds, as a new process", *sizes, "Last over first", "Added ms", "Peak MB of the last"]
    harness.table("Growth", headers, (each for rows in ([first_sleep], commands(data, folder, paths)) for each in rows))


def aimed(name, small, large, aim=None):
    ratio = large.processor_seconds / small.processor_seconds
    verdict = "" if aim is None else f"{aim}: {'met' if ratio <= aim else '**missed**'}"
    figures = (f"{figure:,.2f}" for figure in (small.processor_seconds, large.processor_seconds, ratio))
    return [name, *figures, verdict, f"{large.megabytes:,.0f}"]


def aims(data, folder, paths):
    """Each `sleep` follows another 1,000 events, whose texts are new."""
    numbers = count()

    def ingesting(records):
        return ["ingest", harness.write_jsonl(folder / "new.jsonl", records), "--quiet"]

    def quick_ones(state):
        yield aimed(f"`query`, {state}", *costs(paths, ["query", QUESTION], 9), 1.5)
        yield aimed(f"`query` about failures, {state}", *costs(paths, ["query", ABOUT_FAILURES], 9), 1.5)
        one = costs(paths, lambda: ingesting([{"text": f"note {next(numbers)}"}]), 9)
        yield aimed(f"`ingest` of one event, {state}", *one, 1.25)

    yield from quick_ones("before any sleep")
    costs(paths, ["config", "set", "sleep.reembed_share", "0"])  # composed vectors are not the model's
    yield aimed("The first `sleep`", *costs(paths, ["sleep"]))
    sleeps = []
    for seed in (1, 2, 3):
        costs(paths, ingesting(corpus.stream(data, 1000, seed)))
        sleeps.append(costs(paths, ["sleep", "--phase", "nrem"]))
    yield aimed("`sleep` after 1,000 more", *map(Cost.of, zip(*sleeps, strict=True)), 3)
    yield from quick_ones("after it")


def table_of_aims(title, rows):
    headers = ["Processor seconds", f"{SIZES[0]:,}", f"{SIZES[-1]:,}", "Ratio", "Aim", "Peak MB"]
    harness.table(title, headers, rows)


def piped(data, folder, keep):
    paths, loading = zip(*(piped_in(data, keep, size) for size in (SIZES[0], SIZES[-1])), strict=True)
    rows = aims(data, folder, [linked(path, folder) for path in paths])
    table_of_aims("Piped in, with texts that repeat", chain([aimed("The long `ingest`", *loading)], rows))


def varied(data, folder, keep):
    (scratch := folder / "varied").mkdir()
    paths = [linked(built(data, keep, size)[0], scratch) for size in (SIZES[0], SIZES[-1])]
    table_of_aims("With texts that vary", aims(data, folder, paths))


def dripped(data, folder, _):
    records = list(corpus.stream(data, 5000))
    stores = {name: DeltaCore(folder / name, create=True) for name in ("In bulk", "One at a time")}
    stores["In bulk"].ingest(records)
    for record in records:
        stores["One at a time"].ingest(record)
    cold = costs([memory.path for memory in stores.values()], ["query", QUESTION], 15)
    rows = (
        [
            name,
            memory.monitor().segments,
            cost.seconds,
            harness.median_ms(memory.query, asked(data)),
        ]
        for (name, memory), cost in zip(stores.items(), cold, strict=True)
    )
    harness.table("5,000 events, with no sleep", ["Fed", "Segments", "`query`, seconds", "Warm `query`, ms"], rows)


def main():
    harness.run_parts(__doc__, piped, varied, growth, dripped)


if __name__ == "__main__":
    main()
