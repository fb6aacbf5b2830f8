"""What an assistant or a support bot is told at a prompt, on the chats in `benchmarks/data`."""

import json
from pathlib import Path

from benchmarks import harness
from deltacore_cli import DeltaCore

DATA = Path(__file__).parents[1] / "data"
HEADERS = ["Chat", "Questions", "Get a block", "Of those, with the evidence", "Another's questions that get one"]
CHATS = ("everyday", "project", "messages")


def read(name):
    return [json.loads(line) for line in (DATA / f"{name}.jsonl").read_text().splitlines()]


def told(memory, question):
    """The ids of the turns in its block."""
    memories = memory.remind(question).memories
    return {said.id for memory in memories for said in (memory, memory.answer) if said}


def row(name, store):
    memory, turns, questions = DeltaCore(store, create=True), read(f"{name}.turns"), read(f"{name}.questions")
    memory.ingest(turns)
    blocks = [(asked, ids) for asked in questions if (ids := told(memory, asked["question"]))]
    right = sum(not ids.isdisjoint(asked["evidence"]) for asked, ids in blocks)
    foreign = [asked for other in CHATS if other != name for asked in read(f"{other}.questions")[::2]]
    noise = sum(bool(told(memory, asked["question"])) for asked in foreign)
    return [name, len(questions), len(blocks) / len(questions), right / max(len(blocks), 1), noise / len(foreign)]


def main():
    harness.parser(__doc__, data=False).parse_args()
    with harness.scratch() as scratch:
        harness.table("Reminders in chats", HEADERS, [row(name, Path(scratch, name)) for name in CHATS])


if __name__ == "__main__":
    main()
