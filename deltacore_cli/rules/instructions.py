"""Standing instructions: what users have told their agents to do from now on, in their own words.

Nothing is stored. They are read from the users' turns, in order of time, and each may repeat or replace an earlier one.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import Struct

from deltacore_cli.core.repositories import Repository
from deltacore_cli.core.view import View
from deltacore_cli.rules import rulebook, user_turns
from deltacore_cli.rules.user_turns import Reach
from store_format.arrays import Array
from store_format.knowledge import Rule
from store_format.owners import Owner

if TYPE_CHECKING:
    from deltacore_cli.rules.speech.clauses import Clause

ORIGIN = "instruction"

_BRIEFING = Reach((1500, 800, 500), 500)
_LISTING = Reach((3000, 1500, 1000), 2000)


class Instruction(Struct, frozen=True, kw_only=True):
    id: str  # of the rule that it is
    type: str  # DENY, REQUIRE or PREFER
    status: str  # confirmed while it holds; then replaced or retired
    text: str  # the user's sentence, as last said
    clauses: "tuple[Clause, ...]"  # those of the sentence that nothing has lifted
    ts: int  # when it was last said
    evidence: list[str]  # the ids of the events that say it, newest first
    seqs: list[int]  # of the same events
    owner: Owner
    repo: str | None
    repo_key: int

    @property
    def count(self) -> int:
        return len(self.evidence)

    @property
    def holds(self) -> bool:
        return self.status == rulebook.CAUTIONING

    def as_rule(self) -> Rule:
        return Rule(
            id=self.id,
            **self.owner._asdict(),
            type=self.type,
            origin=ORIGIN,
            status=self.status,
            text=self.text,
            cases=self.count,
            evidence=self.seqs[::-1],
            last_ts=self.ts,
            repo=self.repo,
            repo_key=self.repo_key,
        )


def standing(view: View, repository: Repository | None = None) -> list[Instruction]:
    """Those that hold, the most repeated and then the newest first. With a repository: its own, and the general."""
    return view.derived(_standing, repository)


def about(view: View, candidates: Array, terms: Iterable[str], repository: Repository | None) -> list[Instruction]:
    """Those that hold, as far as the candidate rows with some search terms tell."""
    rows = user_turns.sharing(view, candidates, terms)
    return [instruction for instruction in _of_rows(view, rows, repository) if instruction.holds]


def ever_given(view: View, *, exhaustive: bool) -> list[Instruction]:
    """Also those that no longer hold. To be `exhaustive` is to read every turn of every user in the view."""
    rows = user_turns.rows(view, None)
    return _of_rows(view, rows if exhaustive else user_turns.likeliest(view, rows, _LISTING), None)


def _standing(view: View, repository: Repository | None) -> list[Instruction]:
    rows = user_turns.likeliest(view, user_turns.rows(view, repository), _BRIEFING)
    return [instruction for instruction in _of_rows(view, rows, repository) if instruction.holds]


def _of_rows(view: View, rows: Array, repository: Repository | None) -> list[Instruction]:
    if not (sayings := user_turns.sayings(view, rows)):
        return []
    from deltacore_cli.rules import succession  # as slow to import as reading a turn is

    given = succession.replay(sayings, view.derived(rulebook.Decisions), in_one_place=repository is not None)
    return sorted(given, key=lambda instruction: (instruction.count, instruction.ts, instruction.seqs), reverse=True)
