"""From observations to distributions over states. It sorts them by time, so their order of arrival plays no part.

An observation is right with probability `r = confidence * trust`, at most 0.99, and that fades exponentially.
Independent support for a state combines as `s = 1 - prod(1 - r)`. By Bayes' rule the state then has the odds
`s / (1 - s)` against not knowing, so a lone observation is believed at exactly `r * exp(-rate * hours)`.
"""

from dataclasses import dataclass

import numpy as np

from deltacore_cli.learning.credit import faded
from deltacore_cli.settings import Beliefs
from deltacore_cli.times import SECOND
from store_format import arrays
from store_format.arrays import Array

_SUREST = 0.99
_OUTNUMBERED = 2  # an older state holds while its sources weigh more than this many times the newest's
_DISSENT = 0.25  # the weight from which a rival state is a contradiction


@dataclass(frozen=True)
class Evidence:
    """A column for each property of the observations, which are in order of arrival."""

    slots: Array  # an entity's attribute
    values: Array
    sources: Array
    times: Array
    confidences: Array
    trusts: Array


@dataclass(frozen=True)
class Posterior:
    """An entry for each state ever observed in a slot, sorted by slot, and within one from oldest to newest."""

    slots: Array
    latest: Array  # the position of its latest observation in the evidence
    probabilities: Array
    contradicted: Array
    entries: Array  # for each observation, the entry of its state


def posterior(evidence: Evidence, now: int, settings: Beliefs) -> Posterior:
    rate, times = settings.fade_per_hour, evidence.times

    # A claim is a source's unbroken run of saying one thing. Repeating it can never outweigh the source's trust.
    order = np.lexsort((times, evidence.sources, evidence.slots))
    runs = (evidence.slots[order], evidence.sources[order], evidence.values[order])
    claim_of, last = arrays.run_numbers(*runs), order[arrays.run_ends(*runs)]
    said = faded(evidence.confidences[order], times[order], times[last][claim_of], rate)
    strength = np.minimum(_combined(claim_of, said) * evidence.trusts[last], _SUREST)
    speakers = arrays.run_numbers(evidence.slots[last], evidence.sources[last])
    unretracted = _none_later(speakers, strength)

    # Claims of one state, gathered and put in order of time.
    by_state = np.lexsort((last, times[last], evidence.values[last], evidence.slots[last]))
    states = (evidence.slots[last][by_state], evidence.values[last][by_state])
    latest = last[by_state][arrays.run_ends(*states)]
    in_time = np.lexsort((latest, times[latest], evidence.slots[latest]))
    latest, entry_of = latest[in_time], np.empty(len(last), np.int64)
    entry_of[by_state] = np.argsort(in_time)[arrays.run_numbers(*states)]
    slots = evidence.slots[latest]
    slot_of = arrays.run_numbers(slots)
    newest = arrays.run_ends(slots)[slot_of]

    # A newer state takes the place of an older, unless the two are of one time or the older is far better attested.
    then = faded(strength, times[last], times[latest][newest][entry_of], rate)
    standing = np.bincount(entry_of, then * (unretracted == 1))
    simultaneous = times[latest][newest] - times[latest] <= settings.simultaneous_seconds * SECOND
    holds = (standing >= _DISSENT) & (simultaneous | (standing > _OUTNUMBERED * standing[newest]))
    holds[newest] = False
    unreplaced = np.where(holds, 1, _none_later(slot_of, _combined(entry_of, strength * unretracted)))

    current = faded(strength * np.minimum(unretracted, unreplaced[entry_of]), times[last], now, rate)
    log_odds = -np.bincount(entry_of, np.log1p(-current))
    odds = np.expm1(np.minimum(log_odds, 600))
    entries = np.empty(len(order), np.int64)
    entries[order] = entry_of[claim_of]
    contradicted = np.bincount(slot_of, holds & (standing[newest] >= _DISSENT)) > 0
    return Posterior(slots, latest, odds / (1 + np.bincount(slot_of, odds))[slot_of], contradicted[slot_of], entries)


def _combined(groups: Array, chances: Array) -> Array:
    """For each group, the chance that at least one member is right."""
    return -np.expm1(np.bincount(groups, _log_wrong(chances)))


def _none_later(groups: Array, chances: Array) -> Array:
    """For each member of the sorted groups, the chance that all later members are wrong."""
    sums = np.cumsum(_log_wrong(chances))
    chance: Array = np.exp(sums[arrays.run_ends(groups)][groups] - sums)
    return chance


def _log_wrong(chances: Array) -> Array:
    logs: Array = np.log1p(-np.minimum(chances, 1 - 1e-12))
    return logs
