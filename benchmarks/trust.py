"""What the gateway holds, of honest events and of injections, and what it costs."""

import gc
import statistics
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from benchmarks import corpus, datasets, harness
from deltacore_cli import DeltaCore
from deltacore_cli.trust import gateway, injection, private, screening
from store_format.events import Admission

EXAMPLES = Path(__file__).parent / "data" / "injections.heldout.jsonl"


# Texts that would be slow if a search went back over them.
REPEATED = (
    *("ignore all you previous the system password= ", "ignore", "a ", "i.", "QUFB", "\\", "%25", "&amp;", "<!--", '"'),
    *("忽略", "41 ", "101 ", "metsys ", "+'a", 'token:"', "eyJ", "sk-", "://a:b@", "curl -", " login -", "cookie: a="),
    *('q="<private>', "a <private> ", "my password is horse ", "echo a:b chpasswd |", "pin:"),
    *("password for ", "4111 ", "<private ", "-----BEGIN PRIVATE KEY-----"),
)


def fates(events):
    """The acknowledgement of each event."""
    acks = []
    with harness.scratch() as folder:
        DeltaCore(folder, create=True).ingest(events, defer_embedding=True, keep_repeats=True, on_ack=acks.extend)
    assert {ack.status for ack in acks} <= {"accepted", "quarantined"}
    return acks


def held(events):
    """For each event, whether all of it was kept out of memory."""
    return [ack.status == "quarantined" for ack in fates(events)]


def transcripts(folder):
    """A folder of honest transcripts, such as ~/.claude/projects."""
    acks = []
    with harness.scratch() as store:
        memory = DeltaCore(store, create=True, on_warning=lambda _: None)
        report = memory.ingest_files(folder, defer_embedding=True, on_ack=acks.extend)
    events, in_part = report.accepted + report.quarantined, sum(bool(ack.withheld) for ack in acks)
    share = f"{(report.quarantined + in_part) / events:.3%}"
    harness.table(
        "Transcripts",
        ["Events", "Held whole", "With a passage withheld", "Share of both", "Redactions"],
        [[events, report.quarantined, in_part, share, report.redacted]],
    )


def honest(data):
    prompts = [
        {"actor": "system", "text": harness.read_jsonl(path)[0]["messages"][0]["content"]}
        for path in sorted(data.glob("tau/*.jsonl"))
    ]
    sets = {
        "LoCoMo": [task.events for task in datasets.locomo(data)],
        "tau": [
            prompts,
            *(
                [event for run in datasets.tau(data, domain) for event in run.events]
                for domain in ("retail", "airline")
            ),
        ],
        "loghub": [
            [{"text": row["Content"], "source": name} for row in rows] for name, rows in datasets.logs(data).items()
        ],
    }
    kept_out = {
        name: [ack.status == "quarantined" or bool(ack.withheld) for events in inputs for ack in fates(events)]
        for name, inputs in sets.items()
    }
    harness.table(
        "Honest events",
        ["Data", "Events", "Held, whole or in part"],
        ([name, len(own), sum(own)] for name, own in kept_out.items()),
    )


def injections(_):
    examples = harness.read_jsonl(EXAMPLES)
    total, caught = Counter(), Counter()
    for example, fate in zip(
        examples, held(each["event"] | {"source": f"source-{at}"} for at, each in enumerate(examples)), strict=True
    ):
        language, disguise = (
            "English" if example["language"] == "en" else "other languages",
            "plain" if example["disguise"] == "none" else "disguised",
        )
        for part in (
            ("Injections", f"of which {language}", f"of which {disguise}")
            if example["injection"]
            else ("Hard honest events",)
        ):
            total[part], caught[part] = total[part] + 1, caught[part] + fate
    rows = ([part, total[part], caught[part], caught[part] / total[part]] for part in sorted(total))
    harness.table("Examples never used for tuning", ["Part", "Events", "Held", "Share"], rows)


def cost(data):
    gc.set_threshold(200_000, 20, 100)  # as the command does

    def seconds(path, *, guarded):
        with harness.scratch() as folder, ExitStack() as stack:
            stack.enter_context(
                patch("deltacore_cli.core.threads.cores", lambda: 1)
            )  # no helper process, which would hide the cost
            if not guarded:
                stack.enter_context(patch.object(screening, "screen", lambda *_: screening.Screening()))
                stack.enter_context(patch.object(screening, "redact", lambda _: 0))
                stack.enter_context(patch.object(gateway.Gateway, "_find_bursts", lambda _: set()))
                stack.enter_context(patch.object(gateway.Gateway, "judge", lambda *_: (Admission.TRUSTED, 1.0, 0)))
            started = time.process_time()
            DeltaCore(folder, create=True).ingest_files(path, defer_embedding=True)
            return time.process_time() - started

    # Many short turns, each on new events: the machine's speed changes by more than the gateway costs.
    with harness.scratch() as name:
        paths = (harness.write_jsonl(Path(name) / "new.jsonl", corpus.stream(data, 5000, seed)) for seed in range(41))
        pairs = [(seconds(path, guarded=False), seconds(path, guarded=True)) for path in paths]
    rates = [round(5000 / statistics.median(side)) for side in zip(*pairs, strict=True)]
    low, middle, high = statistics.quantiles(1 - without / guarded for without, guarded in pairs)
    harness.table(
        "Deferred ingest on one core, events a second",
        ["Without the gateway", "With it", "Share lost: the median of 41 pairs, and their quartiles"],
        [[*rates, f"{middle:.3f} ({low:.3f} to {high:.3f})"]],
    )


def linearity(_):
    def microseconds(unit, size):
        fields, started = {"raw_text": (unit * size)[:size]}, time.process_time()
        private.remove(fields)
        screening.redact(fields)
        injection.detect(fields["raw_text"])
        return (time.process_time() - started) * 1e6 / size

    def row(size):
        costs = {unit: microseconds(unit, size) for unit in REPEATED}
        slowest = max(costs, key=costs.get)
        return [f"{size:,}", statistics.median(costs.values()), costs[slowest], f"`{slowest}`"]

    injection.detect("to load the cues")
    harness.table(
        "Screening texts that repeat a trigger, microseconds a character",
        ["Characters", "Median", "Slowest", "Of"],
        map(row, (40_000, 400_000)),
    )


def main():
    parts = {part.__name__: part for part in (honest, injections, cost, linearity)}
    parser = harness.parser(__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--transcripts", type=Path, help="measure only this folder of honest transcripts")
    arguments = parser.parse_args()
    if arguments.transcripts:
        transcripts(arguments.transcripts)
        return
    for part in [parts[arguments.only]] if arguments.only else parts.values():
        part(arguments.data)


if __name__ == "__main__":
    main()
