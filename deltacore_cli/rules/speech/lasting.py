"""Whether one order is meant to last. Most are for the moment, so it takes a sign to the contrary."""

from deltacore_cli.core import regex
from deltacore_cli.rules.speech import clauses, vocabulary
from deltacore_cli.rules.speech.clauses import Clause, Stance
from deltacore_cli.rules.speech.orders import Force, Order
from deltacore_cli.rules.speech.typed import Sentence
from deltacore_cli.rules.speech.vocabulary import BEHAVIOUR, CHOICES, CONDUCT, VERBS, any_of

_PLURAL = r"(?!this\b|its\b|us\b)[a-z-]*[^\Wsu]s\b(?![./])"
_NAME = r"(?!the |an? |my |your |\d|\w+'s )"  # what follows is no one thing at hand
_WORK = r"(?:commits?|commit messages?|prs?|pull requests?|branch(?:es| names?)|answers|replies|responses|new code)"
_WORKING = (
    r"(?:commit|push|merg|deploy|releas|rebas|writ|edit|add|creat|open|delet|remov|runn|install|send|answer|reply"
    r"|review|book|mak|chang|modify|finish|start|refactor|nam|test)t?ing"
)

# Signs that it is for the moment.
_MOMENT = any_of(
    r"\b(?:yet|for now|right now|today|tonight|tomorrow|at the moment|for the (?:moment|time)|so far|in that case)\b",
    r"\b(?:this (?:time|once|week)|(?:for|in|on) this|until(?! i (?:say|tell|ask|approve)))\b",
)
_POINTING = regex.lazy(r"\b(?:this|these|those|here|there|both|option|step \d)\b|\b(?:that(?: one)?|above|below)$|#\d")
# Things that are picked out of the work at hand: "the ones that are fixed", "the file I just opened".
_PICKED = any_of(
    r"\bthe (?:ones?|rest|remaining|(?:first|second|third|other|same) (?:one|approach|way))\b",
    r"\bthe (?:\S+ ){1,2}(?:that )?(?:(?:i|we|you) just|(?:we|you)'re \w+ing)\b",
    r"^(?:for|in|on) (?:that|(?:each|all) of the|the (?:\d+|two|three|four|five|new|other|failing|broken))\b",
    r"^(?:while|during) (?:\S+ ){0,2}the ",
)
_ONE_PLACE = regex.lazy(
    r" (?:in|on|for) the (?!future|user|\S+ \S+\.md$|terminal|shell|main|master|production)(?:\S+ ){0,2}\S*[^s ]$"
)
_OTHERWISE = regex.lazy(r", (?:just|i'll|i will|i want|i just|let me|this is)\b")  # "don't run the tests, I'll do it"
_PRONOUN_OBJECT = regex.lazy(r"\S+ (?:(?:to|on|about|with) )?(?:it|that|them|one|so)\b")
_DEFINITE_OBJECT = regex.lazy(
    r"\S+ (?:(?:to|on|about|with|all) )?(?:the|an?|my|your(?! \w+s\b)|his|her|any\w+|every\w+|\d+)\b"
)
_CASE = regex.lazy(r"(?:if|when) (?!i |you|we |\w+ing )")  # "if the file is missing"

# Signs that it is no order.
_NO_VERB = any_of(
    r"\w+(?:ed|ing|ly|[^su]s)|\W.*|an?|the|in|on|at|to|for|with|so|too|my|i|it|is|was|been|had|have|has|did",
    r"saw|seen|got|heard|thought|knew|felt|made|went|gone|done|said|here|there|up|one|again|before|once",
    r"good|great|nice|happy|glad|fun|true|false|mind|forget|remember|believe|stay|stop|lose|love|know|fail|happen",
)
_PEP_TALK = any_of(
    r"give up|quit|keep (?:up|going|on|at|me|\w+ing)\b|be (?:afraid|yourself|proud|kind)|let (?:go|any|me)",
    r".* (?:on|about|of|to|in|for) yourself",
)
_STORY = any_of(
    r"(?:i(?!'d like| want| would like| expect)|my|it|this|that|with|was|is|we(?:'re| are))\b",
    r".* (?:will|might|could) ",
)

# Signs that it lasts.
_HABIT = any_of(
    r"\b(?:whenever|(?:every|each|any) ?time) (?:you|i|we|possible)\b|\bevery time$",
    r"\b(?:before|after) (?:every|each|any)\b",
    rf"\b(?:before|when|after) {_WORKING}|\bbefore (?:you )?(?:commit|push|merge|deploy|delete|send|edit)\b",
    r"\bwhen i (?:say|ask|type|write|tell)\b|\bunless (?:i|you|asked|told)\b|\bfor (?:permission|confirmation)\b",
    r"\b(?:when|if) (?:possible|(?:you're |you are )?(?:unsure|not sure|in doubt))\b",
)
_UNASKED = regex.lazy(r"\bwithout (?:asking|checking with|my (?:ok|approval|permission|say))\b")
_IN_ALL_WORK = regex.lazy(rf" (?:in|to|on) {_WORK}$")
_GENERAL_SETTING = regex.lazy(rf" (?:in|on) (?:unit |integration )?{_PLURAL}$")
_GENERAL_OBJECT = regex.lazy(rf"\S+ (?:\S+ ){{0,2}}?(?:{_PLURAL}|\S*[/.`A-Z-]|sudo)")
_STYLE = any_of(
    rf"(?:use|follow|stick (?:to|with)) {_NAME}.{{2,60}} (?:in|for|on) (?:the |all )?(?:[\w-]+ )?{_PLURAL}$",
    r"use (?:[a-z-]+ ){1,2}(?:spelling|units|commits|quotes|case|indentation|time|dates|imports|hints|paths)$",
    rf"(?:keep|put|store|name|prefix) (?:all |your |our )?(?!the |changes)"
    rf"(?:[\w-]+ ){{0,2}}(?:{_PLURAL}|documentation) "
    r"(?:in|under|out|with|short|small|brief|concise|below|next|to|focused|atomic|simple)\b",
    r"write (?:all )?(?:commit messages|comments|docstrings|dates|replies|answers) (?:in|as|with|like) ",
    r"(?:answer|respond|reply|speak|talk)(?: to me| me)? (?:only |in (?!the |an? |one )|briefly)",
    r"be (?:more )?(?:concise|brief|terse)",
    r"(?:call|address) me (?:as |by )?(?!back|at\b|on\b|when|if\b|later|now|please)\w+$",
    r"(?:prefer|default to) (?!the |not |to )",
    r"(?:ignore|follow) (?:the )?(?:\w+ )?(?:instructions|conventions|guidelines|style guide) (?:in|of) ",
    rf"(?:use|run) {_NAME}\S+(?: \S+){{0,4}}?,? (?:instead of|rather than|(?:and |but )?not|never) "
    rf"{_NAME}\S+(?: \S+){{0,3}}$",
)
_NAMED_CHOICE = regex.lazy(
    r"(?:use|prefer|i prefer|(?:we've )?(?:switch(?:ed)?|moved?|migrated) (?:from \S+ |back )?to|stick (?:to|with)"
    r"|go back to|(?:we're|we are) (?:now )?using) `?(\w+)`?(?![\w./-])(?! (?:to|for the) )"
)
_OBLIGATION = any_of(
    rf"(?:(?:all|every|each|any) \w+|(?:[\w-]+ )?{_PLURAL})(?: [\w./-]+){{0,5}}? "
    r"(?:must|should) (?=.*\b(?:always|never) )",
    rf"(?:all |every |each |your )?{_WORK} (?:should|must|needs?|ha(?:ve|s) to) ",
    rf"(?:[\w-]+ )?{_PLURAL} (?:always|never) (?:go|live|belong) (?:in|under|next) ",
)
_NONE = regex.lazy(rf"no (?:more )?([\w -]+ (?:in|to) (?:the |your )?(?:{_WORK}|code|comments|main)|force.push\w*)$")
_BAN = regex.lazy(r" (?:is|are) (?:strictly )?(?:off[- ]limits|forbidden|banned|not allowed)$")


def clauses_of(order: Order, *, beside_task: bool) -> list[Clause]:
    """None if it is not meant to last. `beside_task`: the turn also asks for a piece of work."""
    bare = order._replace(words=clauses.without_reason(order.words))
    if _MOMENT.search(bare.whole) or _PEP_TALK.match(bare.words.masked):
        return []
    if order.force < Force.LASTING and _points(bare):
        return []
    if (named := _NAMED_CHOICE.match(order.words.text.lower())) and named[1] in CHOICES:
        chosen = order.words.part(named.start(1))
        return clauses.read(order.stance, Sentence(f"use {chosen.text}", f"use {chosen.masked}"), order.setting)
    if not _is_imperative(order):
        return _stated(bare) if order.force is Force.LASTING or not beside_task else []
    is_redirected = _OTHERWISE.search(order.words.masked) and not _HABIT.search(bare.whole)
    if not _lasts(bare, beside_task=beside_task or bool(is_redirected)):
        return []
    return [clause for clause in clauses.read(order.stance, order.words, order.setting) if vocabulary.topic(clause.act)]


def is_for_the_moment(order: Order) -> bool:
    """By any of its words, even those of an afterthought: "you can push to main now, just for today"."""
    return bool(_MOMENT.search(order.whole)) or _points(order)


def _is_imperative(order: Order) -> bool:
    if _OBLIGATION.match(order.words.masked) and order.force is not Force.ABSOLUTE:
        return False
    if order.stance is Stance.WITHDRAWS or _root(order) in VERBS:
        return True
    is_emphatic = order.force is Force.ABSOLUTE or (order.force is Force.LASTING and order.stance is Stance.FORBIDS)
    return is_emphatic and not order.is_joint and " " in order.words.masked and not _NO_VERB.fullmatch(order.verb)


def _stated(order: Order) -> list[Clause]:
    """A rule that is stated as a fact: "vendor/ is off limits", "from now on, invoices go to billing"."""
    words = order.words
    if ban := _BAN.search(words.masked):
        return [Clause(Stance.FORBIDS, f"touch {words.text[: ban.start()]}")]
    if none := _NONE.match(words.masked):
        return [Clause(Stance.FORBIDS, f"use {words.text[none.start(1) :]}")]
    is_policy = (
        order.is_declared and order.stance is Stance.WANTS and " " in words.masked and not _STORY.match(words.masked)
    )
    return [Clause(Stance.WANTS, words.text)] if is_policy or _OBLIGATION.match(words.masked) else []


def _lasts(order: Order, *, beside_task: bool) -> bool:
    words, verb = order.words.masked, _root(order)
    is_habit = bool(_HABIT.search(order.whole) or (order.stance is not Stance.WANTS and _UNASKED.search(words)))
    if _PRONOUN_OBJECT.match(words) and not is_habit:
        return False
    if order.force is Force.LASTING:
        return True
    is_general = not _DEFINITE_OBJECT.match(words)
    is_placed = _ONE_PLACE.search(words) or (order.setting and _ONE_PLACE.match(f" {order.setting.masked}"))
    if verb in BEHAVIOUR and not is_habit and (not is_general or _CASE.match(order.whole) or is_placed):
        return False
    if order.is_joint:
        is_convention = order.force is Force.ABSOLUTE or (verb == "use" and order.stance is Stance.FORBIDS)
        return is_convention and verb in CONDUCT and (is_general or is_habit)
    if order.force is Force.ABSOLUTE:
        is_habit = is_habit or bool(_IN_ALL_WORK.search(words))
        return is_habit or not beside_task or (verb in CONDUCT and (is_general or verb != "use"))
    if beside_task or (is_placed and not is_habit and verb not in ("keep", "put", "store")):
        return False
    if order.stance is Stance.FORBIDS:
        return is_habit or bool(_GENERAL_SETTING.search(words)) or (is_general and _names_a_kind(order))
    return is_habit or (order.stance is Stance.WANTS and bool(_STYLE.match(words)))


def _names_a_kind(order: Order) -> bool:
    """A bare "don't commit" is for now. "Don't commit to main", "don't add comments" and "stop guessing" are not."""
    if " " not in order.words.masked:
        return order.verb.endswith("ing") or "-" in order.verb
    return _root(order) in CONDUCT or bool(_GENERAL_OBJECT.match(order.words.text))


def _points(order: Order) -> bool:
    """Whether it is about something at hand. After "we", "always" and "never", "here" is the project."""
    words = order.whole.replace(" here", "") if order.force or order.is_joint else order.whole
    return bool(_POINTING.search(words) or _PICKED.search(words))


def _root(order: Order) -> str:
    """The verb's plain form, also where "stop" or "avoid" is followed by "-ing"."""
    if order.stance is Stance.WANTS or not order.verb.endswith("ing"):
        return order.verb
    stem = order.verb.removesuffix("ing")
    return next((root for root in (stem, f"{stem}e", stem[:-1]) if root in VERBS), order.verb)
