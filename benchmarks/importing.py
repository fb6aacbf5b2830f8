"""How fast real transcripts are found by keyword, are fully embedded, and are passed over when imported again."""

import os
import time
from pathlib import Path

from benchmarks import harness
from deltacore_cli import DeltaCore


def row(name, memory, folder, **options):
    """Processor time includes the second process's. On a busy machine it says more than the clock does."""
    started, used = time.perf_counter(), sum(os.times()[:4])
    memory.ingest_files(folder, **options)
    return [name, time.perf_counter() - started, sum(os.times()[:4]) - used]


def main():
    parser = harness.parser(__doc__, data=False)
    parser.add_argument("folder", type=Path, help="of session files")
    folder = parser.parse_args().folder
    with harness.scratch() as scratch:
        text, whole = (DeltaCore(Path(scratch, name), create=True, on_warning=lambda _: None) for name in "ab")
        runs = [
            row("Text only", text, folder, defer_embedding=True),
            row("Text and vectors", whole, folder),
            row("Again", whole, folder),
        ]
        events = sum("id" in line for line in whole.export())
    rows = [[name, f"{seconds:.1f}", f"{used:.1f}", round(events / seconds)] for name, seconds, used in runs]
    harness.table(f"Import of {events:,} events", ["", "Seconds", "Processor seconds", "Events a second"], rows)


if __name__ == "__main__":
    main()
