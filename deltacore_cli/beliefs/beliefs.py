"""What is believed of entities, from the observations in the indexes."""

import json
from collections.abc import Iterable
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple, TypedDict

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from deltacore_cli.beliefs import bayes
from deltacore_cli.core import regex
from deltacore_cli.core.results import Result
from deltacore_cli.core.settings import Beliefs
from deltacore_cli.core.times import DAY, iso
from deltacore_cli.core.view import View
from store_format import arrays, details, terms
from store_format.arrays import Array
from store_format.hashing import entity_key, keys, paired
from store_format.observations import PLAIN_STATE

_UNLIKELY = 1e-4  # a state below this is left out of a distribution
_SEPARATORS = regex.lazy(r"(?<=[^\W\d_])[\s_-]+|(?<=\d)[\s_-](?=[^\W\d_])")  # `_id` is not `id`, nor `1_2` `12`


class Attribute(Struct, frozen=True, kw_only=True):
    state: Any
    distribution: dict[str, float]  # what is missing from one is the chance of some other state
    confidence: float
    stale: bool
    contradicted: bool
    observed_at: str
    id: str  # of the event that last observed this state


class PastState(TypedDict):
    state: Any
    observed_at: str
    recorded_at: str
    id: str


class Belief(Result, frozen=True, kw_only=True):
    entity: str
    state: Any  # a plain state, or an object of attributes; so too `distribution`
    distribution: dict[str, Any]
    confidence: float  # the lowest among the attributes that were observed last
    stale: bool
    observed_at: str
    flags: list[str]
    attributes: dict[str, Attribute]
    aliases: list[str] = []
    history: list[PastState] = []
    user: str | None = None  # whose events it rests on


class Census(NamedTuple):
    """Counts of the entities that there are beliefs about."""

    total: int
    stale: int
    contradicted: int


class Observations:
    """The observations of a view, in order of arrival, with each entity under one key whatever its alias."""

    def __init__(self, view: View) -> None:
        self._view = view
        table = view.snapshot.observed
        seen = view.teaching[table.row]
        self.rows, self.entities, self.spellings = table.row[seen], table.entity[seen], table.spelling[seen]
        self.attributes, self.values, self.states = table.attribute[seen], table.value[seen], table.state[seen]
        self._names: dict[int, list[str]] = {}  # each list is shared by its names, and the first is the main one
        for note in View(view.snapshot, view.scope).notes("alias"):  # a name holds at any time
            main, other = self.names(note.target), self.names(note.says(details.Alias).alias)
            if entity_key(main[0]) != entity_key(other[0]):
                self._names |= dict.fromkeys(map(entity_key, main + other), main + other)
        for alias, names in self._names.items():
            self.entities[self.entities == np.uint64(alias)] = entity_key(names[0])
        # A belief is about a thing: an entity as one user knows it. Only the operator sees several users.
        users = view.columns.user[self.rows]
        self.things = paired(self.entities, users) if view.scope.is_operator else self.entities

    @cached_property
    def known(self) -> set[int]:
        return set(self.entities.tolist())

    def names(self, entity: str) -> list[str]:
        return self._names.get(entity_key(entity), [entity])

    def key(self, entity: str) -> int:
        return entity_key(self.names(entity)[0])

    def of(self, things: Array) -> Array:
        """The positions of all observations of these things."""
        return np.flatnonzero(arrays.among(self.things, things))

    def things_named(self, entity: str) -> Array:
        return arrays.distinct(self.things[self.entities == np.uint64(self.key(entity))])

    def made_by(self, rows: Array) -> Array:
        return arrays.spans(np.searchsorted(self.rows, rows), np.searchsorted(self.rows, rows, side="right"))

    def text(self, column: Array, position: int) -> str:
        return self._view.snapshot.name(self.rows[position], int(column[position]))

    def stated(self, positions: Iterable[int]) -> dict[str, str]:
        """The value of each of these observations, as JSON, by the name of its attribute."""
        return {self.text(self.attributes, position): self.text(self.values, position) for position in positions}

    def slots(self, positions: Array) -> Array:
        """A key for each of these observations that is equal for one attribute of one thing, in any spelling."""
        _, firsts, numbers = np.unique(self.attributes[positions], return_index=True, return_inverse=True)
        spellings = (self.text(self.attributes, position) for position in positions[firsts].tolist())
        return paired(keys(map(_unspelled, spellings))[numbers], self.things[positions])

    def posterior(self, positions: Array, now: int, settings: Beliefs) -> bayes.Posterior:
        events = self._view.snapshot.at(self.rows[positions])
        times, confidences = events.ts, np.nan_to_num(events.confidence.astype(np.float64), nan=1)
        slots = self.slots(positions)
        # What is dated well ahead is not so yet, where anything else is known.
        ahead = (times > now + DAY) & arrays.among(slots, slots[times <= now + DAY])
        evidence = bayes.Evidence(
            slots=slots,
            values=self.states[positions],
            sources=paired(events.source, self._view.columns.agent[self.rows[positions]]),
            times=times,
            confidences=np.where(ahead, 0, confidences),
            trusts=events.trust.astype(np.float64),
        )
        return bayes.posterior(evidence, now, settings)


def _unspelled(attribute: str) -> str:
    """The same for `Home City`, `home_city` and `homeCity`."""
    return _SEPARATORS.sub("", terms.fold(attribute).casefold().strip())


def confidence_in(view: View, rows: Array, now: int, settings: Beliefs) -> tuple[Array, Array]:
    """For each row, the least belief in anything that it observed (NaN if nothing), and whether any is contradicted."""
    observed = view.derived(Observations)
    least, contradicted = np.full(len(rows), np.nan), np.zeros(len(rows), bool)
    if len(made := observed.made_by(rows)):
        related = observed.of(observed.things[made])
        posterior = observed.posterior(related, now, settings)
        entries = posterior.entries[np.searchsorted(related, made)]
        order = np.argsort(rows)
        observers = order[np.searchsorted(rows[order], observed.rows[made])]
        np.fmin.at(least, observers, posterior.probabilities[entries])
        contradicted[observers[posterior.contradicted[entries]]] = True
    return least, contradicted


def states(view: View, entity: str, now: int, settings: Beliefs) -> dict[str, str]:
    """The likeliest state of each attribute, as JSON, however faded."""
    observed = view.derived(Observations)
    if not len(positions := np.flatnonzero(observed.entities == np.uint64(observed.key(entity)))):
        return {}
    posterior = observed.posterior(positions, now, replace(settings, fade_per_hour=0))
    likeliest_last = np.lexsort((posterior.probabilities.round(12), posterior.slots))
    best = positions[posterior.latest[likeliest_last[arrays.run_ends(posterior.slots)]]]
    return observed.stated(best)


def census(view: View, now: int, settings: Beliefs) -> Census:
    observed = view.derived(Observations)
    posterior = observed.posterior(np.arange(len(observed.rows)), now, settings)
    slots, entities = arrays.run_numbers(posterior.slots), arrays.numbered(observed.things[posterior.latest])
    times = view.columns.ts[observed.rows[posterior.latest]]
    best, last = np.zeros(len(slots)), np.full(len(slots), np.iinfo(np.int64).min)
    np.maximum.at(best, slots, posterior.probabilities)
    np.maximum.at(last, entities, times)
    stale = (times == last[entities]) & (best[slots] < settings.stale_below)
    return Census(
        total=len(arrays.distinct(entities)),
        stale=len(arrays.distinct(entities[stale])),
        contradicted=len(arrays.distinct(entities[posterior.contradicted])),
    )


def believed(view: View, things: Array, now: int, settings: Beliefs, *, history: bool = False) -> dict[int, Belief]:
    """The belief about each thing that has been observed, by its key."""
    observed = view.derived(Observations)
    positions = observed.of(things)
    posterior = observed.posterior(positions, now, settings)
    latest = positions[posterior.latest]
    times = view.columns.ts[observed.rows[latest]]
    named = observed.rows[positions if history else latest]
    ids = dict(zip(named.tolist(), view.snapshot.ids(named), strict=True))

    def attribute(entries: Array) -> Attribute:
        ranked = entries[np.lexsort((-entries, -posterior.probabilities[entries].round(12)))]
        best, chances = ranked[0], posterior.probabilities[ranked].tolist()
        values = [observed.text(observed.values, latest[entry]) for entry in ranked[: _shown(chances)]]
        return Attribute(
            state=json.loads(values[0]),
            distribution={_label(value): round(chance, 6) for value, chance in zip(values, chances, strict=False)},
            confidence=round(chances[0], 6),
            stale=chances[0] < settings.stale_below,
            contradicted=bool(posterior.contradicted[best]),
            observed_at=iso(int(times[best])),
            id=ids[observed.rows[latest[best]]],
        )

    def belief(thing: int, entries: Array) -> Belief:
        slots = [entries[within] for _, within in arrays.groups(posterior.slots[entries])]
        by_name = {observed.text(observed.attributes, latest[slot].max()): slot for slot in slots}
        attributes = {name: attribute(by_name[name]) for name in sorted(by_name)}
        last = times[entries].max()
        fresh = [attributes[name] for name, slot in by_name.items() if times[slot].max() == last]
        names = observed.names(observed.text(observed.spellings, latest[entries].max()))
        steps = _history(view, positions[observed.things[positions] == np.uint64(thing)], ids) if history else []
        weakest = min(fresh, key=attrgetter("confidence"))
        return replace(_belief(names, attributes, weakest, steps), user=_user(view, observed.rows[latest[entries]]))

    return {thing: belief(thing, entries) for thing, entries in arrays.groups(observed.things[latest])}


def _user(view: View, rows: Array) -> str | None:
    personal = rows[view.columns.user[rows] != 0]
    return view.snapshot.partial_events(personal[:1], ("user",))[0].user if len(personal) else None


def _belief(names: list[str], attributes: dict[str, Attribute], weakest: Attribute, history: list[PastState]) -> Belief:
    states = {name: attribute.state for name, attribute in attributes.items()}
    distributions = {name: attribute.distribution for name, attribute in attributes.items()}
    is_plain = attributes.keys() == {PLAIN_STATE}
    flags = {"STALE": weakest.stale, "CONTRADICTED": any(attribute.contradicted for attribute in attributes.values())}
    return Belief(
        entity=names[0],
        state=states[PLAIN_STATE] if is_plain else states,
        distribution=distributions[PLAIN_STATE] if is_plain else distributions,
        confidence=weakest.confidence,
        stale=weakest.stale,
        observed_at=weakest.observed_at,
        flags=[flag for flag, applies in flags.items() if applies],
        attributes=attributes,
        aliases=names[1:],
        history=history,
    )


def state_at(view: View, positions: Array) -> Any:
    """Some observations of one entity, as a plain state or an object. A later one of an attribute wins."""
    observed = view.derived(Observations)
    latest = dict(zip(observed.slots(positions).tolist(), positions.tolist(), strict=True))
    state = {name: json.loads(value) for name, value in observed.stated(latest.values()).items()}
    return state[PLAIN_STATE] if state.keys() == {PLAIN_STATE} else state or None


def _history(view: View, positions: Array, ids: dict[int, str]) -> list[PastState]:
    """When each state was true, and when that was learned; oldest first."""
    by_row = dict(arrays.groups(view.derived(Observations).rows[positions]))
    return [
        PastState(
            state=state_at(view, positions[by_row[row]]),
            observed_at=iso(view.columns.ts.item(row)),
            recorded_at=iso(view.columns.recorded_at.item(row)),
            id=ids[row],
        )
        for row in sorted(by_row, key=view.columns.ts.item)
    ]


def _shown(chances: list[float]) -> int:
    """How many of the states a distribution lists."""
    return max(sum(chance >= _UNLIKELY for chance in chances), 1)


def _label(value: str) -> str:
    return str(json.loads(value)) if value.startswith('"') else value
