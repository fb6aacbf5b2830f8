"""The statements that one person made about one thing, over time. Verdicts overrule what the wording suggests."""

from collections.abc import Iterator, Sequence
from operator import attrgetter

import numpy as np
from msgspec import Struct

from deltacore_cli.core.verdicts import DISPUTED, OUTDATED, VALIDATED, status_of
from deltacore_cli.core.view import View
from deltacore_cli.facts import comparing
from deltacore_cli.facts.comparing import Link
from deltacore_cli.facts.likeness import Embed, Meanings
from deltacore_cli.facts.questions import Question
from deltacore_cli.facts.speech import Speech, Utterance
from store_format import details

_LONGEST_CHAIN = 12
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
        embed: Embed | None = None,
        *,
        allowance: int = 0,
        question: Question | None = None,
        known: Sequence[int] = (),
    ) -> None:
        """`allowance` sentences may be embedded. The turns in `known` are compared whether or not they are near."""
        self._view, self._question, self._known = view, question, np.array(known, np.int64)
        self._speech = view.derived(Speech)
        self.meanings = Meanings(self._speech, embed, allowance, question)
        self._links: dict[tuple[tuple[int, int], tuple[int, int]], Link] = {}

    def after(self, utterance: Utterance, breadth: int) -> Sequel:
        linked: dict[Link, list[Utterance]] = {link: [] for link in Link}
        for later in self._others(utterance, breadth, later=True):
            linked[self._link(utterance, later)].append(later)
        kinds = (Link.REPLACES, Link.REPEATS, Link.LIKELY, Link.RELATED)
        return Sequel(*(sorted(linked[link], key=_IN_TIME) for link in kinds))

    def chain(self, utterance: Utterance, breadth: int) -> list[Utterance]:
        """It, what replaced it, what replaced that, and so on to what holds now."""
        chain, pending = [utterance], dict[tuple[int, int], Utterance]()
        while len(chain) < _LONGEST_CHAIN:
            sequel = self.after(chain[-1], breadth)
            # What replaces or restores an earlier state replaces the present one too, even if it never mentions it.
            pending = {key: later for key, later in pending.items() if self._supplants(chain[-1], later)}
            successors = [*sequel.replacements, *pending.values()]
            if not successors:
                break
            pending |= {later.key: later for later in (*sequel.replacements, *sequel.repeats)}
            chain.append(min(successors, key=_IN_TIME))
        return chain

    def history(self, utterance: Utterance, breadth: int) -> list[Utterance]:
        """What it replaced, and what that replaced, oldest first."""
        history = [utterance]
        while len(history) < _LONGEST_CHAIN:
            others = self._others(history[0], breadth, later=False)
            replaced = [earlier for earlier in others if self._link(earlier, history[0]) is Link.REPLACES]
            if not replaced:
                break
            history.insert(0, max(replaced, key=_IN_TIME))
        return history[:-1]

    def _supplants(self, present: Utterance, later: Utterance) -> bool:
        if later.order <= present.order or self._link(present, later) is Link.REPEATS:
            return False
        is_told_again = bool(later.statement.ended and present.statement.ended)
        return not is_told_again and not self._is_upheld(present, later)

    def _others(self, utterance: Utterance, breadth: int, *, later: bool) -> Iterator[Utterance]:
        speech, known = self._speech, self._known
        same_speaker = speech.speakers(known) == speech.speakers(np.array([utterance.row]))
        known = known[same_speaker & speech.share_a_place(utterance.row, known) & (known != utterance.row)]
        rows = dict.fromkeys([*speech.near(utterance, breadth, later=later), *known.tolist()])
        return (other for other in speech.said(rows) if (other.order > utterance.order) == later)

    def _link(self, earlier: Utterance, later: Utterance) -> Link:
        if (earlier.key, later.key) not in self._links:
            self.meanings.note(earlier)
            self.meanings.note(later)
            link = comparing.link(earlier.statement, later.statement, self.meanings, self._question)
            if link > Link.RELATED and self._is_upheld(earlier, later):
                link = Link.RELATED
            self._links[earlier.key, later.key] = link
        return self._links[earlier.key, later.key]

    def _is_upheld(self, earlier: Utterance, later: Utterance) -> bool:
        """The earlier was validated when the later was known, or the later is in doubt."""
        verdicts, admissions = self._view.verdicts, self._view.admissions
        verdict = verdicts.on(earlier.event)
        if verdict and status_of(verdict) == VALIDATED and verdict.seq > self._view.columns.seq.item(later.row):
            return True
        is_less_trusted = admissions.trusted[earlier.row] and not admissions.trusted[later.row]
        return bool(is_less_trusted) or verdicts.status(later.event) == DISPUTED


def declared(view: View) -> dict[int, int]:
    """For each row that `validate` calls outdated, the row that it names as the update, where the reader sees both."""
    rows = view.verdicts.rows_with(OUTDATED)
    updates = {}
    for row, event in zip(rows.tolist(), view.snapshot.events(rows), strict=True):
        verdict = view.verdicts.on(event)
        by = verdict and verdict.says(details.Validation).by
        if by and view.visible[row] and (update := view.find_exactly(by, event.user)) is not None:
            updates[row] = update
    return updates
