"""Learning rules, and the model of risk, from one owner's cases."""

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import or_

import numpy as np
from msgspec import Struct

from deltacore_cli.core.times import MINUTE
from deltacore_cli.episodes.owner_events import OwnerEvents
from deltacore_cli.rules import attempts, explanations, mining, risk, rulebook, samples, sentences
from deltacore_cli.rules.cases import Cases, Conditions
from deltacore_cli.rules.conditions import Condition
from deltacore_cli.rules.rulebook import DENY, PREFER, REQUIRE
from deltacore_cli.rules.samples import Candidate, Sample
from store_format import arrays
from store_format.arrays import Array
from store_format.events import Concern, Event
from store_format.hashing import key, paired
from store_format.knowledge import Knowledge, Model, Rule

_MOST_CASES = 2000  # of each action: its latest
_MOST_CONDITIONS = 400
_MOST_OBSERVED = 3  # candidates of each action that are not confirmed yet
_EVIDENCE = 20
_COUNTER_EPISODES = 3
_UNLIKELY_RUN = 0.005  # the chance of as many good episodes in a row as refute a requirement
_OUTAGE_GAP = 35 * MINUTE  # so that it takes in a job that is retried every half hour
_DECISIVE = 0.3  # the merit from which a step had a real part in its episode's reward
_STANDS_OUT = 0.7  # the share of an action's cases from which the action itself is to blame, or to thank
_UNSEEN = 10  # cases without the thing, assumed beside those of plain text: one command is not the base rate


class _Target(Struct, frozen=True):
    """A thing that can happen to a case: failure, penalty or reward."""

    name: str
    known: Array  # for each case, whether one can tell
    happened: Array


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
                rules += _Induction(owned, kinds, cases, head, known, target).rules(across_users=across_users)
    has_failed = (failure.happened & failure.known).any()
    return Knowledge(rules=rules, models=[_model(owned, cases, failure)] if has_failed else [])


def _targets(owned: OwnerEvents, rows: Array) -> tuple[_Target, _Target, _Target]:
    signs, answered = owned.snapshot.columns.sign[rows], owned.snapshot.columns.answered[rows] > 0
    merits, credits = owned.credits.merit(rows), owned.credits.earned(rows)
    judged = ~np.isnan(merits) & (signs >= 0)
    return (
        _Target("failure", known=(signs != 0) | answered, happened=signs < 0),
        _Target("penalty", known=judged, happened=(credits < 0) & (merits < -_DECISIVE)),
        _Target("reward", known=judged, happened=(credits > 0) & (merits > _DECISIVE)),
    )


def _has_anything_to_learn(owned: OwnerEvents) -> bool:
    rewarded = any(note.kind == "reward" for note in owned.notes) or np.isfinite(owned.columns.reward).any()
    return bool(rewarded or (owned.columns.sign < 0).any())


class _Induction:
    """The rules for one action and one target. `members` are the action's cases in which the target is known."""

    def __init__(
        self, owned: OwnerEvents, kinds: Array, cases: Cases, head: str, members: Array, target: _Target
    ) -> None:
        self._owned, self._kinds, self._cases, self._head, self._target = owned, kinds, cases, head, target.name
        columns = owned.snapshot.columns
        self._members = members[np.argsort(columns.ts[cases.rows[members]], kind="stable")]
        self._rows = cases.rows[self._members]
        self._usual_rate = float(target.happened[target.known].mean())
        self._sample = Sample(target.happened[self._members], self._occasions(), columns.source[self._rows])
        self._holding = self._cases_by_condition()

    def rules(self, *, across_users: bool) -> Iterator[Rule]:
        base, of_failure, observed = self._base_rate(), self._target == "failure", 0
        telling = {
            condition: cases
            for condition, cases in self._holding.items()
            if sentences.is_telling(condition, self._head) and condition != Condition("after", self._head)
        }
        for candidate in mining.mine(self._sample, telling, base, worded=not self._head, target=self._target):
            status = self._status(candidate)
            if status == "observed":
                on_state = any("state" in condition.kind for condition in candidate.conditions)
                if not (of_failure and (candidate.episodes > 1 or on_state) and observed < _MOST_OBSERVED):
                    continue
            failures = self._owned.snapshot.events(self._evidence(candidate)) if of_failure else []
            error = explanations.usual_error(failures, across_users=across_users)
            if not self._is_routine(candidate, failures, error):
                observed += status == "observed"
                yield self._rule(candidate, status, base, error)

    def _is_routine(self, candidate: Candidate, failures: Sequence[Event], error: str | None) -> bool:
        """Whether it only says that tests find faults, that searches miss, or that chores are done before a reward."""
        if self._target != "failure":
            is_chore = self._has_role(candidate, attempts.LOOKS, attempts.SEARCHES, attempts.TRIES)
            is_chore |= self._target == "reward" and self._has_role(candidate, attempts.TIDIES, attempts.TESTS)
            return is_chore and not self._is_singled_out(candidate, by_place=False)
        if error:
            return False
        has_output = any(failure.result for failure in failures)
        return self._has_role(candidate, attempts.SEARCHES) or (has_output and self._is_test(candidate))

    def _has_role(self, candidate: Candidate, *roles: str) -> bool:
        """Whether most of its cases are scripts with one of these roles."""
        cases = reduce(or_, (self._holding.get(Condition("role", "", role), 0) for role in roles))
        return 2 * (cases & candidate.cases).bit_count() > candidate.cases.bit_count()

    def _is_test(self, candidate: Candidate) -> bool:
        return self._has_role(candidate, attempts.TESTS, attempts.TRIES)

    def _base_rate(self) -> float:
        """The action's own rate, unless the action as a whole stands out from the others."""
        happened = self._sample.happened
        rate = float(happened.sum() / (len(happened) + (0 if self._head else _UNSEEN)))
        if happened.mean() < _STANDS_OUT:
            return rate
        return min(rate, self._usual_rate, 0.5 if self._target == "failure" else 1)

    def _occasions(self) -> Array:
        """Each case's episode. A source's burst of near-copies is one occasion, whatever episodes it claims."""
        columns, rows = self._owned.snapshot.columns, self._rows
        claims = paired(self._kinds[rows], columns.source[rows])
        claims[columns.sign[rows] < 0] += np.uint64(1)  # a failure is another claim than a success
        flagged = (columns.concerns[rows] & np.uint8(Concern.BURST)) > 0
        bursting = arrays.among(claims, claims[flagged])
        occasions = np.where(bursting, claims, self._owned.snapshot.episodes(rows))
        return self._with_outages_joined(occasions) if self._target == "failure" else occasions

    def _with_outages_joined(self, occasions: Array) -> Array:
        """Failures of one kind of call that follow each other closely, with no success between, are one occasion."""
        columns, rows = self._owned.snapshot.columns, self._rows
        kinds = self._kinds[rows] if not self._head else np.zeros(len(rows))
        order = np.argsort(kinds, kind="stable")
        failed, times = columns.sign[rows][order] < 0, columns.ts[rows][order]
        gaps = np.diff(times)
        # Events that were loaded together without times say nothing of how far apart they happened.
        undated = (gaps == 0) & (times == columns.recorded_at[rows][order])[1:]
        same_kind = ~arrays.changes(kinds[order])[1:]
        goes_on = failed[1:] & failed[:-1] & same_kind & (gaps <= _OUTAGE_GAP) & ~undated
        begins = np.append(True, ~goes_on)
        joined = np.empty_like(occasions)
        joined[order] = occasions[order][begins][np.cumsum(begins) - 1]
        return joined

    def _cases_by_condition(self) -> dict[Condition, int]:
        """The cases in which each of the commonest conditions held, in order of the conditions' first use."""
        cases, in_sample = self._cases, np.full(len(self._cases.rows), -1)
        in_sample[self._members] = np.arange(len(self._members))
        held_in = in_sample[cases.held_in]
        held, held_in = cases.keys[held_in >= 0], held_in[held_in >= 0]
        keys, first_uses, numbers, counts = np.unique(held, return_index=True, return_inverse=True, return_counts=True)
        commonest = np.sort(np.argsort(-counts, kind="stable")[:_MOST_CONDITIONS])
        lines = arrays.locate(commonest, numbers)
        matrix = np.zeros((len(commonest), len(self._members)), bool)
        matrix[lines[lines >= 0], held_in[lines >= 0]] = True
        return {
            cases.condition(int(keys[commonest[line]])): samples.bits(matrix[line])
            for line in np.argsort(first_uses[commonest])
        }

    def _evidence(self, candidate: Candidate) -> Array:
        """The rows of the first case in which it held, and of the latest."""
        covered = self._sample.positions(candidate.cases)
        rows = self._rows[covered[self._sample.happened[covered]]]
        return np.append(rows[:1], rows[1:][-_EVIDENCE:])

    def _type(self, candidate: Candidate) -> str:
        return PREFER if self._target == "reward" else REQUIRE if candidate.contrast else DENY

    def _text(self, candidate: Candidate, error: str | None) -> str:
        happened = self._sample.happened[self._sample.positions(candidate.cases)]
        episodes = f"{candidate.episodes:,} {'episodes' if candidate.episodes > 1 else 'episode'}"
        count = f"{happened.sum():,} of {len(happened):,} times, in {episodes}"
        if contrast := candidate.contrast:
            count += f"; after it, {contrast.hits:,} of {contrast.cases:,}"
        certain = not contrast or candidate.confidence >= self._owned.settings.rules.confirm_confidence
        text = f"{sentences.claim(self._head, self._target, candidate.conditions, certain=certain)} ({count})"
        return f'{text}, usually with "{error}"' if error else text

    def _rule(self, candidate: Candidate, status: str, base: float, error: str | None) -> Rule:
        owned, conditions, type = self._owned, candidate.conditions, self._type(candidate)
        evidence = self._evidence(candidate)
        return Rule(
            id=rulebook.rule_id(*owned.owner.named, self._target, self._head, sorted(conditions), *owned.id_suffix),
            **owned.owner._asdict(),
            repo=owned.repo,
            repo_key=owned.repo_key,
            type=type,
            status=status,
            priority=rulebook.LEARNED_PRIORITIES[type],
            text=self._text(candidate, error),
            action=self._head or None,
            after=conditions[-1].subject if type == REQUIRE else None,
            conditions=[condition.encoded() for condition in conditions],
            target=self._target,
            cases=candidate.cases.bit_count(),
            episodes=candidate.episodes,
            confidence=round(candidate.confidence, 6),
            base_rate=round(base, 6),
            evidence=owned.snapshot.columns.seq[evidence].tolist(),
            last_ts=int(owned.snapshot.columns.ts[evidence].max()),
        )

    def _status(self, candidate: Candidate) -> str:
        limits = self._owned.settings.rules
        if candidate.episodes < limits.confirm_episodes:
            return "observed"
        episodes = self._sample.independent(self._since_refuted(candidate))
        if episodes < limits.confirm_episodes:
            return "retired"
        # A requirement has been tested against the cases in which it was met, and need not be certain besides.
        if candidate.confidence < limits.confirm_confidence and not candidate.contrast:
            return "observed"
        if self._is_contradicted(candidate):
            return "review"
        hard = episodes >= limits.harden_episodes and candidate.confidence >= limits.harden_confidence
        # A step that merely stood in penalised episodes may be a bystander, and only a run shows that a test is mended.
        is_to_blame = self._target != "penalty" or self._is_singled_out(candidate, by_place=True)
        return "hardened" if hard and is_to_blame and not self._is_test(candidate) else "confirmed"

    def _since_refuted(self, candidate: Candidate) -> Array:
        """The cases after the last run of episodes that went otherwise. A retired rule must earn its place again."""
        covered, run = self._sample.positions(candidate.cases), _COUNTER_EPISODES
        if candidate.contrast and candidate.confidence < 1:  # it never said that all would go wrong
            run = max(run, math.ceil(math.log(_UNLIKELY_RUN) / math.log(1 - candidate.confidence)))
        outcomes = zip(self._sample.happened[covered].tolist(), self._sample.episodes[covered].tolist(), strict=True)
        start, against = 0, set[int]()
        for position, (happened, episode) in enumerate(outcomes):
            if happened:
                against.clear()
            else:
                against.add(episode)
            if len(against) >= run:
                start = position + 1
        return covered[start:]

    def _is_singled_out(self, candidate: Candidate, *, by_place: bool) -> bool:
        """Whether most of its cases had a reward of their own, were named as a cause, or else came just before one."""
        columns, rows = self._owned.snapshot.columns, self._rows[self._sample.positions(candidate.cases)]
        sign = -1 if self._target == "penalty" else 1
        singled_out = (sign * columns.reward[rows] > 0) | (columns.causal[rows] > 0)
        if by_place:
            singled_out |= self._owned.credits.weight(rows) >= 0.5
        return bool(singled_out.mean() >= 0.5)

    def _is_contradicted(self, candidate: Candidate) -> bool:
        """Whether an operator's rule says the opposite of most of its cases."""
        cases = candidate.cases
        written = rulebook.written(note for note in self._owned.notes if note.kind == "rule")
        opposite = DENY if self._target == "reward" else PREFER
        return any(
            2 * self._saying(rule.keywords, cases).bit_count() > cases.bit_count()
            for rule in written.values()
            if rule.status == "hardened" and rule.type == opposite and rule.action in (None, self._head)
        )

    def _saying(self, keywords: Sequence[str], cases: int) -> int:
        """The cases that have every word of some keyword. They keep no text, so order cannot count."""
        saying = 0 if keywords else cases
        for keyword in keywords:
            within = cases
            for word in attempts.words(keyword) or [""]:
                if word != self._head.lower():
                    within &= self._holding.get(Condition("word", word), 0)
            saying |= within
        return saying


def _model(owned: OwnerEvents, cases: Cases, failure: _Target) -> Model:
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
