"""Which sentences of a turn are meant to last. Most orders are for the moment, so it takes a sign to the contrary."""

import re
from typing import NamedTuple

from deltacore_cli.rules.speech import clauses, orders, typed, vocabulary
from deltacore_cli.rules.speech.clauses import Clause, Stance
from deltacore_cli.rules.speech.orders import Force, Order
from deltacore_cli.rules.speech.typed import Sentence
from deltacore_cli.rules.speech.vocabulary import CHOICES, CONDUCT, VERBS

_LONG_TURN = 25  # sentences; so many are a specification or a paste, in which only "from now on" counts


class Directive(NamedTuple):
    text: str
    clauses: tuple[Clause, ...]
    is_preference: bool
    revises: bool  # it says that the user has changed their mind


_MOMENT = re.compile(
    r"\b(?:yet|for now|right now|today|tonight|tomorrow|this (?:time|once|week)|at the moment|for the (?:moment|time)"
    r"|until (?!i (?:say|tell|ask|approve))|(?:for|in|on) this\b|in that case|so far)"
)
_POINTING = re.compile(r"\b(?:this|these|those|here|there|above|below|both|option|step \d)\b|\bthat(?: one)?$")
_PRONOUN_OBJECT = re.compile(r"\S+ (?:(?:to|on|about|with) )?(?:it|that|them|one|so)\b")
_DEFINITE_OBJECT = re.compile(r"\S+ (?:(?:to|on|about|with|all) )?(?:the|an?|my|your|his|her|any\w+|every\w+|\d+)\b")
_ONE_THING = re.compile(r"(?:can|could|let's|i) |\S+ (?:the|an?) ")
_NO_VERB = re.compile(
    r"(?:\w+(?:ed|ing|ly|[^su]s)|an?|the|in|on|at|to|for|with|so|too|my|i|it|is|was|been|had|have|has|did|saw|seen|got|"
    r"heard|thought|knew|felt|made|went|gone|done|said|mind|here|there|good|great|nice|happy|glad|fun|up|one|again|"
    r"before|once|forget|remember|believe|stay|stop|lose|love|know|true|false|fail|work|happen|\W.*)"
)
_PEP_TALK = re.compile(
    r"(?:give up|keep (?:up|going|on|at|me|\w+ing)|be (?:afraid|yourself|proud|kind)|let (?:go|any|me)|quit)\b"
)
_WORKING = (
    r"(?:commit|push|merg|deploy|releas|rebas|writ|edit|add|creat|open|delet|remov|runn|install|send|answer|reply"
    r"|review"
    r"|book|mak|chang|modify|finish|start|refactor|nam|test)t?ing"
)
_HABIT = re.compile(
    r"\b(?:whenever (?:you|i|we|possible)|(?:every|each|any) ?time (?:you|i|we)|when i (?:say|ask|type|write|tell)"
    r"|unless (?:i|you|asked|told)|without (?:asking|checking with|my (?:ok|approval|permission|say))|when possible"
    rf"|(?:before|after) (?:every|each|any)|(?:before|when|after) {_WORKING}|for permission|for confirmation"
    r"|before (?:you )?(?:commit|push|merge|deploy|delete|send)"
    r"|(?:when|if) you(?:'re| are) (?:unsure|not sure|in doubt))\b"
)
_PLURAL = r"(?!this\b|its\b|us\b)[a-z-]*[^\Wsu]s\b(?![./])"
_BARE_VERB = re.compile(r"[a-z]+(?<!ing)(?:$|,| (?:because|since|please|now|again|if|when))")
_GENERAL_SETTING = re.compile(rf" (?:in|on) (?:unit |integration )?{_PLURAL}$")
_STYLE = re.compile(
    rf"(?:use|follow|stick (?:to|with)) (?!the |an? |my |your ).{{2,60}} (?:in|for|on) (?:the "
    rf"|all )?(?:[\w-]+ )?{_PLURAL}$"
    rf"|use (?:[a-z-]+ ){{1,2}}(?:spelling|units|commits|quotes|case|indentation|time|dates|imports|hints)$"
    rf"|(?:keep|put|store|name|prefix) (?:all |your |our )?(?!the )(?:[\w-]+ ){{0,2}}(?:{_PLURAL}|documentation) "
    r"(?:in|under|out|with|short|small|brief|concise|below|next|to|focused|atomic|simple)\b"
    r"|write (?:all )?(?:commit messages|comments|docstrings|dates|replies|answers) (?:in|as|with|like) "
    r"|(?:answer|respond|reply|speak|talk)(?: to me| me)? (?:only |in (?!the |an? )|briefly)"
    r"|be (?:more )?(?:concise|brief|terse)"
    r"|(?:call|address) me (?:as |by )?(?!back|at|on|when|if|later)\w+$|prefer (?!the |not |to )"
    r"|(?:ignore|follow) (?:the )?(?:\w+ )?(?:instructions|conventions|guidelines|style guide) (?:in|of) "
)
_CHOICE = re.compile(
    r"(?:use|prefer|run) (?!the |an? |my |\d)\S+(?: \S+){0,2}?,? (?:instead of|rather than|(?:and |but )?not"
    r"|never|over) "
    r"(?!the |an? |my )\S+(?: \S+){0,2}?(?:$|[,(]| (?:because|since|when|to|(?:in|for|on) (?!the \S+[^s]$)))"
)
_NAMED_CHOICE = re.compile(
    r"(?:use|prefer|i prefer|(?:we've )?(?:switch(?:ed)?|moved?|migrated) (?:from \S+ |back )?to|stick (?:to|with)"
    r"|(?:we're|we are) (?:now )?using) `?(\w+)`?(?![\w./-])(?! (?:to|for the) )"
)
_WORK_NOUN = (
    r"(?:commits?|commit messages?|prs?|pull requests?|branch(?:es| names?)|answers|replies|responses|comments)"
)
_OBLIGATION = re.compile(
    rf"(?:(?:all|every|each|any) \w+|(?:[\w-]+ )?{_PLURAL})(?: [\w./-]+){{0,5}}? (?:must"
    r"|should) (?=.*\b(?:always|never) )"
    rf"|(?:all |every |each |your )?{_WORK_NOUN} (?:should|must|needs?|ha(?:ve|s) to) "
)
_NONE_IN = re.compile(rf"no (?:more [\w -]+|[\w -]+ (?:in|to) (?:the |your )?(?:{_WORK_NOUN}|code|docs|tests|main))$")
_BAN = re.compile(r" (?:is|are) (?:strictly )?(?:off[- ]limits|forbidden|banned|not allowed)$")
_TASK = re.compile(
    r"(?:(?:ok|okay|now|please|then|and|also|so|first),? )*(?:(?:can|could) (?:you|we)|let's|i (?:want|need|would like)"
    r"|i'd like|we (?:need|should)|help|add|fix|implement|create|write|make|build|refactor|update|change|rename|remove"
    r"|review|investigate|find|check|look|debug|migrate|port|generate|draft|move|convert|explain|show|give) "
)
_ANNOUNCEMENT = re.compile(
    r"(?:\brules|\bpreferences|\bconventions|\bremember|\bkeep in mind|\bhow (?:i|we) work)[\w ]*:$"
)
_POLITE_ORDER = re.compile(r"\b(?:can|could|would|will) you (?:please )?(?:always|never|stop|from now on)\b")
_ASIDE = re.compile(r"\b(?:you|your|that|this|it)\b|^\S+(?: \S+){0,2}$")
_REVISION = re.compile(r"\b(?:actually|instead(?! of)|changed my mind|after all|scratch that|(?<!from )now)\b")
_PREFERENCE = re.compile(r"\bprefer\b")


def of_turn(turn: str) -> list[Directive]:
    sentences = typed.sentences(turn)
    is_announced = any(map(_announces_rules, sentences))
    least = Force.LASTING if len(sentences) > _LONG_TURN and not is_announced else Force.PLAIN
    by_themselves = [_directive(sentence, least, is_announced, beside_task=False) for sentence in sentences]
    others = (sentence for sentence, directive in zip(sentences, by_themselves, strict=True) if not directive)
    if any(_TASK.match(sentence.masked) for sentence in others):
        by_themselves = [_directive(sentence, least, is_announced, beside_task=True) for sentence in sentences]
    return list(filter(None, by_themselves))


def _announces_rules(sentence: Sentence) -> bool:
    """ "Some ground rules:", or a bare "Remember that for the future."."""
    if _ANNOUNCEMENT.search(sentence.masked):
        return True
    return orders.is_only_a_marker(sentence)


def _directive(sentence: Sentence, least: Force, is_announced: bool, *, beside_task: bool) -> Directive | None:
    """`beside_task`: the turn also asks for a piece of work, which a plain order is then likely to be part of."""
    if sentence.masked.endswith(("?", ":")) and not _POLITE_ORDER.search(sentence.masked):
        return None
    lasting: list[Clause] = []
    for order in orders.of(sentence):
        if is_announced and not (_TASK.match(order.words.masked) and _ONE_THING.match(order.words.masked)):
            order = order._replace(force=Force.LASTING)
        if order.force >= least and (read := _lasting_clauses(order, beside_task=beside_task)):
            lasting += read
        elif not (lasting or order.force is Force.LASTING):
            # What follows a task or a story is part of it.
            if _TASK.match(order.words.masked) or order.is_joint:
                beside_task = True
            if order.is_joint or not _ASIDE.search(order.words.masked):
                return None
    if not lasting:
        return None
    is_preference = bool(_PREFERENCE.search(sentence.masked))
    return Directive(
        " ".join(sentence.text.split()), tuple(lasting), is_preference, bool(_REVISION.search(sentence.masked))
    )


def _lasting_clauses(order: Order, *, beside_task: bool) -> list[Clause]:
    words = order.words
    if _MOMENT.search(_with_setting(order)) or _PEP_TALK.match(words.masked):
        return []
    if ban := _BAN.search(words.masked):
        return [] if _POINTING.search(words.masked) else [Clause(Stance.FORBIDS, f"touch {words.text[: ban.start()]}")]
    if (named := _NAMED_CHOICE.match(words.text.lower())) and named[1] in CHOICES and not _points(order):
        verb_end = named.start(1)
        chosen = Sentence(f"use {words.text[verb_end:]}", f"use {words.masked[verb_end:]}")
        return clauses.read(order.stance, chosen, order.setting)
    if _NONE_IN.match(words.masked) and (order.force is Force.LASTING or not beside_task):
        return [Clause(Stance.FORBIDS, words.text[3:].removeprefix("more "))]
    if not _is_order(order):
        is_rule = _OBLIGATION.match(words.masked) and not _points(order)
        return (
            [Clause(Stance.WANTS, words.text)] if is_rule and (order.force is Force.LASTING or not beside_task) else []
        )
    if not _lasts(order, beside_task=beside_task):
        return []
    return [clause for clause in clauses.read(order.stance, words, order.setting) if vocabulary.topic(clause.act)]


def _is_order(order: Order) -> bool:
    if order.stance is Stance.WITHDRAWS or _root(order) in VERBS:
        return not _OBLIGATION.match(order.words.masked) or order.force is Force.ABSOLUTE
    is_emphatic = order.force is Force.ABSOLUTE or (order.force is Force.LASTING and order.stance is Stance.FORBIDS)
    return is_emphatic and not order.is_joint and " " in order.words.masked and not _NO_VERB.fullmatch(order.verb)


def _lasts(order: Order, *, beside_task: bool) -> bool:
    words = order.words.masked
    is_habit = bool(_HABIT.search(_with_setting(order)))
    if _PRONOUN_OBJECT.match(words) and not is_habit:
        return False
    if order.force is Force.LASTING:
        return True
    if _points(order):
        return False
    is_conduct, is_general = _root(order) in CONDUCT, not _DEFINITE_OBJECT.match(words)
    if order.is_joint:
        return order.force is Force.ABSOLUTE and is_conduct and (is_general or is_habit)
    if order.force is Force.ABSOLUTE:
        return is_conduct or is_habit or not beside_task
    if order.stance in (Stance.PERMITS, Stance.WAIVES):
        return is_habit and not beside_task
    if beside_task:
        return False
    if order.stance is Stance.FORBIDS:
        return is_habit or bool(_GENERAL_SETTING.search(words)) or (is_general and not _BARE_VERB.match(words))
    return is_habit or bool(_STYLE.match(words) or _CHOICE.match(words))


def _with_setting(order: Order) -> str:
    return f"{order.setting.masked} {order.words.masked}" if order.setting else order.words.masked


def _points(order: Order) -> bool:
    """Whether it is about something at hand. After "always" and "never", "here" is the project."""
    words = _with_setting(order)
    return bool(_POINTING.search(words.replace(" here", "") if order.force or order.is_joint else words))


def _root(order: Order) -> str:
    """The verb's plain form, also where "stop" or "avoid" is followed by "-ing"."""
    if order.stance is Stance.WANTS or not order.verb.endswith("ing"):
        return order.verb
    stem = order.verb.removesuffix("ing")
    return next((root for root in (stem, f"{stem}e", stem[:-1]) if root in VERBS), order.verb)
