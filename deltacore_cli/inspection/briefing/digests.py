"""A long answer in a few lines: how it opens, and the passage that bears on a subject."""

import re
from itertools import accumulate, takewhile

from deltacore_cli.core import display, regex
from deltacore_cli.inspection.briefing import wording
from deltacore_cli.inspection.briefing.subject import Subject

_MOST_CHARACTERS = 12_000
_LONGEST_SENTENCE = 240
_MARKUP = regex.lazy(r"^[ \t]*+(?:```\w*+|#++(?= )|[-*•](?= ))|\*\*|[-─━=]{3,}+|[│┌┐└┘├┤┬┴┼]", re.MULTILINE)
_NUMBERING = regex.lazy(r"^\d\d?\. ")
_WHOLE = 5  # words
_GAP = "…"
_WORTH_A_JUMP = 1.5  # times as much of the subject as the top has, where an answer usually sums itself up


def digest(text: str, room: int, subject: Subject | None = None) -> str:
    said = _sentences(text, min(room - len(_GAP), _LONGEST_SENTENCE))
    if subject is None or _fitting(said, room) == len(said):
        return _joined(said[: _fitting(said, room)], len(said))
    opening = [sentence for sentence in said[:1] if len(sentence) <= room // 3 and sentence.endswith(".")]
    rest = room - len(" ".join(opening))
    shared = [subject.shared(sentence) for sentence in said]

    def bearing(start: int) -> float:
        """A passage that opens with the subject reads better than one that ends with it."""
        passage = shared[start : start + _fitting(said[start:], rest)]
        return subject.weigh(set().union(*passage)) + subject.weigh(shared[start]) / 4

    start = max(range(len(said)), key=bearing)
    at_the_top = subject.weigh(set().union(*shared[: _fitting(said, room)]))
    if start <= len(opening) or bearing(start) < _WORTH_A_JUMP * at_the_top:
        return digest(text, room)
    passage = said[start : start + _fitting(said[start:], rest)]
    return " ".join([*opening, _GAP + _joined(passage, len(said) - start)])


def gist(text: str, room: int) -> str:
    """Its first whole sentences, without the headings and lead-ins that there is no room to follow up."""
    whole = [said for said in _sentences(text, room) if len(said.split()) >= _WHOLE and not said.endswith(":")]
    return display.brief(" ".join(_NUMBERING.sub("", said) for said in whole).removesuffix(";"), room) or digest(
        text, room
    )


def _sentences(text: str, longest: int) -> list[str]:
    plain = wording.sentences(_MARKUP.sub("", text[:_MOST_CHARACTERS]))
    telling = [sentence for sentence in plain if not wording.is_pleasantry(sentence)]
    return [_closed(display.brief(sentence, longest)) for sentence in telling or plain]


def _closed(sentence: str) -> str:
    """The items of a list would run into each other on one line."""
    return f"{sentence};" if sentence[-1].isalnum() or sentence[-1] in "`)" else sentence


def _fitting(sentences: list[str], room: int) -> int:
    lengths = accumulate(len(sentence) + 1 for sentence in sentences)
    return sum(1 for _ in takewhile(lambda length: length <= room + 1, lengths))


def _joined(sentences: list[str], available: int) -> str:
    joined = " ".join(sentences).removesuffix(";")
    return joined.rstrip(".:" + _GAP) + _GAP if len(sentences) < available else joined
