"""Whether `check` would have warned of the failing calls in recorded runs; not whether tasks would succeed."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from benchmarks import datasets, harness
from deltacore_cli import DeltaCore

FOLDS = 5


class Call(NamedTuple):
    task: int
    failed: bool
    risk: float
    verdict: str
    baseline: float


def average_precision(failed, scores):
    """Calls of equal score count together, so that ties gain nothing from their order."""
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    hits = np.cumsum(failed[order])[ends]
    return float(np.diff(hits, prepend=0) @ (hits / (ends + 1)) / max(hits[-1], 1))


def replay(runs, fold):
    known = [run for run in runs if run.task % FOLDS != fold]
    calls = [event for run in known for event in run.events if "action" in event]
    tried, failed = (
        Counter(call["action"] for call in calls),
        Counter(call["action"] for call in calls if call["outcome"] == "failed"),
    )
    with harness.scratch() as folder:
        memory = DeltaCore(folder, create=True)
        memory.ingest(record for run in known for record in (*run.events, {"type": "reward", "reward": run.reward}))
        memory.sleep()
        for run in runs:
            for at, event in enumerate(run.events if run.task % FOLDS == fold else ()):
                if action := event.get("action"):
                    judged = memory.check(action=action, args=event["args"], history=run.events[:at])
                    yield Call(
                        run.task,
                        event["outcome"] == "failed",
                        judged.risk,
                        judged.verdict,
                        failed[action] / max(tried[action], 1),
                    )


def figures(calls):
    failed, risks, verdicts, baselines = (np.array(column) for column in list(zip(*calls, strict=True))[1:])
    return [
        average_precision(failed, baselines),
        average_precision(failed, risks),
        (verdicts[failed] != "allowed").mean(),
        (verdicts[~failed] == "caution").mean(),
        (verdicts[~failed] == "denied").mean(),
    ]


def row(data, domain):
    runs = datasets.tau(data, domain)
    calls = [call for fold in range(FOLDS) for call in replay(runs, fold)]
    tasks = [[call for call in calls if call.task == task] for task in sorted({call.task for call in calls})]
    return [domain, *harness.with_intervals(lambda chosen: figures([call for task in chosen for call in task]), tasks)]


def main():
    data = harness.parser(__doc__).parse_args().data
    headers = [
        "Runs",
        "Average precision of each tool's failure rate",
        "Of `risk`",
        "Failing calls not allowed",
        "Good calls cautioned",
        "Good calls denied",
    ]
    harness.table(
        "Warnings, with 95% intervals over tasks", headers, (row(data, domain) for domain in ("retail", "airline"))
    )


if __name__ == "__main__":
    main()
