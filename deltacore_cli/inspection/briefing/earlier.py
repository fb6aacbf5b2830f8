"""The earlier exchanges that help with a prompt: an old request, with the passage of its answer that bears on it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from deltacore_cli.core.times import iso
from deltacore_cli.core.verdicts import DISPUTED, OUTDATED
from deltacore_cli.core.view import View
from deltacore_cli.episodes.exchanges import NONE
from deltacore_cli.facts.records import Said
from deltacore_cli.inspection.briefing import links, nearness, turns, wording
from deltacore_cli.inspection.briefing.digests import digest
from deltacore_cli.inspection.briefing.links import Overlap
from deltacore_cli.inspection.briefing.nearness import Likeness, Nearness
from deltacore_cli.inspection.briefing.subject import Subject
from deltacore_cli.recall import selection
from deltacore_cli.recall.packet import Memory
from store_format import arrays
from store_format.arrays import Array

_REQUEST, _ANSWER = 200, 640  # characters
_NEAREST, _WORDIEST, _NAMING = 24, 8, 6  # turns that are looked at
_READ, _TOLD = 4, 2  # exchanges
_ONE_SIDED = 0.05  # what a cosine loses for being that of a request or an answer alone
_NEAR_TIE = 0.04
_SAID = ("id", "ts", "raw_text", "actor", "trust", "episode", "agent", "user", "source", "repo", "branch")


class _Exchange(NamedTuple):
    opening: int  # the row of its request, or of its answer if nothing was asked
    answer: int
    overlap: Overlap


def helpful(view: View, subject: Subject, near: Nearness, recallable: Array) -> list[Memory]:
    """The best, and a second only if it is as good. The index rules out most, so that few are read."""
    if not links.are_possible(subject):
        return []
    allowed = recallable & (view.columns.actor.whole != 0) & (view.columns.action.whole == 0)
    allowed[view.verdicts.rows_with(DISPUTED)] = allowed[view.verdicts.rows_with(OUTDATED)] = False
    linked = [found for found in _exchanges(view, subject, near, allowed) if links.hold(subject, found.overlap)]
    linked.sort(key=lambda exchange: (links.strength(subject, exchange.overlap), exchange.answer), reverse=True)
    least = links.strength(subject, linked[0].overlap) - _NEAR_TIE if linked else 0
    by_answer: dict[str, Memory] = {}
    for exchange in linked[:_READ]:
        if links.strength(subject, exchange.overlap) >= least:
            told = _as_told(view, subject, exchange)
            answer = told.answer.text if told.answer else told.text
            # What ties it to the prompt must be in the passage that is told.
            shown = subject.shared(f"{told.text}\n{answer}") & subject.new
            is_telling = not (wording.is_fragment(told.text) and wording.is_fragment(answer))
            if is_telling and links.hold(subject, exchange.overlap._replace(terms=shown)):
                by_answer.setdefault(answer, told)
    return list(by_answer.values())[:_TOLD]


def _candidates(view: View, subject: Subject, near: Nearness, allowed: Array) -> Array:
    """The turns that are nearest, have most of its words, or name what it names; and those of its branch."""
    weights = np.zeros(len(allowed))
    for term, holders in subject.holders.items():
        weights[holders] += subject.rarities[term]
    rows, worded = np.flatnonzero(allowed), np.flatnonzero(allowed & (weights > 0))
    chosen = [near.nearest(rows, _NEAREST), worded[selection.best(weights[worded], _WORDIEST)]]
    for name in subject.names | subject.tickets:
        chosen.append(subject.holders[name][allowed[subject.holders[name]]][-_NAMING:])
    if subject.branch:
        chosen.append(near.nearest(np.flatnonzero(allowed & view.derived(_of_branch, subject.branch)), _WORDIEST))
    return arrays.distinct(np.concatenate(chosen))


def _of_branch(view: View, branch: str) -> Array:
    """For each row, whether its episode was ever there. Work often begins before its branch is made."""
    episodes = view.columns.episode.whole
    return arrays.among(episodes, arrays.distinct(episodes[view.visible & view.columns.branch.names(branch)]))


def _exchanges(view: View, subject: Subject, near: Nearness, allowed: Array) -> Iterator[_Exchange]:
    places = turns.places(view, _candidates(view, subject, near, allowed)).values()
    answered = {(answer if request == NONE else request, answer) for request, answer, _ in places if answer != NONE}
    pairs = np.array(sorted(answered), np.int64).reshape(-1, 2)
    pairs = pairs[allowed[pairs].all(axis=1)]
    cosines = [_cosine(*pair) for pair in near.of_rows(pairs.ravel()).reshape(-1, 2).tolist()]
    background = nearness.background(cosines)
    has_term = {term: arrays.among(pairs, holders).sum(axis=1) > 0 for term, holders in subject.holders.items()}
    for number, (opening, answer) in enumerate(pairs.tolist()):
        overlap = Overlap(
            terms={term for term, has in has_term.items() if has[number]},
            likeness=Likeness(cosines[number], background),
            same_branch=bool(subject.branch and view.derived(_of_branch, subject.branch)[answer]),
        )
        yield _Exchange(opening, answer, overlap)


def _cosine(asked: float, answered: float) -> float | None:
    """A request may be a mere "yes", and says little of an answer that has no vector until the next sleep."""
    if np.isnan(answered):
        return None
    return float(np.fmax((asked + answered) / 2, np.fmax(answered - _ONE_SIDED, asked - 2 * _ONE_SIDED)))


def _as_told(view: View, subject: Subject, exchange: _Exchange) -> Memory:
    rows = np.array([exchange.opening, exchange.answer])
    opening, answer = view.snapshot.partial_events(rows, _SAID)
    answered = digest(answer.text, _ANSWER, subject)
    if not wording.content_terms(opening.text):  # such as "yes"
        opening = answer
    asked = "" if opening.id == answer.id else digest(opening.text, _REQUEST, subject)
    return Memory(
        id=opening.id,
        kind="event",
        text=asked or answered,
        ts=iso(opening.ts),
        answer=Said(id=answer.id, ts=iso(answer.ts), text=answered) if asked else None,
        trust_score=min(opening.trust, answer.trust),
        flags=[] if view.admissions.trusted[rows].all() else ["UNVERIFIED"],
        provenance=[opening.id],
        episode=opening.episode,
        actor=opening.actor,
        agent=opening.agent,
        user=opening.user,
        source=opening.source,
        repo=opening.repo,
        branch=opening.branch,
    )
