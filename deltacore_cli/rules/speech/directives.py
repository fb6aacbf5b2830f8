"""The sentences of a turn that are meant to last. The rest of the turn bears on that."""

from typing import NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.rules.speech import changes, lasting, orders, typed
from deltacore_cli.rules.speech.clauses import Clause
from deltacore_cli.rules.speech.orders import Force
from deltacore_cli.rules.speech.typed import Sentence

_LONG_TURN = 25  # sentences; so many are a specification or a paste, in which only "from now on" counts

_TASK = regex.lazy(
    r"(?:(?:ok|okay|now|please|then|and|also|so|first),? )*+(?:(?:can|could) (?:you|we)|let's|i (?:want|need)"
    r"|i(?:'d| would) like|we (?:need|should)|help|add|fix|implement|create|write|make|build|refactor|update|change"
    r"|rename|remove|review"
    r"|investigate|find|check|look|debug|migrate|port|generate|draft|move|convert|explain|show|give|tell me) "
)
_ONE_THING = regex.lazy(r"(?:can|could|let's|i) |\S+ (?:the|an?|me) ")
_ANNOUNCEMENT = regex.lazy(r"\b(?:rules|preferences|conventions|remember|keep in mind|how (?:i|we) work)[\w ]{0,40}:$")
_POLITE_ORDER = regex.lazy(
    r"\b(?:can|could|would|will) you (?:please )?(?:make sure \w+ )?(?:always|never|stop|from now)"
)
_ASIDE = regex.lazy(r"\b(?:you|your|that|this|it|record)\b|^\S+(?: \S+){0,2}$")
_REVISION = regex.lazy(rf"\b(?:{orders.CHANGE_OF_MIND}|instead(?! of)|after all|(?<!from )now)\b")
_OF_THE_OTHERS = regex.lazy(r":$|\b(?:this|that|these|same) (?:\w+ )?(?:go(?:es)?|appl(?:y|ies)|holds?|is) ")


class Directive(NamedTuple):
    text: str
    clauses: tuple[Clause, ...]
    is_preference: bool
    revises: bool  # it says that the user has changed their mind
    is_tentative: bool  # it counts only if it overturns an instruction
    holds_everywhere: bool  # "in all my projects"


class _Turn(NamedTuple):
    announces_rules: bool  # "Some ground rules:", or "Remember that for the future"
    is_long: bool
    revises: bool
    holds_everywhere: bool  # "That goes for all my projects"
    has_task: bool = False  # of which a plain order is likely to be a part


def of_turn(text: str) -> list[Directive]:
    sentences = typed.sentences(text)
    is_announced = any(_ANNOUNCEMENT.search(said.masked) or orders.is_only_a_marker(said) for said in sentences)
    everywhere = any(orders.EVERYWHERE.search(said.masked) and _OF_THE_OTHERS.search(said.masked) for said in sentences)
    turn = _Turn(
        is_announced,
        is_long=len(sentences) > _LONG_TURN,
        revises=any(_REVISION.search(said.masked) for said in sentences),
        holds_everywhere=everywhere,
    )
    directives = {sentence: _directive(sentence, turn) for sentence in sentences}
    kept = [sentence for sentence, directive in directives.items() if directive]
    if any(_TASK.match(sentence.masked) for sentence, directive in directives.items() if not directive):
        directives = {sentence: _directive(sentence, turn._replace(has_task=True)) for sentence in kept}
    return list(filter(None, directives.values()))


def _directive(sentence: Sentence, turn: _Turn) -> Directive | None:
    if sentence.masked.endswith(("?", ":")) and not _POLITE_ORDER.search(sentence.masked):
        return None
    clauses: list[Clause] = []
    changed: list[Clause] = []
    for order in orders.of(sentence):
        words = order.words.masked
        is_task = bool(_TASK.match(words))
        if turn.announces_rules and not (is_task and _ONE_THING.match(words)):
            order = order._replace(force=Force.LASTING)
        if turn.is_long and order.force < Force.LASTING:
            return None
        lasts = lasting.clauses_of(order, beside_task=turn.has_task)
        clauses += lasts
        changed += [] if lasts else changes.clauses_of(order, revises=turn.revises)
        if not (clauses or changed) and order.force < Force.LASTING:
            if order.is_joint or not _ASIDE.search(words):
                return None  # what follows a story is part of it
            turn = turn._replace(has_task=turn.has_task or is_task)
    if not (clauses or changed):
        return None
    return Directive(
        text=" ".join(sentence.text.split()),
        clauses=tuple(clauses + changed),
        is_preference="prefer" in sentence.masked,
        revises=bool(_REVISION.search(sentence.masked)),
        is_tentative=not clauses,
        holds_everywhere=turn.holds_everywhere or bool(orders.EVERYWHERE.search(sentence.masked)),
    )
