"""How an action is likely to go: what holds of it now, and what the past says of its like."""

from functools import cached_property

from msgspec import Struct

from deltacore_cli.beliefs import beliefs
from deltacore_cli.checking import experience, forecast, proposal
from deltacore_cli.core.times import DAY, HOUR
from deltacore_cli.core.view import View
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.episodes import gists
from deltacore_cli.models import choice
from deltacore_cli.rules import conditions
from deltacore_cli.rules.attempts import Attempt
from deltacore_cli.rules.conditions import Condition
from deltacore_cli.rules.risk import RETRY
from store_format.events import Event

_REPEAT_RISK = 0.85  # the least for a call that has just failed, with nothing done since
_HALF_LIFE_DAYS = 30
_SEASONED = 20  # cases of an action from which its model counts in full


class Outlook(Struct, frozen=True, dict=True):
    workspace: Workspace
    view: View
    proposed: proposal.ProposedAction

    @cached_property
    def attempt(self) -> Attempt:
        """Plain words are taken for a script if they name a command that has been run."""
        event = self.proposed.event
        attempt = Attempt(event, as_script=not event.action)
        if event.action or any(self._models.record_of(command).cases for command in conditions.of_commands(attempt)):
            return attempt
        return attempt if self.proposed.situation.has_run(attempt) else Attempt(event)

    @cached_property
    def facts(self) -> list[Condition]:
        """The conditions that hold now. An entity that the episode has not observed is taken to be as believed."""
        situation, now = self.proposed.situation, self.workspace.now()
        facts = situation.conditions(self.attempt)
        for label, name in situation.unobserved(self.attempt):
            if self._is_observed(name):
                state = self.view.derived(beliefs.states, name, now - now % HOUR, self.workspace.settings.beliefs)
                facts += conditions.of_state(label, state)
        return list(dict.fromkeys(facts))

    @cached_property
    def past(self) -> experience.Estimate:
        record = self.view.derived(experience.TrackRecord, self.workspace.settings.credit, self.proposed.repository)
        vector = None
        if len(record.rows) and self.view.snapshot.manifest.model:  # it is read as the earlier calls were
            [text] = gists.texts([self.proposed.event], self.workspace.settings.embedding)
            vector = choice.query_vector(self.workspace, self.view, text)
        return experience.estimate(self.view, record, self.proposed.event, vector)

    @cached_property
    def modelled(self) -> forecast.Prediction:
        return self._models.predict(self.attempt.head, self.facts)

    @cached_property
    def is_rerun(self) -> bool:
        return self.proposed.situation.is_rerun(self.attempt)

    @cached_property
    def failure_in_episode(self) -> Event | None:
        """The last try of the same, if that failed and nothing has changed since."""
        for events_ago, event in enumerate(reversed(self.proposed.history)):
            if self.proposed.situation.has_changed(self.attempt, events_ago):
                break
            if event.sign and _repeats(self.attempt, event):
                return event if event.sign < 0 else None
        return None

    def risk(self) -> float:
        modelled, cases = self.modelled
        # The model knows the situation, and the neighbours know what has happened since the last sleep.
        past = self.past.fresh if cases and (self.attempt.head or self.attempt.script) else self.past.overall
        model_weight = min(self._cases_behind_model(), _SEASONED)
        total = model_weight + past.weight
        chance = (model_weight * modelled + past.weight * past.risk) / total if total else past.risk
        if failure := self.failure_in_episode:
            last = next(event for event in reversed(self.proposed.history) if event.action or event.sign)
            retries = self._models.record_of(RETRY)
            retried = (retries.failures + 1) / (retries.cases + 2)
            floor = max(retried, _REPEAT_RISK) if last is failure else retried
            chance = floor + (1 - floor) * chance
        return chance

    def faded(self, chance: float) -> float:
        """Once the last like attempt is too old to deny on, the risk that it showed falls by half each month."""
        if not len(rows := self.past.rows):
            return chance
        days = (self.workspace.now() - int(self.view.columns.ts[rows].max())) / DAY
        return float(chance * 0.5 ** (max(days - self.workspace.settings.rules.deny_days, 0) / _HALF_LIFE_DAYS))

    def account(self, chance: float) -> str:
        past, cases = self.past, self.modelled.cases
        if self.is_rerun:
            return f"no rule applies; it is tried again after a change, at a risk of {chance:.0%}"
        for command in conditions.of_commands(self.attempt)[-1:]:
            if (record := self._models.record_of(command)).cases:
                count = f"'{command.subject}' has failed {record.failures:,} of {record.cases:,} times"
                return f"no rule applies; {count}, and the risk here is {chance:.0%}"
        if self.attempt.head and cases:
            return (
                f"no rule applies; by {cases:,.0f} earlier calls of {self.attempt.head}, the risk here is {chance:.0%}"
            )
        if past.tried:
            return f"no rule applies; actions like it failed {past.failures:,} of {past.tried:,} times"
        if past.value is not None:
            return "no rule applies; actions like it were judged by rewards only"
        if self.attempt.script and cases:
            return f"no rule applies; it has not been run before, and by other commands the risk here is {chance:.0%}"
        return "there is no evidence: no rule applies, and nothing like it has been tried"

    @cached_property
    def _models(self) -> forecast.Models:
        return self.view.derived(forecast.Models, self.proposed.repository)

    def _cases_behind_model(self) -> float:
        if self.attempt.script:  # what is presumed of any command counts as one case of this one
            commands = conditions.of_commands(self.attempt)
            return 1 + min((self._models.record_of(command).cases for command in commands), default=0)
        if self.attempt.head:
            return self.modelled.cases
        # Of plain text, the model knows only the words, and so has no more say than the neighbours.
        return min(self.modelled.cases, self.past.overall.weight)

    def _is_observed(self, entity: str) -> bool:
        observed = self.view.derived(beliefs.Observations)
        return observed.key(entity) in observed.known


def _repeats(attempt: Attempt, earlier: Event) -> bool:
    """Whether all that the proposal says agrees with an earlier event."""
    if attempt.script:
        return attempt.script == Attempt(earlier, as_script=not earlier.action).script
    proposed = attempt.event
    told = [name for name in ("action", "entity", "args" if proposed.args else "raw_text") if getattr(proposed, name)]
    return all(getattr(proposed, name) == getattr(earlier, name) for name in told)
