"""Learning rules, and the model of risk, from one owner's cases."""

from collections.abc import Iterator

import numpy as np

from deltacore_cli.episodes.owner_events import OwnerEvents
from deltacore_cli.rules import explanations, mining, risk, rulebook, sentences, statuses
from deltacore_cli.rules.cases import Cases, Conditions
from deltacore_cli.rules.conditions import Condition
from deltacore_cli.rules.rulebook import DENY, PREFER, REQUIRE
from deltacore_cli.rules.samples import Candidate
from deltacore_cli.rules.trials import Target, Trials
from store_format import arrays
from store_format.arrays import Array
from store_format.hashing import key
from store_format.knowledge import Knowledge, Model, Rule

_MOST_CASES = 2000  # of each action: its latest
_MOST_OBSERVED = 3  # candidates of each action that are not confirmed yet
_DECISIVE = 0.3  # the merit from which a step had a real part in its episode's reward


def induce(owned: OwnerEvents, conditions: Conditions, kinds: Array, *, across_users: bool = False) -> Knowledge:
    """`kinds` has a key for each row of the store, which is equal for events of one template."""
    if not _has_anything_to_learn(owned):
        return Knowledge()
    cases = Cases(owned.snapshot, conditions, owned.rows, _MOST_CASES)
    if across_users:
        cases.keep_common()
    failure, penalty, reward = _targets(owned, cases.rows)
    rules: list[Rule] = []
    for target in (failure, penalty, reward):
        for head, members in cases.by_head.items():
            known = members[target.known[members]]
            if target.happened[known].any():
                rules += _rules(Trials(owned, kinds, cases, head, known, target), across_users=across_users)
    has_failed = (failure.happened & failure.known).any()
    return Knowledge(rules=rules, models=[_model(owned, cases, failure)] if has_failed else [])


def _targets(owned: OwnerEvents, rows: Array) -> tuple[Target, Target, Target]:
    signs, answered = owned.snapshot.columns.sign[rows], owned.snapshot.columns.answered[rows] > 0
    merits, credits = owned.credits.merit(rows), owned.credits.earned(rows)
    judged = ~np.isnan(merits) & (signs >= 0)
    return (
        Target("failure", known=(signs != 0) | answered, happened=signs < 0),
        Target("penalty", known=judged, happened=(credits < 0) & (merits < -_DECISIVE)),
        Target("reward", known=judged, happened=(credits > 0) & (merits > _DECISIVE)),
    )


def _has_anything_to_learn(owned: OwnerEvents) -> bool:
    rewarded = any(note.kind == "reward" for note in owned.notes) or np.isfinite(owned.columns.reward).any()
    return bool(rewarded or (owned.columns.sign < 0).any())


def _rules(trials: Trials, *, across_users: bool) -> Iterator[Rule]:
    base, of_failure, observed = trials.base_rate(), trials.target == "failure", 0
    telling = {
        condition: cases
        for condition, cases in trials.holding.items()
        if sentences.is_telling(condition, trials.head) and condition != Condition("after", trials.head)
    }
    for candidate in mining.mine(trials.sample, telling, base, worded=not trials.head, target=trials.target):
        status = statuses.of(trials, candidate)
        if status == "observed":
            on_state = any("state" in condition.kind for condition in candidate.conditions)
            if not (of_failure and (candidate.episodes > 1 or on_state) and observed < _MOST_OBSERVED):
                continue
        snapshot = trials.owned.snapshot
        failures = snapshot.partial_events(trials.evidence(candidate), explanations.FIELDS) if of_failure else []
        error = explanations.usual_error(snapshot, failures, across_users=across_users)
        if not statuses.is_routine(trials, candidate, failures, error):
            observed += status == "observed"
            yield _rule(trials, candidate, status, base, error)


def _rule(trials: Trials, candidate: Candidate, status: str, base: float, error: str | None) -> Rule:
    owned, conditions, type = trials.owned, candidate.conditions, _type(trials, candidate)
    evidence = trials.evidence(candidate)
    return Rule(
        id=rulebook.rule_id(*owned.owner.named, trials.target, trials.head, sorted(conditions), *owned.id_suffix),
        **owned.owner._asdict(),
        repo=owned.repo,
        repo_key=owned.repo_key,
        type=type,
        status=status,
        priority=rulebook.LEARNED_PRIORITIES[type],
        text=_text(trials, candidate, error),
        action=trials.head or None,
        after=conditions[-1].subject if type == REQUIRE else None,
        conditions=[condition.encoded() for condition in conditions],
        target=trials.target,
        cases=candidate.cases.bit_count(),
        episodes=candidate.episodes,
        confidence=round(candidate.confidence, 6),
        base_rate=round(base, 6),
        evidence=owned.snapshot.columns.seq[evidence].tolist(),
        last_ts=int(owned.snapshot.columns.ts[evidence].max()),
    )


def _type(trials: Trials, candidate: Candidate) -> str:
    return PREFER if trials.target == "reward" else REQUIRE if candidate.contrast else DENY


def _text(trials: Trials, candidate: Candidate, error: str | None) -> str:
    happened = trials.sample.happened[trials.sample.positions(candidate.cases)]
    episodes = f"{candidate.episodes:,} {'episodes' if candidate.episodes > 1 else 'episode'}"
    count = f"{happened.sum():,} of {len(happened):,} times, in {episodes}"
    if contrast := candidate.contrast:
        count += f"; after it, {contrast.hits:,} of {contrast.cases:,}"
    certain = not contrast or candidate.confidence >= trials.owned.settings.rules.confirm_confidence
    text = f"{sentences.claim(trials.head, trials.target, candidate.conditions, certain=certain)} ({count})"
    return f'{text}, usually with "{error}"' if error else text


def _model(owned: OwnerEvents, cases: Cases, failure: Target) -> Model:
    """The model of risk, fitted to the cases whose outcome is known."""
    known, failed = failure.known, failure.happened
    heads = np.zeros(len(cases.rows), np.uint64)
    for head, members in cases.by_head.items():
        heads[members] = key(head)
    among_known, usable = np.cumsum(known) - 1, known[cases.held_in]
    design = risk.design(heads[known], among_known[cases.held_in[usable]], cases.risk_keys[usable])
    features, weights = risk.fit(design, failed[known])

    retry, names = key(risk.RETRY.encoded()), cases.keys_of_kind("runs")
    is_counted = usable & arrays.among(cases.keys, np.append(names, np.uint64(retry)))
    failures = cases.keys[is_counted & failed[cases.held_in]]
    marks = np.concatenate([heads[known], cases.keys[is_counted], risk.failures_of(failures)])
    counted, counts = np.unique(marks, return_counts=True)
    return Model(owned.owner, features, weights, counted, counts, owned.repo_key)
