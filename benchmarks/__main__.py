"""Every benchmark in turn, each in a process of its own. It prints the tables of docs/benchmarks.md."""

import subprocess
import sys
from pathlib import Path

from benchmarks import harness

# By name, whether it takes a folder in which to keep what is slow to make.
BENCHMARKS = {
    "basics": False,
    "peers": True,
    "recall": False,
    "answerable": True,
    "updates": False,
    "ablation": False,
    "speed": True,
    "growth": True,
    "change": True,
    "users": True,
    "patterns": False,
    "news": False,
    "learning": True,
    "errors": False,
    "foresight": False,
    "agent": None,
    "erasure": True,
    "trust": False,
    "cluster": False,
    "endurance": None,
}


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep large stores and the peers between runs")
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=BENCHMARKS)
    arguments, failed = parser.parse_args(), []
    with harness.scratch() as scratch:
        for name in arguments.only:
            print(f"\n## benchmarks.{name}", flush=True)
            data = [] if BENCHMARKS[name] is None else [arguments.data]
            keep = ["--keep", arguments.keep or scratch] if BENCHMARKS[name] else []
            if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *data, *keep], check=False).returncode:
                failed.append(name)
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
