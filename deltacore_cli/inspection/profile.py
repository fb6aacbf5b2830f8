"""What is true of a person, and what they prefer, talk about and use."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from deltacore_cli.core.errors import NotFoundError, UsageError, quote
from deltacore_cli.core.results import Result
from deltacore_cli.core.times import iso
from deltacore_cli.core.view import View
from deltacore_cli.facts import current
from deltacore_cli.facts.records import Fact
from deltacore_cli.facts.speech import Speech
from deltacore_cli.schemas import opposites
from store_format import arrays, index, terms
from store_format.arrays import Array
from store_format.events import Event
from store_format.hashing import key

_EVENTS_READ = 5000  # an actor's latest
_ACTORS, _FACTS, _SHOWN, _EVIDENCE = 20, 200, 10, 3
_NAMELESS = "user"
_FILLER = frozenset(
    terms.terms(
        "really just also thanks thank great good please sure okay yeah know want need think much going anymore now"
    )
)


class Trait(Struct, frozen=True, kw_only=True):
    text: str
    count: int
    confidence: float  # it grows with the number of episodes that show it
    evidence: list[str]  # the latest
    success_rate: float | None = None  # of a tool


class Preference(Fact, frozen=True, kw_only=True):
    success_rate: None = None  # so that it has every key of a trait


class Profile(Result, frozen=True, kw_only=True):
    actor: str
    user: str | None
    events: int
    first_seen: str
    last_seen: str
    confidence: float
    facts: list[Fact]  # those that hold now, newest first
    preferences: list[Preference]
    topics: list[Trait]
    tools: list[Trait]


def profiles(view: View, actor: str | None) -> list[Profile]:
    """The profile of one actor, or those of the most active. A user's own comes first."""
    people = _people(view, actor)
    if actor is None:
        return [_profile(view, person) for person in people[:_ACTORS]]
    if not people:
        raise NotFoundError(f"no event has the actor {quote(actor)} here; `deltacore profile` lists the most active")
    readers = [person for person in people if view.columns.user.item(person[0]) == key(view.scope.user)]
    if not readers and len(people) > 1:
        raise UsageError(f"several users have the actor {quote(actor)}; say whose with --user")
    return [_profile(view, (readers or people)[0])]


def of_reader(view: View) -> Profile:
    """That of the scope's user or, with none, of whoever speaks as the user."""
    people = _people(view, None)
    if not (people and _is_reader(view, people[0])):
        raise NotFoundError("nobody has spoken as the user here; name an actor, or a user with --user")
    return _profile(view, people[0])


def _people(view: View, actor: str | None) -> list[Array]:
    """The rows of each. What has no actor is the user's, if it has a user or states a fact: a log does neither."""
    speech, columns = view.derived(Speech), view.columns
    rows = np.flatnonzero(view.teaching)
    is_known = (columns.actor[rows] != 0) | (columns.user[rows] != 0)
    rows = rows[is_known | arrays.among(rows, current.rows_with_facts(view, rows[~is_known]))]
    if actor is not None:
        is_named = columns.actor[rows] == np.uint64(index.actor_key(actor))
        rows = rows[is_named | (speech.is_the_user(rows) & (actor.casefold() == _NAMELESS))]
    people = (rows[positions] for _, positions in arrays.groups(speech.speakers(rows)))
    return sorted(people, key=lambda person: (not _is_reader(view, person), -len(person), person[0]))


def _is_reader(view: View, person: Array) -> bool:
    speech = view.derived(Speech)
    if view.columns.user.item(person[0]) != key(view.scope.user):
        return False
    return bool(speech.is_the_user(person[:1])[0] or (view.scope.user and len(speech.turns(person))))


def _profile(view: View, rows: Array) -> Profile:
    events = sorted(view.snapshot.events(rows[-_EVENTS_READ:]), key=lambda event: event.ts)
    tools = defaultdict(list)
    for event in filter(lambda event: event.action, events):
        tools[event.action or ""].append(event)
    stated = current.stated_in(view, rows)
    preferences = [Preference(**asdict(fact)) for fact in stated if fact.kind == "preference"]
    return Profile(
        actor=next((event.actor for event in reversed(events) if event.actor), _NAMELESS),
        user=events[-1].user,
        events=len(rows),
        first_seen=iso(int(view.columns.ts[rows].min())),
        last_seen=iso(events[-1].ts),
        confidence=current.confidence(events),
        facts=[fact for fact in stated if fact.kind == "fact"][:_FACTS],
        preferences=sorted(preferences, key=lambda preference: -preference.count)[:_FACTS],
        topics=_topics(view, events),
        tools=_strongest(_trait(name, calls, rated=True) for name, calls in tools.items()),
    )


def _topics(view: View, events: Sequence[Event]) -> list[Trait]:
    """Words that the actor uses again and again, and that are rare among all events."""
    analyse, uses, spelled = terms.analyser(), defaultdict[str, list[Event]](list), dict[str, str]()
    for event in events:
        words = dict.fromkeys(terms.words((event.raw_text or "")[:2000]))
        said = {term: word for word in filter(_may_be_a_topic, words) for term in analyse(word)}
        spelled |= said
        for term in said:
            uses[term].append(event)
    own_name = set(terms.terms(events[-1].actor or ""))
    repeated = (term for term in uses.keys() - _FILLER - own_name if len(uses[term]) > 1)
    common = sorted(repeated, key=lambda term: (-len(uses[term]), term))[:300]
    which, rows, _ = view.snapshot.postings(index.term_keys(common))
    counts = np.bincount(which[view.visible[rows]], minlength=len(common)).clip(1)
    holders: dict[str, int] = dict(zip(common, counts.tolist(), strict=True))

    def salience(term: str) -> float:
        return len(uses[term]) ** 2 / holders[term] * math.log1p(len(view.rows) / holders[term])

    return [_trait(spelled[term], uses[term]) for term in sorted(common, key=salience, reverse=True)[:_SHOWN]]


def _may_be_a_topic(word: str) -> bool:
    return len(word) > 3 and word.isalpha() and not opposites.is_polar(word)


def _trait(text: str, events: Sequence[Event], *, rated: bool = False) -> Trait:
    signs = [event.sign > 0 for event in events if event.sign and rated]
    return Trait(
        text=text,
        count=len(events),
        confidence=current.confidence(events),
        evidence=[event.id for event in events[-_EVIDENCE:]],
        success_rate=round(sum(signs) / len(signs), 4) if signs else None,
    )


def _strongest(traits: Iterator[Trait]) -> list[Trait]:
    return sorted(traits, key=lambda trait: -trait.count)[:_SHOWN]
