"""A long answer in a few lines: how it opens, and the passage that bears on a subject."""

import re
from itertools import accumulate, takewhile

from deltacore_cli.core import display
from deltacore_cli.inspection.briefing import wording
from deltacore_cli.inspection.briefing.subject import Subject

_MOST_CHARACTERS = 12_000
_LONGEST_SENTENCE = 240
_MARKUP = re.compile(r"^[ \t]*+(?:```\w*+|#++(?= )|[-*•](?= ))|\*\*|[-─━=]{3,}+|[│┌┐└┘├┤┬┴┼]", re.MULTILINE)
_GAP = "…"


def digest(text: str, room: int, subject: Subject | None = None) -> str:
    said = _sentences(text)
    if subject is None or _fitting(said, room) == len(said):
        return _joined(said[: _fitting(said, room)], len(said))
    opening = said[: _fitting(said[:1], room // 3)]
    rest = room - len(" ".join(opening))
    shared = [subject.shared(sentence) for sentence in said]

    def bearing(start: int) -> float:
        """A passage that opens with the subject reads better than one that ends with it."""
        passage = shared[start : start + _fitting(said[start:], rest)]
        return subject.weigh(set().union(*passage)) + subject.weigh(shared[start]) / 4

    start = max(range(len(said)), key=bearing)
    if start <= len(opening):
        return digest(text, room)
    passage = said[start : start + _fitting(said[start:], rest)]
    return " ".join([*opening, _GAP, _joined(passage, len(said) - start)])


def _sentences(text: str) -> list[str]:
    plain = wording.sentences(_MARKUP.sub("", text[:_MOST_CHARACTERS]))
    telling = [sentence for sentence in plain if not wording.is_pleasantry(sentence)]
    return [_closed(display.brief(sentence, _LONGEST_SENTENCE)) for sentence in telling or plain]


def _closed(sentence: str) -> str:
    """The items of a list would run into each other on one line."""
    return f"{sentence};" if sentence[-1].isalnum() or sentence[-1] in "`)" else sentence


def _fitting(sentences: list[str], room: int) -> int:
    lengths = accumulate(len(sentence) + 1 for sentence in sentences)
    return sum(1 for _ in takewhile(lambda length: length <= room + 1, lengths))


def _joined(sentences: list[str], available: int) -> str:
    return " ".join(sentences).removesuffix(";") + (_GAP if len(sentences) < available else "")
