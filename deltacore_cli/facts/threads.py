"""The statements that one person made about one thing, over time. Verdicts overrule what the wording suggests."""

from collections.abc import Iterator, Sequence
from operator import attrgetter

import numpy as np
from msgspec import Struct

from deltacore_cli.core import references
from deltacore_cli.core.verdicts import DISPUTED, OUTDATED, VALIDATED, status_of
from deltacore_cli.core.view import View
from deltacore_cli.facts import comparing, frames
from deltacore_cli.facts.comparing import Link
from deltacore_cli.facts.likeness import Embed, Likeness, Meanings
from deltacore_cli.facts.pairs import NEAR_TOPIC, SAME_THING
from deltacore_cli.facts.questions import Question
from deltacore_cli.facts.speech import Speech, Utterance
from store_format import arrays, details
from store_format.hashing import key

_LONGEST_CHAIN, _STEPWISE = 24, 8
_IN_TIME = attrgetter("order")


class Sequel(Struct, frozen=True):
    """What was said after a statement, each in order of time."""

    replacements: list[Utterance]
    repeats: list[Utterance]
    likely: list[Utterance]
    related: list[Utterance]


class Threads:
    def __init__(
        self,
        view: View,
        breadth: int,
        *,
        embed: Embed | None = None,
        allowance: int = 0,
        question: Question | None = None,
        known: Sequence[int] = (),
    ) -> None:
        """A statement is compared with the `breadth` nearest turns and the `known`. `allowance` may be embedded."""
        self._breadth = breadth
        self._view, self._question = view, question
        self._speech, self._declared = view.derived(Speech), view.derived(declared)
        self._known: dict[int, list[int]] = {}  # by speaker
        for row in known:
            self._known.setdefault(self._speech.speaker_of(row), []).append(row)
        self.meanings = Meanings(self._speech, question, embed, allowance)
        self._links: dict[tuple[tuple[int, int], tuple[int, int]], Link] = {}
        self._earlier: dict[tuple[int, int], list[tuple[Link, Utterance]]] = {}
        self._sequels: dict[tuple[int, int], Sequel] = {}

    def after(self, utterance: Utterance) -> Sequel:
        if utterance.key not in self._sequels:
            self._sequels[utterance.key] = self._sequel(utterance)
        return self._sequels[utterance.key]

    def _sequel(self, utterance: Utterance) -> Sequel:
        linked: dict[Link, list[Utterance]] = {link: [] for link in Link}
        for later in self._others(utterance, later=True):
            linked[self._link(utterance, later)].append(later)
        if (update := self._declared.get(utterance.row)) is not None:
            linked[Link.REPLACES] = [self._speech.whole(update)]
        kinds = (Link.REPLACES, Link.REPEATS, Link.LIKELY, Link.RELATED)
        return Sequel(*(sorted(linked[link], key=_IN_TIME) for link in kinds))

    def chain(self, utterance: Utterance) -> list[Utterance]:
        """It, what replaced it, what replaced that, and so on to what holds now."""
        chain, pending = [utterance], dict[tuple[int, int], Utterance]()
        while len(chain) < _LONGEST_CHAIN:
            sequel = self.after(chain[-1])
            # What replaces or restores an earlier state replaces the present one too, even if it never mentions it.
            pending = {later.key: later for later in pending.values() if self._supplants(chain[-1], later)}
            successors = [*sequel.replacements, *pending.values()]
            successors = [later for later in successors if all(later.row != past.row for past in chain)]
            if not successors:
                break
            pending |= {later.key: later for later in (*sequel.replacements, *sequel.repeats)}
            # A long chain skips ahead, so that it ends at what holds now.
            chain.append((min if len(chain) < _STEPWISE else max)(successors, key=_IN_TIME))
        return chain

    def thread(self, utterance: Utterance) -> list[Utterance]:
        """All the states of its thing, oldest first. A return to one shows only from the first time it was said."""
        history = self._history(utterance)
        thread = [*history, *self.chain(utterance)]
        for origin in (*history[:1], *self._before(utterance, Link.REPEATS)[:1]):
            chain = self.chain(origin)
            if len(chain) > len(thread) and any(said.key == utterance.key for said in chain):
                thread = chain
        return thread

    def _history(self, utterance: Utterance) -> list[Utterance]:
        """What it replaced, and what that replaced, oldest first."""
        history = [utterance]
        while len(history) < _STEPWISE:
            replaced = [
                old for old in self._before(history[0], Link.REPLACES) if all(old.row != later.row for later in history)
            ]
            if not replaced:
                break
            history.insert(0, max(replaced, key=_IN_TIME))
        return history[:-1]

    def _before(self, utterance: Utterance, link: Link) -> list[Utterance]:
        """What it replaces, or repeats."""
        if utterance.key not in self._earlier:
            linked = [(self._link(old, utterance), old) for old in self._others(utterance, later=False)]
            outdated = (row for row, update in self._declared.items() if update == utterance.row)
            self._earlier[utterance.key] = [*linked, *((Link.REPLACES, self._speech.whole(row)) for row in outdated)]
        return [old for linked_as, old in self._earlier[utterance.key] if linked_as is link]

    def _supplants(self, present: Utterance, later: Utterance) -> bool:
        if later.order <= present.order or self._link(present, later) is Link.REPEATS:
            return False
        is_told_again = bool(later.statement.ended and present.statement.ended)
        return not is_told_again and not self.is_upheld(present, later)

    def _others(self, utterance: Utterance, *, later: bool) -> Iterator[Utterance]:
        statement = utterance.statement
        if not statement.may_change or (
            utterance.may_be_logged and (later or not (statement.change or statement.ended))
        ):
            return iter(())
        speech = self._speech
        known = self._known.get(speech.speaker_of(utterance.row), ())
        nearby = [row for row in known if row != utterance.row and speech.share_a_place(row, utterance.row)]
        rows = dict.fromkeys([*speech.near(utterance, self._breadth, later=later), *nearby])
        return (
            other
            for other in speech.said(rows)
            if (other.order > utterance.order) == later and other.statement.may_change
        )

    def _link(self, earlier: Utterance, later: Utterance) -> Link:
        if earlier.may_be_logged:
            return Link.NONE
        if (earlier.key, later.key) not in self._links:
            likeness = Likeness(self.meanings, earlier, later)
            link = comparing.link(earlier.statement, later.statement, likeness, self._question)
            if link > Link.RELATED and self.is_upheld(earlier, later):
                link = Link.RELATED
            self._links[earlier.key, later.key] = link
        return self._links[earlier.key, later.key]

    def share_a_matter(self, earlier: Utterance, later: Utterance) -> bool:
        """By a word and by their whole turns, for which nothing need be embedded."""
        shared = frames.nouns(earlier.statement.claims) & later.statement.context
        old, new = self._speech.vector(earlier.row), self._speech.vector(later.row)
        if old is None or new is None:
            return len(shared) > 1
        return float(old @ new) >= (NEAR_TOPIC if shared else SAME_THING)

    def is_upheld(self, earlier: Utterance, later: Utterance) -> bool:
        """The earlier was validated when the later was known, or the later is in doubt."""
        verdicts, admissions = self._view.verdicts, self._view.admissions
        verdict = verdicts.on(earlier.event)
        if verdict and status_of(verdict) == VALIDATED and verdict.seq > self._view.columns.seq.item(later.row):
            return True
        is_less_trusted = admissions.trusted[earlier.row] and not admissions.trusted[later.row]
        return bool(is_less_trusted) or verdicts.status(later.event) == DISPUTED


def declared(view: View) -> dict[int, int]:
    """For each row that `validate` calls outdated, the row of its update. Of a circle, the oldest verdict gives way."""
    rows = view.verdicts.rows_with(OUTDATED)
    verdicts = {
        row: view.verdicts.on(event) for row, event in zip(rows.tolist(), view.snapshot.events(rows), strict=True)
    }
    updates: dict[int, int] = {}
    for verdict, row in sorted(((verdict, row) for row, verdict in verdicts.items() if verdict), reverse=True):
        named = references.resolve(view.snapshot, [(verdict.owner, verdict.says(details.Validation).by or "")]).rows
        named = named[view.teaching[named]]
        named = named[arrays.among(view.columns.user[named], np.array([0, key(verdict.user)], np.uint64))]
        if not (view.visible[row] and len(named)):
            continue
        update = last = int(named[-1])
        while last in updates:
            last = updates[last]
        if last != row:
            updates[row] = update
    return updates
