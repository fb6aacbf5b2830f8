"""Rewards, beliefs, completion, and what a sleep costs."""

import json
import shutil
from itertools import islice
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks import corpus, datasets, harness, scenarios
from benchmarks.harness import COMMAND, measure
from deltacore_cli import DeltaCore
from deltacore_cli.embedding.embedder import Embedder
from deltacore_cli.learning import completion
from deltacore_cli.settings import Embedding


def rewards(data, folder, _):
    memory = DeltaCore(folder / "remedies", create=True)
    memory.ingest(datasets.locomo(data)[0].events)
    rows = []
    for name, winner in (("The first remedy is rewarded", 0), ("The rewards are swapped", 1)):
        right = scenarios.answered(memory, scenarios.prepare(scenarios.remedies, memory, 0, winner=winner))
        rows.append([name, f"{sum(right)} of {len(right)}"])
    harness.table("Like remedies", ["In one store", "The rewarded one ranks first"], rows)


def beliefs(data, folder, _):
    episodes = datasets.tau(data, "retail")
    memory = DeltaCore(folder / "retail", create=True)
    memory.ingest((event for episode in episodes for event in episode.events), defer_embedding=True)
    seen = {}
    for episode in episodes:
        for event in episode.events:
            if event.get("result", "").startswith('{"order_id"'):
                order = json.loads(event["result"])
                seen.setdefault(order["order_id"], []).append(order["status"])
    right = sum(memory.belief(id).state["status"] == statuses[-1] for id, statuses in seen.items())
    first = sum(statuses[0] == statuses[-1] for statuses in seen.values())
    harness.table("Orders' last seen status", ["Orders", "First seen status", "`belief`"], [[len(seen), first, right]])


def hopfield(data, *_):
    texts = list({row["EventTemplate"] for rows in datasets.logs(data).values() for row in rows})
    patterns, rng = Embedder(Embedding()).embed(sorted(texts)).floats(), np.random.default_rng(0)

    def row(name, spoil):
        wanted = np.tile(np.arange(len(patterns)), 5)
        cues = [spoil(patterns[at]) for at in wanted]
        ways = [
            lambda cue: patterns @ cue,
            lambda cue: completion.complete(patterns, cue),
            lambda cue: completion.complete(patterns, cue, 4),
        ]
        return [
            name,
            *(mean(float(way(cue).argmax() == at) for cue, at in zip(cues, wanted, strict=True)) for way in ways),
        ]

    def noisy(size):
        return lambda pattern: pattern + size * rng.normal(size=len(pattern)) / np.sqrt(len(pattern))

    rows = [row(f"Noise {size:g} times as long as the pattern", noisy(size)) for size in (0.15, 1, 3, 6)]
    rows += [
        row(f"{share:.0%} of dimensions zeroed", lambda x, share=share: x * (rng.random(len(x)) > share))
        for share in (0.5, 0.9)
    ]
    harness.table(f"Finding one of {len(patterns)} patterns", ["Cue", "Cosine", "Completion", "With beta 4"], rows)


def cost(data, folder, keep):
    memory = DeltaCore(shutil.copytree(corpus.store(data, keep, 100_000).path, folder / "sleeper"))
    sleep = (COMMAND, "sleep", "--quiet", "--store", memory.path)
    costs = {"The first, over 100,000 events": measure(*sleep)}
    memory.ingest(islice(corpus.records(data, seed=1), 1010))
    costs["After 1,000 more"] = measure(*sleep)
    costs["`--if-due`, with none due"] = measure(*sleep, "--if-due", runs=5)
    first = next(iter(costs.values())).seconds
    rows = ([name, each.seconds, each.seconds / first, round(each.megabytes)] for name, each in costs.items())
    harness.table("Sleep", ["Sleep", "Seconds", "Share of the first", "Peak MB"], rows)


def main():
    parts = {part.__name__: part for part in (rewards, beliefs, hopfield, cost)}
    parser = harness.parser(__doc__)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the large store between runs")
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    with harness.scratch() as name:
        for part in [parts[arguments.only]] if arguments.only else parts.values():
            part(arguments.data, Path(name), arguments.keep or Path(name))


if __name__ == "__main__":
    main()
