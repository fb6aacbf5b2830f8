"""Which events hold words that a user typed, and what those words say should last."""

from collections.abc import Iterable
from functools import cache, partial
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

_ROLES = ("user", "human", "operator", "owner", "developer")
VISITORS = ("customer", "client")  # one of many, who instructs an agent only under a `user` of their own
_FIELDS = ("seq", "id", "ts", "project", "agent", "user", "repo", "raw_text")
CALL_FIELDS = (*_FIELDS, "repo_path", "action", "args", "outcome", "result")

# The surest first. "From", "on", "do" and "should" are not indexed.
_CUES = (
    "never always prefer avoid whenever anymore forward future forget disregard",
    "don dont stop instead unless remember rule policy convention habit longer",
    "now use not before without must keep switched limits",
)
_PLACES = "project repo repos repository codebase"  # "in all my projects" has one of these


class Reach(NamedTuple):
    """How many turns are read: so many of the latest, and of the shortest, as an instruction of any age tends to be.

    The surer its cue, the further a turn is looked for.
    """

    by_cue: tuple[int, int, int]
    any: int


_BY_TERM = Reach((1500, 100, 10), 5)
THOROUGH = Reach((1500, 200, 100), 100)  # where few turns are in question


class Saying(NamedTuple):
    """One time that a user gave an instruction."""

    event: Event  # only in part
    repo_key: int
    directive: "Directive"
    is_superseded: bool


def rows(view: View, repository: Repository | None) -> Array:
    """Of users' turns, and of the calls that they declined. Turns from elsewhere may speak of every repository."""
    return view.derived(_rows, repository)


def declined(view: View) -> Array:
    """The rows that may be calls which were not let run."""
    return view.derived(_declined)


def likeliest(view: View, candidates: Array, reach: Reach) -> Array:
    if len(candidates) <= reach.any:
        return candidates
    newest_first = candidates[np.argsort(view.columns.ts[candidates], kind="stable")[::-1]]
    shortest_first = newest_first[np.argsort(view.columns.length[newest_first], kind="stable")]
    picked = []
    for ranked in (newest_first, shortest_first):
        picked.append(ranked[: reach.any])
        for cues, most in zip(_CUES, reach.by_cue, strict=True):
            picked.append(ranked[view.derived(_holding, cues)[ranked]][:most])
    return arrays.distinct(np.concatenate(picked))


def sharing(view: View, candidates: Array, about: Iterable[str], reach: Reach = _BY_TERM) -> Array:
    """The likeliest of some sorted rows, for each of some search terms."""
    if not len(candidates):
        return candidates
    hits = view.snapshot.postings(index.term_keys(sorted(about)))
    hits = arrays.take(hits, arrays.locate(candidates, hits.rows) >= 0)
    by_term = (likeliest(view, hits.rows[positions], reach) for _, positions in arrays.groups(hits.which))
    return arrays.distinct(np.concatenate([candidates[:0], *by_term]))


def naming(view: View, candidates: Array, things: Iterable[Iterable[str]]) -> Array:
    """The likeliest of some rows that have, for each thing, one of its search terms."""
    for spellings in things:
        holding = view.snapshot.postings(index.term_keys(sorted(spellings))).rows
        candidates = candidates[arrays.among(candidates, holding)]
    return likeliest(view, candidates, THOROUGH)


def sayings(view: View, wanted: Array) -> list[Saying]:
    """In the order in which they were said."""
    known = view.derived(_sayings_by_row)
    if unread := [row for row in wanted.tolist() if row not in known]:
        known.update(_read(view, np.array(unread)))
    said = [saying for row in wanted.tolist() for saying in known[row]]
    return sorted(said, key=lambda saying: (saying.event.ts, saying.event.seq))


def is_turn(event: Event) -> bool:
    """`rows`, for an event that may not be stored."""
    actor = (event.actor or "").casefold()
    return not event.action and (actor in _ROLES or (event.user is not None and actor in ("", event.user, *VISITORS)))


def binds(event: Event, *, or_may: bool) -> bool:
    """Whether it is a user's word on what their agent may do. `or_may` adds what reads as a change of mind."""
    from deltacore_cli.rules.speech import directives

    said = directives.of_turn(event.raw_text or "") if is_turn(event) else []
    return event.outcome == NOT_RUN or any(or_may or not directive.is_tentative for directive in said)


def calls(view: View, wanted: Array) -> list[Event]:
    return view.snapshot.kept_events(wanted, CALL_FIELDS)


def _read(view: View, unread: Array) -> dict[int, list[Saying]]:
    from deltacore_cli.rules.speech import directives  # most calls have no turn to read

    is_call = view.columns.action[unread] != 0
    turns = view.snapshot.kept_events(unread[~is_call], _FIELDS)
    worded = [(turn, turn.raw_text or "") for turn in turns]
    worded += [(call, authors.reason_for_declining(call)) for call in calls(view, unread[is_call])]
    ordered = np.concatenate([unread[~is_call], unread[is_call]])
    superseded = set(view.verdicts.rows_with(SUPERSEDED).tolist())
    repo_keys = view.snapshot.repositories(ordered).tolist()
    read = partial(view.snapshot.text_reading, directives.of_turn)
    return {
        row: [_placed(Saying(event, repo_key, directive, row in superseded)) for directive in read(words)]
        for row, repo_key, (event, words) in zip(ordered.tolist(), repo_keys, worded, strict=True)
    }


def _placed(saying: Saying) -> Saying:
    if not saying.directive.holds_everywhere:
        return saying
    return saying._replace(event=saying.event._replace(repo=None), repo_key=0)


def _sayings_by_row(view: View) -> dict[int, list[Saying]]:
    return {}


def _rows(view: View, repository: Repository | None) -> Array:
    """A named person who is not the event's user may be anyone whom the user quotes, and so gives no orders."""
    candidates = np.flatnonzero(view.derived(_trusted) & view.columns.action.holds(0))
    actors, users = view.columns.actor[candidates], view.columns.user[candidates]
    is_the_user = (users != 0) & ((actors == 0) | (actors == users) | _has_role(actors, VISITORS))
    spoken = np.sort(np.append(candidates[_has_role(actors, _ROLES) | is_the_user], declined(view)))
    if not (repository and len(spoken)):
        return spoken
    may_be_general = view.derived(_holding, _PLACES)[spoken] & (view.columns.action[spoken] == 0)
    here: Array = spoken[repository.rows(view.columns, general=True)[spoken] | may_be_general]
    return here


def _has_role(actors: Array, roles: Iterable[str]) -> Array:
    return arrays.among(actors, np.array([index.actor_key(role) for role in roles], np.uint64))


def _declined(view: View) -> Array:
    """Calls with no sign, and with both words of the outcome."""
    is_unjudged = ~view.columns.action.holds(0) & view.columns.sign.test(np.logical_not)
    candidates = np.flatnonzero(view.derived(_trusted) & is_unjudged)
    for word in NOT_RUN.split():
        if len(candidates):
            candidates = candidates[_holding(view, word)[candidates]]
    return candidates


def _trusted(view: View) -> Array:
    """`view.teaching`, less the unverified. What is superseded stays, since it ends the instruction that it repeats."""
    mask: Array = view.kept & view.admissions.trusted
    mask[unlearned(view.snapshot)] = False
    return mask


def _holding(view: View, words: str) -> Array:
    """For each row, whether it has any of the words."""
    mask = np.zeros(len(view.snapshot), bool)
    mask[view.snapshot.postings(_keys(words)).rows] = True
    return mask


@cache
def _keys(words: str) -> Array:
    return index.term_keys(terms.terms(words))
