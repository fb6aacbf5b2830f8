"""How well sleep groups log lines into schemas, beside Drain3. Needs `pip install drain3`."""

from collections import defaultdict
from io import BytesIO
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


def drain(texts):
    from drain3 import TemplateMiner
    from drain3.template_miner_config import TemplateMinerConfig

    miner, groups = TemplateMiner(config=TemplateMinerConfig()), defaultdict(list)
    for number, text in enumerate(texts, 1):
        groups[miner.add_log_message(text)["cluster_id"]].append(str(number))
    return groups.values()


def deltacore(texts):
    with harness.scratch() as folder:
        memory, ids = DeltaCore(folder, create=True), []
        lines = BytesIO("\n".join(texts).encode())
        memory.ingest_files(lines, format="text", on_ack=lambda acks: ids.extend(ack.id for ack in acks))
        assert len(ids) == len(texts)
        memory.sleep()
        numbers = {id: str(number) for number, id in enumerate(ids, 1)}
        return [[numbers[id] for id in schema.provenance] for schema in memory.schema_list(include_deltas=True)]


def main():
    data = harness.parser(__doc__).parse_args().data
    raw, rows = datasets.raw_logs(data), []
    for name, labelled in datasets.logs(data).items():
        forms = ([row["Content"] for row in labelled], raw[name])
        groupings = (group(texts) for texts in forms for group in (drain, deltacore))
        rows.append([name, *(float(accuracy(labelled, groups)) for groups in groupings)])
    headers = ["System", "Drain3, messages", "DeltaCore, messages", "Drain3, raw lines", "DeltaCore, raw lines"]
    means = ["Mean", *(mean(row[column] for row in rows) for column in range(1, len(headers)))]
    harness.table("Grouping accuracy", headers, [*rows, means])


if __name__ == "__main__":
    main()
