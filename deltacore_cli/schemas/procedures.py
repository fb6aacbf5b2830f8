"""Composing schemas into procedures. One is kept only if it foretells the next step better than its parts do."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from deltacore_cli.core.verdicts import SUPERSEDED, status_of
from deltacore_cli.schemas import worth
from deltacore_cli.schemas.catalogue import schema_id
from deltacore_cli.schemas.patterns import Patterns
from deltacore_cli.schemas.roles import Role
from deltacore_cli.schemas.wording import joined, worded
from deltacore_cli.schemas.worth import Tells
from store_format import arrays
from store_format.arrays import Array
from store_format.knowledge import Knowledge, Link, Schema

_EPISODES = 3  # that a procedure must be seen in
_LIKELY, _LIFT, _GAIN = 0.5, 1.5, 0.25
_MOST = 200


class _Procedure(NamedTuple):
    form: str
    groups: tuple[int, ...]
    runs: Array  # a line of events for each time that it was followed
    chance: float
    was_done: bool = True  # otherwise its parts were only recalled together


def compose(patterns: Patterns, together: Mapping[tuple[int, int], float]) -> Knowledge:
    """`together` gives, for the first events of two schemas, how often recalling one brought up the other."""
    steps = _Steps(patterns)
    procedures = list(steps.procedures())
    firsts = {int(patterns.owned.columns.seq[members[0]]): group for group, members in patterns.members.items()}
    made = {frozenset(procedure.groups) for procedure in procedures}
    for pair, chance in together.items():
        groups = tuple(firsts[seq] for seq in pair if seq in firsts)
        if len(groups) == len(pair) and frozenset(groups) not in made:
            latest = [[patterns.members[group][-1] for group in groups]]
            procedures.append(_Procedure("parallel", groups, np.array(latest), chance, was_done=False))
    knowledge = Knowledge()
    for procedure in sorted(procedures, key=lambda procedure: -len(procedure.runs))[:_MOST]:
        _add(knowledge, patterns, procedure)
    return knowledge


class _Steps:
    """What was done, episode by episode. A conflicted schema is held back, and breaks a run as any stranger does."""

    def __init__(self, patterns: Patterns) -> None:
        columns = patterns.owned.columns
        is_step = (patterns.roles == Role.PLAIN) | (patterns.roles == Role.COMMAND)  # looking around is none
        events = np.flatnonzero(is_step & ((columns.action != 0) | (columns.sign != 0)))
        self._events = events = events[np.lexsort((columns.ts[events], columns.episode[events]))]
        verdicts = (note for note in patterns.owned.notes if note.kind == "validate")
        retired = {note.target for note in verdicts if status_of(note) == SUPERSEDED}
        steady = [
            group
            for group, schema in patterns.schemas.items()
            if schema.reliability != "conflicted" and schema.id not in retired
        ]
        labels = patterns.groups.labels[events]
        self._labels = np.where(arrays.among(labels, np.array(steady, np.int64)), labels, -1)
        self._episodes, self._signs = columns.episode[events], columns.sign[events]
        self._counts = np.bincount(self._labels + 1)[1:]

    def procedures(self) -> Iterator[_Procedure]:
        pairs = self._runs(2)
        sequences = set()
        for (first, second), starts in pairs.items():
            chance, usual = len(starts) / self._counts[first], self._counts[second] / len(self._events)
            back = pairs.get((second, first), starts[:0])
            if self._either_way(starts, back):
                both = np.sort(np.append(starts, back))
                if first < second and (chance := len(both) / max(self._counts[[first, second]])) >= 0.8:
                    yield self._procedure("parallel", (first, second), both, chance)
            elif conditional := self._conditional(first, second, starts):
                yield conditional
            elif self._widespread(starts) and chance >= max(_LIKELY, _LIFT * usual):
                sequences.add((first, second))
                yield self._procedure("sequence", (first, second), starts, chance)
        for (first, second, third), starts in self._runs(3).items():
            if (first, second) in sequences and third != first and self._widespread(starts):
                chance = len(starts) / len(pairs[first, second])
                if chance >= max(_LIKELY, len(pairs[second, third]) / self._counts[second] + _GAIN):
                    yield self._procedure("sequence", (first, second, third), starts, chance)

    def _runs(self, length: int) -> dict[tuple[int, ...], Array]:
        """Where each recurring run of different schemas starts."""
        starts = np.arange(max(len(self._events) - length + 1, 0))
        lines = self._labels[starts[:, None] + np.arange(length)]
        whole = (lines >= 0).all(axis=1) & (np.diff(lines) != 0).all(axis=1)
        starts = starts[whole & (self._episodes[starts] == self._episodes[starts + length - 1])]
        kinds = np.zeros(len(starts), np.int64)
        for labels in lines[starts].T:
            kinds = arrays.numbered(kinds * (labels.max(initial=0) + 1) + labels)
        recurring = np.flatnonzero(np.bincount(kinds)[kinds] > 1)
        runs = (starts[recurring[positions]] for _, positions in arrays.groups(kinds[recurring]))
        return {tuple(lines[alike[0]].tolist()): alike for alike in runs}

    def _widespread(self, starts: Array) -> bool:
        return len(arrays.distinct(self._episodes[starts])) >= _EPISODES

    def _either_way(self, starts: Array, back: Array) -> bool:
        """Whether the order differs from episode to episode. Going there and back in one is a retry."""
        these, those = (set(self._episodes[order].tolist()) for order in (starts, back))
        return min(len(these - those), len(those - these)) >= max(2, len(these | those) / 4)

    def _conditional(self, first: int, second: int, starts: Array) -> _Procedure | None:
        after_failure = starts[self._signs[starts] < 0]
        if not self._widespread(after_failure):
            return None
        failed = np.count_nonzero((self._labels == first) & (self._signs < 0))
        chance = len(after_failure) / failed
        others = self._counts[first] - failed
        if not others or chance < max(_LIKELY, (len(starts) - len(after_failure)) / others + _GAIN):
            return None
        return self._procedure("conditional", (first, second), after_failure, chance)

    def _procedure(self, form: str, groups: tuple[int, ...], starts: Array, chance: float) -> _Procedure:
        return _Procedure(form, groups, self._events[starts[:, None] + np.arange(len(groups))], float(chance))


def _tells(patterns: Patterns, procedure: _Procedure) -> Tells:
    """Nothing, if nobody followed it, or it only repeats a remedy that a schema of the error gives."""
    groups = procedure.groups
    is_remedy = any(patterns.remedies[group].group in groups for group in groups if group in patterns.remedies)
    is_told_by_error = procedure.form == "conditional" and not patterns.schemas[groups[0]].worth
    return Tells.ROUTINE if procedure.was_done and not (is_remedy or is_told_by_error) else Tells.NOTHING


def _add(knowledge: Knowledge, patterns: Patterns, procedure: _Procedure) -> None:
    owned, parts = patterns.owned, [patterns.schemas[group] for group in procedure.groups]
    ids: Sequence[str] = [part.id for part in parts]
    events = arrays.distinct(procedure.runs)
    schema = Schema(
        id=schema_id(procedure.form, *ids),
        **owned.owner._asdict(),
        repo=owned.repo,
        form=procedure.form,
        pattern=joined(procedure.form, [part.pattern for part in parts]),
        decision=parts[-1].pattern,
        support=len(procedure.runs),
        confidence=round(min(procedure.chance, 1), 6),
        depth=len(parts),
        parts=ids,
        first_ts=int(owned.columns.ts[events].min()),
        last_ts=int(owned.columns.ts[events].max()),
        touched_at=int(owned.columns.recorded_at[events].max()),
        worth=worth.measure(_tells(patterns, procedure), len(arrays.distinct(owned.columns.episode[events]))),
    )
    knowledge.schemas.append(worded(schema))
    knowledge.members[schema.key] = owned.columns.seq[events]
    knowledge.links += [
        Link(id, schema.id, **owned.owner._asdict(), relation="part of", support=schema.support) for id in ids
    ]
