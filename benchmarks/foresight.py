"""Whether `check` would have warned of the failing calls in recorded runs; not whether tasks would succeed."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks import harness, replays

HEADERS = (
    *("Runs", "Calls", "Share that fail", "Average precision of each tool's failure rate", "Of `risk`", "Warnings"),
    *("Followed by a failure or a decline", "Failing calls not allowed", "Good calls cautioned", "Good calls denied"),
)


def average_precision(failed, scores):
    """Calls of equal score count together, so that ties gain nothing from their order."""
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    hits = np.cumsum(failed[order])[ends]
    return float(np.diff(hits, prepend=0) @ (hits / (ends + 1)) / max(hits[-1], 1))


def figures(tasks):
    failed, went_wrong, risks, baselines, cautioned, denied = np.concatenate(tasks).T
    failed, warned = failed > 0, cautioned + denied
    good = ~failed & (went_wrong == 0)
    return [
        average_precision(failed, baselines),
        average_precision(failed, risks),
        warned @ went_wrong / max(warned.sum(), 1),
        warned[failed].mean(),
        cautioned[good].mean(),
        denied[good].mean(),
    ]


def row(name, calls):
    tasks = defaultdict(list)
    for call in calls:
        verdicts = call.verdict == "caution", call.verdict == "denied"
        tasks[call.task].append((call.failed, call.went_wrong, call.risk, call.baseline, *verdicts))
    baseline, risk, *of_warnings = harness.with_intervals(figures, list(map(np.array, tasks.values())))
    failing, warnings = sum(call.failed for call in calls), sum(call.verdict != "allowed" for call in calls)
    return [name, f"{len(calls):,}", failing / len(calls), baseline, risk, warnings, *of_warnings]


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=("retail", "airline", "swe", "transcripts"))
    parser.add_argument("--no-vectors", action="store_true", help="embed nothing, which is much quicker")
    parser.add_argument("--develop", action="store_true", help="leave the later half of the SWE tasks unread")
    parser.add_argument("--transcripts", nargs="+", type=Path, default=[], help="folders, named in order of time")
    parser.add_argument("--start", type=int, help="how many transcripts are only learned from; by default, half")
    parser.add_argument("--warnings", type=Path, help="write each warning, with its call, into this JSONL file")
    arguments = parser.parse_args()
    vectors = not arguments.no_vectors
    paths = [path for folder in arguments.transcripts for path in sorted(folder.iterdir())]
    start = len(paths) // 2 if arguments.start is None else arguments.start
    replayed = {
        "retail": replays.tau(arguments.data, "retail", vectors=vectors),
        "airline": replays.tau(arguments.data, "airline", vectors=vectors),
        "swe": replays.swe(arguments.data, 0.5 if arguments.develop else 1, vectors=vectors),
        "transcripts": replays.transcripts(paths, start, vectors=vectors),
    }
    calls = {name: list(replayed[name]) for name in arguments.only or replayed}
    rows = (row(name, judged) for name, judged in calls.items() if judged)
    harness.table("Warnings, with 95% intervals over tasks", HEADERS, rows)
    if arguments.warnings:
        warnings = (call._asdict() for judged in calls.values() for call in judged if call.verdict != "allowed")
        harness.write_jsonl(arguments.warnings, warnings)


if __name__ == "__main__":
    main()
