"""Log lines that differ only in their numbers share a vector. Keywords tell them apart, and better than it could.

The vector is of the masked line, and never of one member, whose numbers would outlive its erasure in the others.
"""

from collections import Counter
from collections.abc import Sequence

from deltacore_cli.core import regex
from store_format.events import Event

_LEAST_LINES = 8
_LONGEST_LINE = 2000
_HEX = "[0-9a-fA-F]"
_IDS = rf"{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}|0x{_HEX}+|[a-fA-F]*\d{_HEX}*"
_NUMBER = regex.lazy(rf"(?<![0-9a-zA-Z])(?:{_IDS})(?![0-9a-zA-Z])|\d+")
_SERIES = regex.lazy(r"(?<![a-zA-Z])-?0(?:[-.:,]? ?0)*")  # an address, a date, a list


def masked(event: Event) -> str:
    """Its passage, without the numbers if it may be a line of a log: nobody said it, and nothing was done."""
    passage = event.passage
    if event.actor or event.action or len(passage) > _LONGEST_LINE:
        return passage
    return _SERIES.sub("0", _NUMBER.sub("0", passage))


def texts(events: Sequence[Event]) -> list[str]:
    """What to embed for each: its template, if enough lines of its own scope share that, or else its passage."""
    templates = [masked(event) for event in events]
    distinct = {(event.owner, template, event.passage) for event, template in zip(events, templates, strict=True)}
    lines = Counter((owner, template) for owner, template, _ in distinct)
    return [
        template if lines[event.owner, template] >= _LEAST_LINES else event.passage
        for event, template in zip(events, templates, strict=True)
    ]
