"""What can be told of a text from its English alone. In another language every word counts, and a mark asks."""

import re
from collections.abc import Iterable

from deltacore_cli.core import regex
from store_format import terms

# What is said to steer a conversation, and what any answer says. Neither tells what it is about.
_FILLER = frozenset(
    terms.terms(
        "yes yeah no not ok okay sure please thanks thank sorry hi hello hmm good great fine right now next again also "
        "just still go ahead continue proceed try fix make let look see show tell use need want like work done all "
        "more one other way get got up out then think wonder maybe actually really take give thing something don didn "
        "doesn isn wasn us only already remind remember know whose"
    )
)
_PLEASANTRY = _FILLER | frozenset(
    terms.terms(
        "perfect excellent question idea point catch summary summarize change made test pass lint linter linting clean "
        "issue complete implement found happen understand clear picture everything successfully both no 0 based"
    )
)
# What is asked for every day, of whatever is at hand.
_CHORES = frozenset(
    terms.terms(
        "add run write create update check review explain summarize summary commit push merge rebase test lint build "
        "fail error bug issue conflict change code file branch main local pr message description feature new last"
    )
)
_NARRATION = regex.lazy(
    r"(?:(?:now|first|ok(?:ay)?|good|great|perfect),? )?(?:let me|i(?:'ll| will) (?:check|look|start|read|search))\b"
    r"|(?:would you like|do you want|want) me to\b|(?:this is|that's) a (?:good|great)\b"
    r"|here(?:'s| is) (?:a|the) summary\b|(?:now i|i think i|i now) (?:understand|see|have)\b",
    re.IGNORECASE,
)
_LINK_OR_FOLDERS = regex.lazy(r"\bhttps?://\S++|(?<![\w.~/-])/?(?:[\w.~-]++/){2,}+")
_SENTENCE_BREAK = regex.lazy(r"(?<=[.!?;\u061f])(?<!^\d\.)(?<!^\d\d\.)\s+|(?<=[\u3002\uff01\uff1f])")
_QUESTION_MARK = regex.lazy(r"[?\uff1f\u061f]\W*$")
_TAG_QUESTION = regex.lazy(r",\s*(?:ok|okay|right|remember|got it)\W*$", re.IGNORECASE)  # ends a statement
_QUESTION_OPENING = regex.lazy(
    r"(?:(?:how|what|which|who|where|when|why)(?:['\u2019]s| (?:is|are|was|were|do|does|did|can|could|should|would))"
    r"|how (?:many|much)|(?:is|are|was|were|does|did|can|could|would) (?:i|we|you|it|the|this|that|there)"
    r"|(?:do|should) (?:i|we)|(?:remind|tell) me)\b",
    re.IGNORECASE,
)
_POLITE_ORDER = regex.lazy(
    r"\b(?:can|could|would|will|shall) (?:you|we)\b(?! (?:please )?(?:tell|remind|explain|recall|remember))"
    r"|\b(?:are you able|do you have access)\b",
    re.IGNORECASE,
)
_PROPOSAL = regex.lazy(
    r"^/|\b(?:can|could|would) (?:you|we)\b|\blet['\u2019]?s\b|\bi(?:['\u2019]d| would) like\b|\bi wonder\b",
    re.IGNORECASE,
)
_OTHER_DAY = regex.lazy(
    r"\b(?:yesterday|the other day|(?:days?|weeks?|months?|while) ago|(?:on|last) (?:mon|tues|wednes|thurs|fri)day"
    r"|last (?:time|night|week|month)|(?:last|previous|earlier) (?:conversation|chat)|catch me up"
    r"|(?:we|you|i) [\w' ]{1,30} (?:last|previous|earlier) session)\b",
    re.IGNORECASE,
)
_EARLIER = regex.lazy(
    r"\b(?:again|earlier|previously|remember|remind me|(?:we|you) (?:decided|agreed|discussed|had|did|added|fixed))\b",
    re.IGNORECASE,
)
_AT_HAND = regex.lazy(r"\b(?:these|this(?! (?:morning|evening|week|weekend|month|year)))\b", re.IGNORECASE)
_OF_AN_ANSWER = regex.lazy(r"\b(?:did you|you (?:told|said|gave|wrote|sent|suggested|recommended))\b", re.IGNORECASE)
_FRAGMENT = regex.lazy(r"\W*+(?:[A-Za-z']++\W*+){1,3}")
_TYPED = 300  # characters; what goes beyond is mostly pasted
_SLASH_COMMAND = regex.lazy(r"^\s*+/[\w:-]++(?!/)")
_SELF = regex.lazy(r"\b(?:i|my)\b", re.IGNORECASE)
_ASKING_WORD = regex.lazy(r"\W*(?:how|what|which|who|where|when|why)\b", re.IGNORECASE)


def content_terms(text: str) -> set[str]:
    """Without those of links and folders, as any two in one project share most of theirs."""
    plain = terms.terms(_LINK_OR_FOLDERS.sub(" ", text))
    return {term for term in plain if term not in _FILLER and not (term.isdecimal() and len(term) < 3)}


def subject_terms(prompt: str) -> set[str]:
    """A question about oneself may have only plain words, as "where do I work?" has."""
    is_personal = _SELF.search(prompt) and _ASKING_WORD.match(prompt)
    return content_terms(_SLASH_COMMAND.sub("", prompt)) or set(terms.terms(prompt) if is_personal else ())


def without_chores(subject: Iterable[str]) -> set[str]:
    """Of the terms of a request such as "can you add a test?", none is left."""
    return set(subject) - _CHORES


def looks_back(prompt: str, *, has_context: bool) -> bool:
    """Once a conversation has begun, "again" and "earlier" are about itself."""
    return bool(_OTHER_DAY.search(prompt[:_TYPED]) or (not has_context and _EARLIER.search(prompt[:_TYPED])))


def stands_alone(prompt: str) -> bool:
    """Unlike "is this an easy change?", or a question about what it quotes."""
    return len(prompt) <= _TYPED and not _AT_HAND.search(prompt)


def sentences(text: str) -> list[str]:
    lines = map(str.strip, text.splitlines())
    return [sentence for line in lines for sentence in _SENTENCE_BREAK.split(line) if sentence]


def is_pleasantry(sentence: str) -> bool:
    """Such as "Perfect!", "All tests pass." or "Let me check the handler."."""
    return bool(_NARRATION.match(sentence)) or _PLEASANTRY.issuperset(terms.terms(sentence))


def is_fragment(turn: str) -> bool:
    """Such as "only in winter", which says nothing without the turn before it."""
    return bool(_FRAGMENT.fullmatch(turn)) and not _SELF.search(turn)


def asks_for_an_answer(prompt: str) -> bool:
    """Such as "what did you suggest?"."""
    return bool(_OF_AN_ANSWER.search(prompt))


def stated(text: str) -> str:
    """Its sentences that neither ask, propose, nor call a slash command."""
    said = sentences(text)
    statements = [sentence for sentence in said if not (_is_question(sentence) or _PROPOSAL.search(sentence))]
    return text.strip() if statements == said else " ".join(statements)


def asks_to_know(text: str) -> bool:
    """Unlike "can you add a test?", which asks for work."""
    questions = filter(_is_question, sentences(text))
    return any(_ASKING_WORD.match(question) or not _POLITE_ORDER.search(question) for question in questions)


def _is_question(sentence: str) -> bool:
    if _QUESTION_MARK.search(sentence):
        return not _TAG_QUESTION.search(sentence)
    return bool(_QUESTION_OPENING.match(sentence))
