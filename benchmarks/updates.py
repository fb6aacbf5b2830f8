"""Does the current fact come first? On LongMemEval's updates, and on short pairs of which some are no updates.

LongMemEval: Wu et al., MIT. Only its evidence turns are stored, so the figures do not compare with published ones.
"""

import re
from pathlib import Path
from typing import NamedTuple

from benchmarks import harness
from deltacore_cli import DeltaCore

_OWN = Path(__file__).parent / "data"
_NOW, _EARLIER, _LATER = "2025-06-18T12:00:00Z", "2024-03-01T10:00:00Z", "2025-04-01T10:00:00Z"
_ASKS_FOR_THE_EARLIER = re.compile(r"\b(?:previous(?! company)|previously|before|earlier|initially|used to)\b")

HEADERS = ["Data", "Current first", "Earlier `OUTDATED`", "Linked", "Non-updates `OUTDATED`", "Their later first"]


class Case(NamedTuple):
    question: str
    earlier: set[str]  # ids
    later: set[str]
    updates: bool
    user: str | None = None


class Outcome(NamedTuple):
    later_first: bool
    retired: bool  # the earlier is flagged as updated by the later
    linked: bool
    flagged: bool  # the earlier is flagged, whatever updated it


def outcome(memory, case):
    results = [
        result.to_dict() for result in DeltaCore(memory.path, now=_NOW, user=case.user).query(case.question).results
    ]
    order = [result["id"] in case.later for result in results if result["id"] in case.earlier | case.later]
    earlier = [result for result in results if result["id"] in case.earlier]
    return Outcome(
        later_first=order[:1] == [True],
        retired=any(result.get("updated_by") in case.later for result in earlier),
        linked=any(case.later.intersection(result.get("later", ())) for result in earlier),
        flagged=any("OUTDATED" in result["flags"] for result in earlier),
    )


def longmemeval(data):
    """The other questions' turns are the non-updates: each adds to the others of its question."""
    events, cases = [], []
    for asked in harness.read_jsonl(data / "updates" / "longmemeval.jsonl"):
        events += asked["events"]
        last = max(asked["events"], key=lambda event: event["ts"])["episode"]
        later = {event["id"] for event in asked["events"] if event["episode"] == last}
        earlier = {event["id"] for event in asked["events"]} - later
        updates = asked["type"] == "knowledge-update"
        if earlier and not (updates and _ASKS_FOR_THE_EARLIER.search(asked["question"])):
            cases.append(Case(asked["question"], earlier, later, updates))
    return events, cases


def pairs(path, updates, *, apart=False):
    """The updates, or the rest. All are one person's, unless each is `apart`: that of a user of its own.

    One person cannot say all the non-updates: "I live in Porto" in one pair would update "I live in Oslo" in another.
    """
    events, cases = [], []
    for number, pair in enumerate(harness.read_jsonl(path)):
        if pair["updates"] is not updates:
            continue
        user = f"person-{number}" if apart else None
        other = {"speakers": {"actor": "Noor"}, "users": {"user": f"other-{number}"}}.get(pair.get("kind"), {})
        for name, time, fields in (("earlier", _EARLIER, {}), ("later", _LATER, other)):
            id = f"{name}-{number}"
            events.append(
                {"id": id, "episode": id, "text": pair[name], "ts": time, "actor": "user", "user": user} | fields
            )
        reader = None if "user" in other else user
        cases.append(Case(pair["question"], {f"earlier-{number}"}, {f"later-{number}"}, pair["updates"], reader))
    return events, cases


def share(outcomes, field):
    count = sum(getattr(outcome, field) for outcome in outcomes)
    return f"{count} of {len(outcomes)} ({count / len(outcomes):.0%})"


def row(name, graded):
    changed, others = ([outcome for case, outcome in graded if case.updates is kind] for kind in (True, False))
    of_updates = (share(changed, field) for field in ("later_first", "retired", "linked"))
    return [name, *of_updates, share(others, "flagged"), share(others, "later_first")]


def graded(events, cases, *, vectors):
    with harness.scratch() as folder:
        memory = DeltaCore(folder, create=True, now=_NOW)
        if not vectors:
            memory.config_set("embedding.engine", "none")
        memory.ingest(events)
        return [(case, outcome(memory, case)) for case in cases]


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--no-vectors", action="store_true")
    arguments = parser.parse_args()
    files = {
        "Short pairs": arguments.data / "updates" / "short.jsonl",
        "Own pairs, tuning": _OWN / "updates.tuning.jsonl",
        "Own pairs, held out": _OWN / "updates.heldout.jsonl",
        "Own chat, tuning": _OWN / "chat_updates.tuning.jsonl",
        "Own chat, held out": _OWN / "chat_updates.heldout.jsonl",
    }
    sets = {"LongMemEval": [longmemeval(arguments.data)]}
    for name, path in files.items():
        sets[name] = [pairs(path, True), pairs(path, False, apart=True)]
        sets[f"{name}, a user each"] = [pairs(path, True, apart=True), pairs(path, False, apart=True)]
    rows = (
        row(name, [result for store in stores for result in graded(*store, vectors=not arguments.no_vectors)])
        for name, stores in sets.items()
    )
    harness.table("Facts that change", HEADERS, rows)


if __name__ == "__main__":
    main()
