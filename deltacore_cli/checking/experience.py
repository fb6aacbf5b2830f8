"""What past attempts say of a new one: the chance that it fails, and the credit to expect."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from deltacore_cli.core.repositories import Repository
from deltacore_cli.core.settings import Credit
from deltacore_cli.core.view import View
from deltacore_cli.episodes import credit
from deltacore_cli.recall import selection, similarity
from deltacore_cli.recall.keywords import Terms
from store_format import arrays
from store_format.arrays import Array
from store_format.events import Event
from store_format.hashing import key

_SHORTLIST, _NEIGHBOURS, _MOST_FAILURES = 300, 100, 5
_RELATED, _ALIKE = 0.3, 0.6  # cosines: from which an attempt says anything of value, and of risk
_PRIOR_WEIGHT, _HIGHEST_PRIOR = 0.5, 0.25  # the usual risk, up to a quarter, counts as half an attempt
_RISK_WIDTH = 0.1
_VALUE_WIDTH = 0.05
_SAME_WORDS = 0.3  # what having all of its words adds to a neighbour's likeness: `put x in y` is very like `put x in z`


class TrackRecord:
    """A view's attempts that are known to have failed, succeeded or earned something, with equal ones summed."""

    def __init__(self, view: View, settings: Credit, repository: Repository | None) -> None:
        snapshot, columns, credits = view.snapshot, view.snapshot.columns, credit.of(view, settings)
        acted = (columns.sign.whole != 0) | (columns.answered.whole > 0)
        rewarded = np.zeros(len(snapshot), bool)
        rewarded[credits.rows[~np.isnan(credits.credits)]] = True
        talk = (columns.actor.whole != 0) & (columns.action.whole == 0) & np.isnan(columns.reward.whole)
        telling = view.teaching & view.admissions.trusted & (acted | (rewarded & ~talk))
        if repository:
            telling &= repository.rows(columns, general=True)
        rows = np.flatnonzero(telling)

        calls = columns.attempt.whole[rows]
        attempts = np.where(calls != 0, calls, columns.passage.whole[rows])
        self.keys, groups = arrays.distinct(attempts), arrays.numbered(attempts)
        tried, failed = acted[rows], columns.sign.whole[rows] < 0
        self.rows = np.zeros(len(self.keys), np.int64)  # the latest of each
        self.rows[groups] = rows
        self.failed_rows = np.full((len(self.keys), 2), -1)  # the latest, and the latest in any episode before its own
        failures, of_failures = rows[failed], groups[failed]
        self.failed_rows[of_failures, 0] = failures
        is_earlier = columns.episode[failures] != columns.episode[self.failed_rows[of_failures, 0]]
        self.failed_rows[of_failures[is_earlier], 1] = failures[is_earlier]
        self.lengths = columns.length.whole[self.rows]
        self.tried, self.failures = np.bincount(groups, tried), np.bincount(groups, failed)
        slept = snapshot.manifest.knowledge.through_seq if snapshot.manifest.knowledge else 0
        is_fresh = columns.seq.whole[rows] > slept
        self.fresh_tried = np.bincount(groups, tried & is_fresh)
        self.fresh_failures = np.bincount(groups, failed & is_fresh)
        self.usual_risk = float(failed.sum() / (tried.sum() + 1))

        # A late step gets more of any reward. Taking out what its place alone would earn leaves what the step did.
        earned, weights = credits.earned(rows), credits.weight(rows)
        known = ~np.isnan(earned)
        by_place = weights * np.nansum(credits.share(rows)) / max(weights.sum(), 1e-12)
        earned = np.where(known, earned - by_place + by_place.sum() / max(known.sum(), 1), 0)
        self.judged = np.bincount(groups, known)
        self.values = np.bincount(groups, earned) / self.judged.clip(1)


class Rate(NamedTuple):
    risk: float
    weight: float  # how many attempts it rests on, counted by their likeness


class Estimate(Struct, frozen=True):
    overall: Rate
    fresh: Rate  # of the attempts since the last sleep
    failures: int
    tried: int
    value: float | None
    rows: Array  # of the nearest attempts
    failed_rows: list[int]  # of the nearest that failed


class _Neighbours(NamedTuple):
    """Past attempts, nearest first."""

    positions: Array  # in the track record
    likeness: Array  # a cosine, or a like measure of shared terms
    coverage: Array  # the share of the proposal's terms that each has


def estimate(view: View, record: TrackRecord, event: Event, vector: Array | None) -> Estimate:
    positions, likeness, coverage = _nearest(view, record, event, vector)
    is_alike = (likeness >= _ALIKE) & (record.tried[positions] > 0)
    alike, greatest = positions[is_alike], likeness[is_alike].max(initial=0)
    weights = np.exp((likeness[is_alike] - greatest) / _RISK_WIDTH) * greatest**2
    prior_failures = _PRIOR_WEIGHT * min(record.usual_risk, _HIGHEST_PRIOR)

    def rate(failures: Array, tried: Array) -> Rate:
        weight = float(weights @ tried[alike])
        return Rate(float(weights @ failures[alike] + prior_failures) / (weight + _PRIOR_WEIGHT), weight)

    closest = alike[weights >= weights.max(initial=0) / 2]
    failed = record.failed_rows[closest].ravel()
    failed = failed[failed >= 0][:_MOST_FAILURES]
    is_judged = record.judged[positions] > 0
    return Estimate(
        overall=rate(record.failures, record.tried),
        fresh=rate(record.fresh_failures, record.fresh_tried),
        failures=int(record.failures[closest].sum()),
        tried=int(record.tried[closest].sum()),
        value=_value(record, positions[is_judged], (likeness + _SAME_WORDS * coverage)[is_judged]),
        rows=record.rows[closest if len(closest) else positions[is_judged]][:5],
        failed_rows=failed.tolist(),
    )


def _nearest(view: View, record: TrackRecord, event: Event, vector: Array | None) -> _Neighbours:
    snapshot = view.snapshot
    wanted = Terms.of(event.passage).keys
    length = max(len(wanted), 1)
    terms_held = np.bincount(snapshot.postings(wanted)[1], minlength=len(snapshot))[record.rows]
    # A stored event also says how it came out, so it is allowed a few more terms.
    by_terms = terms_held / np.sqrt(length * np.maximum(record.lengths - 3.0, length))
    same = np.flatnonzero(record.keys == np.uint64(key(event.attempt)))
    shortlist = arrays.distinct(np.append(selection.best(by_terms, _SHORTLIST // 3), same))
    likeness = by_terms[shortlist]
    if vector is not None:
        rough = snapshot.estimates(vector)[record.rows]
        shortlist = arrays.distinct(np.append(shortlist, selection.best(rough, _SHORTLIST)))
        cosines = similarity.cosines(snapshot, vector, record.rows[shortlist])
        likeness = np.where(np.isnan(cosines), by_terms[shortlist], cosines)
    likeness[arrays.among(shortlist, same)] = 1
    order = np.argsort(-likeness, kind="stable")[:_NEIGHBOURS]
    order = order[likeness[order] >= _RELATED]
    return _Neighbours(shortlist[order], likeness[order], terms_held[shortlist[order]] / length)


def _value(record: TrackRecord, positions: Array, closeness: Array) -> float | None:
    if not len(positions):
        return None
    weights = np.exp((closeness - closeness.max()) / _VALUE_WIDTH) * np.sqrt(record.judged[positions])
    return float(np.average(record.values[positions], weights=weights))
