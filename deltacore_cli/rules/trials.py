"""One action's cases, as evidence for rules about one thing that can happen to them."""

from functools import reduce
from operator import or_

import numpy as np
from msgspec import Struct

from deltacore_cli.core.times import MINUTE
from deltacore_cli.episodes.owner_events import OwnerEvents
from deltacore_cli.rules import attempts, samples
from deltacore_cli.rules.cases import Cases
from deltacore_cli.rules.conditions import Condition
from deltacore_cli.rules.samples import Candidate, Sample
from store_format import arrays
from store_format.arrays import Array
from store_format.events import Concern
from store_format.hashing import paired

_MOST_CONDITIONS = 400
_EVIDENCE = 20
_OUTAGE_GAP = 35 * MINUTE  # so that it takes in a job that is retried every half hour
_STANDS_OUT = 0.7  # the share of an action's cases from which the action itself is to blame, or to thank
_UNSEEN = 10  # cases without the thing, assumed beside those of plain text: one command is not the base rate


class Target(Struct, frozen=True):
    """A thing that can happen to a case: failure, penalty or reward."""

    name: str
    known: Array  # for each case, whether one can tell
    happened: Array


class Trials:
    """`members` are the action's cases in which the target is known. `holding` has each condition's set of them."""

    def __init__(
        self, owned: OwnerEvents, kinds: Array, cases: Cases, head: str, members: Array, target: Target
    ) -> None:
        self.owned, self.head, self.target = owned, head, target.name
        self._kinds, self._cases = kinds, cases
        columns = owned.snapshot.columns
        self._members = members[np.argsort(columns.ts[cases.rows[members]], kind="stable")]
        self.rows = cases.rows[self._members]
        self._usual_rate = float(target.happened[target.known].mean())
        self.sample = Sample(target.happened[self._members], self._occasions(), columns.source[self.rows])
        self.holding = self._cases_by_condition()

    def base_rate(self) -> float:
        """The action's own rate, unless the action as a whole stands out from the others."""
        happened = self.sample.happened
        rate = float(happened.sum() / (len(happened) + (0 if self.head else _UNSEEN)))
        if happened.mean() < _STANDS_OUT:
            return rate
        return min(rate, self._usual_rate, 0.5 if self.target == "failure" else 1)

    def evidence(self, candidate: Candidate) -> Array:
        """The rows of the first case in which it held, and of the latest."""
        covered = self.sample.positions(candidate.cases)
        rows = self.rows[covered[self.sample.happened[covered]]]
        return np.append(rows[:1], rows[1:][-_EVIDENCE:])

    def has_role(self, candidate: Candidate, *roles: str) -> bool:
        """Whether most of its cases are scripts with one of these roles."""
        cases = reduce(or_, (self.holding.get(Condition("role", "", role), 0) for role in roles))
        return 2 * (cases & candidate.cases).bit_count() > candidate.cases.bit_count()

    def is_test(self, candidate: Candidate) -> bool:
        return self.has_role(candidate, attempts.TESTS, attempts.TRIES)

    def is_singled_out(self, candidate: Candidate, *, by_place: bool) -> bool:
        """Whether most of its cases had a reward of their own, were named as a cause, or else came just before one."""
        columns, rows = self.owned.snapshot.columns, self.rows[self.sample.positions(candidate.cases)]
        sign = -1 if self.target == "penalty" else 1
        singled_out = (sign * columns.reward[rows] > 0) | (columns.causal[rows] > 0)
        if by_place:
            singled_out |= self.owned.credits.weight(rows) >= 0.5
        return bool(singled_out.mean() >= 0.5)

    def _occasions(self) -> Array:
        """Each case's episode. A source's burst of near-copies is one occasion, whatever episodes it claims."""
        columns, rows = self.owned.snapshot.columns, self.rows
        claims = paired(self._kinds[rows], columns.source[rows])
        claims[columns.sign[rows] < 0] += np.uint64(1)  # a failure is another claim than a success
        flagged = (columns.concerns[rows] & np.uint8(Concern.BURST)) > 0
        bursting = arrays.among(claims, claims[flagged])
        occasions = np.where(bursting, claims, self.owned.snapshot.episodes(rows))
        return self._with_outages_joined(occasions) if self.target == "failure" else occasions

    def _with_outages_joined(self, occasions: Array) -> Array:
        """Failures of one kind of call that follow each other closely, with no success between, are one occasion."""
        columns, rows = self.owned.snapshot.columns, self.rows
        kinds = self._kinds[rows] if not self.head else np.zeros(len(rows))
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
        if not self.head:  # all commands are here together, and a rare one that goes wrong must not be crowded out
            counts = counts + len(self._members) * (np.bincount(numbers, self.sample.happened[held_in]) > 1)
        commonest = np.sort(np.argsort(-counts, kind="stable")[:_MOST_CONDITIONS])
        lines = arrays.locate(commonest, numbers)
        matrix = np.zeros((len(commonest), len(self._members)), bool)
        matrix[lines[lines >= 0], held_in[lines >= 0]] = True
        return {
            cases.condition(int(keys[commonest[line]])): samples.bits(matrix[line])
            for line in np.argsort(first_uses[commonest])
        }
