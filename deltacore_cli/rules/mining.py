"""Finding the conjunctions of conditions under which something bad, or good, keeps happening."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial, reduce
from operator import or_
from typing import NamedTuple

from msgspec.structs import replace

from deltacore_cli.rules import requirements, samples, sentences
from deltacore_cli.rules.conditions import Condition
from deltacore_cli.rules.samples import Candidate, Sample, lower_bound

_LIKELY = 0.5  # the least share of its cases in which a rule holds
_LIFT = 0.2  # by which that share must exceed the base rate
_SURE = 0.95  # the share from which no further condition is sought
_BEAM, _CONSIDERED = 12, 60
_NAMING, _MOST_WORDS = ("runs", "word"), 3
_CROWD = 50  # conditions of one family, beyond which choosing one of them is a search of its own
_FLUKE = 0.15  # the chance, for each ten conditions searched, of finding as good a one by luck
# Kinds of condition, those that explain most first.
_RANKED_KINDS = (
    *("state", "not state", "not after", "runs", "word", "size", "argument"),
    *("equal", "overlap", "uneven", "not given", "given", "shape"),
)


class _Complexity(NamedTuple):
    length: int
    cost: float
    conditions: list[Condition]  # which breaks ties


class _Conjunction(NamedTuple):
    conditions: tuple[Condition, ...]
    cases: int  # in which it holds


def mine(
    sample: Sample, holding: Mapping[Condition, int], base: float, *, worded: bool, target: str
) -> list[Candidate]:
    """The candidate rules, strongest first, none of which adds little to a stronger.

    If `worded`, a command or some words must say what the action is.
    """
    happened, every = samples.bits(sample.happened), (1 << len(sample.happened)) - 1
    required = [] if target == "reward" else list(requirements.find(sample, holding, worded=worded))
    covers = {
        condition: cases
        for condition, cases in (dict(holding) | _negations(holding, every, happened)).items()
        if cases & happened and not sentences.is_incidental(condition) and not (worded and condition.kind == "after")
    }
    missing_steps = [candidate.conditions[-1] for candidate in required]
    complexity = partial(_complexity, _costs(holding, [*covers, *missing_steps]))
    luck = _Luck(covers, required, base, worded, wary=target != "failure")

    candidates = list(required)
    for chosen, cases in _conjunctions(covers, every, happened, complexity, worded):
        covered = sample.positions(cases)
        confidence = sample.confidence(covered)
        if confidence >= max(_LIKELY, min(base + _LIFT, _SURE)):
            candidate = Candidate(chosen, cases, sample.independent(covered), confidence)
            if not luck.explains(candidate):
                candidates.append(candidate)

    def rank(candidate: Candidate) -> tuple[float, _Complexity]:
        return -lower_bound(candidate.confidence, candidate.episodes), complexity(candidate.conditions)

    kept, explained = [], 0
    for candidate in sorted(candidates, key=rank):
        hits = candidate.cases & happened
        if (hits & ~explained).bit_count() <= hits.bit_count() / 2:
            continue
        conditions = _named(candidate, covers) if worded else candidate.conditions or _constant(every, covers)
        if conditions or not worded:
            kept.append(replace(candidate, conditions=conditions))
            explained |= hits
    return kept


class _Luck:
    """What a search would find in cases that mean nothing. If `wary`, even a single condition counts as a search."""

    def __init__(
        self, covers: Mapping[Condition, int], required: Sequence[Candidate], base: float, worded: bool, *, wary: bool
    ) -> None:
        self._families = Counter(_family(condition) for condition, cases in covers.items() if cases.bit_count() > 2)
        self._choices = max(len(covers) / 10, 1)
        self._required, self._base, self._worded, self._wary = required, base, worded, wary

    def explains(self, candidate: Candidate) -> bool:
        chosen, episodes = candidate.conditions, candidate.episodes
        granted = 0 if self._wary else 2 if self._worded else 1  # conditions before it counts as a search
        searched = max(len(chosen) - granted, 0)
        crowd = max((self._families[_family(condition)] for condition in chosen), default=0)
        # Where most of its cases lack a required step, it must do better than that lack does.
        rates = [
            requirement.confidence
            for requirement in self._required
            if requirement.confidence < candidate.confidence
            and 2 * (candidate.cases & requirement.cases).bit_count() > candidate.cases.bit_count()
        ]
        has_stray_word = not self._worded and any(condition.kind == "word" for condition in chosen)
        is_picked = bool(crowd > _CROWD or rates or has_stray_word)
        if not (self._wary or searched or is_picked):
            return False
        tries = self._choices**searched * (max(crowd, 1) if is_picked else 1)
        chance = samples.chance_by_luck(episodes, round(episodes / candidate.confidence), max([self._base, *rates]))
        return tries * chance >= _FLUKE


def _negations(holding: Mapping[Condition, int], every: int, happened: int) -> dict[Condition, int]:
    """The absence of what is usually so in the cases in which the thing did not happen."""
    state_known: dict[str, int] = {}
    for condition, cases in holding.items():
        if condition.kind == "state":
            state_known[condition.subject] = state_known.get(condition.subject, 0) | cases
    others = every & ~happened
    usual = max(2, others.bit_count() / 2)
    negations = {}
    for condition, cases in holding.items():
        if condition.kind in ("state", "given") and (cases & others).bit_count() >= usual:
            known = state_known[condition.subject] if condition.kind == "state" else every
            negations[condition.negated()] = known & ~cases
    return negations


def _conjunctions(
    covers: Mapping[Condition, int],
    every: int,
    happened: int,
    complexity: Callable[[Sequence[Condition]], _Complexity],
    worded: bool,
) -> Iterator[_Conjunction]:
    """A beam search. A condition is added only if it makes the rule surer."""

    def share(cases: int) -> float:
        return (cases & happened).bit_count() / cases.bit_count()

    def promise(conjunction: _Conjunction) -> tuple[float, _Complexity]:
        chosen, cases = conjunction
        return -lower_bound(share(cases), (cases & happened).bit_count()), complexity(chosen)

    widening = 4 if worded else 1
    beam = [_Conjunction((), every)]
    if not worded:
        yield beam[0]
    for depth in range(3 if worded else 2):
        needs_a_word = worded and depth == 0
        options = [(option, cases) for option, cases in covers.items() if option.kind in _NAMING or not needs_a_word]
        simplest: dict[int, tuple[Condition, ...]] = {}  # for each set of cases
        for chosen, so_far in beam:
            least = 0 if needs_a_word else share(so_far) + 0.05
            for option, cases in options:
                both = so_far & cases
                if not both & happened or share(both) < least:
                    continue
                if both not in simplest or complexity((*chosen, option)) < complexity(simplest[both]):
                    simplest[both] = (*chosen, option)
        ranked = sorted((_Conjunction(chosen, cases) for cases, chosen in simplest.items()), key=promise)
        yield from (grown for grown in ranked[: _CONSIDERED * widening] if share(grown.cases) >= _LIKELY)
        # What is not yet sure may become so; what covers much has most to gain.
        unsure = [grown for grown in ranked if share(grown.cases) < _SURE]
        broadest = sorted(unsure, key=lambda grown: -(grown.cases & happened).bit_count())
        beam = unsure[: _BEAM * widening] + broadest[:_BEAM]


def _named(candidate: Candidate, covers: Mapping[Condition, int]) -> tuple[Condition, ...]:
    """With the commands and words that its cases share, in order: `--force` alone would also deny `rm --force`.

    There are no conditions if its cases are different commands, which have only a word in common.
    """
    commands, shared = (_common_to(candidate.cases, kind, covers) for kind in _NAMING)
    scripts = reduce(or_, (cases for condition, cases in covers.items() if condition.kind == "runs"), 0)
    in_names = {word for command in commands for word in command.subject.lower().split()}
    programs = {condition.subject.lower().partition(" ")[0] for condition in covers if condition.kind == "runs"}
    if not candidate.cases & ~scripts and not commands and programs.isdisjoint(word.subject for word in shared):
        return ()
    said = {condition for condition in candidate.conditions if condition.kind == "word"}
    said = {word for word in said if word.subject not in in_names}
    further = [word for word in shared if word not in said and word.subject not in in_names]
    said.update(further[: max(_MOST_WORDS - bool(commands) - len(said), 0)])
    others = [condition for condition in candidate.conditions if condition.kind not in _NAMING]
    return (*commands, *(word for word in shared if word in said), *others)


def _constant(cases: int, covers: Mapping[Condition, int]) -> tuple[Condition, ...]:
    """An action that has only been tried with one argument is known to fail only with that."""
    return tuple(_common_to(cases, "argument", covers)[:1])


def _common_to(cases: int, kind: str, covers: Mapping[Condition, int]) -> list[Condition]:
    """The conditions of a kind that hold in all of these cases."""
    return [condition for condition, covered in covers.items() if condition.kind == kind and not cases & ~covered]


def _family(condition: Condition) -> tuple[str, str]:
    return condition.kind, condition.subject if condition.value else ""


def _costs(holding: Mapping[Condition, int], covers: Iterable[Condition]) -> dict[Condition, float]:
    """Of conditions that fit the same cases, the cheapest says most: a status, say, and not an address."""
    values: dict[tuple[str, str], list[int]] = {}
    for condition, cases in holding.items():
        values.setdefault((condition.kind, condition.subject), []).append(cases.bit_count())
    costs = {}
    for condition in covers:
        counts = values[condition.kind.removeprefix("not "), condition.subject]
        variety = len(counts) / sum(counts) if condition.value and condition.kind != "shape" else 0
        rank = _RANKED_KINDS.index(condition.kind) if condition.kind in _RANKED_KINDS else len(_RANKED_KINDS)
        # `git commit` says more than `git`.
        detail = condition.subject.count(" ") if condition.kind == "not after" else 0
        costs[condition] = rank + 20 * variety - detail / 10
    return costs


def _complexity(costs: Mapping[Condition, float], conditions: Sequence[Condition]) -> _Complexity:
    return _Complexity(len(conditions), sum(map(costs.__getitem__, conditions)), sorted(conditions))
