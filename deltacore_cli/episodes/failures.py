"""The failures among some events: their errors, which of those recur, and what resolved them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from deltacore_cli.episodes import endings, errors, phrases, remedies
from deltacore_cli.episodes.credit import Credits
from deltacore_cli.episodes.errors import Error
from deltacore_cli.episodes.moves import Move
from deltacore_cli.episodes.remedies import Remedy
from store_format import arrays
from store_format.arrays import Array
from store_format.columns import Finder
from store_format.snapshot import Snapshot

Value = TypeVar("Value")

_REACH = 80  # events that are looked at, after a failure or before an edit
_EPISODES_TRIED = 8  # for the best remedy of one error
_PATIENCE = 3  # times as many are tried, while none has a remedy


class KnownError(NamedTuple):
    error: Error
    rows: list[int]  # of its failures, oldest first
    episodes: int
    remedy: Remedy | None


class Failures:
    """`rows` are all that may be read, in order. Only those that a question needs are decoded."""

    def __init__(self, snapshot: Snapshot, rows: Array, credits: Credits | None = None) -> None:
        self._snapshot, self._rows, self._credits = snapshot, rows, credits
        self._moves: dict[int, Move] = {}
        self._errors: dict[int, list[Error]] = {}
        self._remedies: dict[tuple[int, Error | None], Remedy | None] = {}
        self._episodes: dict[int, Array] = {}
        self._things: dict[tuple[int, int], Array] = {}  # by entity and user
        self._by_episode = Finder(snapshot.columns.episode, rows)
        self._by_entity = Finder(snapshot.columns.entity, rows)

    def move(self, row: int) -> Move:
        if row not in self._moves:
            self._moves[row] = Move(row, self._snapshot.partial_events(np.array([row]), errors.FIELDS)[0])
            if row in self._errors:
                self._moves[row].errors = self._errors[row]
        return self._moves[row]

    def errors(self, row: int) -> list[Error]:
        if row not in self._errors:
            self._read_errors(np.array([row]))
        return self._errors[row]

    def _read_errors(self, rows: Array) -> None:
        read = self._snapshot.event_readings(errors.of_event, rows, errors.FIELDS)
        self._errors.update(zip(rows.tolist(), read, strict=True))

    def summary(self, failed: Sequence[int], work_out: partial[Value], error: Error) -> Value:
        """What is worked out of an error's failures and what followed them. It outlasts a commit that adds to neither.

        Rewards come by notes, so nothing is kept where they have a say.
        """
        return work_out() if self._credits else self._kept_until_changed(failed, work_out, error)

    def _kept_until_changed(self, failed: Sequence[int], work_out: partial[Value], error: Error | None) -> Value:
        rows, entities = np.array(failed), self._snapshot.columns.entity[np.array(failed)]
        read = self._by_episode.rows_with(self._snapshot.columns.episode[rows])
        if entities.any():
            read = arrays.distinct(np.append(read, self._by_entity.rows_with(entities[entities != 0])))
        return self._snapshot.summary(np.append(rows, read), work_out, error, len(rows))

    def remedy(self, row: int, error: Error | None = None) -> Remedy | None:
        """What resolved one of a failure's errors, or its first: in its episode, or else for its entity."""
        remedy = self.candidate(row, error)
        return remedy if remedy and self._stands_alone(remedy) else None

    def candidate(self, row: int, error: Error | None = None) -> Remedy | None:
        """That, or a guess at it, for a caller that asks several failures to agree."""
        error = error or next(iter(self.errors(row)), None)
        if (row, error) not in self._remedies:
            self._remedies[row, error] = self._kept_until_changed([row], partial(self._find_remedy, row, error), error)
        return self._remedies[row, error]

    def _find_remedy(self, row: int, error: Error | None) -> Remedy | None:
        failure = self.move(row)
        ending = endings.find(failure, error, map(self.move, self._after(row, self._episode_of(row))))
        if ending is None and failure.event.entity:
            ending = endings.find(failure, error, map(self.move, self._after(row, self._entity_of(row))))
        return ending and remedies.of(ending, error, self._earlier_write)

    def best_remedy(self, rows: Sequence[int], error: Error, tries: int = _EPISODES_TRIED) -> Remedy | None:
        """Among failures with one error, oldest first. Rewards decide, then how often, surely and lately it helped."""
        episodes = self._snapshot.episodes(np.array(rows)).tolist()
        latest = sorted(dict(zip(episodes, range(len(rows)), strict=True)).values(), reverse=True)
        # In a long episode an error may be resolved, and later come again and stay.
        tried = list(dict.fromkeys([*map(rows.__getitem__, latest), *reversed(rows)]))
        known: list[Remedy] = []
        for attempts, row in enumerate(tried[: _PATIENCE * tries]):
            if attempts >= tries and self._borne_out(known):
                break
            if remedy := self.candidate(row, self.as_in(row, error)):
                known.append(remedy)
        known = self._borne_out(known)

        def worth(remedy: Remedy) -> tuple[object, ...]:
            is_same_lint = self.as_in(remedy.failure, error).message == error.message and bool(error.diagnostic.rule)
            agreeing = sum(map(remedy.resembles, known))
            changes_something = remedy.summary != phrases.UNCHANGED
            verdict = np.sign(self.merit(remedy))
            return verdict, changes_something, is_same_lint, agreeing, remedy.passed, bool(remedy.explanation)

        return max(known, key=worth, default=None)

    def _borne_out(self, candidates: list[Remedy]) -> list[Remedy]:
        """A guess is, if the same other call followed the error in another episode too."""
        episodes: dict[str | None, set[str]] = defaultdict(set)
        for remedy in candidates:
            episodes[self._other_way(remedy)].add(self.move(remedy.last_step).event.episode)
        usual = {way for way, followed in episodes.items() if way and len(followed) > 1}
        return [remedy for remedy in candidates if self._stands_alone(remedy) or self._other_way(remedy) in usual]

    def _other_way(self, remedy: Remedy) -> str | None:
        """The same tool with other arguments is none: a deploy to staging does not mend one to production."""
        failed, passed = (self.move(row).event for row in (remedy.failure, remedy.last_step))
        return None if passed.action and passed.action == failed.action else passed.action or passed.text

    def _stands_alone(self, remedy: Remedy) -> bool:
        if not remedy.is_guess or self._credits is None:
            return not remedy.is_guess
        return bool(self._credits.earned(np.array([remedy.last_step]))[0] > 0) and self.merit(remedy) >= 0

    def before_a_success(self, rows: Array) -> Array:
        """Those after which something passed in their episode. No event is decoded."""
        columns = self._snapshot.columns
        near = self._by_episode.rows_with(columns.episode[rows])
        passed = self.in_time(near[columns.sign[near] > 0])
        latest = dict(zip(self._snapshot.episodes(passed).tolist(), columns.ts[passed].tolist(), strict=True))
        ends = np.array([latest.get(episode, -np.inf) for episode in self._snapshot.episodes(rows).tolist()])
        hopeful: Array = rows[columns.ts[rows] <= ends]
        return hopeful

    def as_in(self, row: int, error: Error) -> Error:
        """The error as that failure had it."""
        return next(filter(error.is_same, self.errors(row)), error)

    def merit(self, remedy: Remedy) -> float:
        """From -1 to 1, and 0 where no reward has judged it."""
        return float(np.nan_to_num(self._credits.merit(np.array([remedy.last_step]))[0])) if self._credits else 0.0

    def recurring(
        self, least: int = 2, limit: int | None = None, latest: int = 2000, among: Array | None = None
    ) -> list[KnownError]:
        """The errors of `least` failures or more. Those of several episodes come first, and then those with a remedy.

        Only the `latest` failures are read, of all rows or of those in `among`. Of errors that always come together,
        only the first is given.
        """
        candidates = self._rows if among is None else among
        failed = self.in_time(candidates[self._snapshot.columns.sign[candidates] < 0])[-latest:]
        recurring: dict[tuple[int, ...], tuple[Error, int]] = {}
        for error, group in self._grouped(failed):
            if len(group) >= least:
                recurring.setdefault(tuple(group), (error, self.count_episodes(group)))
        ranked = sorted(recurring, key=lambda rows: (recurring[rows][1], len(rows), rows[-1]), reverse=True)
        known = []
        for rows in ranked[: limit and 3 * limit]:
            error, episodes = recurring[rows]
            if entry := self.summary(rows, partial(self._known, error, rows, episodes), error):
                known.append(entry)
        known.sort(key=lambda entry: (entry.episodes < 2, entry.remedy is None))
        return known[:limit]

    def _known(self, error: Error, rows: Sequence[int], episodes: int) -> KnownError | None:
        remedy = None if error.is_typo else self.best_remedy(rows, error)
        if not remedy and self.move(rows[-1]).is_slip:
            return None
        return KnownError(self.as_in(remedy.failure if remedy else rows[-1], error), list(rows), episodes, remedy)

    def _grouped(self, failed: Array) -> Iterator[tuple[Error, list[int]]]:
        self._read_errors(failed[np.unique(self._snapshot.columns.passage[failed], return_index=True)[1]])
        errors_by_passage: dict[int, list[Error]] = {}
        groups: dict[str, list[tuple[Error, list[int]]]] = {}
        for row, passage in zip(failed.tolist(), self._snapshot.columns.passage[failed].tolist(), strict=True):
            if passage not in errors_by_passage:
                errors_by_passage[passage] = self.errors(row)
            for error in errors_by_passage[passage]:
                alike = groups.setdefault(error.signature, [])
                rows = next((rows for known, rows in alike if known == error or known.is_same(error)), None)
                if rows is None:
                    alike.append((error, [row]))
                elif rows[-1] != row:
                    rows.append(row)
        return (group for alike in groups.values() for group in alike)

    def count_episodes(self, rows: Sequence[int]) -> int:
        return len(arrays.distinct(self._snapshot.episodes(np.array(rows))))

    def in_time(self, rows: Array) -> Array:
        ordered: Array = rows[np.lexsort((rows, self._snapshot.columns.ts[rows]))]
        return ordered

    def _after(self, row: int, timeline: Array) -> list[int]:
        position = self._position(row, timeline)
        later: list[int] = timeline[position : position + _REACH + 1].tolist()
        return [other for other in later if other != row]

    def _position(self, row: int, timeline: Array) -> int:
        """How many of a timeline's rows come before one, which need not be among them."""
        times, time = self._snapshot.columns.ts[timeline], self._snapshot.columns.ts.item(row)
        return int(((times < time) | ((times == time) & (timeline < row))).sum())

    def _episode_of(self, row: int) -> Array:
        episode = int(self._snapshot.episodes(np.array([row]))[0])
        if episode not in self._episodes:
            named = self._by_episode.rows_with(self._snapshot.columns.episode[np.array([row])])
            self._episodes[episode] = self.in_time(named[self._snapshot.episodes(named) == np.uint64(episode)])
        return self._episodes[episode]

    def _entity_of(self, row: int) -> Array:
        columns = self._snapshot.columns
        entity, user = columns.entity.item(row), columns.user.item(row)
        if (entity, user) not in self._things:
            named = self._by_entity.rows_with(np.array([entity], np.uint64))
            self._things[entity, user] = self.in_time(named[columns.user[named] == np.uint64(user)])
        return self._things[entity, user]

    def _earlier_write(self, move: Move, path: str) -> tuple[Move, str] | None:
        timeline = self._episode_of(move.row)
        for row in timeline[: self._position(move.row, timeline)][::-1][:_REACH].tolist():
            earlier = self.move(row)
            for edit in reversed(earlier.work.edits):
                if edit.whole and edit.path == path:
                    return earlier, edit.after
        return None
