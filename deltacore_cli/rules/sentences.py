"""How a learned rule reads."""

import re
from collections.abc import Sequence

from deltacore_cli.rules.conditions import Condition

_PHRASES = {
    "word": "it has the word '{subject}'",
    "argument": "{subject} is '{value}'",
    "shape": "{subject} has the form '{value}'",
    "given": "it has {subject}",
    "not given": "it lacks {subject}",
    "items": "the number of {subject} is {value}",
    "uneven": "{subject} and {value} differ in length",
    "equal": "{subject} and {value} are the same",
    "overlap": "{subject} and {value} have a value in common",
    "state": "the {thing} is {value}",
    "not state": "the {thing} is not {value}",
    "after": "'{subject}' came before",
    "not after": "'{subject}' has not come before",
    "used": "it has {value} before with the same {subject}",
    "blamed": "the last error named its {subject}",
    "changes": "it changes {subject}",
    "keeps": "it leaves {subject} as it is",
    "size": "the {thing} is of the order of {value}",
    "source": "{subject} was {origin}",
    "new path": "its file has {origin}",
}
_OF_WORDS = ("runs", "word", "argument", "state", "after")  # all that a rule about words or a command may mention
_INCIDENTAL = frozenset({"description", "explanation", "timeout", "timeout_ms"})  # arguments for the host, not the work
_ORIGINS = {
    "listed": "been named in a result, but not opened",
    "unseen": "not come up in the episode",
    "said": "only said, and in no earlier result",
    "nowhere": "nowhere earlier in the episode",
}
_VERBS = {"failure": "fails", "penalty": "is penalised", "reward": "is rewarded"}


def is_telling(condition: Condition, head: str) -> bool:
    """Whether a person would know it for a reason. The model of risk takes the others, too."""
    if not head:
        return condition.kind in _OF_WORDS
    # That an argument is given is kept, so that its absence can be a reason.
    return condition.kind in _PHRASES and (condition.kind == "given" or not is_incidental(condition))


def is_incidental(condition: Condition) -> bool:
    return condition.subject in _INCIDENTAL and condition.kind not in ("word", "not given")


def claim(head: str, target: str, conditions: Sequence[Condition], *, certain: bool) -> str:
    """Such as "refund fails when the order's status is pending"."""
    clauses = [_phrase(condition) for condition in conditions if head or condition.kind not in ("runs", "word")]
    opening = f"{head or _quoted(conditions)} {_VERBS[target]}{'' if certain else ' more often'}"
    return f"{opening} when {' and '.join(clauses)}" if clauses else opening


def _quoted(conditions: Sequence[Condition]) -> str:
    name = " && ".join(condition.subject for condition in conditions if condition.kind == "runs")
    said = [condition.subject for condition in conditions if condition.kind == "word"]
    return "'" + " ".join([name, *said]).strip() + "'"


def _phrase(condition: Condition) -> str:
    thing = re.sub(r"[_-]?(?:id|Id|ID)s?(?='s |$)", "", condition.subject) or condition.subject
    return _PHRASES[condition.kind].format(**condition._asdict(), thing=thing, origin=_ORIGINS.get(condition.value))
