"""What the benchmarks share: arguments, timing of processes, and tables."""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("deltacore"))

# Peak memory is inherited across fork, so the command is started from a process that is still small.
_LAUNCHER = """
import json, os, subprocess, sys, time
started = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
print(json.dumps([time.perf_counter() - started, megabytes, usage.ru_utime + usage.ru_stime]))
sys.exit(os.waitstatus_to_exitcode(status))
"""

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    processor_seconds: float

    @classmethod
    def of(cls, runs):
        """The median times and the greatest peak memory."""
        return cls(
            statistics.median(run.seconds for run in runs),
            max(run.megabytes for run in runs),
            statistics.median(run.processor_seconds for run in runs),
        )


def parser(description, *, data=True):
    parsing = argparse.ArgumentParser(description=description)
    if data:
        parsing.add_argument("data", type=Path, help="the folder that holds locomo/, loghub/ and tau/")
    return parsing


def run_parts(description, *parts):
    """Call each part, or the one asked for, with the data, a scratch folder, and one to keep large stores in."""
    parsing, named = parser(description), {part.__name__: part for part in parts}
    parsing.add_argument("--keep", type=Path, help="a folder in which to keep large stores between runs")
    parsing.add_argument("--only", choices=named)
    arguments = parsing.parse_args()
    with scratch() as name:
        for part in [named[arguments.only]] if arguments.only else parts:
            part(arguments.data, Path(name), arguments.keep or Path(name))


def scratch():
    return tempfile.TemporaryDirectory(prefix="deltacore-benchmark-")


def in_days(days):
    return time.time() + days * 86_400


def measure(*command, runs=1):
    """What a command costs as a new process."""
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    outputs = (subprocess.run(launch, stdout=subprocess.PIPE, check=True).stdout for _ in range(runs))
    return Cost.of([Cost(*json.loads(output)) for output in outputs])


def measure_piped(records, *command):
    """What a command costs when it reads records from a pipe."""
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    with subprocess.Popen(launch, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        process.stdin.writelines(json.dumps(record) + "\n" for record in records)
        output, _ = process.communicate()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(*json.loads(output))


def timed(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def median_ms(function, questions):
    return f"{1000 * statistics.median(timed(function, question) for question in questions):.1f}"


def with_intervals(figures, units, draws=1000):
    """Each of `figures(units)` with its 95% interval, by drawing the units again with replacement."""
    rng = random.Random(0)
    samples = zip(*(figures(rng.choices(units, k=len(units))) for _ in range(draws)), strict=True)
    bounds = [statistics.quantiles(map(float, sample), n=40) for sample in samples]
    return [
        f"{value:.3f} ({cuts[0]:.3f} to {cuts[-1]:.3f})" for value, cuts in zip(figures(units), bounds, strict=True)
    ]


def write_jsonl(path, records):
    with Path(path).open("w") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return path


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def table(title, headers, rows):
    """Print a table in Markdown."""
    print(f"\n{title}\n\n| {' | '.join(headers)} |\n|{'---|' * len(headers)}")
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
