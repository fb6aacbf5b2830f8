"""What one order asks for: "never push without running the tests" wants the tests run before a push."""

import re
from enum import Enum
from typing import NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.rules import prohibitions
from deltacore_cli.rules.speech.typed import Sentence


class Stance(Enum):
    FORBIDS = "forbids"
    WANTS = "wants"
    PERMITS = "permits"
    WAIVES = "waives"  # "there is no need to"
    WITHDRAWS = "withdraws"  # "forget what I said about"


class Clause(NamedTuple):
    stance: Stance
    act: str
    rival: str = ""  # what the act is to take the place of
    before: str = ""  # the act that it must precede
    condition: str = ""  # when it holds, which no check can judge
    awaits_consent: bool = False  # "not without asking", which a go-ahead meets and does not end


_REASON = regex.lazy(
    r",? (?:because|since|otherwise|or else|so that|even|no matter|under any|for any reason|at all|to (?:avoid|keep))\b"
    r"|,? (?:as|so) (?:it|they|i|we|you|that)\b|, (?:it|they|this|that|we|i|you|there|which|ever|just|without)\b"
    r"| \(|,? (?:please|ok|okay|thanks)$| (?:ever )?again$| any ?more$| instead$| first$| here$"
)
# After a comma, what is neither more of the order nor the rest of a list: "never force-push, Sam shares the branch".
_AFTERTHOUGHT = regex.lazy(
    r", (?!(?:not|never|and|or|but|then|instead|rather|unless|until|before|after|if|when\w*|except) )"
    r"(?=[^,]*\b(?:is|are|was|has|have|will|would|can)\b|(?!.* (?:or|and) )[^,\s]+ [^,\s]+ )"
)
_RIVAL = regex.lazy(r",? (?:instead of|rather than|in place of|(?:and |but )?not|over(?! \d)) |, (?:and |but )?never ")
_PRECONDITION = regex.lazy(r",? (?:without|unless|until|before|prior to) ")
_CONDITION = regex.lazy(r",? (?:if|when|whenever|while|after|during|except|every time|each time) ")
_CONSENT = regex.lazy(
    r"(?:first )?(?:ask|check(?:ing)? (?:in )?with|confirm|wait for|get(?:ting)? (?:my|approval|permission)"
    r"|tell(?:ing)? me"
    r"|my |(?:explicit )?(?:permission|approval|confirmation)|(?:being |explicitly )*(?:asked|told)|i\b"
    r"|you(?:'re| are) )"
)
_LEADING_ORDER = regex.lazy(r"(?:before|prior to) ")
_LEADING_OCCASION = regex.lazy(r"when(?:ever)? (?=\w+ing |you )")
_INSTEAD = "instead of "
_BOTH = regex.lazy(r",? and (?:then )?|, ")


def read(stance: Stance, order: Sentence, setting: Sentence | None) -> list[Clause]:
    """`order` begins with its verb. `setting` is what came before it, such as "before you commit"."""
    order, condition = _cut(without_reason(order), _CONDITION)
    order, precondition = _cut(order, _PRECONDITION)
    if setting and (leading := _LEADING_ORDER.match(setting.masked)):
        precondition = setting.part(leading.end())
    elif setting and _CONSENT.match(order.masked) and (occasion := _LEADING_OCCASION.match(setting.masked)):
        precondition = setting.part(occasion.end())
    elif setting and setting.masked.startswith(_INSTEAD):
        return [Clause(stance, order.text, rival=setting.text[len(_INSTEAD) :])]
    elif setting:
        condition = setting
    clauses = _ordered(stance, order, precondition) if precondition else _plain(stance, order)
    return [clause._replace(condition=condition.text) if condition else clause for clause in clauses]


def without_reason(order: Sentence) -> Sentence:
    return _cut(_cut(order, _REASON)[0], _AFTERTHOUGHT)[0]


def _plain(stance: Stance, order: Sentence) -> list[Clause]:
    if stance is Stance.WANTS:
        wanted, rival = _cut(order, _RIVAL)
        return [Clause(stance, wanted.text, rival.text if rival else "")]
    return [Clause(stance, act) for act in prohibitions.listed_acts(order.text)]


def _ordered(stance: Stance, order: Sentence, other: Sentence) -> list[Clause]:
    """An order that is tied to another act, or to the user's consent."""
    if _CONSENT.match(order.masked):  # "ask before you push", or "do not ask before you push"
        return _by_consent(Stance.FORBIDS if stance is Stance.WANTS else Stance.PERMITS, other)
    if _CONSENT.match(other.masked):
        return _by_consent(Stance.PERMITS if stance is Stance.WANTS else stance, order)
    if other.masked[:1].isdigit():  # a time of day
        return [Clause(stance, order.text, condition=other.text)]
    if stance is Stance.WANTS:
        return _steps(order, before=other)
    if stance is Stance.FORBIDS:
        return _steps(other, before=order)
    return [Clause(stance, order.text, before=other.text)]


def _by_consent(stance: Stance, act: Sentence) -> list[Clause]:
    return [clause._replace(awaits_consent=stance is Stance.FORBIDS) for clause in _plain(stance, act)]


def _steps(steps: Sentence, before: Sentence) -> list[Clause]:
    return [
        Clause(Stance.WANTS, step, before=act)
        for step in _BOTH.split(steps.text)
        for act in prohibitions.listed_acts(before.text)
    ]


def _cut(words: Sentence, separator: re.Pattern[str]) -> tuple[Sentence, Sentence | None]:
    match = separator.search(words.masked)
    return (words.part(0, match.start()), words.part(match.end())) if match else (words, None)
