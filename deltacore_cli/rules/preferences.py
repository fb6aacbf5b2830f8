"""A preference that a person has stated is a PREFER rule of theirs, for as long as it is a current fact."""

import re
from collections.abc import Sequence

from deltacore_cli.core import references, regex
from deltacore_cli.core.view import View
from deltacore_cli.facts import current
from deltacore_cli.facts.records import Fact
from deltacore_cli.rules import rulebook, user_turns
from deltacore_cli.rules.rulebook import Moment
from store_format.hashing import key
from store_format.knowledge import Rule

ORIGIN = "preference"

# To love one's dog is a fact. A rule takes a choice.
_CHOICE = regex.lazy(r"\b(?:prefer\w*|rather|favou?rite|go-to)\b", re.IGNORECASE)


def beside(view: View, instructions: Sequence[Rule]) -> list[Rule]:
    """Those that are not among some instructions, as "I prefer pnpm over npm" may be."""
    told = {(rule.user, rule.text.rstrip(".!")) for rule in instructions}
    return [rule for rule in view.derived(_stated) if (rule.user, rule.text.rstrip(".!")) not in told]


def _stated(view: View) -> list[Rule]:
    choices = (fact for fact in current.preferences(view) if _is_choice(fact) and not _is_a_strangers(fact))
    return [rule for fact in choices if (rule := _rule(view, fact))]


def _is_choice(fact: Fact) -> bool:
    return any(map(_CHOICE.search, (fact.text, *(earlier.text for earlier in fact.history))))


def _is_a_strangers(fact: Fact) -> bool:
    return fact.user is None and (fact.actor or "").casefold() in user_turns.VISITORS


def _rule(view: View, fact: Fact) -> Rule | None:
    rows = references.rows_by_id(view.snapshot, view.scope.project, fact.evidence)
    rows = rows[view.teaching[rows] & view.admissions.trusted[rows] & (view.columns.user[rows] == key(fact.user))]
    if not len(rows):
        return None
    events = view.snapshot.partial_events(rows, ("seq", "ts", "project", "agent", "user", "repo"))
    events.sort(key=lambda event: (event.ts, event.seq))
    last = events[-1]
    id = rulebook.rule_id(*last.owner, ORIGIN, fact.actor, fact.text)
    is_retired = view.derived(rulebook.Decisions).retires(last.owner, id, Moment(last.ts, last.seq))
    is_named = fact.actor and fact.actor.casefold() not in ("user", "human", (fact.user or "").casefold())
    return Rule(
        id=id,
        **last.owner._asdict(),
        type=rulebook.PREFER,
        origin=ORIGIN,
        status=rulebook.RETIRED if is_retired else rulebook.CAUTIONING,
        text=f"{fact.actor}: {fact.text}" if is_named else fact.text,
        cases=fact.count,
        confidence=fact.confidence,
        evidence=[event.seq for event in events],
        last_ts=last.ts,
        repo=last.repo,
        repo_key=int(view.snapshot.repositories(view.rows_of([last.seq]))[0]),
    )
