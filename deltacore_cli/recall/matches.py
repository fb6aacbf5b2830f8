"""What `fix` returns."""

import math

from deltacore_cli.core import display, fence
from deltacore_cli.core.results import Result
from deltacore_cli.episodes.records import Step, in_line

_MOST_IN_A_PROMPT = 3
_GUESS = "a guess: another error, whose remedy may carry over"
_BYTES_IN_A_TOKEN = 3  # on the low side for common tokenisers
_CUTS = (700, 400, 200, 100)  # characters of each line, tried in turn


class Match(Result, frozen=True, kw_only=True):
    id: str  # of an earlier failure
    error: str  # as that failure printed it
    count: int  # of the failures that had it
    count_exceeded: bool  # whether there may be more, which were not read
    steps: list[Step]  # empty if no remedy is known
    summary: str | None  # the steps in a line, without the call that then passed
    explanation: str | None  # the assistant's own
    passed: bool  # whether the call then passed; otherwise it got as far as another error
    given: str  # the error that was asked about
    attempt: str  # what failed
    episodes: int
    ts: str
    episode: str
    repo: str | None
    user: str | None
    source: str
    trust_score: float  # the lowest among `provenance`
    provenance: list[str]  # the events that it quotes


class Fix(Result, frozen=True, kw_only=True):
    error: str | None  # the first that the output names
    matches: list[Match]  # at most one for each of its errors; those with a remedy first
    guess: Match | None = None  # if none has one: an error that differs in a name, with what resolved that

    def to_prompt(self, budget: int | None = None) -> str:
        """A block for a model's context, within about `budget` tokens. It is empty if it has no remedy or guess."""
        room = math.inf if budget is None else _BYTES_IN_A_TOKEN * budget - _size([fence.OPENING, fence.CLOSING])
        lines: list[str] = []
        resolved = [match for match in self.matches if match.steps][:_MOST_IN_A_PROMPT]
        for match in [self.guess] if self.guess else resolved:
            versions = (_lines(match, cut, _GUESS if self.guess else "earlier error") for cut in _CUTS)
            lines += next((version for version in versions if _size([*lines, *version]) <= room), [])
        return "\n".join([fence.OPENING, *lines, fence.CLOSING]) if lines else ""


def _lines(match: Match, cut: int, heading: str) -> list[str]:
    attributes = {
        "kind": heading,
        "time": match.ts[:16] + "Z",
        "source": match.source[:80],
        "trust": f"{match.trust_score:.2f}",
        "user": match.user and match.user[:80],
        "repo": match.repo and match.repo[:80],
        "count": str(match.count) if match.count > 1 else None,
    }
    lines = [fence.line(match.id, display.brief(match.error, cut), attributes)]
    if match.explanation:
        lines.append(fence.line(match.id, display.brief(match.explanation, cut), {"kind": "explanation"}))
    for step in match.steps:
        kind = "passed" if match.passed and step is match.steps[-1] else "change"
        lines.append(fence.line(step["id"], in_line(step, cut), {"kind": kind}))
    return lines


def _size(lines: list[str]) -> int:
    return sum(len(line.encode(errors="replace")) + 1 for line in lines)
