"""What holds now of the people whom a reader sees. It uses stored vectors, and never runs the model."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import pairwise

import numpy as np

from deltacore_cli.core.times import iso
from deltacore_cli.core.view import View
from deltacore_cli.facts import lasting, markers
from deltacore_cli.facts.records import Fact
from deltacore_cli.facts.speech import Speech, Utterance
from deltacore_cli.facts.threads import Threads
from store_format.arrays import Array
from store_format.events import Event

_TURNS_READ, _PREFERENCES_READ = 5000, 400  # the latest
_COMPARED, _NEWS = 4, 2  # later turns, with each statement
_EVIDENCE, _HISTORY = 3, 10


def of(view: View) -> list[Fact]:
    """Facts and preferences, newest first."""
    return view.derived(_latest)


def preferences(view: View) -> list[Fact]:
    """Newest first. Only the turns that have a word of liking are read."""
    return view.derived(_preferences)


def stated_in(view: View, rows: Array) -> list[Fact]:
    """Those of some rows that still hold, newest first."""
    return _holding(_facts(view, view.derived(Speech).turns(rows)[-_TURNS_READ:], _is_fact))


def rows_with_facts(view: View, rows: Array) -> Array:
    speech = view.derived(Speech)
    said = speech.said(speech.turns(rows)[-_TURNS_READ:].tolist())
    return np.array(sorted({utterance.row for utterance in said if _is_fact(utterance)}), np.int64)


def ever_stated(view: View) -> list[Fact]:
    """The outdated ones too, however old, newest first."""
    return _facts(view, view.derived(Speech).all_turns, _is_fact)


def confidence(events: Sequence[Event]) -> float:
    """It grows with the number of episodes."""
    episodes = len({event.episode for event in events})
    return round(episodes / (episodes + 1) * sum(event.trust for event in events) / len(events), 4)


def _latest(view: View) -> list[Fact]:
    return stated_in(view, view.derived(Speech).all_turns)


def _preferences(view: View) -> list[Fact]:
    speech = view.derived(Speech)
    rows = speech.turns(speech.rows_with(markers.PREFERENCE_TERMS))[-_PREFERENCES_READ:]
    stated = _facts(view, rows, lambda utterance: lasting.is_preference(utterance.statement))
    return [fact for fact in _holding(stated) if fact.kind == "preference"]


def _holding(facts: Iterable[Fact]) -> list[Fact]:
    return [fact for fact in facts if fact.updated_by is None]


def _is_fact(utterance: Utterance) -> bool:
    statement = utterance.statement
    if utterance.may_be_logged:
        return False
    if lasting.is_preference(statement):
        return True
    return (utterance.event.repo is None or lasting.is_biographical(statement)) and lasting.is_fact(statement)


def _facts(view: View, rows: Array, is_wanted: Callable[[Utterance], bool]) -> list[Fact]:
    """The wanted statements, whatever replaced them, and what may have."""
    speech = view.derived(Speech)
    wanted = sorted(filter(is_wanted, speech.said(rows.tolist())), key=lambda utterance: utterance.order)
    succession = _Succession(view)
    for copies in _alike(speech, wanted):
        succession.follow(copies[0])
        succession.follow(copies[-1])
        succession.note_news(copies[-1])
    said = {utterance.key: utterance for utterance in (*wanted, *succession.replacing, *succession.news)}
    groups = _alike(speech, sorted(said.values(), key=lambda utterance: utterance.order))
    groups.sort(key=lambda copies: (copies[-1].order, -copies[-1].place), reverse=True)
    return list(map(succession.fact, groups))


def _alike(speech: Speech, utterances: Sequence[Utterance]) -> list[list[Utterance]]:
    """Those in which one person says the same, each group in the order given."""
    speakers = speech.speakers(np.array([utterance.row for utterance in utterances], np.int64)).tolist()
    groups: dict[Hashable, list[Utterance]] = defaultdict(list)
    for speaker, utterance in zip(speakers, utterances, strict=True):
        groups[speaker, utterance.statement.meaning].append(utterance)
    return list(groups.values())


class _Succession:
    """Which statement replaced which."""

    def __init__(self, view: View) -> None:
        self._threads, self._speech = Threads(view, _COMPARED), view.derived(Speech)
        self._news: dict[tuple[int, int], Utterance] = {}
        self._successors: dict[tuple[int, int], Utterance] = {}
        self._replaced: dict[tuple[int, int], dict[tuple[int, int], Utterance]] = defaultdict(dict)

    @property
    def replacing(self) -> Iterable[Utterance]:
        return self._successors.values()

    @property
    def news(self) -> Iterable[Utterance]:
        return self._news.values()

    def note_news(self, utterance: Utterance) -> None:
        """A fact is not listed without the nearest later news of its matter, which may be no fact by its wording."""
        if utterance.key in self._successors or utterance.event.repo is not None:
            return
        for later in self._speech.said(self._speech.near(utterance, _NEWS, later=True)):
            is_news = lasting.is_news(later.statement) and later.event.repo is None and not later.may_be_logged
            if is_news and self._threads.share_a_matter(utterance, later):
                self._news[utterance.key] = later
                return

    def follow(self, utterance: Utterance) -> None:
        chain = self._threads.chain(utterance)
        for count, (old, new) in enumerate(pairwise(chain), 1):
            self._successors.setdefault(old.key, new)
            self._replaced[new.key] |= {earlier.key: earlier for earlier in chain[:count]}

    def fact(self, copies: Sequence[Utterance]) -> Fact:
        last = copies[-1]
        replaced = {key: old for copy in copies for key, old in self._replaced[copy.key].items()}
        history = sorted(replaced.values(), key=lambda old: old.order, reverse=True)
        events = [copy.event for copy in copies if copy is last or not history or copy.order > history[0].order]
        successor = self._successors.get(last.key)
        news = [self._news[last.key]] if last.key in self._news else []
        is_preference = any(said.statement.is_preference for said in (last, *history))
        return Fact(
            text=last.statement.text.rstrip(".!"),
            kind="preference" if is_preference else "fact",
            ts=iso(last.event.ts),
            evidence=list(dict.fromkeys(event.id for event in events))[-_EVIDENCE:],
            count=len(events),
            confidence=confidence(events),
            history=[old.as_said() for old in history[:_HISTORY]],
            later=list(dict.fromkeys(later.event.id for later in (*self._threads.after(last).related, *news))),
            updated_by=successor.event.id if successor else None,
            actor=last.event.actor,
            user=last.event.user,
        )
