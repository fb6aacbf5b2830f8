"""How far a candidate is to be believed, and whether it is worth a rule at all."""

import math
from collections.abc import Sequence

from deltacore_cli.readers import tools
from deltacore_cli.readers.tools import Effect
from deltacore_cli.rules import attempts, rulebook
from deltacore_cli.rules.conditions import Condition
from deltacore_cli.rules.rulebook import DENY, PREFER
from deltacore_cli.rules.samples import Candidate
from deltacore_cli.rules.trials import Trials
from store_format.arrays import Array
from store_format.events import Event

_COUNTER_EPISODES = 3
_UNLIKELY_RUN = 0.005  # the chance of as many good episodes in a row as refute a requirement


def of(trials: Trials, candidate: Candidate) -> str:
    limits = trials.owned.settings.rules
    if candidate.episodes < limits.confirm_episodes:
        return "observed"
    episodes = trials.sample.independent(_since_refuted(trials, candidate))
    if episodes < limits.confirm_episodes:
        return "retired"
    # A requirement has been tested against the cases in which it was met, and need not be certain besides.
    if candidate.confidence < limits.confirm_confidence and not candidate.contrast:
        return "observed"
    if _is_contradicted(trials, candidate):
        return "review"
    hard = episodes >= limits.harden_episodes and candidate.confidence >= limits.harden_confidence
    # A step that merely stood in penalised episodes may be a bystander, and only a run shows that a test is mended.
    is_to_blame = trials.target != "penalty" or trials.is_singled_out(candidate, by_place=True)
    return "hardened" if hard and is_to_blame and not trials.is_test(candidate) else "confirmed"


def is_routine(trials: Trials, candidate: Candidate, failures: Sequence[Event], error: str | None) -> bool:
    """Whether it only says that tests find faults, that searches miss, or that chores are done before a reward."""
    if trials.target != "failure":
        is_chore = trials.has_role(candidate, attempts.LOOKS, attempts.SEARCHES, attempts.TRIES)
        is_chore |= tools.effect_of(Event(action=trials.head)) in (Effect.LOOKS, Effect.PLANS)
        is_chore |= trials.target == "reward" and trials.has_role(candidate, attempts.TIDIES, attempts.TESTS)
        return is_chore and not trials.is_singled_out(candidate, by_place=False)
    if error:
        return False
    has_output = any(failure.result for failure in failures)
    return trials.has_role(candidate, attempts.SEARCHES) or (has_output and trials.is_test(candidate))


def _since_refuted(trials: Trials, candidate: Candidate) -> Array:
    """The cases after the last run of episodes that went otherwise. A retired rule must earn its place again."""
    covered, run = trials.sample.positions(candidate.cases), _COUNTER_EPISODES
    if candidate.contrast and candidate.confidence < 1:  # it never said that all would go wrong
        run = max(run, math.ceil(math.log(_UNLIKELY_RUN) / math.log(1 - candidate.confidence)))
    outcomes = zip(trials.sample.happened[covered].tolist(), trials.sample.episodes[covered].tolist(), strict=True)
    start, against = 0, set[int]()
    for position, (happened, episode) in enumerate(outcomes):
        if happened:
            against.clear()
        else:
            against.add(episode)
        if len(against) >= run:
            start = position + 1
    return covered[start:]


def _is_contradicted(trials: Trials, candidate: Candidate) -> bool:
    """Whether an operator's rule says the opposite of most of its cases."""
    cases = candidate.cases
    written = rulebook.written(trials.owned.written_rules)
    opposite = DENY if trials.target == "reward" else PREFER
    return any(
        2 * _saying(trials, rule.keywords, cases).bit_count() > cases.bit_count()
        for rule in written.values()
        if rule.status == "hardened" and rule.type == opposite and rule.action in (None, trials.head)
    )


def _saying(trials: Trials, keywords: Sequence[str], cases: int) -> int:
    """The cases that have every word of some keyword. They keep no text, so order cannot count."""
    saying = 0 if keywords else cases
    for keyword in keywords:
        within = cases
        for word in attempts.words(keyword) or [""]:
            if word != trials.head.lower():
                within &= trials.holding.get(Condition("word", word), 0)
        saying |= within
    return saying
