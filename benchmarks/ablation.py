"""Each mechanism of recall, on and off: on a task that it is meant for, and on LoCoMo, where it should do no harm."""

import shutil
from contextlib import contextmanager
from pathlib import Path
from statistics import mean

from benchmarks import datasets, harness, scenarios
from deltacore_cli import DeltaCore

SEEDS = 3

# Each with its setting, or None for an option of the query, and its task.
MECHANISMS = {
    "Temporal router": ("routers.temporal", scenarios.updates),
    "Causal router": ("routers.causal", scenarios.chains),
    "Utility router": ("routers.utility", scenarios.remedies),
    "Belief router": ("routers.belief", scenarios.states),
    "Spreading activation": ("routers.concepts", scenarios.dependencies),
    "Hopfield completion": ("routers.completion", scenarios.fragments),
    "Context gating": (None, scenarios.senses),
}


@contextmanager
def without(setting, *memories):
    before = [memory.config_get(setting) for memory in memories] if setting else []
    for memory, _ in zip(memories, before, strict=False):
        memory.config_set(setting, 0)
    yield {} if setting else {"context": None}
    for memory, value in zip(memories, before, strict=False):
        memory.config_set(setting, value)


def locomo_recall(stores):
    return mean(
        share
        for memory, task in stores
        for share in datasets.recall_at_ten(
            task, lambda text, memory=memory: [each.id for each in memory.query(text).results]
        )
    )


def on_its_task(setting, scenario, background, folder):
    on, off = [], []
    for seed in range(SEEDS):
        memory = DeltaCore(shutil.copytree(background, folder / f"{scenario.__name__}-{seed}"))
        questions = scenarios.prepare(scenario, memory, seed)
        memory.sleep()
        on += scenarios.answered(memory, questions)
        with without(setting, memory) as overrides:
            off += scenarios.answered(memory, questions, **overrides)
    return [len(on), float(mean(off)), float(mean(on))]


def main():
    tasks = datasets.locomo(harness.parser(__doc__).parse_args().data)
    with harness.scratch() as name:
        folder = Path(name)
        stores = [(DeltaCore(folder / str(at), create=True), task) for at, task in enumerate(tasks)]
        for memory, task in stores:
            memory.ingest(task.events)
        background = shutil.copytree(stores[0][0].path, folder / "background")

        moments = {"Before sleep": locomo_recall(stores)}
        for memory, _ in stores:
            memory.sleep()
        moments["After sleep"] = locomo_recall(stores)

        def row(name, setting, scenario):
            with without(setting, *(memory for memory, _ in stores)):
                recall = locomo_recall(stores) if setting else moments["After sleep"]
            return [name, scenario.__name__, *on_its_task(setting, scenario, background, folder), recall]

        headers = ["Mechanism", "Task", "Questions", "Off", "On", "LoCoMo with it off"]
        harness.table("Ablation", headers, (row(name, *rest) for name, rest in MECHANISMS.items()))

        later = [(DeltaCore(memory.path, now=harness.in_days(365)), task) for memory, task in stores]
        assert all(memory.sleep().archived for memory, _ in later)
        moments["A year on, asleep again, all in the cold tier"] = locomo_recall(later)
        harness.table("LoCoMo recall@10", ["When", "Recall"], moments.items())


if __name__ == "__main__":
    main()
