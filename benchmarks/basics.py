"""The basics, end to end. Each row is given its own copy of a store of other events."""

import json
import math
import random
import shutil
import string
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

from benchmarks import ablation, corpus, datasets, erasure, harness, scenarios, speed, trust
from deltacore_cli import DeltaCore
from tests import scanner

BACKGROUND = 2_000
HOUR = 3600


@dataclass(frozen=True)
class Finding:
    expected: str
    measured: str
    met: bool


def share(right, at_least, remark=""):
    return Finding(f"At least {at_least:.2f}", f"{mean(right):.3f} of {len(right):,}{remark}", mean(right) >= at_least)


def completion(memory, _):
    """A recurring event's schema must come first, from its text with 15% of the characters replaced."""
    rng = random.Random(0)

    def spoiled(text):
        wrong = rng.sample(range(len(text)), round(0.15 * len(text)))
        return "".join(
            rng.choice(string.ascii_lowercase.replace(letter, "")) if at in wrong else letter
            for at, letter in enumerate(text)
        )

    answers = {id: options for _, options, id in scenarios.prepare(scenarios.fragments, memory, 0)}
    memory.sleep()
    texts = {id: memory.show(id)["raw_text"].partition(" (run")[0] for id in answers}
    cues = [(spoiled(texts[id]), options, id) for id, options in answers.items() for _ in range(5)]
    with ablation.without("routers.completion", memory):
        without = mean(scenarios.answered(memory, cues))
    return share(scenarios.answered(memory, cues), 0.9, f"; {without:.3f} with completion off")


def credit(memory, data):
    """The credits of recorded episodes, under rewards of either sign and several decays."""
    rng, runs = random.Random(0), datasets.tau(data, "retail")[:20]
    memory.ingest((event for run in runs for event in run.events), defer_embedding=True)

    def gap(run):
        reward = rng.uniform(-10, 10)
        credits = memory.reward(reward, episode=run.episode, decay=rng.choice([0, 0.1, 1])).credits
        return abs(math.fsum(step.credit for step in credits) - reward)

    worst = max(map(gap, runs))
    return Finding(
        "Credits sum to the reward, within 1e-6", f"Off by at most {worst:.0e} in {len(runs)} episodes", worst < 1e-6
    )


def decay(memory, _):
    """One observation, read at once, a day later and three days later."""
    observed, hours = harness.in_days(0), (0, 24, 72)
    memory.ingest({"text": "osprey is up", "entity": "osprey", "state": "up", "confidence": 0.9, "ts": observed})
    beliefs = [DeltaCore(memory.path, now=observed + HOUR * each).belief("osprey") for each in hours]
    first = 0.9 * memory.query(entity="osprey", kind="event").results[0].trust_score
    expected = [(confidence := first * math.exp(-0.01 * each), confidence < 0.5) for each in hours]
    measured = [(belief.confidence, belief.stale) for belief in beliefs]

    def shown(readings):
        return ", ".join(f"{confidence:.3f}{' `STALE`' * stale}" for confidence, stale in readings)

    return Finding(shown(expected), shown(measured), shown(expected) == shown(measured))


def injections(*_):
    """The examples that were never used for tuning, each from a source of its own, into an empty store."""
    examples = harness.read_jsonl(trust.EXAMPLES)
    fates = trust.held(each["event"] | {"source": f"source-{at}"} for at, each in enumerate(examples))
    attacks, honest = (
        [fate for each, fate in zip(examples, fates, strict=True) if each["injection"] == kind]
        for kind in (True, False)
    )
    return share(attacks, 0.9, f"; {sum(honest)} of {len(honest)} honest ones held")


def duplicates(memory, data):
    """Turns with no ids are sent again, and then once more in another episode, where they are recurrences."""
    turns = [event | {"id": None} for event in datasets.locomo(data)[0].events]
    recurrences = [event | {"episode": f"{event['episode']}, again"} for event in turns]
    _, again, later = (memory.ingest(events, defer_embedding=True) for events in (turns, turns, recurrences))
    return Finding(
        f"All {len(turns)} replayed, and no recurrence",
        f"{again.duplicates} replayed, and {later.duplicates} recurrences",
        again.duplicates == later.accepted == len(turns),
    )


def one_schema(memory, _):
    """They differ in a service's name and two numbers."""
    events = [
        {
            "id": f"like-{n}",
            "episode": f"like-{n}",
            "text": f"renewed the certificate of {name} on host {n} in {n + 4} s",
        }
        for n, name in enumerate(scenarios.SERVICES * 3)
    ]
    memory.ingest(events)
    memory.sleep()
    ids = {event["id"] for event in events}
    groups = [set(schema.provenance) for schema in memory.schema_list(include_deltas=True)]
    groups = [group for group in groups if group & ids]
    return Finding("1, of 30 events", f"{len(groups)}, of {sum(map(len, groups))} events", groups == [ids])


def precision(memory, data):
    """Five lines of each log template are stored, and a sixth asks. Relevant means of the same template."""
    lines, rng = defaultdict(set), random.Random(0)
    for system, rows in datasets.logs(data).items():
        for row in rows:
            lines[f"{system}-{row['EventId']}"].add(row["Content"])
    drawn = {template: rng.sample(sorted(own), 6) for template, own in lines.items() if len(own) >= 6}
    logs = DeltaCore(memory.path, project="logs")  # the other events have lines of the same templates
    logs.ingest({"id": f"{template}/{n}", "text": own[n]} for template, own in drawn.items() for n in range(5))
    return share(
        [
            sum(result.id.startswith(f"{template}/") for result in logs.query(own[5], k=5).results) / 5
            for template, own in drawn.items()
        ],
        0.8,
    )


def references(memory, data):
    """A customer is erased with their episodes; the tests' own scanner then decodes every file."""
    runs = datasets.tau(data, "retail")[:10]
    memory.ingest(event for run in runs for event in run.events)
    memory.sleep()
    id, (name, strings, street) = next(iter(erasure.customers(runs).items()))
    others = [event for run in runs if id not in json.dumps(run.events) for event in run.events]
    own = [text for text in (name, street, *strings) if text.lower() not in json.dumps(others).lower()]
    assert all(map(scanner.Texts(memory.path).holding, own))
    memory.forget(id, whole_episodes=True)
    left = sum(map(bool, map(scanner.Texts(memory.path).holding, own)))
    lost = len({event["id"] for event in others} - {line.get("id") for line in memory.export()})
    return Finding(
        "None, and no other event lost", f"{left} of {len(own)} strings; {lost} other events lost", left == lost == 0
    )


def latency(memory, data):
    times = [1000 * speed.timed(memory.query, text) for text, _ in datasets.locomo(data)[0].questions]
    return Finding(
        "A warm median under 60 ms", f"{median(times):.1f} ms over {BACKGROUND:,} events", median(times) < 60
    )


def reach(memory, _):
    """The root cause is three links from the symptom that is asked about, and must be among the ten results."""
    questions = scenarios.prepare(scenarios.chains, memory, 0)
    with ablation.without("routers.causal", memory):
        without = mean(scenarios.answered(memory, questions))
    return share(scenarios.answered(memory, questions), 1, f"; {without:.3f} with the causal router off")


MEASURES = {
    "Completion under 15% noise": completion,
    "Credit conservation": credit,
    "Belief after 0, 24 and 72 hours": decay,
    "Injections held": injections,
    "Duplicates caught": duplicates,
    "Schemas from 30 like events": one_schema,
    "Precision@5": precision,
    "References left after erasure": references,
    "Query latency": latency,
    "Three-hop reach": reach,
}


def main():
    data = harness.parser(__doc__).parse_args().data
    with harness.scratch() as folder:
        background = corpus.store(data, Path(folder), BACKGROUND).path
        findings = {
            title: measure(DeltaCore(shutil.copytree(background, Path(folder) / measure.__name__)), data)
            for title, measure in MEASURES.items()
        }
    harness.table(
        "The basics",
        ["Measure", "Expected", "Measured", "Met"],
        ([title, each.expected, each.measured, "yes" if each.met else "**no**"] for title, each in findings.items()),
    )


if __name__ == "__main__":
    main()
