"""One check: the rules that apply, then this episode, then all experience."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from deltacore_cli.beliefs import beliefs
from deltacore_cli.checking import experience, forecast, proposal, requests
from deltacore_cli.checking.judgement import AppliedRule, Basis, Judgement, Verdict
from deltacore_cli.core import display
from deltacore_cli.core.scope import Scope
from deltacore_cli.core.times import DAY, HOUR
from deltacore_cli.core.view import View
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.episodes.records import Step
from deltacore_cli.models import choice
from deltacore_cli.rules import cautions, conditions, matching, risk, rulebook
from deltacore_cli.rules.attempts import Attempt, script_of
from deltacore_cli.rules.conditions import Condition
from store_format import users
from store_format.arrays import Array
from store_format.events import Event
from store_format.knowledge import Rule

_EVIDENCE = 5
_REPEAT_RISK = 0.85  # the least for a call that has just failed, with nothing done since
_HALF_LIFE_DAYS = 30
_SEASONED = 20  # cases of an action from which its model counts in full
_PRESUMED = 2  # cases, as which the presumptions about a command count before there is a model


def check(workspace: Workspace, record: Mapping[str, object], history: object) -> Judgement:
    scope = _narrowed(workspace.scope, record)
    reader = workspace if scope == workspace.scope else workspace.within(scope)
    view = reader.view()
    return _Check(reader, view, proposal.read(reader, view, record, history)).judgement()


def _narrowed(scope: Scope, record: Mapping[str, object]) -> Scope:
    """An action is judged as its own agent and user would see it. Only the operator may speak for any user."""
    agent = record.get("agent")
    return replace(
        scope,
        agent=scope.agent or (agent if isinstance(agent, str) else None),
        user=users.named_in(record) if scope.is_operator else scope.user,
    )


class _Ruling(NamedTuple):
    basis: Basis
    verdict: Verdict
    reason: str
    risk: float
    evidence: Array  # rows
    failed_row: int | None  # of the failure whose remedy is offered


class _Check(Struct, frozen=True, dict=True):
    workspace: Workspace
    view: View
    proposed: proposal.ProposedAction

    def judgement(self) -> Judgement:
        applying = self._applying()
        strongest = applying[0] if applying else None
        if strongest and (strongest.type != rulebook.PREFER or strongest.origin == "operator"):
            ruling = self._by_rule(strongest)
        elif failure := self._failure_in_episode:
            ruling = self._by_episode(failure)
        else:
            ruling = self._by_experience(preference=strongest)
        advice = cautions.against(self.view, self.proposed.verbatim, self.proposed.history, self.proposed.repository)
        if advice and ruling.verdict != "denied" and not (strongest and strongest.origin == "operator"):
            rows = self.view.rows_of(advice[0].evidence)[::-1]
            ruling = _Ruling("rule", "caution", cautions.reason(advice[0]), ruling.risk, rows, None)
            applying = advice + applying
        else:
            applying += advice
        visible = ruling.evidence[self.view.visible[ruling.evidence]]
        return Judgement(
            verdict=ruling.verdict,
            reason=ruling.reason,
            risk=round(ruling.risk, 6),
            value=round(self._experience.value or 0.0, 6),
            basis=ruling.basis,
            rules=[
                AppliedRule(id=rule.id, type=rule.type, text=rule.text, status=rule.status, origin=rule.origin)
                for rule in applying
            ],
            evidence=self.view.snapshot.ids(visible[:_EVIDENCE]),
            instead=self._instead(ruling),
        )

    def _by_rule(self, rule: Rule) -> _Ruling:
        verdict, reason, chance = _verdict(rule), _reason(rule), self._risk()
        rows, of_failure = self.view.rows_of(rule.evidence)[::-1], rule.target == "failure"
        if of_failure and Condition("repeats", "", "succeeded") in self._facts:
            verdict, reason = "caution", f"{reason}; but it has just succeeded in this episode"
        elif verdict == "denied" and (days := self._days_unconfirmed(rule)):
            verdict, reason = "caution", f"{reason}; but that was last seen {days:,} days ago"
        elif of_failure:
            chance = max(chance, rule.confidence * rule.episodes / (rule.episodes + 2))
        return _Ruling("rule", verdict, reason, chance, rows, int(rows[0]) if of_failure and len(rows) else None)

    def _by_episode(self, failure: Event) -> _Ruling:
        reason = f"the same has already failed in this episode, and nothing has changed since: {_cause(failure)}"
        rows = self.view.snapshot.rows_of(np.array([failure.seq]))
        return _Ruling("episode", "caution", reason, self._risk(), rows, self._experience.failed_row)

    def _by_experience(self, preference: Rule | None) -> _Ruling:
        """A learned preference gives the reason for what is allowed, but does not outweigh a high risk."""
        past, chance = self._experience, self._faded(self._risk())
        is_known = bool(past.tried or self._modelled.cases)
        limits = self.workspace.settings.rules
        limit = limits.command_caution_risk if self._attempt.script else limits.caution_risk
        is_risky = is_known and chance >= limit and not self._is_rerun
        if not (preference or is_risky) and (ruling := self._by_requests(chance)):
            return ruling
        reason = _reason(preference) if preference and not is_risky else self._account(chance)
        basis: Basis = "experience" if is_known or past.value is not None else "none"
        if preference:
            basis = "rule"
        return _Ruling(basis, "caution" if is_risky else "allowed", reason, chance, past.rows, past.failed_row)

    def _by_requests(self, chance: float) -> _Ruling | None:
        """Words that were never tried may yet have been asked for."""
        if self.proposed.event.action or self._attempt.script or self._experience.tried:
            return None
        asked = requests.like(self.view, self._attempt.text, self.proposed.repository, self.proposed.episode)
        if not len(asked.rows):
            return None
        ending = "; its episodes show what followed" if asked.have_outcomes else ", with no known outcome"
        reason = f"no rule applies; this was asked for before ({display.count(len(asked.rows), 'time')}){ending}"
        return _Ruling("experience", "allowed", reason, chance, asked.rows, None)

    def _faded(self, chance: float) -> float:
        """Once the last like attempt is too old to deny on, the risk that it showed falls by half each month."""
        if not len(rows := self._experience.rows):
            return chance
        days = (self.workspace.now() - int(self.view.columns.ts[rows].max())) / DAY
        return float(chance * 0.5 ** (max(days - self.workspace.settings.rules.deny_days, 0) / _HALF_LIFE_DAYS))

    def _days_unconfirmed(self, rule: Rule) -> int | None:
        """The age of a learned rule's evidence, if that is too old to deny on. A denial stops any newer from coming."""
        days = (self.workspace.now() - rule.last_ts) // DAY
        is_old = rule.origin == "learned" and not rule.approved and days > self.workspace.settings.rules.deny_days
        return days if is_old else None

    @cached_property
    def _attempt(self) -> Attempt:
        """Plain words are taken for a script if they name a command that has been run."""
        event = self.proposed.event
        attempt = Attempt(event, as_script=not event.action)
        if event.action or any(self._models.record_of(command).cases for command in conditions.of_commands(attempt)):
            return attempt
        return attempt if self.proposed.situation.has_run(attempt) else Attempt(event)

    @cached_property
    def _is_rerun(self) -> bool:
        return self.proposed.situation.is_rerun(self._attempt)

    @cached_property
    def _facts(self) -> list[Condition]:
        """The conditions that hold now. An entity that the episode has not observed is taken to be as believed."""
        situation, now = self.proposed.situation, self.workspace.now()
        facts = situation.conditions(self._attempt)
        for label, name in situation.unobserved(self._attempt):
            if self._is_observed(name):
                state = self.view.derived(beliefs.states, name, now - now % HOUR, self.workspace.settings.beliefs)
                facts += conditions.of_state(label, state)
        return list(dict.fromkeys(facts))

    @cached_property
    def _heads(self) -> set[str]:
        """Words that name no action may yet begin with one; and an action may have been learned as words."""
        if self._attempt.head:
            return {self._attempt.head, ""}
        return {"", self.proposed.event.action or next(iter(self._attempt.words), "")}

    def _is_observed(self, entity: str) -> bool:
        observed = self.view.derived(beliefs.Observations)
        return observed.key(entity) in observed.known

    def _holds_here(self, repo_key: int) -> bool:
        """Whether what was learned in a repository counts. For an action that names none, all does."""
        repository = self.proposed.repository
        return repository is None or repo_key in self.view.derived(forecast.repository_keys, repository)

    def _applying(self) -> list[Rule]:
        facts, wording = set(self._facts), matching.Wording(self.proposed.verbatim)

        def applies(rule: Rule) -> bool:
            if rule.origin == "operator":
                return matching.applies(rule, wording, self.proposed.history)
            if (rule.action or "") not in self._heads or not self._holds_here(rule.repo_key):
                return False
            if rule.target == "failure" and self._is_rerun and self.proposed.situation.is_test(self._attempt):
                return False
            return all(Condition.decode(encoded).holds(facts) for encoded in rule.conditions)

        return [rule for rule in rulebook.of(self.view) if rule.status in rulebook.IN_FORCE and applies(rule)]

    @cached_property
    def _experience(self) -> experience.Estimate:
        record = self.view.derived(experience.TrackRecord, self.workspace.settings.credit, self.proposed.repository)
        vector = (
            choice.query_vector(self.workspace, self.view, self.proposed.event.passage) if len(record.rows) else None
        )
        return experience.estimate(self.view, record, self.proposed.event, vector)

    @cached_property
    def _models(self) -> forecast.Models:
        return self.view.derived(forecast.Models, self.proposed.repository)

    @cached_property
    def _modelled(self) -> forecast.Prediction:
        return self._models.predict(self._attempt.head, self._facts)

    @cached_property
    def _failure_in_episode(self) -> Event | None:
        """The last try of the same, if that failed and nothing has changed since."""
        for events_ago, event in enumerate(reversed(self.proposed.history)):
            if event.sign and _repeats(self._attempt, event):
                is_mended = event.sign > 0 or self.proposed.situation.has_changed(self._attempt, events_ago)
                return None if is_mended else event
        return None

    def _risk(self) -> float:
        past, (modelled, cases) = self._experience, self._modelled
        # The model knows the situation, and the neighbours know what has happened since the last sleep. Of plain
        # text, the model knows only the words, and so has no more say than they.
        is_call = bool(self._attempt.head or self._attempt.script)
        model_weight = min(cases, _SEASONED) if is_call else min(cases, _SEASONED, past.weight)
        if self._attempt.script:
            model_weight = max(model_weight, _PRESUMED)
        past_weight = past.fresh_weight if is_call and cases else past.weight
        total = model_weight + past_weight
        chance = (model_weight * modelled + past_weight * past.risk) / total if total else past.risk
        if failure := self._failure_in_episode:
            last = next(event for event in reversed(self.proposed.history) if event.action or event.sign)
            retries = self._models.record_of(risk.RETRY)
            retried = (retries.failures + 1) / (retries.cases + 2)
            floor = max(retried, _REPEAT_RISK) if last is failure else retried
            chance = floor + (1 - floor) * chance
        return chance

    def _account(self, chance: float) -> str:
        past, cases = self._experience, self._modelled.cases
        for command in conditions.of_commands(self._attempt)[-1:]:
            if (record := self._models.record_of(command)).cases:
                count = f"'{command.subject}' has failed {record.failures:,} of {record.cases:,} times"
                return f"no rule applies; {count}, and the risk here is {chance:.0%}"
        if self._attempt.head and cases:
            return (
                f"no rule applies; by {cases:,.0f} earlier calls of {self._attempt.head}, the risk here is {chance:.0%}"
            )
        if past.tried:
            return f"no rule applies; actions like it failed {past.failures:,} of {past.tried:,} times"
        if past.value is not None:
            return "no rule applies; actions like it were judged by rewards only"
        if self._attempt.script and cases:
            return f"no rule applies; it has not been run before, and by other commands the risk here is {chance:.0%}"
        return "there is no evidence: no rule applies, and nothing like it has been tried"

    def _instead(self, ruling: _Ruling) -> list[Step]:
        if ruling.verdict == "allowed" or ruling.failed_row is None:
            return []
        from deltacore_cli.episodes.failures import Failures

        remedy = Failures(self.view.snapshot, np.flatnonzero(self.view.teaching)).remedy(ruling.failed_row)
        return remedy.steps if remedy else []


def _repeats(attempt: Attempt, earlier: Event) -> bool:
    """Whether all that the proposal says agrees with an earlier event."""
    if attempt.script:
        return attempt.script == (script_of(earlier) or earlier.raw_text)
    proposed = attempt.event
    told = [name for name in ("action", "entity", "args" if proposed.args else "raw_text") if getattr(proposed, name)]
    return all(getattr(proposed, name) == getattr(earlier, name) for name in told)


def _cause(failure: Event) -> str:
    from deltacore_cli.episodes import errors

    printed = (failure.result or "").strip('"')
    outcome = None if failure.outcome == "failed" and printed else failure.outcome  # the bare word names no cause
    named = (error.text for error in errors.of_event(failure))
    return display.brief(next(named, None) or outcome or printed or f"exit code {failure.exit_code}", 200)


def _verdict(rule: Rule) -> Verdict:
    if rule.type == rulebook.PREFER:
        return "allowed"
    return "denied" if rule.type == rulebook.DENY and rule.status == "hardened" else "caution"


def _reason(rule: Rule) -> str:
    return f"{rule.text}; do '{rule.after}' first" if rule.type == rulebook.REQUIRE else rule.text
