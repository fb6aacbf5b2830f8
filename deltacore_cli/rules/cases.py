"""Cases: the attempts that rules are learned from, each with the conditions that held when it was made."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from deltacore_cli.readers.logs.structured import is_logged
from deltacore_cli.readers.shell.outcome import NOT_RUN
from deltacore_cli.rules import conditions, risk
from deltacore_cli.rules.attempts import Attempt
from deltacore_cli.rules.conditions import Condition
from deltacore_cli.rules.situations import Situation
from store_format import arrays
from store_format.arrays import Array
from store_format.events import Event
from store_format.hashing import entity_key, paired
from store_format.owners import Owner
from store_format.snapshot import Snapshot

LEAST_USERS = 5  # who must have a word or a value in common before a rule for all may name it
_HEAD = "head"  # the kind of the condition that names a case's action


def _is_attempt(event: Event) -> bool:
    has_outcome = event.sign and not is_logged(event)
    return bool(event.action or has_outcome or event.reward is not None) and event.outcome != NOT_RUN


def extract(events: Sequence[Event], teaching: Array, earlier: Iterable[Event]) -> dict[str, Array]:
    """The conditions of one segment's attempts. `earlier` are the events of its episodes in earlier segments."""
    steps = [(row, events[row]) for row in np.flatnonzero(teaching).tolist()]
    last_attempts = {_episode(event): row for row, event in steps if _is_attempt(event)}
    situations = {episode: Situation() for episode in last_attempts}
    for event in earlier:
        if _episode(event) in situations:
            situations[_episode(event)].add(event)

    entries: dict[Condition, int] = {}
    held: list[tuple[int, int]] = []
    unobserved: list[tuple[int, int, int]] = []
    for row, event in steps:
        if (episode := _episode(event)) not in situations:
            continue
        situation = situations[episode]
        attempt = Attempt(event) if _is_attempt(event) else None
        if attempt:
            for condition in (Condition(_HEAD, "", attempt.head), *situation.conditions(attempt)):
                held.append((row, entries.setdefault(condition, len(entries))))
            for label, name in situation.unobserved(attempt):
                unobserved.append((row, entries.setdefault(Condition("names", label), len(entries)), entity_key(name)))
        situation.add(event, attempt)
        if row == last_attempts[episode]:
            del situations[episode]

    case_rows, case_entries = np.array(held, np.int64).reshape(-1, 2).T
    named_rows, named_entries, named_entities = np.array(unobserved, np.uint64).reshape(-1, 3).T
    return {
        "case_rows": case_rows.astype(np.uint16),
        "case_entries": case_entries.astype(np.int32),
        "named_rows": named_rows.astype(np.uint16),
        "named_entries": named_entries.astype(np.int32),
        "named_entities": named_entities,
        "condition_keys": risk.keys_of(list(entries)),
        **arrays.texts("condition", [condition.encoded() for condition in entries]),
    }


def _episode(event: Event) -> tuple[Owner, str]:
    return event.owner, event.episode


class _Unobserved(NamedTuple):
    """The entities that attempts name, and that their episodes had not observed."""

    rows: Array
    labels: Array  # the entry that says which argument names the entity
    entities: Array


class Conditions:
    """The conditions of every segment, under one numbering of rows and of entries."""

    def __init__(self, parts: Sequence[dict[str, Array]]) -> None:
        self._parts = parts
        row_offsets = np.cumsum([0, *(len(part["template"]) for part in parts)])
        self._offsets = np.cumsum([0, *(len(part["condition_keys"]) for part in parts)])

        def joined(name: str, offsets: Array | None = None) -> Array:
            shifts = [0] * len(parts) if offsets is None else offsets
            return np.concatenate([part[name] + shift for part, shift in zip(parts, shifts, strict=False)])

        self.risk_keys = joined("condition_keys")
        self.keys = self.risk_keys[:, 0]
        self.rows, self.entries = joined("case_rows", row_offsets), joined("case_entries", self._offsets)
        self.unobserved = _Unobserved(
            joined("named_rows", row_offsets), joined("named_entries", self._offsets), joined("named_entities")
        )

    def condition(self, entry: int) -> Condition:
        number = int(self._offsets.searchsorted(entry, "right")) - 1
        return Condition.decode(arrays.text_at(self._parts[number], "condition", entry - self._offsets[number]))


class Cases:
    """The latest attempts among some sorted rows. Condition `keys[i]` held in case `held_in[i]`."""

    def __init__(self, snapshot: Snapshot, table: Conditions, rows: Array, most_of_each: int) -> None:
        self._snapshot, self._table = snapshot, table
        self.rows = _latest_attempts(table, rows, most_of_each)
        # An attempt's first entry is its head, and the rest are its conditions.
        heads, stops = np.searchsorted(table.rows, self.rows), np.searchsorted(table.rows, self.rows, side="right")
        self._head_entries = table.entries[heads]
        entries = table.entries[arrays.spans(heads + 1, stops)]
        entry_cases = np.repeat(np.arange(len(self.rows)), stops - heads - 1)
        self._entries = dict(zip(table.keys[entries].tolist(), entries.tolist(), strict=True))

        believed = self._believed(rows)
        believed_cases = np.array([case for case, _ in believed], np.int64)
        distinct = list(dict.fromkeys(condition for _, condition in believed))
        distinct_keys, numbers = risk.keys_of(distinct), {condition: n for n, condition in enumerate(distinct)}
        believed_keys = distinct_keys[[numbers[condition] for _, condition in believed]]
        self._believed_conditions = dict(zip(distinct_keys[:, 0].tolist(), distinct, strict=True))

        self.held_in = np.append(entry_cases, believed_cases)
        self.risk_keys = np.concatenate([table.risk_keys[entries], believed_keys])
        self.keys = self.risk_keys[:, 0]

    def condition(self, wanted: int) -> Condition:
        return self._believed_conditions.get(wanted) or self._table.condition(self._entries[wanted])

    def keys_of_kind(self, kind: str) -> Array:
        return np.array([key for key in self._entries if self.condition(key).kind == kind], np.uint64)

    @cached_property
    def by_head(self) -> dict[str, Array]:
        groups = arrays.groups(self._table.keys[self._head_entries])
        return {self._table.condition(self._head_entries[cases[0]]).value: cases for _, cases in groups}

    def keep_common(self) -> None:
        """Drop each action and condition that only a few users have, as it may be their words or values."""
        users = self._snapshot.columns.user[self.rows]
        common = _is_common(self.keys, users[self.held_in])
        self.held_in, self.risk_keys, self.keys = self.held_in[common], self.risk_keys[common], self.keys[common]
        known_action = _is_common(self._table.keys[self._head_entries], users)
        self.by_head = {head: cases for head, cases in self.by_head.items() if known_action[cases[0]]}

    def _believed(self, rows: Array) -> list[tuple[int, Condition]]:
        """For entities that a case names and its episode had not observed: their last state in any episode before."""
        observed, named = self._snapshot.observed, self._table.unobserved
        cases = arrays.locate(self.rows, named.rows)
        useful = (arrays.locate(rows, observed.row) >= 0) & arrays.among(observed.entity, named.entities[cases >= 0])
        asked = (cases >= 0) & arrays.among(named.entities, observed.entity[useful])
        users = self._snapshot.columns.user.whole
        early = np.flatnonzero(useful & (observed.row < named.rows[asked].min(initial=len(self._snapshot))))
        things = paired(observed.entity[early], users[observed.row[early]])
        useful[early[_overtaken(paired(observed.attribute[early], things))]] = False
        unread = deque(_zipped(useful, observed.row, observed.entity, observed.attribute, observed.value))
        states: dict[tuple[int, int], dict[int, tuple[int, int]]] = {}  # by entity and user, then by attribute
        worded: dict[tuple[int, int, int], list[Condition]] = {}
        believed = []
        for case, row, label, entity in _zipped(asked, cases, named.rows, named.labels, named.entities):
            while unread and unread[0][0] < row:
                source, about, attribute, value = unread.popleft()
                states.setdefault((about, int(users[source])), {})[attribute] = (value, source)
            shared, personal = states.get((entity, 0), {}), states.get((entity, int(users[row])), {})
            for attribute, (value, source) in (shared | personal).items():
                if (label, attribute, value) not in worded:
                    state = {self._snapshot.name(source, attribute): self._snapshot.name(source, value)}
                    subject = self._table.condition(label).subject
                    worded[label, attribute, value] = list(conditions.of_state(subject, state))
                believed += [(case, condition) for condition in worded[label, attribute, value]]
        return list(dict.fromkeys(believed))


def _overtaken(slots: Array) -> Array:
    """For each observation, whether its slot has an earlier one, which gives it its place, and a later one."""
    order = np.argsort(slots, kind="stable")
    overtaken = np.ones(len(slots), bool)
    overtaken[order[arrays.run_starts(slots[order])]] = overtaken[order[arrays.run_ends(slots[order])]] = False
    return overtaken


def _latest_attempts(table: Conditions, rows: Array, most_of_each: int) -> Array:
    """The rows of each action's latest attempts, in order."""
    starts = np.searchsorted(table.rows, rows)
    is_attempt = starts < np.searchsorted(table.rows, rows, side="right")
    attempts, actions = rows[is_attempt], table.keys[table.entries[starts[is_attempt]]]
    latest = [attempts[positions[-most_of_each:]] for _, positions in arrays.groups(actions)]
    return np.sort(np.concatenate([rows[:0], *latest]))


def _is_common(keys: Array, users: Array) -> Array:
    """For each key, whether a shared event has it, or the events of enough different users."""
    order = np.lexsort((users, keys))
    once = order[arrays.run_starts(keys[order], users[order])]
    numbers = arrays.numbered(keys)
    holders = np.bincount(numbers[once], np.where(users[once] == 0, LEAST_USERS, 1))
    common: Array = holders[numbers] >= LEAST_USERS
    return common


def _zipped(mask: Array, *columns: Array) -> Iterator[tuple[int, ...]]:
    return zip(*(column[mask].tolist() for column in columns), strict=True)
