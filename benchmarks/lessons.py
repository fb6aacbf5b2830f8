"""The top schemas that a sleep learns from real runs, for a reader to grade. Nothing but a reader can score them."""

import argparse
import gzip
import json
import warnings
from pathlib import Path

from benchmarks import harness
from benchmarks.errors import described, runs_by_project
from deltacore_cli import DeltaCore
from store_format import arrays

EVIDENCE = 6  # events of each schema


def new_memory(store):
    memory = DeltaCore(store, create=True)
    memory.config_set("embedding.engine", "none")
    return memory


def of_swe(data, half, scratch):
    with gzip.open(data / "swe" / "runs.jsonl.gz") as lines:
        projects = runs_by_project(map(json.loads, lines))
    for project, runs in projects.items():
        memory, middle = new_memory(Path(scratch, project)).scoped(project=project), len(runs) // 2
        memory.ingest(record for run in (runs[:middle] if half == "earlier" else runs[middle:]) for record in run)
        yield project, memory


def of_transcripts(folders, scratch):
    memory = new_memory(Path(scratch, "store"))
    memory.ingest_files(*(path for folder in folders for path in sorted(folder.rglob("*.jsonl"))))
    yield "transcripts", memory


def cases(name, memory, top):
    memory.sleep()
    events = {record["id"]: record for record in memory.export() if "id" in record}
    for rank, schema in enumerate(memory.schema_list(include_deltas=True)[:top], 1):
        evidence = [described(events[id], 700) for id in arrays.spread(schema.provenance, EVIDENCE) if id in events]
        yield {"of": name, "rank": rank, "schema": schema.text, "evidence": evidence}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("data", nargs="?", type=Path, help="the folder that holds swe/")
    source.add_argument("--transcripts", nargs="+", type=Path, help="folders, in order of time")
    parser.add_argument("--half", choices=("earlier", "later"), default="later", help="of each repository's SWE runs")
    parser.add_argument("--top", type=int, default=20, help="of each store")
    parser.add_argument("--sample", type=Path, help="write each schema to this file, with some of its events")
    arguments = parser.parse_args()
    with harness.scratch() as scratch, warnings.catch_warnings(action="ignore"):
        if arguments.transcripts:
            memories = of_transcripts(arguments.transcripts, scratch)
        else:
            memories = of_swe(arguments.data, arguments.half, scratch)
        sample = [case for name, memory in memories for case in cases(name, memory, arguments.top)]
    for case in sample:
        print(f"{case['of']} {case['rank']}. {case['schema']}")
    if arguments.sample:
        harness.write_jsonl(arguments.sample, sample)


if __name__ == "__main__":
    main()
