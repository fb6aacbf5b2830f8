"""From groups of events to plain schemas."""

from collections import Counter
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from deltacore_cli.episodes.failures import Failures
from deltacore_cli.episodes.owner_events import OwnerEvents
from deltacore_cli.models.chunks import normalise
from deltacore_cli.schemas import templates, worth
from deltacore_cli.schemas.catalogue import schema_id
from deltacore_cli.schemas.features import Features
from deltacore_cli.schemas.grouping import Groups
from deltacore_cli.schemas.roles import Role
from deltacore_cli.schemas.sure_remedies import is_agreed
from deltacore_cli.schemas.wording import worded
from deltacore_cli.schemas.worth import Tells
from deltacore_cli.trust.drift import drifts
from store_format import arrays, index, terms
from store_format.arrays import Array, spread
from store_format.hashing import key
from store_format.knowledge import Knowledge, Link, Schema

CENTROID_SAMPLE = 16

_LEAST_SUPPORT = 2
_LEAST_TURNS, _LEAST_TURN_TERMS = 3, 3  # "Thanks!" is no pattern, however often it is said
_FAILURES_READ = 16  # a schema's latest, for its remedy
_SPECIFIC = 3  # a step is seldom taken but as a remedy, if at most this many times as often
_OSCILLATIONS = 3
_RELEARNED = 10


class Remedy(NamedTuple):
    group: int  # that mends a schema
    times: int


class Patterns:
    """The plain schemas of an owner's events, by the number of their group. Members are positions in its rows."""

    def __init__(self, owned: OwnerEvents, features: Features) -> None:
        self.owned, self._features = owned, features
        self.groups = Groups(owned, features)
        self._patterns: dict[int, str] = {}
        self.roles = features.roles[owned.rows]
        self.failures = Failures(owned.snapshot, owned.rows, owned.credits)
        # What an agent says as it works is no pattern of the work.
        is_narration = owned.turns & (owned.columns.actor == np.uint64(index.actor_key("assistant")))
        self._plain = (self.roles == Role.PLAIN) & ~is_narration
        self._support = support = np.bincount(self.groups.labels[self._plain], minlength=len(self.groups.keys))
        enough = np.flatnonzero(self._plain & (support[self.groups.labels] >= _LEAST_SUPPORT))
        members = {group: enough[positions] for group, positions in arrays.groups(self.groups.labels[enough])}
        largest = sorted(members, key=lambda group: -support[group])[: owned.settings.sleep.max_schemas]
        self.members = {
            group: members[group] for group in sorted(largest) if self._deserves_schema(group, members[group])
        }
        self.remedies: dict[int, Remedy] = {}
        self.usual_failures: dict[int, Array] = {}  # those with the error that a schema names
        self.changes = {drift.action: drift.row for drift in drifts(owned.snapshot, owned.rows)}  # of tools
        self.schemas = {group: self._schema(group, events) for group, events in self.members.items()}

    def pattern(self, group: int) -> str:
        if group not in self._patterns:
            self._patterns[group] = templates.shown(self.groups.template(group))
        return self._patterns[group]

    def knowledge(self) -> Knowledge:
        knowledge = Knowledge(list(self.schemas.values()), self._links())
        centres = centroids(self.owned, [spread(members, CENTROID_SAMPLE) for members in self.members.values()])
        for number, (group, schema) in enumerate(self.schemas.items()):
            knowledge.members[schema.key] = self.owned.columns.seq[self.members[group]]
            knowledge.sources[schema.key] = self.groups.sources(group)
            if group in self.remedies:
                knowledge.sources[schema.key] |= self.groups.sources(self.remedies[group].group)
            if number in centres:
                knowledge.centroids[schema.key] = centres[number]
        return knowledge

    @cached_property
    def causal_pairs(self) -> Counter[tuple[int, int]]:
        """How often an event of one schema was named as the cause of one of another."""
        causes, rows = self.owned.causes, self.owned.rows
        sources, targets = (self.groups.labels[np.searchsorted(rows, ends)] for ends in (causes.causes, causes.effects))
        pairs = zip(sources.tolist(), targets.tolist(), strict=True)
        return Counter(pair for pair in pairs if pair[0] != pair[1] and set(pair) <= self.schemas.keys())

    def _links(self) -> list[Link]:
        ties = [(group, remedy, "fixed by", count) for group, (remedy, count) in self.remedies.items()]
        ties += [(*pair, "causes", count) for pair, count in self.causal_pairs.items()]
        return [
            Link(
                self.schemas[source].id,
                self.schemas[target].id,
                **self.owned.owner._asdict(),
                relation=relation,
                support=count,
            )
            for source, target, relation, count in ties
            if target in self.schemas
        ]

    def _deserves_schema(self, group: int, members: Array) -> bool:
        if not self.owned.turns[members[0]]:
            return True
        return len(members) >= _LEAST_TURNS and len(terms.terms(self.pattern(group))) > _LEAST_TURN_TERMS

    def _schema(self, group: int, members: Array) -> Schema:
        owned, pattern = self.owned, self.pattern(group)
        signs, times = owned.columns.sign[members], owned.columns.ts[members]
        successes, failures = int((signs > 0).sum()), int((signs < 0).sum())
        error, alike = self._usual_error(members[signs < 0])
        self.usual_failures[group] = alike
        wavering = self._find_remedy(group, alike[-_FAILURES_READ:])
        remedy = self.pattern(self.remedies[group].group) if group in self.remedies else None
        tried = successes + failures
        split = not remedy and tried >= 6 and min(successes, failures) >= 0.35 * tried
        if self._predates_change(members):
            reliability = "degraded"
        elif owned.is_stale(int(times.max())):
            reliability = "stale"
        else:
            reliability = "conflicted" if wavering or split else "nominal"
        # Laplace's rule for its usual outcome. With no outcomes, it is sure by being seen often.
        confidence = (max(successes, failures) + 1) / (tried + 2) if tried else len(members) / (len(members) + 1)
        return worded(
            Schema(
                id=schema_id(int(self.groups.keys[group]), *owned.id_suffix),
                **owned.owner._asdict(),
                repo=owned.repo,
                pattern=pattern,
                decision=remedy or (pattern if successes > failures else None),
                action=self._actions.get(int(owned.columns.action[members[0]])),
                error=error,
                error_count=len(alike),
                support=len(members),
                successes=successes,
                failures=failures,
                confidence=round(confidence, 6),
                reliability=reliability,
                first_ts=int(times.min()),
                last_ts=int(times.max()),
                touched_at=int(owned.columns.recorded_at[members].max()),
                worth=self._worth(members, alike, has_remedy=remedy is not None),
            )
        )

    def _worth(self, members: Array, failures: Array, *, has_remedy: bool) -> float:
        columns = self.owned.columns
        if has_remedy or len(failures) > 1:
            episodes = len(arrays.distinct(columns.episode[failures]))
            return worth.measure(Tells.REMEDY if has_remedy else Tells.WARNING, episodes)
        is_call = columns.action[members[0]] and columns.sign[members].any()
        tells = Tells.NOTHING if is_call or self.owned.turns[members[0]] else Tells.RECURRENCE
        return worth.measure(tells, len(members))

    def _predates_change(self, members: Array) -> bool:
        """Whether its tool has changed, and it has had too few calls since to speak for the new one."""
        change = self.changes.get(int(self.owned.columns.action[members[0]]))
        rows = self.owned.rows[members]
        return change is not None and rows[0] < change and int((rows >= change).sum()) < _RELEARNED

    def _usual_error(self, failures: Array) -> tuple[str | None, Array]:
        """The most common error, and the failures that had it. The remedy is for those."""
        errors = self._features.errors[self.owned.rows[failures]]
        if not errors.any():
            return None, failures
        ((usual, _),) = Counter(errors[errors != 0].tolist()).most_common(1)
        return templates.shown(self._features.template(usual)), failures[errors == np.uint64(usual)]

    def _find_remedy(self, group: int, failures: Array) -> bool:
        """Note the step that most often led from failure to success. Returns whether the lead kept changing."""
        votes: Counter[int] = Counter()
        weights: dict[int, float] = {}
        leaders, resolved = [], 0
        for row in self.owned.rows[failures].tolist():
            taken = self._steps_after(row, group)
            resolved += taken is not None
            for order, (step, merit) in enumerate((taken or {}).items()):
                votes[step] += 1
                # A step that is taken all the time says less; of equals, the last before the success wins.
                weights[step] = weights.get(step, 0) + (1 + merit + order * 1e-3) / self._support[step] ** 0.25
            if taken:
                leaders.append(max(weights, key=weights.__getitem__))
        if leaders:
            step, times = leaders[-1], votes[leaders[-1]]
            is_only_for_this = self._support[step] <= _SPECIFIC * times
            if is_agreed(times, resolved, tried=times if is_only_for_this else len(failures)):
                self.remedies[group] = Remedy(step, times)
        return sum(one != other for one, other in pairwise(leaders[-10:])) >= _OSCILLATIONS

    def _steps_after(self, failure: int, group: int) -> dict[int, float] | None:
        """The groups of the plain steps that resolved a failure, each with its merit. None if nothing did."""
        owned, labels = self.owned, self.groups.labels
        if (remedy := self.failures.candidate(failure)) is None:
            return None
        # If other arguments or another tool made a call pass, what came between did not. The error's schema tells that.
        failed, closing = (self.failures.move(row).event for row in (remedy.failure, remedy.last_step))
        if failed.args and not failed.raw_text and failed.attempt != closing.attempt:
            return {}
        events = np.searchsorted(owned.rows, remedy.rows)
        events = events[self._plain[events] & ~owned.turns[events] & (labels[events] != group)]
        merits = np.nan_to_num(owned.credits.merit(owned.rows[events]))
        return dict(zip(labels[events].tolist(), merits.tolist(), strict=True))

    @cached_property
    def _actions(self) -> dict[int, str | None]:
        keys, first = np.unique(self.owned.columns.action, return_index=True)
        wanted = {int(self.owned.columns.action[members[0]]) for members in self.members.values()} - {0}
        rows = self.owned.rows[first[arrays.among(keys, np.array(list(wanted), np.uint64))]]
        return {key(event.action): event.action for event in self.owned.snapshot.events(rows)}


def centroids(owned: OwnerEvents, samples: list[Array]) -> dict[int, Array]:
    """The weighted mean direction of each sample of events that has vectors, by its position."""
    events = np.concatenate([np.zeros(0, np.int64), *samples])
    stored = owned.snapshot.vectors(owned.snapshot.manifest.model, owned.rows[events])
    if stored is None or not len(stored.rows):
        return {}
    sample_numbers = np.repeat(np.arange(len(samples)), list(map(len, samples)))[stored.rows]
    weights = (np.nan_to_num(owned.columns.confidence[events], nan=1) * owned.columns.trust[events] + 1e-6)[stored.rows]
    starts = arrays.run_starts(sample_numbers)
    sums = np.add.reduceat(stored.floats() * weights[:, None], starts)
    return dict(zip(sample_numbers[starts].tolist(), normalise(sums), strict=True))
