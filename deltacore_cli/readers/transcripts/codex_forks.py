"""A fork of a Codex session may open with a copy of its parent's lines, stamped with the time of copying."""

from deltacore_cli.core import regex
from deltacore_cli.readers.transcripts.steps import Json, Time, seconds, string

_TIME_ORDERED_ID = regex.lazy(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-")  # version 7
_PAUSE = 0.1  # seconds; a copy is written at one go


class CopiedHistory:
    def __init__(self, header: Json, ts: Time) -> None:
        refers_back = "history_base" in header  # in place of a copy
        self.parent = "" if refers_back else string(header.get("forked_from_id"))
        self._session = string(header.get("id"))
        self._time = seconds(ts)
        self._goes_on = bool(self.parent)
        self._has_turn_ids = False

    def holds(self, payload: Json, ts: Time) -> bool:
        """Whether the next line is a copy: of a turn that is older than the fork, or else before the first pause."""
        if not self.parent:
            return False
        turn, before, self._time = string(payload.get("turn_id")), self._time, seconds(ts)
        if _TIME_ORDERED_ID.match(turn) and _TIME_ORDERED_ID.match(self._session):
            self._goes_on, self._has_turn_ids = turn < self._session, True
        elif not self._has_turn_ids and (before is None or self._time is None or abs(self._time - before) > _PAUSE):
            self._goes_on = False
        return self._goes_on
