"""Recall@10 with default settings, beside vectors alone and BM25 alone. Needs the extra `models`."""

from functools import partial
from statistics import mean

from benchmarks import baselines, datasets, harness
from deltacore_cli import DeltaCore


def ranked(memory, text, **options):
    return [result.id for result in memory.query(text, **options).results]


def row(name, tasks, rerank):
    columns = [[] for _ in range(3 + rerank)]
    for task in tasks:
        with harness.scratch() as folder:
            memory = DeltaCore(folder, create=True)
            assert memory.ingest(task.events).accepted == len(task.events)
            rankers = [baselines.vectors(task.events), baselines.bm25(task.events), partial(ranked, memory)]
            for column, ranker in zip(columns, [*rankers, partial(ranked, memory, rerank=True)], strict=False):
                column += datasets.recall_at_ten(task, ranker)
    return [name, len(columns[0]), *map(mean, columns)]


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--rerank", action="store_true", help="add a column for --rerank (slow)")
    arguments = parser.parse_args()
    sets = {
        "LoCoMo": datasets.locomo(arguments.data),
        "Everyday chats": datasets.assistant_chat("everyday"),
        "Everyday chats, no `actor`": datasets.assistant_chat("everyday", actors=False),
        "Project chat": datasets.assistant_chat("project"),
        "Project chat, no `actor`": datasets.assistant_chat("project", actors=False),
    }
    harness.table(
        "Recall@10",
        ["Data", "Questions", "Vectors alone", "BM25 alone", "DeltaCore", *["With `--rerank`"] * arguments.rerank],
        (row(name, tasks, arguments.rerank) for name, tasks in sets.items()),
    )


if __name__ == "__main__":
    main()
