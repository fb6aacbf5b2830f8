"""The clauses of a sentence that say what is so. Questions, wishes, plans and suppositions do not."""

from collections.abc import Iterator, Sequence
from itertools import dropwhile
from typing import NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.facts import words

_BREAKS = frozenset(",;:()–—-")
_JOINERS = frozenset(("and", "but", "so", "though", "although", "whereas"))
# What these introduce is taken for granted, even within a question: "Can you help, since I work nights?"
_GRANTING = frozenset(("since", "because", "considering", "given", "where"))
_FILLERS = _JOINERS | _GRANTING | {"oh", "ok", "okay", "yes", "yeah", "hey", "hi", "well", "fyi", "plus", "please"}
_SKIPPED = _FILLERS | {"now", "then", "lately", "like", "also", "honestly", "as", "especially"}
_OPENERS = words.POSSESSIVES | words.POINTERS | {"the", "her", "his", "their"}
_LOOKAHEAD = 9  # words

_QUOTED_SPEECH = regex.lazy(r"[\"“](?:I|My|We|Our)\b[^\"”]*+[\"”]?|(?<!\S)['‘](?:I|My|We|Our)\b.*?(?:['’](?!\w)|$)")
_EXCLAIMED = regex.lazy(r"(?<=\w) how much (?=I (?:\w+ )?(?:like|love|enjoy|hate|dislike)\b)")
# "I just realised that ..." asserts what follows.
_REPORTING = regex.lazy(
    rf"(?:(?:i|we) (?:have |was |am )?(?:{words.any_of(words.ADVERBS - {'not', 'never'})} )*"
    r"(?:think|thinking|guess|reali[sz]ed|noticed|remembered|know|mean|(?:forgot|wanted|want|need|have) to "
    r"(?:say|mention|tell you|admit)|(?:happy|glad|proud|pleased|excited)(?: to (?:say|report|share))?)|"
    r"(?:it )?turns out|(?:do you )?remember(?: when)?|note|just so you know|the \w+ (?:says|said))"
    r"(?: that)? (?=(?:i|we|my|our|the) )"
)
_ASKING = regex.lazy(
    rf"(?:{words.any_of(words.AUXILIARIES)} (?:not )?(?:i|we|you|it|there|that|this|my|our|he|she|they)|"
    r"what|why|how|whose|any (?:\w+ )?(?:tips|ideas|advice|suggestions|recommendations))\b"
)
_SUPPOSING = regex.lazy(
    r"(?:^|, )(?:(?:and|but|so|what|even) )?(?:if|unless|imagine|suppose|pretend|let us say|hypothetically)\b|"
    r"\b(?:just kidding|only joking|jk)\b"
)
# From such a word on, a clause tells of what is wished, planned or doubted.
_UNREAL = regex.lazy(
    r"\b(?:would(?! (?:\w+ )?(?:prefer|rather))|will|shall|could|should|might|may(?= [a-z]+ )|must|maybe|perhaps|"
    r"probably|if|whether|wish\w*|hop(?:e|es|ed|ing)|"
    r"dream(?:t|ed|\w* (?:of|about))|(?:goal|aim|plan|dream|idea) is to|"
    r"(?:tried|failed|refused|forgot) to|wonder\w*|"
    r"(?:almost|nearly)(?= \w+(?:ed|ft|it|old)\b)|gonna|wanna|"
    r"(?<!longer )(?<!not )(?:wants?|wanted|needs?|planning|considering|contemplating)|"
    r"(?:think\w*|thought) (?:of|about)|looking (?:for|to|into|at|forward)|"
    r"(?:plans?|going|about|trying|aim\w*|intend\w*|meaning|tempted|determined|eager|excited|have|has) to(?! the))\b"
)
_RESOLVED = regex.lazy(r"\b(?:from now on|going forward)\b")
_OWNED_AMOUNT = regex.lazy(r"\b((?:my|our)(?: [a-z]+){1,4}?) of ([$€£]?\d.*)")


class _Clause(NamedTuple):
    tokens: list[str]
    is_granted: bool


def asserted(sentence: str) -> Iterator[list[str]]:
    """Each as far as it asserts anything. Words keep their case."""
    tokens = words.tokens(_EXCLAIMED.sub(", ", _QUOTED_SPEECH.sub("", sentence)))
    if _SUPPOSING.search(" ".join(tokens).lower()):
        return
    clauses, is_question = list(_split(tokens)), sentence.rstrip("\"”')!").endswith("?")
    if is_question:
        clauses[-1:] = _before_a_request(clauses[-1]) if clauses else []
    is_asking = False
    for number, (clause, is_granted) in enumerate(clauses, 1):
        text = " ".join(clause).lower()
        if reporting := _REPORTING.match(text):
            clause, text = clause[reporting[0].count(" ") :], text[reporting.end() :]
            is_granted |= "remember" in reporting[0]
        is_asking |= bool(_ASKING.match(text)) or (is_question and number == len(clauses))
        unreal = None if _RESOLVED.search(text) else _UNREAL.search(text)
        real = 0 if is_asking and not is_granted else text.count(" ", 0, unreal.start()) if unreal else len(clause)
        if any(words.is_content(word.lower()) for word in clause[:real]):
            yield clause[:real]
        # To hope to beat "my best time of 25:50" is to say that it is the best time.
        if owned := _OWNED_AMOUNT.search(" ".join(clause[real:])):
            yield f"{owned[1]} is {owned[2]}".split()


def _before_a_request(last: _Clause) -> list[_Clause]:
    """In "Our office is in Oakland, any lunch spots?" only what follows the comma is asked."""
    tokens = last.tokens
    has_subject = bool(tokens) and (
        tokens[0].lower() in words.SELF | words.POSSESSIVES or words.is_past(tokens[0].lower())
    )
    if not has_subject or "," not in tokens:
        return [last]
    comma = len(tokens) - 1 - tokens[::-1].index(",")
    request = tokens[comma + 1 :]
    if len([word for word in request if word[0].isalpha()]) < 2:  # "I live in Leeds, right?"
        return [last]
    return [_Clause(tokens[:comma], last.is_granted), _Clause(request, is_granted=False)]


def _split(tokens: Sequence[str]) -> Iterator[_Clause]:
    """A clause begins where a comma or a conjunction is followed by a subject, or by a question."""
    lower = [token.lower() for token in tokens]
    clause, is_granted = list[str](), False
    for position, word in enumerate(lower):
        ahead = slice(position + 1, position + _LOOKAHEAD)
        if not clause and (word in _BREAKS or word in _FILLERS or (word == "that" and is_granted)):
            is_granted |= word in _GRANTING
            continue
        is_joint = word == "and" and len(clause) <= 2 and all(name.istitle() and name != "I" for name in clause)
        may_part = word in _BREAKS or word in _JOINERS or word in _GRANTING
        if may_part and not is_joint and _opens_clause(lower[ahead], tokens[ahead]):
            yield _Clause(clause, is_granted)
            clause, is_granted = [], word in _GRANTING
        elif word == "who" and clause:
            yield _Clause(clause, is_granted)
            clause, is_granted = [word], True
        else:
            clause.append(tokens[position])
    if clause:
        yield _Clause(clause, is_granted)


def _opens_clause(following: Sequence[str], written: Sequence[str]) -> bool:
    ahead = list(dropwhile(_SKIPPED.__contains__, following))
    if len(ahead) < 2:
        return False
    if ahead[0] in words.SELF or ahead[0] in words.OTHERS or ahead[0] in ("it", "which", "who"):
        return True
    has_verb = any(word in words.AUXILIARIES or words.is_past(word) for word in ahead[1:5])
    is_named = written[0].istitle() and ahead[1] in words.AUXILIARIES
    return is_named or (ahead[0] in _OPENERS and has_verb) or bool(_ASKING.match(" ".join(ahead)))
