"""What people said, as one reader sees it: the statements of each turn, and the turns that may bear on one."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property, partial

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from deltacore_cli.core import regex
from deltacore_cli.core.times import HOUR, iso
from deltacore_cli.core.view import View
from deltacore_cli.facts import changes, frames, statements
from deltacore_cli.facts.records import Said
from deltacore_cli.facts.statements import Statement
from deltacore_cli.trust import authors
from store_format import arrays, index, terms
from store_format.arrays import Array
from store_format.events import Event
from store_format.hashing import paired
from store_format.snapshot import Snapshot

_FIELDS = ("id", "project", "agent", "user", "ts", "raw_text", "actor", "repo", "episode", "trust")
_LONGEST_TURN = 600  # terms; more was pasted
_COMPARED = 2000  # a speaker's latest turns, by their vectors. Older ones are found by their words
_SHOWN = 300  # characters of an event that is no statement
_OCCASION = 12 * HOUR  # an episode may go on for months
_LEAST_NEARNESS, _MOST_NEAR = 0.25, 8
_CHANGE_BONUS, _KINDRED_BONUS = 0.15, 0.3
_LOGGED = regex.lazy(r"\d\d:\d\d:\d\d|\b(?:DEBUG|INFO|WARN(?:ING)?|ERROR|FATAL)\b|\w\[\d+\]|\w=\S|\([a-z]+\d\w*\)")
_SPOKEN = regex.lazy(r"^The [a-z]|(?i:(?<!\S)(?:i|im|we|my|our|me)(?=[ '’]))")


class Utterance(Struct, frozen=True, dict=True):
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

    @cached_property
    def may_be_logged(self) -> bool:
        """Nobody is known to have said it, and it has not the wording of a person. It may still update what has."""
        if self.event.actor or self.event.user:
            return False
        return not _SPOKEN.search(self.statement.text) and not any(
            frames.relation(claim)[0] for claim in self.statement.claims
        )

    def as_said(self) -> Said:
        return Said(id=self.event.id, ts=iso(self.event.ts), text=self.statement.text)


class Speaker(Struct, frozen=True):
    rows: Array  # sorted
    times: Array
    episodes: Array
    places: Array  # repositories
    passages: Array
    changing: Array  # for each, whether it has a word of change
    chunk_positions: Array  # in `rows`, of each of the vectors
    vectors: Array
    holders: dict[str, Array] = {}  # by term, as far as they have been asked for: positions in `rows`


class Speech:
    def __init__(self, view: View) -> None:
        self._view = view
        self._utterances: dict[int, list[Utterance]] = {}
        self._speakers: dict[int, Speaker] = {}
        self._speaker_keys: dict[int, int] = {}
        self._vectors: dict[int, Array | None] = {}
        self._nearest: dict[tuple[int, int], tuple[list[int], list[int]]] = {}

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
        if unread := sorted({row for row in rows if row not in self._utterances}):
            events = self._view.snapshot.kept_events(np.array(unread), _FIELDS)
            self._utterances.update(
                zip(unread, map(partial(_utterances, self._view.snapshot), unread, events), strict=True)
            )
        return [utterance for row in rows for utterance in self._utterances[row]]

    def whole(self, row: int) -> Utterance:
        """An event of any kind, taken as one statement."""
        rows = np.array([row])
        if len(said := self.said(self.turns(rows).tolist())) == 1:
            return said[0]
        event = self._view.snapshot.event(row)
        return Utterance(row, -1, event, Statement(text=event.text[:_SHOWN]), is_whole_turn=True)

    def spoken(self, row: int) -> list[Utterance]:
        """A turn's statements. If the grammar finds none in a person's own words, the turn as one."""
        if said := self.said([row]):
            return said
        whole = self.whole(row)
        is_a_persons = (whole.event.actor or whole.event.user) and authors.of_text(whole.event) == "own"
        return [replace(whole, is_whole_turn=False)] if is_a_persons else []

    def vector(self, row: int) -> Array | None:
        """That of the turn's opening."""
        if row not in self._vectors:
            snapshot = self._view.snapshot
            stored = snapshot.vectors(snapshot.manifest.model, np.array([row]))
            self._vectors[row] = stored.floats()[0] if stored and len(stored.rows) else None
        return self._vectors[row]

    def near(self, utterance: Utterance, count: int, *, later: bool) -> list[int]:
        """The speaker's later or earlier turns that are most like it, by vector and by rare words."""
        if utterance.key not in self._nearest:
            self._nearest[utterance.key] = self._find_nearest(utterance)
        return self._nearest[utterance.key][later][:count]

    def elsewhere(self, row: int, vectors: Array) -> tuple[Array, Array, Array]:
        """The speaker's turns on other occasions, whether each is later, and a line of cosines for each vector."""
        speaker = self._speaker(row)
        cosines = np.zeros((len(vectors), len(speaker.rows)))
        for line, vector in zip(cosines, vectors if len(speaker.vectors) else (), strict=False):
            np.maximum.at(line, speaker.chunk_positions, speaker.vectors @ vector)
        own = np.searchsorted(speaker.rows, row)
        is_apart = (speaker.episodes != speaker.episodes[own]) | (abs(speaker.times - speaker.times[own]) > _OCCASION)
        is_here = (speaker.places == speaker.places[own]) | (speaker.places == 0) | (speaker.places[own] == 0)
        is_kept = is_apart & is_here & (speaker.passages != speaker.passages[own])
        follows = (speaker.times > speaker.times[own]) | ((speaker.times == speaker.times[own]) & (speaker.rows > row))
        return speaker.rows[is_kept], follows[is_kept], cosines[:, is_kept]

    def speaker_of(self, row: int) -> int:
        if row not in self._speaker_keys:
            self._speaker_keys[row] = int(self.speakers(np.array([row]))[0])
        return self._speaker_keys[row]

    def share_a_place(self, row: int, other: int) -> bool:
        """What is said in one repository does not replace what was said in another."""
        places = self._place_of(row), self._place_of(other)
        return places[0] == places[1] or not all(places)

    def _find_nearest(self, utterance: Utterance) -> tuple[list[int], list[int]]:
        speaker, row = self._speaker(utterance.row), utterance.row
        nearness = np.zeros(len(speaker.rows))
        if len(speaker.vectors) and (vector := self.vector(row)) is not None:
            np.maximum.at(nearness, speaker.chunk_positions, speaker.vectors @ vector)
        place = speaker.places[np.searchsorted(speaker.rows, row)]
        follows = (speaker.times > utterance.event.ts) | ((speaker.times == utterance.event.ts) & (speaker.rows > row))
        nearness += self._shared_words(speaker, utterance.statement.text) + _CHANGE_BONUS * (speaker.changing & follows)
        if verbs := set().union(*map(frames.kindred_verbs, utterance.statement.claims)):
            nearness += _KINDRED_BONUS * self._view.snapshot.holding(index.term_keys(verbs))[speaker.rows]
        is_here = (speaker.places == place) | (speaker.places == 0) | (place == 0)
        positions = np.flatnonzero((nearness >= _LEAST_NEARNESS) & is_here & (speaker.rows != row))
        positions = positions[np.lexsort((-positions, -speaker.times[positions], -nearness[positions].round(4)))]

        def best(ranked: Array) -> list[int]:
            _, latest_copies = np.unique(speaker.passages[ranked], return_index=True)
            rows: list[int] = speaker.rows[ranked[np.sort(latest_copies)[:_MOST_NEAR]]].tolist()
            return rows

        return best(positions[~follows[positions]]), best(positions[follows[positions]])

    def rows_with(self, stems: Iterable[str]) -> Array:
        """Those that have any of these stems, sorted."""
        return arrays.distinct(self._view.snapshot.postings(index.term_keys(sorted(stems))).rows)

    def _shared_words(self, speaker: Speaker, text: str) -> Array:
        """For each of the speaker's turns, the share of the text's words that it has, by their rarity."""
        wanted = sorted(set(terms.terms(text)))
        if unknown := [term for term in wanted if term not in speaker.holders]:
            which, rows, _ = self._view.snapshot.postings(index.term_keys(unknown))
            positions = arrays.locate(speaker.rows, rows)
            which, positions = which[positions >= 0], positions[positions >= 0]
            speaker.holders.update({term: positions[which == number] for number, term in enumerate(unknown)})
        shares, total = np.zeros(len(speaker.rows)), 0.0
        for term in wanted:
            rarity = math.log1p(len(speaker.rows) / max(len(speaker.holders[term]), 2))
            shares[speaker.holders[term]] += rarity
            total += rarity
        return shares / max(total, 1e-9)

    def _speaker(self, row: int) -> Speaker:
        key = self.speaker_of(row)
        if key not in self._speakers:
            snapshot, rows = self._view.snapshot, self._turns_of_speaker(row)
            start = max(len(rows) - _COMPARED, 0)
            stored = snapshot.vectors(snapshot.manifest.model, rows[start:])
            positions, vectors = (stored.rows + start, stored.floats()) if stored else (rows[:0], np.zeros((0, 0)))
            self._speakers[key] = Speaker(
                rows=rows,
                times=snapshot.columns.ts[rows],
                episodes=snapshot.columns.episode[rows],
                places=snapshot.repositories(rows),
                passages=snapshot.columns.passage[rows],
                changing=self._changing[rows],
                chunk_positions=positions,
                vectors=vectors,
            )
        return self._speakers[key]

    def _turns_of_speaker(self, row: int) -> Array:
        columns, one = self._view.columns, np.array([row])
        actors = np.append(_THE_USER, np.uint64(0)) if self.is_the_user(one)[0] else columns.actor[one]
        is_theirs = columns.actor.test(lambda keys: arrays.among(keys, actors))
        return self.turns(np.flatnonzero(is_theirs & columns.user.holds(columns.user.item(row))))

    @cached_property
    def _changing(self) -> Array:
        """For each row, whether it has a word of change."""
        return self._view.snapshot.holding(index.term_keys(changes.TERMS))

    def _place_of(self, row: int) -> int:
        place: int = self._view.columns.repo_path.item(row) or self._view.columns.repo.item(row)
        return place


def _keys(actors: Sequence[str]) -> Array:
    return np.array([index.actor_key(actor) for actor in actors], np.uint64)


_THE_USER = _keys(("user", "human"))
_NOT_PEOPLE = _keys(("assistant", "agent", "ai", "model", "bot", "system", "tool", "function"))


def _utterances(snapshot: Snapshot, row: int, event: Event) -> list[Utterance]:
    text, author = event.raw_text or "", authors.of_text(event)
    if author not in ("own", "message") or (author == "message" and _LOGGED.search(text)):
        return []
    made = snapshot.text_reading(_statements, text, event.actor, author)
    return [
        Utterance(row, place, event, statement, is_whole_turn=len(statement.text) >= 0.7 * len(text))
        for place, statement in enumerate(made)
    ]


def _statements(text: str, actor: str | None, author: str) -> list[Statement]:
    return statements.of(text, actor, any_language=author == "own")
