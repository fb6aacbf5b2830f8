"""How well sleep groups log lines into schemas, beside Drain3. Needs `pip install drain3`."""

from collections import defaultdict
from statistics import mean

from benchmarks import datasets, harness
from deltacore_cli import DeltaCore


def accuracy(rows, groups):
    """The share of lines whose group is exactly right. A line in no group is its own."""
    true = defaultdict(set)
    for row in rows:
        true[row["EventId"]].add(row["LineId"])
    found = {id: group for group in map(set, groups) for id in group}
    return mean(found.get(row["LineId"], {row["LineId"]}) == true[row["EventId"]] for row in rows)


def drain(rows):
    from drain3 import TemplateMiner
    from drain3.template_miner_config import TemplateMinerConfig

    miner, groups = TemplateMiner(config=TemplateMinerConfig()), defaultdict(list)
    for row in rows:
        groups[miner.add_log_message(row["Content"])["cluster_id"]].append(row["LineId"])
    return groups.values()


def deltacore(rows):
    with harness.scratch() as folder:
        memory = DeltaCore(folder, create=True)
        memory.ingest({"id": row["LineId"], "text": row["Content"]} for row in rows)
        memory.sleep()
        return [schema.provenance for schema in memory.schema_list(include_deltas=True)]


def main():
    systems = datasets.logs(harness.parser(__doc__).parse_args().data)
    rows = [
        [name, *(float(accuracy(lines, group(lines))) for group in (drain, deltacore))]
        for name, lines in systems.items()
    ]
    means = ["Mean", *(mean(row[column] for row in rows) for column in (1, 2))]
    harness.table("Grouping accuracy", ["System", "Drain3", "DeltaCore"], [*rows, means])


if __name__ == "__main__":
    main()
