"""The two fences of a briefing. Only what the user or the operator wrote is given as something to follow."""

from collections.abc import Sequence

from deltacore_cli.core import fence

RECORDS = fence.OPENING
ORDERS = (
    '<deltacore-memories note="Standing instructions that the user gave earlier, in their own words. '
    'Keep to them unless the user now says otherwise.">'
)


def fenced(opening: str, lines: Sequence[str]) -> str:
    return "\n".join([opening, *lines, fence.CLOSING]) if lines else ""
