"""Finding the steps that should come first: those after which a bad thing happens far less often."""

from collections.abc import Iterator, Mapping

from deltacore_cli.rules import samples
from deltacore_cli.rules.conditions import Condition
from deltacore_cli.rules.samples import Candidate, Sample, Tally

_OFTEN = 0.25  # the least share of the cases without the step that go wrong
_USUALLY = 0.7  # the share from which less proof will do
_LIFT = 0.2  # by which that share must exceed the share with the step, and it must be double
_FLUKE, _FLUKE_IF_USUAL = 0.01, 0.06  # the chance that any step which was considered would look as good
_FEWEST = 2  # cases on either side


def find(sample: Sample, holding: Mapping[Condition, int], *, worded: bool) -> Iterator[Candidate]:
    """If `worded`, the sample is of many actions, and each word or command stands for one."""
    happened = samples.bits(sample.happened)
    actions: dict[tuple[Condition, ...], int] = {(): (1 << len(sample.happened)) - 1}
    if worded:
        actions = {(name,): cases for name, cases in holding.items() if name.kind in ("runs", "word")}
    actions = {name: cases for name, cases in actions.items() if (cases & happened).bit_count() >= _FEWEST}
    steps = {step: cases for step, cases in holding.items() if step.kind == "after"}
    rivals = len(set(actions.values()))
    for name, cases in actions.items():
        splits = {
            step: cases & ~after
            for step, after in steps.items()
            if min((cases & after).bit_count(), (cases & ~after).bit_count()) >= _FEWEST and not _is_itself(step, name)
        }
        tries = len(set(splits.values()))
        for step, unmet in splits.items():
            met = cases & ~unmet
            if not _differs(_tally(unmet, happened), _tally(met, happened)):
                continue
            without = sample.positions(unmet)
            higher, lower = sample.votes(without), sample.votes(sample.positions(met))
            confidence = sample.confidence(without)
            fluke = _FLUKE_IF_USUAL if confidence >= _USUALLY else _FLUKE / rivals
            is_large = confidence >= _OFTEN and _differs(higher, lower)
            if is_large and tries * samples.chance_of_difference(higher, lower) < fluke:
                episodes = sample.independent(without)
                yield Candidate((*name, step.negated()), unmet, episodes, confidence, _tally(met, happened))


def _is_itself(step: Condition, name: tuple[Condition, ...]) -> bool:
    """What has worked once tends to work again, which is no advice."""
    return any(f" {part.subject} " in f" {step.subject} " for part in name)


def _tally(cases: int, happened: int) -> Tally:
    return Tally((cases & happened).bit_count(), cases.bit_count())


def _differs(higher: Tally, lower: Tally) -> bool:
    high, low = higher.hits / higher.cases, lower.hits / lower.cases
    return high >= max(2 * low, low + _LIFT)
