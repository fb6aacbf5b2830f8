"""A large stream of events, recombined from public data, and a store that holds it."""

import random
import re
from itertools import count, islice

from benchmarks import datasets
from deltacore_cli import DeltaCore

START = 1_735_689_600  # 2025-01-01
_EPISODE, _EPISODE_SECONDS = 20, 600
_REPEATED = 4000
_ACTIONS = ("deploy", "restart", "scale", "migrate", "back up", "roll back", "patch", "drain")
_FAULTS = ("lock held", "disk full", "connection refused", "quota exceeded", "health check timed out")


def records(data, seed=0):
    """Endless episodes of 20 events: two in five are chats, two logs, and one tool calls with a reward."""
    rng = random.Random(seed)
    turns = [event for task in datasets.locomo(data) for event in task.events]
    sentences = [part for turn in turns for part in re.split(r"(?<=[.!?]) ", turn["raw_text"].partition(": ")[2])]
    sentences = [part if part.endswith((".", "!", "?")) else f"{part}." for part in sentences]
    systems = list(datasets.logs(data).items())

    def chat():
        actors = rng.choice(turns)["actor"], rng.choice(turns)["actor"]
        return [{"actor": actors[at % 2], "text": " ".join(rng.sample(sentences, 3))} for at in range(_EPISODE)]

    def log():
        system, rows = rng.choice(systems)
        start = rng.randrange(len(rows) - _EPISODE)
        return [
            {"source": system, "text": re.sub(r"\d", lambda _: rng.choice("123456789"), row["Content"])}
            for row in rows[start : start + _EPISODE]
        ]

    def call():
        action, service, failed = rng.choice(_ACTIONS), f"service-{rng.randrange(500)}", rng.random() < 0.2
        return {
            "text": f"{action} {service} in region {rng.randrange(12)}",
            "action": action,
            "entity": service,
            "state": "degraded" if failed else "healthy",
            "outcome": f"failed: {rng.choice(_FAULTS)}" if failed else "succeeded",
        }

    for number in count():
        episode, kind = f"e{seed}-{number}", number % 5
        events = chat() if kind < 2 else log() if kind < 4 else [call() for _ in range(_EPISODE)]
        for at, event in enumerate(events):
            yield event | {"episode": episode, "ts": START + _EPISODE_SECONDS * number + 10 * at}
        if kind == 4:
            yield {"type": "reward", "episode": episode, "reward": rng.randrange(2)}


def stream(data, events, seed=0):
    """The first records, up to a number of events that is a multiple of 100."""
    return islice(records(data, seed), events + events // (5 * _EPISODE))


def repeated(data, events):
    """As `stream`, but the first 4,000 events happen over and over, at later times and in other episodes."""
    first = list(stream(data, _REPEATED))
    for turn in range(events // _REPEATED + 1):
        left = min(_REPEATED, events - turn * _REPEATED)
        for record in first[: left + left // (5 * _EPISODE)]:
            later = {"ts": record["ts"] + turn * _EPISODE_SECONDS * _REPEATED // _EPISODE} if "ts" in record else {}
            yield record | later | {"episode": f"{record['episode']}-{turn}"}


def store(data, folder, events):
    """A store of embedded events. One that is already in `folder` is used again: building it takes minutes."""
    memory = DeltaCore(folder / f"store-{events}", create=True)
    if memory.monitor().events_total < events:
        memory.ingest(stream(data, events))
    assert memory.monitor().unembedded == 0
    return memory
