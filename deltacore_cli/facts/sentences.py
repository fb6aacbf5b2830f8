"""From a turn to the sentences that its speaker wrote."""

import re
from itertools import pairwise

from deltacore_cli.core import regex

_READ = 4000  # characters of a turn
_SHORTEST, _LONGEST = 6, 400  # characters of a sentence

# What is fenced, tagged or quoted as a block was pasted, and is not the speaker's own word.
_PASTED = regex.lazy(r"(?sm)```.*?(?:```|\Z)|<([a-z][\w-]{0,40})>.*?(?:</\1>|\Z)|^[ \t]*+[>#|][^\n]*")
# Text that is handed over to be worked on, or that another wrote, follows a colon and runs to the end of the turn.
_TASK = (
    r"translate|(?:re)?write|rephrase|reword|paraphrase|proofread|summari[sz]e|shorten|expand|draft|compose|continue|"
    r"transcribe|classify|repeat|role-?play|(?:edit|correct|fix|check|improve|polish|complete|finish|reply|respond|"
    r"review|rate|make|turn|convert)(?= \w)"
)
_REQUEST = r"(?:^|[.!?,] |\b(?:please|you|help me|now) )"
_HANDED_OVER = regex.lazy(
    rf"(?im)(?:{_REQUEST}(?:{_TASK})\b[^:.!?\n]{{0,100}}|"
    r"\b(?:how (?:do|would) (?:you|i) say|(?:this|following|example|sample) (?:sentence|text|paragraph|message|email))"
    r"[^:.!?\n]{0,60}|(?<!\bi )\b(?:wrote|writes|said|says|texted|replied|example)(?: to)?(?: me)?):(?=\s)"
)
_TO_TRANSLATE = regex.lazy(r"(?i)(?:please )?translate\b")
_END = regex.lazy(r"(?<!\b[A-Z])(?<!\b[DM][rs])(?<!\bMrs)(?<!\bSt)(?<!\be\.g)(?<!\bvs)[.!?…]{1,9}+[\"”')]?(?=\s|$)|\n")
_CODE = regex.lazy(r"[`{}\[\]<>=|\\]|\w\(|(?:^|\s)(?:--\w|[~.]?/\w)")
_ASIDE = regex.lazy(
    r"(?:(?:oh|and|also|anyway|well|so|yes|yeah|okay|ok|by the way|btw|you know|that reminds me|"
    r"speaking of [^,]{1,60}(?=,))\b[,:]? )++",
    re.IGNORECASE,
)
_SECOND_STATEMENT = regex.lazy(
    r"(?:,? and|;) (?=I\b|my(?: \w+){1,3} (?:is|are) |(?:work|live|am|drive|speak|prefer|love|hate) (?!is |are )\w)"
)


def split(text: str, speaker: str | None = None) -> list[str]:
    """The sentences of prose, without the speaker's name before the first."""
    label, colon, said = text[:_READ].partition(": ")
    is_labelled = colon and label.casefold() in ("user", "human", (speaker or "user").casefold())
    prose = _PASTED.sub("\n", said if is_labelled else text[:_READ])
    if handing := ":" in prose and _HANDED_OVER.search(prose):
        prose = prose[: handing.end()]
    ends = [0, *(match.end() for match in _END.finditer(prose)), len(prose)]
    sentences = (prose[start:stop].strip(" \t\r\n-*•") for start, stop in pairwise(ends))
    return list(filter(_is_own_prose, sentences))


def hands_over(text: str) -> bool:
    return bool(_HANDED_OVER.search(text[:_READ]) or _TO_TRANSLATE.match(text))


def _is_own_prose(sentence: str) -> bool:
    return _SHORTEST <= len(sentence) <= _LONGEST and not (_CODE.search(sentence) or _TO_TRANSLATE.match(sentence))


def gist(sentence: str) -> str:
    """Without "by the way" and the like. "Also" stays where it is all there is, since it may mean an addition."""
    aside = _ASIDE.match(sentence)
    return sentence[aside.end() :] if aside and aside[0].lower() != "also " else sentence


def parts(sentence: str) -> list[str]:
    """Of the two statements in "I live in Leeds and work at Acme", one may outlast the other."""
    first, *rest = _SECOND_STATEMENT.split(sentence)
    if not first.startswith(("I ", "I'm ", "I’m ", "My ")) or sentence.endswith("?"):
        return [sentence]
    return [first, *(part if part.startswith(("I", "my")) else f"I {part}" for part in rest)]
