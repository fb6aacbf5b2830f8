"""A query for one user of many, beside the same query in a store of that user alone."""

import random
import re

from benchmarks import composed, corpus, datasets
from deltacore_cli import DeltaCore

USERS, SESSIONS, TURNS = 10_000, 5, 10
_BATCH = 1000  # users whose sessions are stored at one commit


def session(sentences, user, number):
    rng = random.Random(f"{user} {number}")
    start = corpus.START + 7 * 86_400 * number + 60 * user
    for turn in range(TURNS):
        yield {
            "user": f"u-{user}",
            "episode": f"chat-{user}-{number}",
            "actor": ("user", "assistant")[turn % 2],
            "text": " ".join(rng.sample(sentences, rng.randint(1, 3))),
            "ts": start + 5 * turn,
        }


def build(data, path, users):
    turns = (event["raw_text"].partition(": ")[2] for task in datasets.locomo(data) for event in task.events)
    sentences = sorted(
        {part for turn in turns for part in re.split(r"(?<=[.!?]) ", turn) if part[-1:] in (".", "!", "?")}
    )
    memory = DeltaCore(path, create=True)
    events = (event for number in range(SESSIONS) for user in users for event in session(sentences, user, number))
    memory.ingest(events, defer_embedding=True)
    for _ in composed.attach(memory.path):
        pass
    return memory
