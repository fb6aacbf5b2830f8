"""The rules that never deny: a user's instructions, the calls that they declined, and an agent's own rules."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from deltacore_cli.core import regex
from deltacore_cli.core.repositories import Repository
from deltacore_cli.core.view import View
from deltacore_cli.rules import conflicts, declines, instructions, matching, rulebook, user_turns
from deltacore_cli.rules.deeds import Call
from deltacore_cli.rules.instructions import Instruction
from deltacore_cli.rules.rulebook import Moment
from deltacore_cli.rules.speech import vocabulary
from deltacore_cli.rules.speech.vocabulary import Terms
from store_format import arrays
from store_format.arrays import Array
from store_format.events import Event
from store_format.hashing import key
from store_format.knowledge import Rule

_LISTED_DECLINES = 2000
_READ = 2000  # characters of a turn
_SENTENCES = regex.lazy(r"[.!?;]\s|\n|,? but ")
_NO_REQUEST = regex.lazy(
    r"(?i)\b(?:no|not|never|dont|stop|without|instead|avoid|why|did|before|unless|only)\b|n['’]t\b"
)
_ASSENT = regex.lazy(r"\W*(?:y|yes|yeah|yep|ok|okay|sure|go ahead|do it|please do|sounds good|lgtm)\b", re.IGNORECASE)


def against(view: View, event: Event, history: Sequence[Event], repository: Repository | None) -> list[Rule]:
    """Those that a call goes against, the one to cite first. Only the words of the user for whom it is made count."""
    rules = [rule for rule in rulebook.adopted(view) if _binds(rule, view, event, history)]
    rows = user_turns.rows(view, repository)
    if not len(rows := rows[arrays.among(view.columns.user[rows], np.array([0, key(view.scope.user)], np.uint64))]):
        return rules
    call = Call(event, history)
    told = [instruction.as_rule() for instruction in _instructions(view, rows, call, history, repository)]
    return [*told, *_declines(view, rows, call, history), *rules]


def reason(rule: Rule) -> str:
    if rule.origin == instructions.ORIGIN:
        return f'the user said{f" {rule.cases} times" * (rule.cases > 1)}: "{rule.text}"'
    if rule.origin == rulebook.BY_AGENT:
        return f"the agent's own rule: {rule.text}" + (f"; do '{rule.after}' first" if rule.after else "")
    return rule.text


def ever_given(view: View, exhaustive: bool) -> list[Rule]:
    """All of them, with stated preferences, whether or not they still hold."""
    from deltacore_cli.rules import preferences  # a check has no use for them

    told = [instruction.as_rule() for instruction in instructions.ever_given(view, exhaustive=exhaustive)]
    refused = user_turns.declined(view)[None if exhaustive else -_LISTED_DECLINES :]
    declined = [declines.with_status(view, decline) for decline in declines.among(view, refused)]
    return [*told, *declined, *preferences.beside(view, told), *rulebook.adopted(view)]


def _binds(rule: Rule, view: View, event: Event, history: Sequence[Event]) -> bool:
    is_own = rule.agent in (None, view.scope.agent or rulebook.UNNAMED_AGENT) and rule.user in (None, view.scope.user)
    in_force = rule.status in rulebook.IN_FORCE and rule.type != rulebook.PREFER
    return is_own and in_force and matching.applies(rule, matching.Wording(event), history)


def _instructions(
    view: View, rows: Array, call: Call, history: Sequence[Event], repository: Repository | None
) -> list[Instruction]:
    def opposing(terms: set[str], doubted: Sequence[Instruction] = ()) -> list[Instruction]:
        near = instructions.about(view, rows, terms, repository, doubted)
        requests = (_requests(history, Moment(instruction.ts, instruction.seqs[0])) for instruction in near)
        return [
            instruction
            for instruction, requested in zip(near, requests, strict=True)
            if conflicts.stands_against(instruction, near, call, history, requested)
        ]

    terms = vocabulary.spellings(call.cues)
    if not (suspects := opposing(terms)):
        return []
    # What has replaced them need not share a term with the call.
    related = (vocabulary.spellings(vocabulary.topic(suspect.text)) for suspect in suspects)
    return opposing(terms.union(*related), suspects)


def _declines(view: View, rows: Array, call: Call, history: Sequence[Event]) -> Iterator[Rule]:
    calls = rows[view.columns.action[rows] != 0]
    for decline in declines.among(view, user_turns.sharing(view, calls, declines.cues(call), user_turns.THOROUGH)):
        if not decline.objection.covers(call):
            continue
        if not any(decline.objection.act <= request for request in _requests(history, decline.moment)):
            rule = declines.with_status(view, decline)
            if rule.status in rulebook.IN_FORCE:
                yield rule


def _requests(history: Sequence[Event], since: Moment) -> list[Terms]:
    """What the user's last turn asks for or agrees to, by sentence, if that came after a moment."""
    position = next((number for number in reversed(range(len(history))) if user_turns.is_turn(history[number])), None)
    if position is None or ((turn := history[position]).seq and (turn.ts, turn.seq) <= since):
        return []
    text = (turn.raw_text or "")[:_READ]
    if _ASSENT.match(text) and position and not history[position - 1].action:
        text += "\n" + (history[position - 1].raw_text or "").strip().rpartition("\n\n")[2][-_READ:]
    return [vocabulary.terms_of(part) for part in _SENTENCES.split(text) if not _NO_REQUEST.search(part)]
