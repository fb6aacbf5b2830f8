"""Runs replayed in order: for each failure, what `fix` says from the runs before it.

Whether two errors are the same is judged here by a crude rule that shares no code with the product. Whether a remedy
would have helped needs a reader, for whom `--show` prints matches, and `--sample` writes whole cases.
"""

import argparse
import gzip
import json
import math
import random
import re
import time
import warnings
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import harness
from deltacore_cli import DeltaCore

HEADERS = (
    *("Runs of", "Failures that print something", "Recur", "Of those, found", "Matches"),
    *("Of those, the same error", "With a remedy", "Guesses", "Of those, resolved", "As guessed", "Median ms"),
)
CAUSES = re.compile(
    r"^\S+:\d+:\d+: (.+)|^\s*--- FAIL: (\S+)|^(?:E +)?(?:\w+\.)*([A-Z]+[a-z]\w+(?<!AssertionError): .+)"
    r"|^(?:FAILED|FAIL:|ERROR:) (\S*test\S*)|(No module named .+|\S+ (?:command )?not found)$",
    re.MULTILINE,
)
PLAIN = re.compile(r"Exit code \d+|</?tool_use_error>")
AFTERWARDS = 14  # events
LIKELIEST = 4


class Failure(NamedTuple):
    event: dict
    output: str
    causes: frozenset
    afterwards: list


class Answer(NamedTuple):
    failure: Failure
    earlier: list  # the failures of the runs before
    matches: list  # each with the failure that it names
    seconds: float
    guess: object
    came_true: bool | None  # None if the run shows no remedy of its own


def causes(output):
    """The lines that look like errors, or else the first, word for word but for digits."""
    lines = [next(filter(None, groups)) for groups in CAUSES.findall(output)]
    brief = PLAIN.sub("", output).strip().splitlines()
    if "<tool_use_error>" in output or (not lines and len(brief) <= 3):
        lines = brief[:1]
    return frozenset(re.sub(r"\d+|['\"]", "", line).strip() for line in lines)


def printed(event):
    result = event.get("result") or ""
    return result if isinstance(result, str) else json.dumps(result)


def failures(run):
    for position, event in enumerate(run):
        has_failed = event.get("outcome") == "failed" or (event.get("exit_code") and "outcome" not in event)
        if has_failed and (output := printed(event)).strip():
            yield Failure(event, output, causes(output), run[position + 1 : position + 1 + AFTERWARDS])


def runs_by_project(records):
    runs = defaultdict(lambda: defaultdict(list))
    for record in records:
        if "episode" in record:
            runs[record.get("project", "default")][record["episode"]].append(record)
    return {project: list(episodes.values()) for project, episodes in runs.items()}


def of_transcripts(folders, store):
    """The runs, and how many came from all folders but the last."""
    memory, before = DeltaCore(store, create=True), 0
    for folder in folders:
        before = len({record["episode"] for record in memory.export() if "episode" in record})
        memory.ingest_files(*sorted(folder.rglob("*.jsonl")), defer_embedding=True)
    return runs_by_project(memory.export())["default"], before


def replay(runs, start, store, project):
    memory, earlier = DeltaCore(store, project=project, create=True), {}
    memory.ingest((record for run in runs[:start] for record in run), defer_embedding=True)
    for position, run in enumerate(runs):
        failed = list(failures(run))
        if position >= start:
            answers = []
            for failure in failed:
                started = time.process_time()
                fix = memory.fix(failure.output)
                seconds = time.process_time() - started
                named = [(match, earlier[match.id]) for match in fix.matches if match.id in earlier]
                answers.append(Answer(failure, list(earlier.values()), named, seconds, fix.guess, None))
            memory.ingest(run, defer_embedding=True)
            yield from (answer._replace(came_true=answer.guess and came_true(memory, answer)) for answer in answers)
        earlier |= {failure.event["id"]: failure for failure in failed}


def came_true(memory, answer):
    """Whether the run itself resolved the error as was guessed: by the same command, or an edit, about its own name."""
    guess = answer.guess
    own = next((match for match in memory.fix(answer.failure.output, guess=False).matches if match.steps), None)
    if own is None:
        return None
    asked, other, done, guessed = (
        re.findall(r"\w+", text) for text in (guess.given, guess.error, own.steps[0]["text"], guess.steps[0]["text"])
    )
    return bool((set(asked) - set(other)) & set(done)) and done[0] == guessed[0]


def row(name, answers):
    recurring = [answer for answer in answers if any(answer.failure.causes & old.causes for old in answer.earlier)]
    found = sum(bool(answer.matches) for answer in recurring)
    matches = [(answer.failure, *match) for answer in answers for match in answer.matches]
    same = sum(bool(new.causes & old.causes) for new, _, old in matches)
    return [
        *(name, len(answers), len(recurring), found / max(len(recurring), 1)),
        *(len(matches), same / max(len(matches), 1), sum(bool(match.steps) for _, match, _ in matches)),
        sum(answer.guess is not None for answer in answers),
        sum(answer.came_true is not None for answer in answers),
        sum(answer.came_true is True for answer in answers),
        f"{1000 * median(answer.seconds for answer in answers):.0f}",
    ]


def cut(text, length):
    return text if len(text) <= length else f"{text[: length // 2]}\n[…]\n{text[-length // 2 :]}"


def described(event, length):
    said = event.get("raw_text") or f"{event.get('action')} {json.dumps(event.get('args'))}"
    return {"who": event.get("actor", "call"), "text": cut(said, length), "result": cut(printed(event), length)}


def likeliest(failure, earlier):
    """The earlier failures that share the most of its rare words."""
    words = [set(re.findall(r"[A-Za-z_]{3,}", other.output)) for other in (failure, *earlier)]
    holders = Counter(word for held in words for word in held)

    def weight(held):
        return sum(math.log(1 + len(words) / holders[word]) ** 2 for word in held)

    def likeness(pair):
        other, held = pair
        return bool(other.causes & failure.causes), weight(words[0] & held) / (weight(words[0] | held) or 1)

    return [other for other, _ in sorted(zip(earlier, words[1:], strict=True), key=likeness, reverse=True)[:LIKELIEST]]


def case(answer):
    failure = answer.failure
    shown = {"id": failure.event["id"], "failure": described(failure.event, 2400)}
    if not answer.matches:
        others = [described(other.event, 1000) for other in likeliest(failure, answer.earlier)]
        return {"kind": "no match", **shown, "likeliest_earlier": others}
    matches = [
        {
            "new_error": match.given,
            "matched_error": match.error,
            "earlier_failure": described(earlier.event, 1000),
            "remedy": [step["text"] for step in match.steps],
            "explanation": match.explanation,
        }
        for match, earlier in answer.matches
    ]
    afterwards = [described(event, 700) for event in failure.afterwards if "id" in event]
    return {"kind": "match", **shown, "matches": matches, "afterwards": afterwards}


def sample(answers, size, seed):
    """The first line gives the totals, by which the two kinds are to be weighed."""
    kinds = {"match": [], "no match": []}
    for answer in answers:
        kinds["match" if answer.matches else "no match"].append(answer)
    yield {"kind": "totals"} | {kind: len(members) for kind, members in kinds.items()}
    for members in kinds.values():
        yield from map(case, random.Random(seed).sample(members, min(size, len(members))))


def show(answers, size, seed):
    for answer in [answer for answer in answers if answer.guess][:size]:
        guess = answer.guess
        print(
            f"\nguess    {guess.given}\nfrom     {guess.error}\nremedy   {guess.summary}\ntrue     {answer.came_true}"
        )
    matches = [(answer.failure, *match) for answer in answers for match in answer.matches]
    for number, (failure, match, _) in enumerate(random.Random(seed).sample(matches, min(size, len(matches))), 1):
        fields = {
            "asked": match.given,
            "in": described(failure.event, 200)["text"],
            "matched": match.error,
            "from": match.attempt,
            "why": match.explanation,
            "remedy": "\n".join(step["text"] for step in match.steps) or "none is known",
        }
        print(f"\n{number}. {failure.event['id']}")
        for name, text in fields.items():
            if text:
                print(f"{name:8}", text.replace("\n", "\n" + " " * 9))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("data", nargs="?", type=Path, help="the folder that holds swe/")
    source.add_argument("--transcripts", nargs="+", type=Path, help="folders in order of time; the last is asked about")
    parser.add_argument("--half", choices=("earlier", "later"), default="later", help="of each repository's SWE runs")
    parser.add_argument("--sample", type=Path, help="write cases for a grader to this file")
    parser.add_argument("--show", action="store_true", help="print a sample: the asked error, its match and the remedy")
    parser.add_argument("--size", type=int, default=50, help="of the sample's matches, and of its other failures")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with harness.scratch() as scratch, warnings.catch_warnings(action="ignore"):
        answers = {}
        if arguments.transcripts:
            runs, start = of_transcripts(arguments.transcripts, Path(scratch, "read"))
            answers["transcripts"] = list(replay(runs, start, Path(scratch, "replayed"), "default"))
        else:
            with gzip.open(arguments.data / "swe" / "runs.jsonl.gz") as lines:
                projects = runs_by_project(map(json.loads, lines))
            for project, runs in projects.items():
                middle = len(runs) // 2
                part, start = (runs, middle) if arguments.half == "later" else (runs[:middle], 0)
                answers[project] = list(replay(part, start, Path(scratch, project), project))
    everything = [answer for some in answers.values() for answer in some]
    rows = [row(name, some) for name, some in answers.items()]
    harness.table("Errors", HEADERS, [*rows, row("all", everything)] if len(rows) > 1 else rows)
    if arguments.show:
        show(everything, arguments.size, arguments.seed)
    if arguments.sample:
        harness.write_jsonl(arguments.sample, sample(everything, arguments.size, arguments.seed))


if __name__ == "__main__":
    main()
