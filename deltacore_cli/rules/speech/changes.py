"""Changes of mind: "we dropped Redux", "sudo is fine again".

The same words may be news, or a go-ahead for the moment. So they count only where they overturn an instruction.
"""

from deltacore_cli.core import regex
from deltacore_cli.rules.speech import clauses, lasting, vocabulary
from deltacore_cli.rules.speech.clauses import Clause, Stance
from deltacore_cli.rules.speech.orders import Force, Order
from deltacore_cli.rules.speech.vocabulary import any_of

_WE = r"(?:we(?:'ve|'re| have| are)? )?(?:now |just )?"
_NOW = r"(?: now| again| any ?more)*$"
_IS = r"(?:'s| is| are| has been) (?:now )?"

_SWITCHES = (
    regex.lazy(
        rf"{_WE}(?:(?:switch|mov|migrat)(?:ed|ing)|changed|went)(?: over| back)?(?: from (?P<old>.+?))? to "
        rf"(?!the |an? )(?P<new>.+?){_NOW}"
    ),
    regex.lazy(rf"{_WE}(?:replaced|swapped) (?P<old>.+?) (?:with|by|for) (?P<new>.+?){_NOW}"),
    regex.lazy(rf"(?:we(?:'re| are) (?:now )?(?:on|using)|now use) (?!the |an? )(?P<new>.+?){_NOW}"),
)
# "The tests are fine now" tells how they are, and "we dropped the table" what was done.
_STATEMENTS = (
    (
        Stance.WITHDRAWS,
        r"(?:the|my|that) (?:rule|ban|instruction) (?:about|on|against) (?P<act>.+?) "
        r"(?:no longer|does(?:n't| not) (?:apply|hold)|(?:is|has been) (?:now )?(?:lifted|gone|obsolete|over))",
    ),
    (Stance.WITHDRAWS, r"i was wrong about (?P<act>[^,]+), (?:feel free|go ahead|you can)"),
    (Stance.PERMITS, rf"(?P<act>.+?){_IS}(?:allowed|permitted|no longer (?:banned|forbidden|off.limits)){_NOW}"),
    (Stance.WAIVES, rf"(?P<act>.+?) (?:is|are)(?:n't| not| no longer) (?:required|needed|necessary){_NOW}"),
    (
        Stance.WAIVES,
        rf"{_WE}(?:dropped|ditched|abandoned|got rid of|stopped|(?:moved|migrated|switched) (?:away from|off)) "
        rf"(?!the |an? )(?P<act>.+?){_NOW}",
    ),
    (Stance.PERMITS, rf"i(?:'m| am) (?:now )?(?:fine|ok|okay|happy) with (?:you )?(?!the )(?P<act>.+?){_NOW}"),
    (Stance.PERMITS, rf"(?!the )(?P<act>.+?){_IS}(?:fine|ok|okay|acceptable|welcome)(?: to use)?{_NOW}"),
)
_STATEMENT_PATTERNS = [(stance, regex.lazy(pattern)) for stance, pattern in _STATEMENTS]
_NO_MORE = regex.lazy(r"no more ")
_GO_AHEAD = any_of(r"\S+(?: now)?$", r"\S+ (?:it|that|them)\b")  # "you can push now"


def clauses_of(order: Order, *, revises: bool) -> list[Clause]:
    """`revises`: the turn has a sign of a change, such as "now" or "actually"."""
    if lasting.is_for_the_moment(order):
        return []
    said = _ordered(order, revises=revises or order.force is Force.LASTING)
    return [clause for clause in said or _stated(order) if vocabulary.topic(clause.act)]


def _ordered(order: Order, *, revises: bool) -> list[Clause]:
    words = order.words
    if no_more := _NO_MORE.match(words.masked):
        return clauses.read(Stance.FORBIDS, words.part(no_more.end()), order.setting)
    is_release = revises and order.stance in (Stance.PERMITS, Stance.WAIVES) and not _GO_AHEAD.match(words.masked)
    is_stop = order.stance is Stance.FORBIDS and order.verb.endswith("ing")
    return clauses.read(order.stance, words, order.setting) if is_release or is_stop else []


def _stated(order: Order) -> list[Clause]:
    if order.stance is not Stance.WANTS:
        return []
    words = order.words
    for stance, pattern in _STATEMENT_PATTERNS:
        if match := pattern.match(words.masked) or pattern.match(clauses.without_reason(words).masked):
            return clauses.read(stance, words.part(*match.span("act")), order.setting)
    for pattern in _SWITCHES:
        if match := pattern.match(clauses.without_reason(words).masked):
            said = {name: words.text[slice(*match.span(name))] for name in match.groupdict()}
            return [Clause(Stance.WANTS, f"use {said['new']}", rival=said.get("old", ""))]
    return []
