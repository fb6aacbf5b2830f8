"""Recall on one person's Chinese phone records: by keyword, with the English model, and after a sleep has changed it.

LifeBench: 1754955896/LifeBench, Apache-2.0. The folder is a person's, such as life_bench_data/data/fenghaoran.
Only what a record says is stored, and none of its labels.
"""

import json
from pathlib import Path
from statistics import mean

from benchmarks import harness
from deltacore_cli import DeltaCore

FIELDS = {
    "note": ("title", "content"),
    "calendar": ("title", "description"),
    "sms": ("contactName", "message_content"),
    "photo": ("caption",),
    "push": ("title", "content"),
}


def events(folder, kinds):
    """By id. A few ids occur twice, and then the later record stands."""
    return {
        (id := f"{kind}-{record['phone_id']}"): {
            "id": id,
            "episode": id,
            "text": "\n".join(str(record.get(field, "")) for field in FIELDS[kind]),
        }
        for kind in kinds
        for record in json.loads((folder / "phone_data" / f"{kind}.json").read_text())
        if "phone_id" in record
    }


def questions(folder, stored):
    for entry in json.loads((folder / "QA" / "QA_clean.json").read_text()):
        if needed := {f"{given['type']}-{given['id']}" for given in entry["evidence"]} & stored.keys():
            yield entry["question"], needed


def row(name, memory, asked):
    found = [([result.id for result in memory.query(text, kind="event").results], needed) for text, needed in asked]
    first = mean(float(bool(needed.intersection(ids[:1]))) for ids, needed in found)
    return [name, len(asked), first, mean(len(needed.intersection(ids)) / len(needed) for ids, needed in found)]


def rows(store, stored, asked):
    memory = DeltaCore(store / "keywords", create=True)
    memory.ingest(stored.values(), defer_embedding=True)
    yield row("Keywords only", memory, asked)
    memory = DeltaCore(store / "default", create=True)
    memory.ingest(stored.values())
    yield row(memory.monitor().model, memory, asked)
    memory.sleep()
    yield row(memory.monitor().model, memory, asked)


def main():
    parser = harness.parser(__doc__, data=False)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--kinds", nargs="+", choices=FIELDS, default=list(FIELDS), help="the records to store")
    arguments = parser.parse_args()
    stored = events(arguments.folder, arguments.kinds)
    asked = list(questions(arguments.folder, stored))
    with harness.scratch() as scratch:
        headers = ["Search", "Questions", "First is evidence", "Recall@10"]
        harness.table(f"LifeBench, {len(stored):,} records", headers, rows(Path(scratch), stored, asked))


if __name__ == "__main__":
    main()
