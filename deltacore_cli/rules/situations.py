"""An episode so far, and the conditions that hold in it. Sleep and `check` both ask here, so they cannot disagree.

Nothing older than `WINDOW` events has any effect, so an episode may be taken up from its last events alone.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.readers.shell.outcome import NOT_RUN
from deltacore_cli.readers.tools import Effect
from deltacore_cli.rules import attempts, conditions
from deltacore_cli.rules.attempts import Attempt
from deltacore_cli.rules.conditions import DISTINCTIVE, WINDOW, Condition
from deltacore_cli.rules.files import Files
from store_format.events import Event
from store_format.observations import observations

_TEXT_READ = 20_000
_SETS_THE_SCENE = regex.lazy(r"(?:^|[;&\n] ?)(?:cd|pushd|popd|export|unset|source|\.|sleep)(?: |$)")
_TEST = regex.lazy(r"(?:(?<![a-z])(?:tests?|lint)|Tests?|Lint)(?![a-z])")  # in the name of a tool


class _Occurrence(NamedTuple):
    position: int  # in the episode, counted from one
    sign: int

    @property
    def outcome(self) -> str:
        return "succeeded" if self.sign > 0 else "failed"


class Situation:
    def __init__(self, history: Iterable[Event] = ()) -> None:
        self._count = 0
        self._said: deque[str] = deque(maxlen=WINDOW)
        self._returned: deque[str] = deque(maxlen=WINDOW)
        self._latest: dict[tuple[str, ...], _Occurrence] = {}  # of any step, and of each job, name and value
        self._states: dict[str, dict[str, tuple[int, str]]] = {}  # by entity and attribute, with the position
        self._done: dict[str, int] = {}  # the position at which each step was last done
        self._last_of: dict[Effect, int] = dict.fromkeys(Effect, 0)  # the position of the last step with each effect
        self._last_stirred = 0  # by a user, who may have changed anything, or by a change of folder or environment
        self._files = Files()
        self._error, self._error_position = "", 0
        for event in history:
            self.add(event)

    def add(self, event: Event, attempt: Attempt | None = None) -> None:
        self._count += 1
        acted = bool(event.action or event.sign)
        self._said.append("" if acted else (event.raw_text or "")[:_TEXT_READ].lower())
        self._returned.append((event.result or "")[:_TEXT_READ].lower() if event.sign >= 0 else "")
        if event.sign < 0:
            self._error, self._error_position = f"{event.outcome} {event.result}"[:_TEXT_READ].lower(), self._count
        for entity, attribute, value in observations(event) if event.state or event.result else ():
            self._states.setdefault(entity.casefold(), {})[attribute] = (self._count, value)
        if acted and event.outcome != NOT_RUN:
            self._add_attempt(attempt or Attempt(event), event.sign)
        elif event.actor == "user":
            self._last_stirred = self._count

    def _add_attempt(self, attempt: Attempt, sign: int) -> None:
        values = [("value", attempt.head, label, value) for label, value in attempt.values]
        things = [("job", attempt.job), ("any",), *(("name", name) for name in attempt.names), *values]
        if attempt.script:
            things += [("script", attempt.script), *(("command", name) for name in attempt.names)]
            if _SETS_THE_SCENE.search(attempt.script):
                self._last_stirred = self._count
        self._latest |= dict.fromkeys(things, _Occurrence(self._count, sign))
        self._files.add(attempt, self._count)
        if attempt.work.edits and (sign >= 0 or attempt.script):  # a script may fail after it has edited
            self._last_of[Effect.EDITS] = self._count
        if sign >= 0:
            self._last_of[attempt.effect] = self._count
            for step in attempt.steps:
                self._done.pop(step, None)  # so that the order is that of last use, whatever came before the window
                self._done[step] = self._count
            while self._done and self._done[oldest := next(iter(self._done))] <= self._horizon:
                del self._done[oldest]

    def state(self, entity: str) -> dict[str, str]:
        attributes = self._states.get(entity.casefold(), {})
        return {name: value for name, (position, value) in attributes.items() if position > self._horizon}

    def conditions(self, attempt: Attempt) -> list[Condition]:
        """All that holds of an attempt now, but for the state of entities that the episode has not observed."""
        holding = [
            *self._of_script(attempt),
            *(Condition("word", word) for word in attempt.words),
            *conditions.of_arguments(attempt),
            *self._of_history(attempt),
            *self._of_values(attempt),
            *(fact for label, name in attempt.named for fact in conditions.of_state(label, self.state(name))),
            *self._of_changes(attempt),
            *self._files.conditions(attempt, self._horizon, self._returned),
        ]
        return list(dict.fromkeys(holding))

    def unobserved(self, attempt: Attempt) -> list[tuple[str, str]]:
        return [(label, name) for label, name in attempt.named if not self.state(name)]

    def has_changed(self, attempt: Attempt, events_ago: int) -> bool:
        """Whether, since an earlier event, anything was done that may make the attempt go otherwise."""
        changes = [self._last_of[Effect.EDITS], self._last_of[Effect.ACTS]]
        if attempt.script:
            changes += [self._last_stirred, self._last_of[Effect.PLANS]]  # work may have been handed to another agent
        elif attempt.effect == Effect.EDITS:
            changes.append(self._last_of[Effect.LOOKS])  # an editor may refuse a file until it is read
        return max(changes) > self._count - events_ago

    def is_rerun(self, attempt: Attempt) -> bool:
        """Whether it was tried before, and is tried again to see what a change has done."""
        if not attempt.names or not (last := self._occurrence("name", attempt.names[-1])):
            return False
        if attempt.head:
            return attempt.effect == Effect.ACTS and self._last_of[Effect.EDITS] > last.position
        prepares = bool(attempt.work.edits) or len(attempt.work.commands) > len(attempt.commands)
        return prepares or self.has_changed(attempt, self._count - last.position)

    def is_test(self, attempt: Attempt) -> bool:
        if attempt.script:
            return self._role(attempt) in (attempts.TESTS, attempts.TRIES)
        return any(map(_TEST.search, attempt.names))

    def has_run(self, attempt: Attempt) -> bool:
        """Whether a script of this episode has had a command of the same name."""
        return any(self._occurrence("command", name) for name in attempt.names)

    def _role(self, attempt: Attempt) -> str:
        return attempts.TRIES if self._files.length_of_own(attempt, self._horizon) else attempt.role

    def _of_script(self, attempt: Attempt) -> Iterator[Condition]:
        if attempt.script:
            yield Condition("role", "", self._role(attempt))
            yield from conditions.of_commands(attempt)

    def _of_history(self, attempt: Attempt) -> Iterator[Condition]:
        yield from (Condition("after", step) for step, position in self._done.items() if position > self._horizon)
        if last := self._occurrence("job", attempt.job):
            yield from self._of_repeat(attempt, last)
        if attempt.names and (last := self._occurrence("name", attempt.names[-1])):
            yield Condition("last time", "", last.outcome)
        if (previous := self._occurrence("any")) and previous.sign < 0:
            yield Condition("follows failure")

    def _of_repeat(self, attempt: Attempt, last: _Occurrence) -> Iterator[Condition]:
        is_reworded = attempt.script and last != self._latest.get(("script", attempt.script))
        if last.sign > 0:
            yield Condition("repeats", "", "succeeded")
        elif is_reworded or self.has_changed(attempt, self._count - last.position):
            yield Condition("repeats", "", "failed before a change")
        else:
            yield Condition("repeats", "", "failed")
            if last == self._latest["any",]:
                yield Condition("repeats", "", "just failed")

    def _of_values(self, attempt: Attempt) -> Iterator[Condition]:
        error = self._error if self._error_position > self._horizon else ""
        # Of a store that holds no results, nothing can be said about where a value came from.
        has_texts = any(self._returned) or any(self._said)
        for label, value in (*attempt.values, *_totals(attempt.values)):
            wanted, is_distinctive = value.lower(), len(value) >= DISTINCTIVE
            if is_distinctive and wanted in error:
                yield Condition("blamed", label, "number" if value.isdigit() else "name")
            if last := self._occurrence("value", attempt.head, label, value):
                yield Condition("used", label, last.outcome)
            if is_distinctive and has_texts and not any(wanted in text for text in self._returned):
                yield Condition("source", label, "said" if any(wanted in text for text in self._said) else "nowhere")

    def _of_changes(self, attempt: Attempt) -> Iterator[Condition]:
        """An argument that has the name of an attribute of a named entity either keeps that attribute or changes it."""
        given = dict(attempt.values)
        for _, name in attempt.named:
            for attribute, value in self.state(name).items():
                if attribute in given:
                    keeps = conditions.folded(value) == given[attribute].casefold()
                    yield Condition("keeps" if keeps else "changes", attribute)

    def _occurrence(self, *thing: str) -> _Occurrence | None:
        """Its latest, if it is known how that went, and that is still remembered."""
        latest = self._latest.get(thing)
        return latest if latest and latest.sign and latest.position > self._horizon else None

    @property
    def _horizon(self) -> int:
        """The last position that is forgotten."""
        return max(self._count - WINDOW, 0)


def _totals(values: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """The sum of each list of whole numbers."""
    numbers: dict[str, list[int]] = {}
    for label, value in values:
        if value.isdecimal() and len(value) < 7:
            numbers.setdefault(label, []).append(int(value))
    return ((label, str(sum(terms))) for label, terms in numbers.items() if len(terms) > 1)
