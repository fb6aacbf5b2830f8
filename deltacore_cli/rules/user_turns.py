"""Which events hold words that a user typed, and what those words say should last."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from deltacore_cli.core.repositories import Repository
from deltacore_cli.core.verdicts import SUPERSEDED
from deltacore_cli.core.view import View, unlearned
from deltacore_cli.readers.shell.outcome import NOT_RUN
from deltacore_cli.trust import authors
from store_format import arrays, index, terms
from store_format.arrays import Array
from store_format.events import Event

if TYPE_CHECKING:
    from deltacore_cli.rules.speech.directives import Directive

_ROLES = ("user", "human", "customer", "client", "operator", "owner", "developer")
_FIELDS = ("seq", "id", "ts", "project", "agent", "user", "repo", "raw_text")
_CALL_FIELDS = (*_FIELDS, "repo_path", "action", "args", "outcome", "result")

# The surer its cue, the further back a turn is looked for. "From", "on", "do" and "should" are not indexed.
_CUES_AND_REACH = (
    ("never always prefer avoid whenever anymore forward future remember rule", 4),
    ("don dont stop now instead use before without unless must", 2),
)


class Saying(NamedTuple):
    """One time that a user gave an instruction."""

    event: Event  # only in part
    repo_key: int
    directive: "Directive"
    is_superseded: bool


def rows(view: View, repository: Repository | None) -> Array:
    """Of users' turns, and of the calls that they declined, perhaps with a reason."""
    return view.derived(_rows, repository)


def declined(view: View) -> Array:
    """The rows that may be calls which were not let run."""
    return view.derived(_declined)


def likeliest(view: View, candidates: Array, reach: int) -> Array:
    """The latest `reach` of some rows, and several times as many of those with a cue: a bound on what is decoded."""
    if len(candidates) <= reach:
        return candidates
    picked = [_latest(view, candidates, reach)]
    for cues, times in _CUES_AND_REACH:
        picked.append(_latest(view, candidates[view.derived(_holding, cues)[candidates]], times * reach))
    return arrays.distinct(np.concatenate(picked))


def sharing(view: View, candidates: Array, about: Iterable[str], reach: int) -> Array:
    """The likeliest of some rows for each of some search terms."""
    if not len(candidates):
        return candidates
    hits = view.snapshot.postings(index.term_keys(sorted(about)))
    hits = arrays.take(hits, arrays.locate(candidates, hits.rows) >= 0)
    by_term = (likeliest(view, hits.rows[positions], reach) for _, positions in arrays.groups(hits.which))
    return arrays.distinct(np.concatenate([candidates[:0], *by_term]))


def sayings(view: View, wanted: Array) -> list[Saying]:
    """In the order in which they were said."""
    known = view.derived(_sayings_by_row)
    if unread := [row for row in wanted.tolist() if row not in known]:
        known.update(_read(view, np.array(unread)))
    said = [saying for row in wanted.tolist() for saying in known[row]]
    return sorted(said, key=lambda saying: (saying.event.ts, saying.event.seq))


def is_turn(event: Event) -> bool:
    """`rows`, for an event that may not be stored."""
    return not event.action and (event.actor or "").casefold() in (
        *_ROLES,
        event.user and event.user.casefold(),
        event.user and "",
    )


def calls(view: View, wanted: Array) -> list[Event]:
    return view.snapshot.partial_events(wanted, _CALL_FIELDS)


def _read(view: View, unread: Array) -> dict[int, list[Saying]]:
    from deltacore_cli.rules.speech import directives  # its patterns take a while to compile

    is_call = view.columns.action[unread] != 0
    turns = view.snapshot.partial_events(unread[~is_call], _FIELDS)
    worded = [(turn, turn.raw_text or "") for turn in turns]
    worded += [(call, authors.reason_for_declining(call)) for call in calls(view, unread[is_call])]
    ordered = np.concatenate([unread[~is_call], unread[is_call]])
    superseded = set(view.verdicts.rows_with(SUPERSEDED).tolist())
    repo_keys = view.snapshot.repositories(ordered).tolist()
    return {
        row: [Saying(event, repo_key, directive, row in superseded) for directive in directives.of_turn(words)]
        for row, repo_key, (event, words) in zip(ordered.tolist(), repo_keys, worded, strict=True)
    }


def _sayings_by_row(view: View) -> dict[int, list[Saying]]:
    return {}


def _rows(view: View, repository: Repository | None) -> Array:
    """A named person who is not the event's user may be anyone whom the user quotes, and so gives no orders."""
    candidates = np.flatnonzero(view.derived(_trusted) & view.columns.action.holds(0))
    actors, users = view.columns.actor[candidates], view.columns.user[candidates]
    is_role = arrays.among(actors, np.array([index.actor_key(role) for role in _ROLES], np.uint64))
    is_the_user = (users != 0) & ((actors == 0) | (actors == users))
    spoken = np.sort(np.append(candidates[is_role | is_the_user], declined(view)))
    return spoken[repository.rows(view.columns, general=True)[spoken]] if repository and len(spoken) else spoken


def _declined(view: View) -> Array:
    unjudged = np.flatnonzero(
        view.derived(_trusted) & ~view.columns.action.holds(0) & view.columns.sign.test(np.logical_not)
    )
    for word in NOT_RUN.split() if len(unjudged) else ():
        unjudged = unjudged[_holding(view, word)[unjudged]]
    return unjudged


def _trusted(view: View) -> Array:
    """`view.teaching`, less the unverified. What is superseded stays, since it ends the instruction that it repeats."""
    mask: Array = view.kept & view.admissions.trusted
    mask[unlearned(view.snapshot)] = False
    return mask


def _holding(view: View, words: str) -> Array:
    """For each row, whether it has any of the words."""
    mask = np.zeros(len(view.snapshot), bool)
    mask[view.snapshot.postings(index.term_keys(terms.terms(words))).rows] = True
    return mask


def _latest(view: View, candidates: Array, count: int) -> Array:
    return candidates[np.argsort(view.columns.ts[candidates], kind="stable")[-count:]]
