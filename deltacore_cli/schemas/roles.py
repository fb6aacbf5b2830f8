"""What an event can teach. The result is stored, so a change raises `segment_features.VERSION`."""

from enum import IntEnum

from deltacore_cli.readers import tools
from deltacore_cli.readers.tools import Effect
from store_format.events import Event


class Role(IntEnum):
    PLAIN = 0  # a log line, a statement, or a call that does something: it is known by its template
    COMMAND = 1  # a shell's work, which is known by its commands and its errors
    LOOKUP = 2  # a question to a service: only a refusal tells anything
    ROUTINE = 3  # reading and editing files, and bookkeeping


def of_event(event: Event) -> Role:
    if not event.action:
        return Role.PLAIN
    effect = tools.effect_of(event)
    if tools.script_of(event) is not None:
        return Role.COMMAND if effect == Effect.ACTS else Role.ROUTINE
    if effect == Effect.EDITS:
        return Role.ROUTINE
    if effect == Effect.ACTS or event.raw_text:  # what a caller has put into words was worth saying
        return Role.PLAIN
    return Role.LOOKUP if effect == Effect.LOOKS and not tools.path_of(event) else Role.ROUTINE
