"""Public data as events and questions. None of it is in this repository.

LoCoMo: Maharana et al., snap-research/locomo, CC BY-NC 4.0.
LongMemEval: Wu et al., MIT.
Loghub: Zhu et al., ISSRE 2023, github.com/logpai/loghub, for research use.
tau-bench runs: sierra-research/tau-bench (airline) and microsoft/AgentRx (retail), both MIT.
"""

import csv
import json
import random
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness import read_jsonl
from deltacore_cli.readers import formats
from deltacore_cli.readers.records import Transcribed
from deltacore_cli.readers.source import Source


@dataclass(frozen=True)
class Task:
    """One store's events, and questions with the ids of the events that answer them."""

    events: list[dict]
    questions: list[tuple[str, set[str]]]


def locomo(data):
    conversations = [each for path in sorted((data / "locomo").glob("*.json")) for each in json.loads(path.read_text())]
    return [Task(list(_turns(each["conversation"])), list(_questions(each["qa"]))) for each in conversations]


def _turns(conversation):
    for sitting, turns in conversation.items():
        for turn in turns if isinstance(turns, list) else ():
            yield {
                "id": turn["dia_id"],
                "raw_text": f"{turn['speaker']}: {turn['text']} {turn.get('blip_caption', '')}".strip(),
                "actor": turn["speaker"],
                "ts": conversation[f"{sitting}_date_time"],
                "episode": sitting,
            }


def _questions(asked):
    for question in asked:
        evidence = set(re.findall(r"D\d+:\d+", " ".join(question["evidence"])))
        if question["category"] <= 4 and evidence:
            yield question["question"], evidence


def assistant_chat(name, *, actors=True):
    folder = Path(__file__).parent / "data"
    turns = read_jsonl(folder / f"{name}.turns.jsonl")
    events = [
        turn | {"text": f"{turn['actor']}: {turn['text']}", "actor": turn["actor"] if actors else None}
        for turn in turns
    ]
    questions = read_jsonl(folder / f"{name}.questions.jsonl")
    return [Task(events, [(question["question"], set(question["evidence"])) for question in questions])]


def longmemeval(data):
    """All questions' evidence turns in one store. The file holds no other turns."""
    lines = [line for line in read_jsonl(data / "updates" / "longmemeval.jsonl") if line["events"]]
    questions = [(line["question"], {event["id"] for event in line["events"]}) for line in lines]
    return Task([event for line in lines for event in line["events"]], questions)


def facts():
    """Short statements, each with a question, and with a decoy that resembles it and does not answer."""
    lines = read_jsonl(Path(__file__).parent / "data" / "facts.jsonl")
    events = [
        {"id": f"{part}{number}", "episode": f"{part}{number}", "text": line[part], "actor": "user"}
        for number, line in enumerate(lines)
        for part in ("fact", "decoy")
    ]
    return Task(events, [(line["question"], {f"fact{number}"}) for number, line in enumerate(lines)])


def logs(data):
    """The rows of each system's log."""
    systems = {}
    for path in sorted((data / "loghub").glob("*.csv")):
        with path.open(newline="") as file:
            systems[path.name.partition("_")[0]] = list(csv.DictReader(file))
    return systems


def raw_logs(data):
    """The lines of each system's log, as it wrote them."""
    paths = sorted((data / "loghub").glob("*.log"))
    return {path.name.partition("_")[0]: path.read_text().splitlines() for path in paths}


def log_identifiers(data):
    """All systems in one store. Each question asks about an identifier that at most three lines hold."""
    lines = {row["Content"]: system for system, rows in logs(data).items() for row in rows}
    events = [{"id": str(at), "text": line, "source": system} for at, (line, system) in enumerate(lines.items())]
    holders = defaultdict(set)
    for event in events:
        for identifier in re.findall(r"[\w.-]*\d[\w.-]*\w", event["text"]):
            holders[identifier].add(event["id"])
    rare = sorted(name for name, ids in holders.items() if len(name) >= 8 and len(ids) <= 3)
    return [
        Task(events, [(f"what happened with {name}?", holders[name]) for name in random.Random(0).sample(rare, 200)])
    ]


@dataclass(frozen=True)
class Run:
    task: int
    episode: str
    events: list[dict]  # turns, and tool calls with their results
    reward: float


def tau(data, domain):
    """As `ingest` reads the file, less the system prompt."""
    runs, events = [], []
    with (data / "tau" / f"{domain}.jsonl").open("rb") as file:
        for _, value, _ in formats.read(Source(file, lambda: None, None), domain, "openai", None, 4 << 20):
            if not isinstance(value, Transcribed):
                runs.append(Run(events[0]["meta"]["task_id"], value["episode"], events, value["reward"]))
                events = []
            elif not value.prompt:
                events.append(value.event)
    return runs


def text_of(event):
    return event.get("raw_text") or event["text"]


def recall_at_ten(task, ranked):
    """For each question, the share of its evidence among the first ten ids that `ranked` gives for it."""
    return [len(evidence & set(ranked(question)[:10])) / len(evidence) for question, evidence in task.questions]
