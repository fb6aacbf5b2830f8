"""Why an error came about, in the assistant's own words."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from deltacore_cli.core import display, regex
from deltacore_cli.episodes.moves import Move, names_in

_LONGEST = 320  # characters
_READ = 4000
_SPEAKERS = ("assistant", "agent", "bot")
_CODE_BLOCK = regex.lazy(r"```.*?(?:```|\Z)", re.DOTALL)
_SENTENCE_END = regex.lazy(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s++|\s*\n\s*+")
_QUOTED = regex.lazy(r"`[^`]*+`|\"[^\"]*+\"")
_MARKUP = regex.lazy(r"^(?:[-*#>]++|\d++\.) ?|\*\*")
_EXPLAINS = regex.lazy(
    r"\b(?:because|since|caus(?:e[sd]?|ing)|due to|(?:issue|problem|reason|error|mistake) (?:is|was)|needs?|missing"
    r"|must|requires?|expects?|forgot|instead|no longer|(?:is|are|was|does|did|do|has)(?: not|n't)|should|wants"
    r"|renamed|removed|moved|have to|so that)\b",
    re.IGNORECASE,
)
_DOUBTS = regex.lazy(r"\b(?:maybe|perhaps|might|wait|possibility)\b|^If ", re.IGNORECASE)
_ANNOUNCES = regex.lazy(
    r"(?:(?:now|first|next|ok|okay|so)\W++)?(?:let me|let's|i'll|i will|i should|i need to) (?:also |first |now )?"
    r"(?:check|look|see|read|re-?run|run|verify|examine|inspect|find|search|try again|investigate|view"
    r"|fix (?:\w++\W*+){1,3}$)",
    re.IGNORECASE,
)


class Explanation(NamedTuple):
    text: str
    row: int


def among(moves: Sequence[Move], names: set[str], *, must_name: bool) -> Explanation | None:
    """From the remark that best explains something with these names. Of equals, the later knows more."""
    best, best_score = None, 0.0
    for move in moves:
        if move.is_remark and move.event.actor in _SPEAKERS:
            sentences = _sentences(move.event.text)
            scores = [_score(sentence, names, must_name) for sentence in sentences]
            if scores and max(scores) >= max(best_score, 1):
                best_score = max(scores)
                best = Explanation(_passage(sentences, scores), move.row)
    return best


def _sentences(text: str) -> list[str]:
    parts = (_MARKUP.sub("", part).strip() for part in _SENTENCE_END.split(_CODE_BLOCK.sub("\n", text[:_READ])))
    return [part for part in parts if _is_statement(part)]


def _is_statement(sentence: str) -> bool:
    """A question, a quoted error or a plan to look explains nothing."""
    prose = _QUOTED.sub("", sentence)
    return len(prose.split()) > 2 and not _ANNOUNCES.match(sentence) and not sentence.endswith("?")


def _score(sentence: str, names: set[str], must_name: bool) -> float:
    shared = min(len(names_in(sentence) & names), 3)
    if must_name and not shared:
        return 0
    is_doubtful = bool(_DOUBTS.search(sentence))
    return 0.5 * shared + bool(_EXPLAINS.search(sentence)) - 0.5 * is_doubtful


def _passage(sentences: Sequence[str], scores: Sequence[float]) -> str:
    """The best sentence, with those beside it that add something and fit."""
    best = scores.index(max(scores))
    kept = [best]
    for position in (best + 1, best - 1, best + 2):
        fits = 0 <= position < len(sentences) and sum(len(sentences[part]) for part in (*kept, position)) < _LONGEST
        if fits and scores[position]:
            kept.append(position)
    return display.brief(" ".join(sentences[position] for position in sorted(kept)).rstrip(":"), _LONGEST)
