"""A failure is known by its errors: the lines that name its cause."""

import json
import re
from typing import NamedTuple

from store_format.events import Event, words

FIELDS = ("id", "ts", "episode", "actor", "raw_text", "action", "args", "outcome", "result", "entity", "sign", "repo")


class Error(NamedTuple):
    text: str  # as it was printed, on one line
    signature: str  # equal for the same error


def of_event(event: Event) -> list[Error]:
    """The first is the likeliest cause. There are none if it did not fail, or does not say why."""
    if event.sign >= 0:
        return []
    result = json.loads(event.result or "null")
    return of_output(result if isinstance(result, str) else words(event.result) or event.outcome or "")


def of_output(output: str) -> list[Error]:
    lines = (line.strip() for line in output.splitlines() if re.search(r"(?i)error|fail|\.\w+:\d+:", line))
    return [Error(line, re.sub(r"\d+", "#", line)) for line in lines][:1]
