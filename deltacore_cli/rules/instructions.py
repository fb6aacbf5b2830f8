"""Standing instructions: what users have told their agents to do from now on, in their own words.

Nothing is stored. They are read from the users' turns, in order of time, and each may repeat or replace an earlier one.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct

from deltacore_cli.core.repositories import Repository
from deltacore_cli.core.view import View
from deltacore_cli.rules import rulebook, user_turns
from deltacore_cli.rules.user_turns import Reach
from store_format import arrays
from store_format.arrays import Array
from store_format.hashing import key
from store_format.knowledge import Rule
from store_format.owners import Owner

if TYPE_CHECKING:
    from deltacore_cli.rules.speech.clauses import Clause

ORIGIN = "instruction"

_BRIEFING = Reach((1500, 800, 500), 500)
_LISTING = Reach((3000, 1500, 1000), 2000)
_MOST_DOUBTED = 100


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


def about(
    view: View,
    candidates: Array,
    terms: Iterable[str],
    repository: Repository | None,
    doubted: Iterable[Instruction] = (),
) -> list[Instruction]:
    """Those that hold, as far as the candidate rows with some search terms tell, and those that may end `doubted`."""
    rows = _with_changes(view, user_turns.sharing(view, candidates, terms), candidates, doubted)
    return [instruction for instruction in _of_rows(view, rows, repository) if instruction.holds]


def ever_given(view: View, *, exhaustive: bool) -> list[Instruction]:
    """Also those that no longer hold. To be `exhaustive` is to read every turn of every user in the view."""
    return _of_rows(view, user_turns.rows(view, None), None) if exhaustive else _within(view, _LISTING, None)


def _standing(view: View, repository: Repository | None) -> list[Instruction]:
    return [instruction for instruction in _within(view, _BRIEFING, repository) if instruction.holds]


def _within(view: View, reach: Reach, repository: Repository | None) -> list[Instruction]:
    candidates = user_turns.rows(view, repository)
    rows = user_turns.likeliest(view, candidates, reach)
    given = _of_rows(view, rows, repository)
    if len(rows) == len(candidates):
        return given
    doubted = [instruction for instruction in given if instruction.holds][:_MOST_DOUBTED]
    return _of_rows(view, _with_changes(view, rows, candidates, doubted), repository)


def _with_changes(view: View, rows: Array, candidates: Array, doubted: Iterable[Instruction]) -> Array:
    """A change of mind is often worded more plainly than what it ends, and must not drop out of reach before it."""
    found = [rows]
    for instruction in doubted:
        from deltacore_cli.rules.speech import revisions, vocabulary

        is_theirs = view.columns.user[candidates] == key(instruction.owner.user)
        later = candidates[is_theirs & (view.columns.ts[candidates] >= instruction.ts)]
        for named in map(revisions.named_by_any_change, instruction.clauses):
            found.append(user_turns.naming(view, later, (vocabulary.spellings(frozenset({term})) for term in named)))
    return arrays.distinct(np.concatenate(found))


def _of_rows(view: View, rows: Array, repository: Repository | None) -> list[Instruction]:
    sayings = user_turns.sayings(view, rows)
    if repository and sayings:
        here = view.derived(_keys, repository)
        sayings = [saying for saying in sayings if saying.repo_key in here]
    if not sayings:
        return []
    from deltacore_cli.rules import succession  # as slow to import as reading a turn is

    given = succession.replay(sayings, view.derived(rulebook.Decisions), in_one_place=repository is not None)
    return sorted(given, key=lambda instruction: (instruction.count, instruction.ts, instruction.seqs), reverse=True)


def _keys(view: View, repository: Repository) -> set[int]:
    return repository.keys(view.snapshot)
