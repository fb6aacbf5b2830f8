"""By how much each factor of the ranking should be scaled, fitted to the sets whose licences allow that.

They are RealMem, LongMemEval's evidence turns and the project's own chats. LoCoMo only checks the result.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import datasets, harness, realmem
from benchmarks.answerable import stored
from deltacore_cli import DeltaCore

FACTORS = ("neighbours", "episode", "actor", "length", "variety")
DEPTH = 50
SHRINKAGE, RATE, STEPS = 0.03, 0.3, 400


class Answers(NamedTuple):
    """For each question, a line of DEPTH results."""

    features: np.ndarray  # FACTORS, and then the score
    pieces: np.ndarray  # the number of the piece of evidence that a result gives, or -1
    needed: np.ndarray  # how many pieces there are


def answer(memory, text, evidence, field, as_of=None):
    features, pieces = np.zeros((DEPTH, len(FACTORS) + 1)), np.full(DEPTH, -1)
    features[:, -1] = -20
    numbers = {piece: number for number, piece in enumerate(sorted(evidence))}
    for place, result in enumerate(memory.query(text, k=DEPTH, as_of=as_of).results):
        features[place] = [*(result.factors.get(name, 0) for name in FACTORS), result.score]
        pieces[place] = numbers.get(getattr(result, field), -1)
    return features, pieces, len(evidence)


def of_turns(folder, tasks):
    for name, task in tasks.items():
        memory = DeltaCore(stored(folder, name, task.events))
        yield from (answer(memory, text, evidence, "id") for text, evidence in task.questions)


def of_sessions(folder, personas):
    for path in personas:
        memory = DeltaCore(stored(folder, path.stem, realmem.events(path)))
        yield from (answer(memory, text, needed, "episode", as_of) for text, as_of, needed in realmem.requests(path))


def gradient(answers, weights):
    """Of the loss by which each piece of evidence competes with all the results that give none."""
    scores = answers.features @ weights
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    wrong = odds * (answers.pieces < 0)
    wrong_sum, pull = wrong.sum(axis=1, keepdims=True) + 1e-12, np.zeros_like(odds)
    for piece in range(answers.pieces.max() + 1):
        right = odds * (answers.pieces == piece)
        right_sum = right.sum(axis=1, keepdims=True)
        missed = (right_sum > 0) * wrong_sum / (right_sum + wrong_sum)
        pull += missed * (wrong / wrong_sum - right / (right_sum + 1e-30))
    return np.einsum("qr,qrf->f", pull / answers.needed[:, None], answers.features) / len(odds)


def fit(sets):
    """What to add to each factor's scale. A set counts by the root of its size."""
    weights = np.append(np.zeros(len(FACTORS)), 1)
    shares = np.sqrt([len(answers.needed) for answers in sets])
    for _ in range(STEPS):
        slope = np.average([gradient(answers, weights) for answers in sets], axis=0, weights=shares)
        weights -= RATE * (slope + SHRINKAGE * np.append(weights[:-1], 0))
    return weights[:-1] / weights[-1]


def recall(answers, changes):
    first = np.argsort(-answers.features @ np.append(changes, 1), kind="stable")[:, :10]
    found = [len(set(line) - {-1}) for line in np.take_along_axis(answers.pieces, first, axis=1)]
    return float(np.mean(found / answers.needed))


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("personas", type=Path, nargs="+", help="files of RealMem")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the stores between runs")
    arguments = parser.parse_args()
    with harness.scratch() as scratch:
        folder, data = arguments.keep or Path(scratch), arguments.data
        chats = {name: datasets.assistant_chat(name)[0] for name in ("everyday", "project", "messages")}
        lines = {name: of_turns(folder, {name: task}) for name, task in chats.items()}
        lines["LongMemEval"] = of_turns(folder, {"lme": datasets.longmemeval(data)})
        lines["RealMem"] = of_sessions(folder, arguments.personas)
        lines["LoCoMo"] = of_turns(folder, {f"locomo{n}": task for n, task in enumerate(datasets.locomo(data))})
        sets = {name: Answers(*map(np.array, zip(*answers, strict=True))) for name, answers in lines.items()}
    changes = fit([answers for name, answers in sets.items() if name != "LoCoMo"])
    harness.table("Scales for recall/recipe.py", ["Factor", "Scale"], zip(FACTORS, 1 + changes, strict=True))
    harness.table(
        "Recall@10",
        ["Data", "Questions", "As it is", "With those scales"],
        ([name, len(part.needed), recall(part, 0 * changes), recall(part, changes)] for name, part in sets.items()),
    )


if __name__ == "__main__":
    main()
