"""The orders in a sentence: who is told, how firmly, and from which verb on."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.rules.speech.clauses import Stance
from deltacore_cli.rules.speech.typed import Sentence
from deltacore_cli.rules.speech.vocabulary import any_of


class Force(IntEnum):
    PLAIN = 0  # "do not", or a bare imperative
    ABSOLUTE = 1  # "never", "always"
    LASTING = 2  # "from now on"


class Order(NamedTuple):
    stance: Stance
    force: Force
    words: Sentence  # from its verb on
    setting: Sentence | None  # such as "when you write tests"
    is_joint: bool  # "we ...", which may as well describe what the code does
    is_declared: bool = False  # its sentence opens with "from now on" or the like

    @property
    def verb(self) -> str:
        return self.words.masked.partition(" ")[0].rstrip(",")

    @property
    def whole(self) -> str:
        return f"{self.setting.masked} {self.words.masked}" if self.setting else self.words.masked


_PLACE = r"(?:this|the|our|my) (?:(?:mono)?repo(?:sitor\w+)?|project|code ?base|team)s?"
_ALL_PLACES = (
    r"(?:in|for|on|across|to) (?:all|every|any|each)(?: of)?(?: my| our)?(?: other)? "
    r"(?:repo(?:sitor(?:y|ies))?|project|code ?base)s?(?: of mine| (?:that )?(?:i|we) work on)?"
    r"|across (?:projects|repo(?:sitorie)?s)"
)
EVERYWHERE = regex.lazy(rf"\b(?:{_ALL_PLACES})\b")
_FUTURE = r"(?:(?:in (?:the )?|for the )future|(?:for|in) (?:all |any )?future \w+|next time(?! (?:you|i|we|the|it) ))"
_OPENS = r"(?:^|(?<=[,;:-] )|(?<=\band )|(?<=\bbut )|(?<=\balso )|(?<=\bplease ))"
_DECLARATION = any_of(
    r"\bfrom (?:now|here|today|this point) on(?:wards?| out)?\b|\bhenceforth\b|\bgoing forwards?\b(?! with)",
    rf"{_OPENS}(?:(?:new|house|ground|standing|general|golden) )?(?:rule|instruction)(?: of thumb)?(?=:)",
    rf"{_OPENS}(?:our|my|the) (?:rule|policy|convention|standard|preference)(?: here)? is(?: that| to)?\b",
)
_LASTING = any_of(
    _DECLARATION.pattern,
    rf"{_OPENS}(?:{_ALL_PLACES})\b",
    rf"{_OPENS}(?:(?:(?:a |quick )*note|one thing) (?:{_FUTURE}|to remember)|make it a (?:habit|rule) to)\b",
    rf"{_OPENS}(?:{_FUTURE}|moving forwards?|in general|by default|as a (?:general )?rule)\b",
    rf"\b(?:remember|keep in mind|keep (?:this|that) in mind)(?: this| that)?"
    rf"(?: {_FUTURE}| for next time|(?=:|$| we (?:always|never) ))",
)
# A task may name these as well.
_SCOPE = regex.lazy(rf"\b(?:{_FUTURE}|{_ALL_PLACES}|(?:in|for|on|across) {_PLACE})\b(?!')")
_POLICY = regex.lazy(r"(?:use|prefer|follow|stick|ask|answer|reply|respond|indent) (?!.*\b(?:so|to)\b)")
CHANGE_OF_MIND = r"actually|(?:i(?:'ve| have)? )?changed my mind|scratch that|change of plans?|on second thoughts?"
_FILLERS = any_of(
    CHANGE_OF_MIND,
    r"go ahead and|do me a favou?r|(?:update|correction)(?=:)|i(?:'d| would) (?:appreciate|like|love) it if you",
    r"please|pls|and|but|also|oh|ok|okay|so|nope|yes|yeah|hey|btw|fyi|ps|just|then|seriously|by the way",
    r"no(?=,| use | don| never| always)|(?:again|claude|remember)(?=[,:])|(?:note|important|reminder)(?=:)",
    r"one more thing|remember that|keep in mind(?: that)?|it(?:'s| is) (?:very )?important (?:that you|to)",
    r"i(?:'ve| have)? (?:already )?(?:told you|said)(?: before| already)?(?: that| to)?",
    r"(?:make|be) sure (?:to|(?:that )?you)|(?:remember|try|(?:do not|don'?t) forget) to|(?:can|could|would|will) you",
    r"i(?:'d| would)? (?:(?:want|need|like|expect|prefer) (?:for )?you to|(?:prefer|rather)(?: that| if)? you)",
)
_FILLER = regex.lazy(rf"(?:[\s,:*_!-]|(?:{_FILLERS.pattern})\b)*+")
_AGENT = r"(?:you|claude|codex|gemini|(?:the )?(?:agent|assistant|ai|bot|model)s?)"
_MUST = r"(?:must|should|shall|(?:are|is|have|has|needs?) to)"
_SUBJECT = regex.lazy(
    rf"(?:{_AGENT} (?:{_MUST} |(?=(?:must|should)n|cannot|can't))|(?P<joint>let's |we (?:{_MUST} )?))?"
)
_STRICT = regex.lazy(rf"{_AGENT} must(?: not|n't) ")  # as firm as "never"
_OPENINGS = (
    (
        Stance.WITHDRAWS,
        Force.LASTING,
        r"(?:forget|ignore|disregard|scratch|drop|never ?mind|(?:i )?take back) "
        r"(?:what i (?:said|told you)(?: earlier| before)?"
        r"|(?:my|the|that) (?:earlier |previous |old )?(?:rule|instruction)) (?:about|on|against|to) (?:not |never )?",
    ),
    (Stance.WAIVES, Force.LASTING, r"(?:you )?no longer (?:need|have) to |you can stop "),
    (Stance.WAIVES, Force.PLAIN, r"(?:there(?:'s| is) )?no need to |(?:you )?(?:don'?t|do not) (?:need|have) to "),
    (Stance.WAIVES, Force.PLAIN, r"(?:don'?t|do not) bother (?:with |to )?"),
    (Stance.PERMITS, Force.LASTING, r"you(?: (?:can|may) always|(?:'re| are) (?:now |always )allowed to) "),
    (
        Stance.PERMITS,
        Force.PLAIN,
        r"you (?:can|may) (?!not |never )(?:now )?|you(?:'re| are) (?:allowed|free) to |feel free to "
        r"|it(?:'s| is) (?:now )?(?:ok|okay|fine) (?:for you )?to ",
    ),
    (
        Stance.FORBIDS,
        Force.ABSOLUTE,
        r"(?:you (?:can|may) )?never(?:,? ever)?,? |(?:do not|don'?t) ever |under no circumstances (?:should you )?"
        r"|you(?:'re| are) (?:not|never) (?:allowed )?to "
        r"|i (?:never|don't ever) want (?:you )?to (?=see |(?<=you to ))",
    ),
    (
        Stance.FORBIDS,
        Force.PLAIN,
        r"(?:do not|don'?t|didn't|not(?: to)?|mustn't|shouldn't|no longer) |i (?:don'?t|do not) want you (?:to )?"
        r"|(?:avoid|stop|quit|refrain from) (?=[\w-]+ing\b)|(?=avoid |no \w)",
    ),
    (Stance.WANTS, Force.ABSOLUTE, r"always |i always want (?:you to )?|only ever "),
    (Stance.WANTS, Force.PLAIN, r"(?:only )?"),
)
_OPENING_PATTERNS = [(stance, force, regex.lazy(pattern)) for stance, force, pattern in _OPENINGS]
_NEXT_ORDER = r"(?:please |just )?(?:never|always|don'?t|do not|you|use|stop|from now on)\b"
_JOINT = regex.lazy(
    rf"; | [-–—]+ |—|(?:,|:|,? (?:and|but|so)) (?={_NEXT_ORDER})(?!(?<=, )never \S+$|never \w+(?:ed|wn|en)\b)"
)
_FULL_STOP = regex.lazy(r"(?<! )[.!?]++$| [!?]++$")  # that of `git add .` is none
_EMPHASIS = regex.lazy(r"\*\*(?![/.])")
_SETTING = regex.lazy(
    r"(?:when(?:ever)?|before|after|if|while|during|(?:every|each|any) ?time|for|in|on|instead of)\b[^,:]{2,80}?"
    r"(?:[,:] |$| (?=always |never |don't |use ))"
)
_AGAIN = regex.lazy(r" (?:again|any ?more)\b")


def of(sentence: Sentence) -> Iterator[Order]:
    """One for each part of the sentence. Whether a part is an order at all shows in its verb."""
    sentence = _without(_EMPHASIS, _without(_FULL_STOP, sentence))
    is_lasting, is_scoped = _LASTING.search(sentence.masked), _SCOPE.search(sentence.masked)
    is_declared, setting = bool(_DECLARATION.match(_after(_FILLER, sentence).masked)), None
    for part in _parts(_without(_SCOPE, _without(_LASTING, sentence))):
        part = _after(_FILLER, part)
        if leading := _SETTING.match(part.masked):
            setting, part = part.part(0, leading.end()).stripped(" ,:"), _after(_FILLER, part.part(leading.end()))
        if part.masked:
            order = _order(part, setting)._replace(is_declared=is_declared)
            lasts = is_lasting or _ends_a_habit(order) or (is_scoped and _is_policy(order))
            yield order._replace(force=Force.LASTING) if lasts else order


def is_only_a_marker(sentence: Sentence) -> bool:
    """Such as "Remember that for the future", which speaks of the sentences around it."""
    return bool(_LASTING.search(sentence.stripped(" .!").masked)) and not any(of(sentence))


def _is_policy(order: Order) -> bool:
    return order.stance is Stance.FORBIDS or order.force > Force.PLAIN or bool(_POLICY.match(order.words.masked))


def _order(part: Sentence, setting: Sentence | None) -> Order:
    subject = _SUBJECT.match(part.masked)
    rest = _after(_SUBJECT, part)
    stance, force, opening = next(opening for opening in _OPENING_PATTERNS if opening[2].match(rest.masked))
    if _STRICT.match(part.masked):
        force = max(force, Force.ABSOLUTE)
    return Order(stance, force, _after(_FILLER, _after(opening, rest)), setting, bool(subject and subject["joint"]))


def _ends_a_habit(order: Order) -> bool:
    """As in "never do so again", or "you need not any more"."""
    if order.stance is Stance.WANTS:
        return False
    again = _AGAIN.search(order.words.masked)
    return again is not None and (order.stance is not Stance.FORBIDS or order.force > Force.PLAIN or "more" in again[0])


def _without(marker: re.Pattern[str], sentence: Sentence) -> Sentence:
    for match in reversed(list(marker.finditer(sentence.masked))):
        before, after = sentence.part(0, match.start()), sentence.part(match.end())
        if not after.masked[:1].isalnum():
            before = before.part(0, len(before.masked.rstrip(" ,")))
        sentence = Sentence(before.text + after.text, before.masked + after.masked)
    return sentence


def _parts(sentence: Sentence) -> Iterator[Sentence]:
    start = 0
    for joint in _JOINT.finditer(sentence.masked):
        yield sentence.part(start, joint.start())
        start = joint.end()
    yield sentence.part(start)


def _after(pattern: re.Pattern[str], words: Sentence) -> Sentence:
    match = pattern.match(words.masked)
    return words.part(match.end() if match else 0).stripped(" ,")
