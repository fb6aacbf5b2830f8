"""Scoring each new event, and deciding which namespace it enters."""

import math
import shlex
from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from deltacore_cli.beliefs import beliefs
from deltacore_cli.core.errors import quote
from deltacore_cli.core.scope import Scope
from deltacore_cli.core.settings import Settings
from deltacore_cli.core.times import DAY, MINUTE
from deltacore_cli.core.view import View
from deltacore_cli.trust import screening
from deltacore_cli.trust.reputation import GOOD, Reputations, Speaker
from deltacore_cli.trust.screening import Screening
from store_format import arrays
from store_format.events import Admission, Concern, Event
from store_format.hashing import key
from store_format.observations import observations
from store_format.owners import Owner
from store_format.snapshot import Snapshot

RECENT = 100  # the stored events that new ones are compared with

# Trust is the source's reputation, times the factor of each concern.
FACTORS = {
    "content": {Concern.INJECTION: 0.4, Concern.ODD: 0.8, Concern.BURST: 0.9},
    "consistency": {Concern.INCONSISTENT: 0.8},
    "timing": {Concern.AHEAD: 0.7},
}
_WITNESSES = 3  # sources that make a belief one to be consistent with
_WITNESSED_WITHIN = 20_000  # events; with fewer sources of states among these, no belief is looked at


class _Attested(NamedTuple):
    """A believed state, and the sources that reported it. All are keys."""

    state: int
    sources: set[int]


_AttestedStates = dict[tuple[int, int], _Attested]  # by entity and attribute


class Verdict(NamedTuple):
    admission: Admission | None  # None if the operator has blocked its source
    trust: float
    concerns: int


@cache
def factors(concerns: int) -> dict[str, float]:
    """For each group of concerns, the product of the factors of those that were raised."""
    return {
        group: float(math.prod(factor for concern, factor in members.items() if concern & concerns))
        for group, members in FACTORS.items()
    }


@cache
def discount(concerns: int) -> float:
    return math.prod(factors(concerns).values())


class Gateway:
    """Judges one batch against one snapshot. `batch` has each event's time and screening.

    An input that is `relayed`, such as a log, tells of what others sent to its source.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        settings: Settings,
        now: int,
        batch: Sequence[tuple[Event, int, Screening]],
        *,
        relayed: bool = False,
    ) -> None:
        self._snapshot, self._settings, self._now, self._batch = snapshot, settings, now, batch
        self._reputations = Reputations(snapshot, settings.trust, now)
        self._relayed = relayed
        self._verdicts: dict[tuple[object, ...], Verdict] = {}
        self._latest_honest_time = now + DAY
        self._bursts = self._find_bursts()
        self._repeated = {likeness for *_, likeness in self._bursts}
        self._attested: dict[Owner, _AttestedStates] = {}

    def judge(self, event: Event, ts: int, screened: Screening) -> Verdict:
        concerns = self._concerns(event, ts, screened)
        case = (event.project, event.agent, event.user, event.source, concerns)
        if case not in self._verdicts:
            self._verdicts[case] = self._verdict(event, concerns)
        verdict = self._verdicts[case]
        if screened.injection and not concerns & Concern.RELAYED:
            self._reputations.charge(Speaker.of(event), self._now)
            self._verdicts.clear()
        return verdict

    def why_blocked(self, event: Event) -> str:
        needed = self._settings.trust.trusted_from - self._reputations.judged(Speaker.of(event))
        times = max(math.ceil(round(needed / GOOD, 6)), 1)
        return (
            f"the operator's verdicts have blocked the source {quote(event.source)}; to trust it again, run "
            f"`deltacore source outcome {shlex.quote(event.source)} good` {'once' if times == 1 else f'{times} times'}"
        )

    def _verdict(self, event: Event, concerns: int) -> Verdict:
        limits, speaker = self._settings.trust, Speaker.of(event)
        judged = self._reputations.judged(speaker)
        # A penalty lowers the score, but never moves an event to another namespace.
        least = min(judged * discount(concerns), limits.trusted_from)
        trust = round(max(self._reputations.of(speaker) * discount(concerns), least), 4)
        if judged < limits.block_below:
            admission = None
        elif concerns & Concern.INJECTION or trust < limits.quarantine_below:
            admission = Admission.QUARANTINED
        elif self._settings.consensus.enabled and event.agent is None:
            admission = Admission.AWAITING_VOTES
        else:
            admission = Admission.TRUSTED if trust >= limits.trusted_from else Admission.UNVERIFIED
        return Verdict(admission, trust, concerns)

    def _concerns(self, event: Event, ts: int, screened: Screening) -> int:
        concerns = 0
        if screened.injection:
            concerns |= Concern.INJECTION
            # With no source of its own, an event is whatever the pipeline happened to read.
            if self._relayed or screened.relayed or event.source in (Event._field_defaults["source"], event.agent):
                concerns |= Concern.RELAYED
        if screened.odd:
            concerns |= Concern.ODD
        if ts > self._latest_honest_time:
            concerns |= Concern.AHEAD
        if screened.likeness in self._repeated and _burst_key(event, ts, screened.likeness) in self._bursts:
            concerns |= Concern.BURST
        if event.state and event.entity and self._contradicts(event):
            concerns |= Concern.INCONSISTENT
        return int(concerns)

    def _find_bursts(self) -> set[tuple[object, ...]]:
        """The things that one source said too often within a minute."""
        least = self._settings.trust.burst_copies
        copies = Counter([_burst_key(event, ts, screened.likeness) for event, ts, screened in self._batch])
        if self._batch:
            began = self._batch[0][1]
            recent = np.arange(max(len(self._snapshot) - RECENT, 0), len(self._snapshot))
            recent = recent[np.abs(self._snapshot.columns.ts[recent] - began) <= 2 * MINUTE]
            if len(recent) + len(self._batch) >= least:
                stored = self._snapshot.events(recent)
                copies.update(_burst_key(event, began, screening.likeness(event)) for event in stored)
        return {burst for burst, count in copies.items() if count >= least}

    def _contradicts(self, event: Event) -> bool:
        """Whether it reports another state than several other sources have. A witness may change its own word."""
        if (owner := event.owner) not in self._attested:
            self._attested[owner] = self._attested_states(owner) if self._has_witnesses else {}
        if not (attested := self._attested[owner]):
            return False
        for entity, attribute, state in observations(event):
            believed = attested.get((key(entity.casefold()), key(attribute)))
            if believed and believed.state != key(state.casefold()) and key(event.source) not in believed.sources:
                return True
        return False

    @cached_property
    def _has_witnesses(self) -> bool:
        ends = zip(self._snapshot.segments, self._snapshot.offsets[1:], strict=True)
        recent = [segment.index for segment, end in ends if end > len(self._snapshot) - _WITNESSED_WITHIN]
        witnesses = {source for index in recent for source in index.columns.source[index.observed.row].tolist()}
        return len(witnesses) >= _WITNESSES

    def _attested_states(self, owner: Owner) -> _AttestedStates:
        """The believed state of each attribute that several sources have reported, with those sources.

        Only the owner's own reports and the shared ones count.
        """
        view = View(self._snapshot, Scope(*owner))
        observed = view.derived(beliefs.Observations)
        named = {observed.key(event.entity) for event, _, _ in self._batch if event.entity and event.state}
        reports = observed.of(np.array(list(named), np.uint64))
        reporters = self._snapshot.owners(observed.rows[reports])
        agents, users = (np.array([0, key(name)], np.uint64) for name in (owner.agent, owner.user))
        reports = reports[arrays.among(reporters.agent, agents) & arrays.among(reporters.user, users)]
        posterior = observed.posterior(reports, self._now, self._settings.beliefs)
        believed = reports[posterior.probabilities[posterior.entries] >= self._settings.beliefs.stale_below]
        attested: _AttestedStates = {}
        for entity, attribute, state, source in zip(
            observed.entities[believed].tolist(),
            observed.attributes[believed].tolist(),
            observed.states[believed].tolist(),
            view.columns.source[observed.rows[believed]].tolist(),
            strict=True,
        ):
            attested.setdefault((entity, attribute), _Attested(state, set())).sources.add(source)
        return {slot: belief for slot, belief in attested.items() if len(belief.sources) >= _WITNESSES}


def _burst_key(event: Event, ts: int, likeness: int) -> tuple[object, ...]:
    return event.project, event.agent, event.user, event.source, ts // MINUTE, likeness
