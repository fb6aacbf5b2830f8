"""How often a question is marked as unanswered, with its evidence in the store and without. `--fit` gives the weights.

Evidence is taken out by the view's mask, which every read starts from, so the statistics of words forget it too.
Updates are not applied: each trial has a view of its own, for which they would be derived anew.
"""

import random
from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np

from benchmarks import datasets, harness
from deltacore_cli import DeltaCore
from deltacore_cli.core.scope import Scope
from deltacore_cli.core.view import View
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.recall import events, matching, search, updates
from deltacore_cli.recall.query import Query
from deltacore_cli.recall.recipe import Signs
from deltacore_cli.recall.signs import Question

THRESHOLDS = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
NOW = "2025-12-31T00:00:00Z"  # after the last event of every set
PRESENT, NO_TURNS, NO_EPISODES = "present", "its turns removed", "its episodes removed"
NEVER_SAID = "never said, though its subject is there"
# For each set that is fitted to: its weight, and how much worse it is to hide an answer than to show a wrong one.
FITTED = {
    "LoCoMo, conversations 1-2": (2.0, 2.5),
    "LongMemEval, even questions": (1.5, 2.5),
    "Everyday chats": (1.5, 3.5),
    "Five facts, even": (1.5, 1.5),
    "Five facts with a decoy, even": (1.5, 1.5),
    "160 facts, even": (0.7, 1.5),
    "Remarks, a to c": (3.0, 1.5),
}
SHRINKAGE = 0.0005
STEPS = 30


class Trial(NamedTuple):
    data: str
    condition: str
    store: Path
    question: str
    evidence: set[str]
    hidden: set[str]


class Without(View):
    hidden = np.zeros(0, np.int64)

    @cached_property
    def visible(self):
        mask = self.kept.copy()
        mask[self.hidden] = False
        return mask


class Reader(Workspace):
    """It sees a store without some of its events."""

    hidden = frozenset()

    def __init__(self, root, *, vectors):
        super().__init__(root, Scope(), NOW, print)
        self._fixed = super().settings.changed({} if vectors else {"embedding.engine": "none"})
        snapshot = self.store.snapshot()
        self._rows = {id: row for row, id in enumerate(snapshot.ids(np.arange(len(snapshot))))}

    @property
    def settings(self):
        return self._fixed

    def view(self, *_, **__):
        view = Without(self.store.snapshot(), self.scope)
        view.hidden = np.array([self._rows[id] for id in self.hidden if id in self._rows], np.int64)
        return view


def stored(folder, name, records):
    if not (folder / name).exists():
        DeltaCore(folder / name, create=True).ingest(records)
    return folder / name


def removals(data, store, task, *, episodes=True):
    episode_of = {event["id"]: event.get("episode") for event in task.events}
    for question, evidence in task.questions:
        yield Trial(data, PRESENT, store, question, evidence, set())
        yield Trial(data, NO_TURNS, store, question, evidence, evidence)
        if episodes:
            holding = {episode_of.get(id) for id in evidence}
            hidden = {id for id, episode in episode_of.items() if episode in holding}
            yield Trial(data, NO_EPISODES, store, question, evidence, hidden)


def few_facts(folder):
    """A decoy is a fact that resembles the one asked for: a phone number for a passport number."""
    task, rng = datasets.facts(), random.Random(0)
    store, everything = stored(folder, "facts", task.events), sorted(event["id"] for event in task.events)
    for number, (question, evidence) in enumerate(task.questions):
        decoy, half = f"decoy{number}", ("even", "odd")[number % 2]
        unrelated = rng.sample([id for id in everything if id != decoy and id not in evidence], 4)
        beside = {"Five facts": unrelated, "Five facts with a decoy": [decoy, *unrelated[:3]], "160 facts": everything}
        for name, others in beside.items():
            hidden = set(everything) - set(others)
            yield Trial(f"{name}, {half}", PRESENT, store, question, evidence, hidden - evidence)
            yield Trial(f"{name}, {half}", NO_TURNS, store, question, evidence, hidden | evidence)


def remarks(folder):
    """What four people said in passing. Each remark has a question that it answers, and one that no remark does."""
    lines = datasets.read_jsonl(Path(__file__).parent / "data" / "remarks.jsonl")
    for person in sorted({line["person"] for line in lines}):
        said = {f"remark{number}": line for number, line in enumerate(lines) if line["person"] == person}
        events = [{"id": id, "episode": id, "text": line["text"], "actor": "user"} for id, line in said.items()]
        store, name = stored(folder, f"remarks-{person}", events), f"Remarks, {'d' if person == 'd' else 'a to c'}"
        for id, line in said.items():
            yield Trial(name, PRESENT, store, line["question"], {id}, set())
            yield Trial(name, NO_TURNS, store, line["question"], {id}, {id})
            yield Trial(name, NEVER_SAID, store, line["beyond"], set(), set())


def trials(data, folder):
    for number, task in enumerate(datasets.locomo(data)):
        name = f"LoCoMo, conversations {'1-2' if number < 2 else '3-5'}"
        yield from removals(name, stored(folder, f"locomo{number}", task.events), task)
    task = datasets.longmemeval(data)
    store = stored(folder, "lme", task.events)
    for first, half in enumerate(("even", "odd")):
        part = datasets.Task(task.events, task.questions[first::2])
        yield from removals(f"LongMemEval, {half} questions", store, part, episodes=False)
    for chat, name in (("everyday", "Everyday chats"), ("project", "Project chat"), ("messages", "Messages")):
        (task,) = datasets.assistant_chat(chat)
        yield from removals(name, stored(folder, chat, task.events), task)
    yield from few_facts(folder)
    yield from remarks(folder)
    (task,) = datasets.log_identifiers(data)
    yield from removals("Identifiers in logs", stored(folder, "logs", task.events), task, episodes=False)


def asked(chosen, *, vectors):
    """Each trial, with a reader for it."""
    readers = {}
    for trial in chosen:
        if trial.store not in readers:
            readers[trial.store] = Reader(trial.store, vectors=vectors)
        readers[trial.store].hidden = trial.hidden
        yield trial, readers[trial.store]


@mock.patch.object(updates, "apply", lambda context, ranking, allowed: updates.Updated(ranking))
def report(chosen, *, vectors):
    matches, recalled = {}, {}
    for trial, reader in asked(chosen, vectors=vectors):
        packet, _ = search.consult(reader, Query(trial.question))
        matches.setdefault(trial.data, {}).setdefault(trial.condition, []).append(packet.match)
        if trial.condition == PRESENT and packet.answered:
            found = [len(trial.evidence & {memory.id for memory in part}) for part in (packet.results, packet.relevant)]
            recalled.setdefault(trial.data, []).append([*found, len(packet.results), len(packet.relevant)])
    title = "With vectors" if vectors else "Without vectors"
    harness.table(
        f"{title}: the share marked as unanswered, by `recall.min_match`",
        ["Data", "Fitted to", "Evidence", "Questions", *map(str, THRESHOLDS)],
        (
            [data, "yes" if data in FITTED else "no", condition, len(values)]
            + [f"{np.mean(np.array(values) < threshold):.0%}" for threshold in THRESHOLDS]
            for data, conditions in sorted(matches.items())
            for condition, values in conditions.items()
        ),
    )
    totals = {data: np.sum(counts, axis=0) for data, counts in sorted(recalled.items())}
    harness.table(
        f"{title}: what is left out as padding, of answered questions",
        ["Data", "Of the results", "Of the evidence among them"],
        ([data, f"{1 - total[3] / total[2]:.0%}", f"{1 - total[1] / total[0]:.0%}"] for data, total in totals.items()),
    )


def signs_of(trial, reader):
    context, _ = search.prepare(reader, Query(trial.question))
    best = events.rank(context, context.view.visible).ranking.take(slice(matching.JUDGED))
    return list(map(Question(context).signs, matching.passages(context, best)))


def fit(chosen, *, vectors):
    """Logistic regression by Newton's method. A question is as answered as its best passage makes it."""
    fitted = (trial for trial in chosen if trial.data in FITTED)
    cases = [(trial, signs) for trial, reader in asked(fitted, vectors=vectors) if (signs := signs_of(trial, reader))]
    features = np.array([(signs * matching.JUDGED)[: matching.JUDGED] for _, signs in cases], float)
    is_present = np.array([trial.condition == PRESENT for trial, _ in cases])
    sizes = Counter((trial.data, trial.condition == PRESENT) for trial, _ in cases)
    shares = np.array([FITTED[trial.data][0] / sizes[trial.data, trial.condition == PRESENT] for trial, _ in cases])
    shares *= np.where(is_present, [FITTED[trial.data][1] for trial, _ in cases], 1)
    shares /= shares.sum()
    scales = features.std(axis=(0, 1))
    penalty = SHRINKAGE * np.diag(np.where(scales > 0, scales.clip(0.5) ** 2, 1e-6))
    weights = np.zeros(len(Signs._fields))
    for _ in range(STEPS):
        best = features[np.arange(len(cases)), (features @ weights).argmax(axis=1)]
        chances = 1 / (1 + np.exp(-best @ weights))
        curvature = (best.T * shares * chances * (1 - chances)) @ best + penalty
        weights -= 0.5 * np.linalg.solve(curvature, best.T @ (shares * (chances - is_present)) + penalty @ weights)
    print("SIGNS" if vectors else "SIGNS_WITHOUT_VECTORS", "=", Signs(*(weights.round(2) + 0).tolist()))


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the stores between runs")
    parser.add_argument("--fit", action="store_true", help="print weights for recall/recipe.py")
    arguments = parser.parse_args()
    with harness.scratch() as scratch:
        chosen = list(trials(arguments.data, arguments.keep or Path(scratch)))
        for vectors in (True, False):
            (fit if arguments.fit else report)(chosen, vectors=vectors)


if __name__ == "__main__":
    main()
