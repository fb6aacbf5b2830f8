"""A query for one user of 10,000, beside the same query in a store of that user alone. Needs `.[dev]`."""

import random
import re
import shutil
import statistics
import time
from collections import defaultdict
from contextlib import ExitStack
from itertools import count, cycle, islice

import psutil

from benchmarks import composed, corpus, datasets, harness
from deltacore_cli import DeltaCore
from tests.serving.fronts import rest

USERS, SESSIONS, TURNS = 10_000, 5, 10
ASKER = 4242
_ROUNDS, _QUESTIONS = 5, 30  # in each round
_WEEK = 7 * 86_400


def session(sentences, user, number):
    rng = random.Random(f"{user} {number}")
    start = corpus.START + _WEEK * number + 60 * user
    for turn in range(TURNS):
        yield {
            "user": f"u-{user}",
            "episode": f"chat-{user}-{number}",
            "actor": ("user", "assistant")[turn % 2],
            "text": " ".join(rng.sample(sentences, rng.randint(1, 3))),
            "ts": start + 5 * turn,
        }


def build(data, path, users):
    """Every user has a session a week, of LoCoMo's sentences, so one user's events lie all over the store."""
    turns = (event["raw_text"].partition(": ")[2] for task in datasets.locomo(data) for event in task.events)
    parts = {part for turn in turns for part in re.split(r"(?<=[.!?]) ", turn)}
    sentences = sorted(part for part in parts if part.endswith((".", "!", "?")))
    events = (event for number in range(SESSIONS) for user in users for event in session(sentences, user, number))
    DeltaCore(path, create=True).ingest(events, defer_embedding=True)
    for _ in composed.attach(path):
        pass


def stores(data, folder, keep, *, slept):
    """Copies to write to. What is in `keep` is used again, since it takes minutes to build."""
    copies = {}
    for name, users in (("alone", [ASKER]), ("many", range(USERS))):
        kept = unslept = keep / f"users-{name}"
        if not unslept.exists():
            build(data, folder / "building", users)
            shutil.move(folder / "building", unslept)
        if slept and not (kept := keep / f"users-{name}-slept").exists():
            DeltaCore(shutil.copytree(unslept, folder / "sleeping")).sleep()
            shutil.move(folder / "sleeping", kept)
        shutil.rmtree(folder / name, ignore_errors=True)
        copies[name] = shutil.copytree(kept, folder / name)
    return copies


class Library:
    """It keeps the object of the last user, as a program that serves one conversation would."""

    def __init__(self, path, _):
        self._memory, self._reader = DeltaCore(path), (None, None)
        self.cpu_seconds = time.process_time

    def ask(self, user, text):
        if self._reader[0] != user:
            self._reader = (user, self._memory.scoped(user=user))
        return self._reader[1].query(text).results


class Rest:
    """One token, with the user in each request. The processor time is the server's."""

    def __init__(self, path, stack):
        server = stack.enter_context(rest.serving(path))
        self._client, self._process = server.holder("reader", "default"), psutil.Process(server.process.pid)

    def cpu_seconds(self):
        return sum(self._process.cpu_times()[:2])

    def ask(self, user, text):
        return self._client.post("/query", json={"text": text, "user": user}).raise_for_status().json()["results"]


def compare(data, paths, title):
    questions = [question[0] for task in datasets.locomo(data) for question in task.questions]
    random.Random(0).shuffle(questions)
    writers, numbers = {name: DeltaCore(path) for name, path in paths.items()}, count()

    def asker():
        return f"u-{ASKER}"

    def newcomer():
        return f"u-{next(numbers) * 97 % USERS}"

    cases = {  # the store, who asks, and who writes before each question
        "That user alone": ("alone", asker, None),
        "The same user each time": ("many", asker, None),
        "Another user each time, not seen before": ("many", newcomer, None),
        "The same user, just after another's write": ("many", asker, newcomer),
    }
    rows = []
    for way in (Library, Rest):
        unasked = cycle(questions)  # a question that has just been asked is not embedded again
        cpu, wall = defaultdict(float), defaultdict(list)
        with ExitStack() as stack:
            fronts = {name: way(path, stack) for name, path in paths.items()}
            for turn in range(_ROUNDS + 1):  # the cases take turns, and the first round only warms up
                for case, (name, reader, writer) in cases.items():
                    for text in islice(unasked, _QUESTIONS):
                        if writer:
                            writers[name].ingest({"text": text, "user": writer()}, defer_embedding=True)
                        began = fronts[name].cpu_seconds()
                        seconds = harness.timed(fronts[name].ask, reader(), text)
                        if turn:
                            cpu[case] += fronts[name].cpu_seconds() - began
                            wall[case].append(seconds)
        for case, seconds in wall.items():
            mean, ratio = 1000 * cpu[case] / len(seconds), cpu[case] / cpu["That user alone"]
            rows.append([way.__name__, case, f"{mean:.1f}", f"{ratio:.2f}", f"{1000 * statistics.median(seconds):.1f}"])
    harness.table(title, ["Through", "Who asks", "Mean CPU ms", "Ratio to alone", "Median wall ms"], rows)


def first(data, folder, keep):
    """A user's first question also has their texts read and analysed, in a store of any size. Stores are open."""
    many = DeltaCore(stores(data, folder, keep, slept=True)["many"])
    questions = [question[0] for task in datasets.locomo(data) for question in task.questions]
    seconds = defaultdict(list)
    for user, text in enumerate(questions[:: len(questions) // _QUESTIONS]):
        build(data, folder / f"own-{user}", [user])
        own = DeltaCore(folder / f"own-{user}")
        own.sleep()
        readers = {"Alone": own.scoped(user=f"u-{user}"), "Among many": many.scoped(user=f"u-{USERS - 1 - user}")}
        for name in sorted(readers, reverse=user % 2 == 0):  # the first to ask embeds the question
            began = time.process_time()
            readers[name].query(text)
            seconds[name].append(time.process_time() - began)
    means = {name: statistics.mean(taken[2:]) for name, taken in seconds.items()}
    rows = ([name, f"{1000 * mean:.1f}", f"{mean / means['Alone']:.2f}"] for name, mean in sorted(means.items()))
    harness.table("A user's first query, from Python", ["Store", "Mean CPU ms", "Ratio to alone"], rows)


def unslept(data, folder, keep):
    compare(
        data, stores(data, folder, keep, slept=False), f"A query among {USERS:,} users of 50 events, before any sleep"
    )


def slept(data, folder, keep):
    compare(data, stores(data, folder, keep, slept=True), f"A query among {USERS:,} users of 50 events, after a sleep")


def main():
    harness.run_parts(__doc__, unslept, slept, first)


if __name__ == "__main__":
    main()
