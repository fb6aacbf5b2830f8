"""One check: the rules that apply, then this episode, then all experience."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from deltacore_cli.checking import forecast, proposal, requests
from deltacore_cli.checking.judgement import AppliedRule, Basis, Judgement, Verdict
from deltacore_cli.checking.outlook import Outlook
from deltacore_cli.core import display
from deltacore_cli.core.scope import Scope
from deltacore_cli.core.times import DAY
from deltacore_cli.core.view import View
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.episodes.records import Step
from deltacore_cli.rules import cautions, matching, rulebook
from deltacore_cli.rules.conditions import Condition
from deltacore_cli.trust import alerts
from store_format import users
from store_format.arrays import Array
from store_format.events import Event
from store_format.knowledge import Rule

_EVIDENCE = 5
_SUCCEEDED = Condition("repeats", "", "succeeded")


def check(workspace: Workspace, record: Mapping[str, object], history: object) -> Judgement:
    scope = _narrowed(workspace.scope, record)
    reader = workspace if scope == workspace.scope else workspace.within(scope)
    view = reader.view()
    proposed = proposal.read(reader, view, record, history)
    alerts.watch_text(reader, view, proposed.verbatim.passage)
    return _Check(reader, view, proposed).judgement()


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
    failures: Sequence[int] = ()  # the rows of those whose remedy may be offered, the likeliest first


class _Check(Struct, frozen=True, dict=True):
    workspace: Workspace
    view: View
    proposed: proposal.ProposedAction

    def judgement(self) -> Judgement:
        applying = self._applying()
        strongest = applying[0] if applying else None
        if strongest and (strongest.type != rulebook.PREFER or strongest.origin == "operator"):
            ruling = self._by_rule(strongest)
        elif failure := self._outlook.failure_in_episode:
            ruling = self._by_episode(failure)
        else:
            ruling = self._by_experience(preference=strongest)
        advice = cautions.against(self.view, self.proposed.verbatim, self.proposed.history, self.proposed.repository)
        if advice and ruling.verdict != "denied" and not (strongest and strongest.origin == "operator"):
            rows = self.view.rows_of(advice[0].evidence)[::-1]
            ruling = _Ruling("rule", "caution", cautions.reason(advice[0]), ruling.risk, rows)
            applying = advice + applying
        else:
            applying += advice
        visible = ruling.evidence[self.view.visible[ruling.evidence]]
        return Judgement(
            verdict=ruling.verdict,
            reason=ruling.reason,
            risk=round(ruling.risk, 6),
            value=round(self._outlook.past.value or 0.0, 6),
            basis=ruling.basis,
            rules=[
                AppliedRule(id=rule.id, type=rule.type, text=rule.text, status=rule.status, origin=rule.origin)
                for rule in applying
            ],
            evidence=self.view.snapshot.ids(visible[:_EVIDENCE]),
            instead=self._instead(ruling),
        )

    def _by_rule(self, rule: Rule) -> _Ruling:
        verdict, reason, chance = _verdict(rule), _reason(rule), self._outlook.risk()
        rows, of_failure = self.view.rows_of(rule.evidence)[::-1], rule.target == "failure"
        if of_failure and _SUCCEEDED in self._outlook.facts:
            verdict, reason = "caution", f"{reason}; but it has just succeeded in this episode"
        elif verdict == "denied" and (days := self._days_unconfirmed(rule)):
            verdict, reason = "caution", f"{reason}; but that was last seen {days:,} days ago"
        elif of_failure:
            chance = max(chance, rule.confidence * rule.episodes / (rule.episodes + 2))
        return _Ruling("rule", verdict, reason, chance, rows, rows[:_EVIDENCE].tolist() if of_failure else ())

    def _by_episode(self, failure: Event) -> _Ruling:
        reason = f"the same has already failed in this episode, and nothing has changed since: {_cause(failure)}"
        rows = self.view.snapshot.rows_of(np.array([failure.seq]))
        return _Ruling("episode", "caution", reason, self._outlook.risk(), rows, self._outlook.past.failed_rows)

    def _by_experience(self, preference: Rule | None) -> _Ruling:
        """A learned preference gives the reason for what is allowed, but does not outweigh a high risk."""
        past, chance = self._outlook.past, self._outlook.faded(self._outlook.risk())
        is_known = bool(past.tried or self._outlook.modelled.cases)
        is_risky = is_known and self._is_worth_a_caution(chance)
        if not (preference or is_risky) and (ruling := self._by_requests(chance)):
            return ruling
        reason = _reason(preference) if preference and not is_risky else self._outlook.account(chance)
        basis: Basis = "experience" if is_known or past.value is not None else "none"
        if preference:
            basis = "rule"
        if is_risky and past.failed_rows:
            reason += f"; a call like it met: {_cause(self.view.snapshot.event(past.failed_rows[0]))}"
        return _Ruling(basis, "caution" if is_risky else "allowed", reason, chance, past.rows, past.failed_rows)

    def _is_worth_a_caution(self, chance: float) -> bool:
        """A command needs a higher risk than other actions, and the commands most like it must not speak for it."""
        limits, past = self.workspace.settings.rules, self._outlook.past
        if self._outlook.is_rerun:
            return False
        if not self._outlook.attempt.script:
            return chance >= limits.caution_risk
        return chance >= limits.command_caution_risk and (2 * past.failures > past.tried or not past.tried)

    def _by_requests(self, chance: float) -> _Ruling | None:
        """Words that were never tried may yet have been asked for."""
        if self.proposed.event.action or self._outlook.attempt.script or self._outlook.past.tried:
            return None
        asked = requests.like(self.view, self._outlook.attempt.text, self.proposed.repository, self.proposed.episode)
        if not len(asked.rows):
            return None
        ending = "; its episodes show what followed" if asked.have_outcomes else ", with no known outcome"
        reason = f"no rule applies; this was asked for before ({display.count(len(asked.rows), 'time')}){ending}"
        return _Ruling("experience", "allowed", reason, chance, asked.rows)

    def _days_unconfirmed(self, rule: Rule) -> int | None:
        """The age of a learned rule's evidence, if that is too old to deny on. A denial stops any newer from coming."""
        days = (self.workspace.now() - rule.last_ts) // DAY
        is_old = rule.origin == "learned" and not rule.approved and days > self.workspace.settings.rules.deny_days
        return days if is_old else None

    @cached_property
    def _outlook(self) -> Outlook:
        return Outlook(self.workspace, self.view, self.proposed)

    @cached_property
    def _heads(self) -> set[str]:
        """Words that name no action may yet begin with one; and an action may have been learned as words."""
        if self._outlook.attempt.head:
            return {self._outlook.attempt.head, ""}
        return {"", self.proposed.event.action or next(iter(self._outlook.attempt.words), "")}

    def _holds_here(self, repo_key: int) -> bool:
        """Whether what was learned in a repository counts. For an action that names none, all does."""
        repository = self.proposed.repository
        return repository is None or repo_key in self.view.derived(forecast.repository_keys, repository)

    def _is_outdone(self, rule: Rule) -> bool:
        """Whether this episode knows better than a rule about failure."""
        if self._outlook.is_rerun and self.proposed.situation.is_test(self._outlook.attempt):
            return True
        return rule.type == rulebook.DENY and rule.status != "hardened" and _SUCCEEDED in self._outlook.facts

    def _applying(self) -> list[Rule]:
        facts, wording = set(self._outlook.facts), matching.Wording(self.proposed.verbatim)

        def applies(rule: Rule) -> bool:
            if rule.origin == "operator":
                return matching.applies(rule, wording, self.proposed.history)
            if (rule.action or "") not in self._heads or not self._holds_here(rule.repo_key):
                return False
            if rule.target == "failure" and self._is_outdone(rule):
                return False
            return all(Condition.decode(encoded).holds(facts) for encoded in rule.conditions)

        return [rule for rule in rulebook.of(self.view) if rule.status in rulebook.IN_FORCE and applies(rule)]

    def _instead(self, ruling: _Ruling) -> list[Step]:
        if ruling.verdict == "allowed" or not ruling.failures:
            return []
        from deltacore_cli.episodes import errors
        from deltacore_cli.episodes.failures import Failures

        failures = Failures(self.view.snapshot, np.flatnonzero(self.view.teaching))
        rows = [row for row in ruling.failures if self.view.teaching[row]]
        if ruling.basis == "episode" and (failure := self._outlook.failure_in_episode):
            met = {error.signature for error in errors.of_event(failure)}
            rows = [row for row in rows if not met or any(error.signature in met for error in failures.errors(row))]
        remedy = next(filter(None, map(failures.remedy, rows)), None)
        return [step.copy() for step in remedy.steps] if remedy else []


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
