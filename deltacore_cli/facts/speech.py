"""What people said, as one reader sees it: the statements of each turn, and the turns that may bear on one."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct

from deltacore_cli.core.times import iso
from deltacore_cli.core.view import View
from deltacore_cli.facts import changes, statements
from deltacore_cli.facts.records import Said
from deltacore_cli.facts.statements import Statement
from deltacore_cli.trust import authors
from store_format import arrays, index, terms
from store_format.arrays import Array
from store_format.events import Event
from store_format.hashing import paired

_FIELDS = ("id", "project", "agent", "user", "ts", "raw_text", "actor", "repo", "episode", "trust")
_LONGEST_TURN = 600  # terms; more was pasted
_COMPARED = 2000  # a speaker's latest turns, by their vectors. Older ones are found by their words
_SHOWN = 300  # characters of an event that is no statement
_LEAST_NEARNESS = 0.25
_CHANGE_BONUS = 0.15
_LOGGED = re.compile(r"\d\d:\d\d:\d\d|\b(?:DEBUG|INFO|WARN(?:ING)?|ERROR|FATAL)\b|\w\[\d+\]|\w=\S")


class Utterance(Struct, frozen=True):
    """A statement in its turn."""

    row: int
    place: int  # among the statements of the turn
    event: Event
    statement: Statement
    is_whole_turn: bool  # so the turn's vector is the statement's

    @property
    def key(self) -> tuple[int, int]:
        return self.row, self.place

    @property
    def order(self) -> tuple[int, int]:
        return self.event.ts, self.row

    def as_said(self) -> Said:
        return Said(id=self.event.id, ts=iso(self.event.ts), text=self.statement.text)


class Speaker(Struct, frozen=True):
    rows: Array  # sorted
    changing: Array  # for each, whether it has a word of change
    chunk_positions: Array  # in `rows`, of each of the vectors
    vectors: Array


class Speech:
    def __init__(self, view: View) -> None:
        self._view = view
        self._utterances: dict[int, list[Utterance]] = {}
        self._speakers: dict[int, Speaker] = {}

    def turns(self, rows: Array) -> Array:
        """Those of some rows that may be a person's words, and from which something may be concluded."""
        rows = rows[self._view.teaching[rows]]
        columns = self._view.snapshot.at(rows)
        is_turn = (columns.action == 0) & (columns.sign == 0) & (columns.length <= _LONGEST_TURN)
        turns: Array = rows[is_turn & ~arrays.among(columns.actor, _NOT_PEOPLE)]
        return turns

    @cached_property
    def all_turns(self) -> Array:
        return self.turns(self._view.rows)

    def speakers(self, rows: Array) -> Array:
        """A key for who speaks in each row. With no actor, or the actor `user`, it is the row's user."""
        columns = self._view.columns
        return paired(np.where(self.is_the_user(rows), np.uint64(0), columns.actor[rows]), columns.user[rows])

    def is_the_user(self, rows: Array) -> Array:
        actors = self._view.columns.actor[rows]
        is_nameless: Array = (actors == 0) | arrays.among(actors, _THE_USER)
        return is_nameless

    def said(self, rows: Iterable[int]) -> list[Utterance]:
        """The statements in some turns, in the order of the rows."""
        rows = list(rows)
        unread = np.array(sorted({row for row in rows if row not in self._utterances}), np.int64)
        for row, event in zip(unread.tolist(), self._view.snapshot.partial_events(unread, _FIELDS), strict=True):
            self._utterances[row] = _utterances(row, event)
        return [utterance for row in rows for utterance in self._utterances[row]]

    def whole(self, row: int) -> Utterance:
        """An event of any kind, taken as one statement."""
        rows = np.array([row])
        if len(said := self.said(self.turns(rows).tolist())) == 1:
            return said[0]
        event = self._view.snapshot.event(row)
        return Utterance(row, -1, event, Statement(text=event.text[:_SHOWN]), is_whole_turn=True)

    def vector(self, row: int) -> Array | None:
        """That of the turn's opening."""
        snapshot = self._view.snapshot
        stored = snapshot.vectors(snapshot.manifest.model, np.array([row]))
        return stored.floats()[0] if stored and len(stored.rows) else None

    def near(self, utterance: Utterance, count: int, *, later: bool) -> list[int]:
        """The speaker's later or earlier turns that are most like it, by vector and by rare words."""
        speaker, row = self._speaker(utterance.row), utterance.row
        nearness = np.zeros(len(speaker.rows))
        if len(speaker.vectors) and (vector := self.vector(row)) is not None:
            np.maximum.at(nearness, speaker.chunk_positions, speaker.vectors @ vector)
        nearness += self._shared_words(speaker, utterance.statement.text) + _CHANGE_BONUS * speaker.changing * later
        positions = np.flatnonzero(nearness >= _LEAST_NEARNESS)
        rows, nearness = speaker.rows[positions], nearness[positions].round(4)
        times = self._view.columns.ts[rows]
        follows = (times > utterance.event.ts) | ((times == utterance.event.ts) & (rows > row))
        wanted = (follows == later) & (rows != row) & self.share_a_place(row, rows)
        rows, nearness, times = rows[wanted], nearness[wanted], times[wanted]
        ranked = rows[np.lexsort((-rows, -times, -nearness))][: 20 * count]
        _, latest_copies = np.unique(self._view.columns.passage[ranked], return_index=True)
        nearest: list[int] = ranked[np.sort(latest_copies)[:count]].tolist()
        return nearest

    def share_a_place(self, row: int, others: Array) -> Array:
        """What is said in one repository does not replace what was said in another."""
        (place,), places = self._view.snapshot.repositories(np.array([row])), self._view.snapshot.repositories(others)
        shares: Array = (places == place) | (places == 0) | (place == 0)
        return shares

    def rows_with(self, stems: Iterable[str]) -> Array:
        """Those that have any of these stems, sorted."""
        return arrays.distinct(self._view.snapshot.postings(index.term_keys(sorted(stems))).rows)

    def _shared_words(self, speaker: Speaker, text: str) -> Array:
        """For each of the speaker's turns, the share of the text's words that it has, by their rarity."""
        wanted = sorted(set(terms.terms(text)))
        which, rows, _ = self._view.snapshot.postings(index.term_keys(wanted))
        positions = arrays.locate(speaker.rows, rows)
        which, positions = which[positions >= 0], positions[positions >= 0]
        rarity = np.log1p(len(speaker.rows) / np.bincount(which, minlength=len(wanted)).clip(2))
        shares: Array = np.bincount(positions, rarity[which], len(speaker.rows)) / max(rarity.sum(), 1e-9)
        return shares

    def _speaker(self, row: int) -> Speaker:
        key = int(self.speakers(np.array([row]))[0])
        if key not in self._speakers:
            snapshot, rows = self._view.snapshot, self.all_turns[self._all_speakers == np.uint64(key)]
            start = max(len(rows) - _COMPARED, 0)
            stored = snapshot.vectors(snapshot.manifest.model, rows[start:])
            positions, vectors = (stored.rows + start, stored.floats()) if stored else (rows[:0], np.zeros((0, 0)))
            self._speakers[key] = Speaker(rows, arrays.among(rows, self._changing), positions, vectors)
        return self._speakers[key]

    @cached_property
    def _changing(self) -> Array:
        return self.rows_with(changes.TERMS)

    @cached_property
    def _all_speakers(self) -> Array:
        return self.speakers(self.all_turns)


def _keys(actors: Sequence[str]) -> Array:
    return np.array([index.actor_key(actor) for actor in actors], np.uint64)


_THE_USER = _keys(("user", "human"))
_NOT_PEOPLE = _keys(("assistant", "agent", "ai", "model", "bot", "system", "tool", "function"))


def _utterances(row: int, event: Event) -> list[Utterance]:
    text, author = event.raw_text or "", authors.of_text(event)
    if author not in ("own", "message") or (author == "message" and _LOGGED.search(text)):
        return []
    made = statements.of(text, event.actor)
    return [
        Utterance(row, place, event, statement, is_whole_turn=len(statement.text) >= 0.7 * len(text))
        for place, statement in enumerate(made)
    ]
