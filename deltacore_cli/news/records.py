"""One piece of news."""

from typing import Literal

from deltacore_cli.core import display
from deltacore_cli.core.results import Result


class News(Result, frozen=True, kw_only=True):
    kind: Literal["new", "surge"]
    pattern: str
    count: int  # in the period
    first: str  # the time of the first in the period
    last: str
    id: str  # of that first event
    example: str  # its text
    failure: bool
    source: str
    earlier: int = 0  # how many there were before the period

    @property
    def tally(self) -> str:
        times = "once" if self.count == 1 else f"{self.count:,} times"
        return f"{times}, against {self.earlier:,} in all before" if self.earlier else times

    @property
    def headline(self) -> str:
        kind = self.kind.capitalize() + (" failure" if self.failure and self.kind == "new" else "")
        return f"{kind}: {display.brief(self.pattern, 200)} ({self.tally}; first at {display.minute(self.first)} UTC)"
