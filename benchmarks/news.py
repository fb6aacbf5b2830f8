"""Where `news` ranks a rare line that is planted in a real log, with the header of the line before it."""

import random
from io import BytesIO

from benchmarks import datasets, harness
from deltacore_cli import DeltaCore
from deltacore_cli.readers.logs import headers

# Model-written. They keep the level of their neighbour, so most are logged as mere information.
RARE = (
    "Out of memory: Killed process 4711 (java) total-vm:8123456kB",
    "certificate for the internal gateway expires in 2 hours",
    "RAID array md0 is degraded, running on one mirror",
    "checksum mismatch in snapshot 17, refusing to load it",
    "license server switched the cluster to evaluation mode",
    "clock jumped backwards by 3600 seconds",
)
TOP = 5


def rank(lines, rare, chance):
    """It goes anywhere in the second half of a log that is read for the first time, so all its lines are new."""
    place = chance.randrange(len(lines) // 2, len(lines))
    header = lines[place].removesuffix(headers.split(lines[place]).message)
    with harness.scratch() as folder:
        memory = DeltaCore(folder, create=True)
        planted = [*lines[: place + 1], header + rare, *lines[place + 1 :]]
        memory.ingest_files(BytesIO("\n".join(planted).encode()))
        news = memory.news(k=1000)
    return next((number for number, item in enumerate(news, 1) if rare in item.example), None), len(news)


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--lines", type=int, default=len(RARE), help="how many rare lines each log gets, one at a time")
    arguments, rows = parser.parse_args(), []
    for system, lines in datasets.raw_logs(arguments.data).items():
        chance = random.Random(system)
        ranks, counts = zip(*(rank(lines, rare, chance) for rare in chance.sample(RARE, arguments.lines)), strict=True)
        found = sum(bool(number and number <= TOP) for number in ranks)
        rows.append([system, max(counts), ", ".join(map(str, ranks)), f"{found} of {len(ranks)}"])
    harness.table("Planted lines", ["System", "Pieces of news", "Ranks", f"In the first {TOP}"], rows)


if __name__ == "__main__":
    main()
