"""Which events of one episode are personal to a subject whom some of them name.

A conversation is the subject's if they speak in it under their name, introduce themselves, are greeted by name, or
are named in answer to the question who they are. Then their turns are personal, and so are the replies and calls that
serve them. It is another's if its human has another name or user, or speaks of the subject as a third person. There,
only what goes on about the subject right after a mention is personal. Any other conversation is uncertain.
"""

import re
from collections.abc import Iterator, Sequence, Set
from functools import cached_property

import numpy as np

from deltacore_cli.core import regex
from deltacore_cli.erasure import contacts
from deltacore_cli.erasure.adjacent_names import may_be_a_name
from deltacore_cli.erasure.matching import Doubt, Matcher, Place
from store_format import arrays, terms
from store_format.arrays import Array
from store_format.events import Event
from store_format.owners import Owner
from store_format.snapshot import Snapshot

_HUMAN_ROLES = frozenset({"user", "human", "customer", "client", "caller", "patient", "guest", "visitor"})
_ASSISTANT_ROLES = frozenset({"assistant", "ai", "agent", "bot", "model", "gpt", "support"})
_MACHINE_ROLES = _ASSISTANT_ROLES | {"", "tool", "function", "system", "developer"}
_NEAR = 3  # events after a mention, or after a question
_READ = 20_000  # characters of an event

_GREETING = r"(?:hi|hello|hey|dear|good \w+|yes|sure|of course)\b(?: there)?[\s,.!]*"
_TITLE = r"[\s*\"'`:,]*(?:(?:mrs?|ms|miss|dr)\.? )?"
_MY_NAME = (
    r"\b(?:my (?:full |first )?name(?: is|['’]s)|call me|ich hei(?:ß|ss)e|mein name ist|me llamo|mi nombre es"
    r"|je m['’]appelle|mi chiamo|meu nome é|меня зовут)|我叫"
)
_I_AM = r"\b(?:i['’]?m|i am|ich bin|soy|je suis)\b|我是|私は"
_MY_CONTACT = (
    r"\bmy (?:\w+ ){0,2}(?:e-?mail|address|id|username|number|phone|mobile)(?: is|['’]s|:)"
    r"|\b(?:reach|call|e-?mail|contact|text) me (?:at|on)|\bme again"
)
_OPENING = rf"^(?:{_GREETING})?(?:this is|it['’]s|name:)|^{_GREETING}(?:{_I_AM})"
_SIGN_OFF = r"\b(?:regards|sincerely),|\b(?:cheers|thanks|best), *\n"
_CLAIM = regex.lazy(rf"(?:{_MY_NAME}|{_I_AM}|{_MY_CONTACT}|{_OPENING}|{_SIGN_OFF}){_TITLE}", re.IGNORECASE)
_PROPER = r"[A-ZÀ-Þ][a-zß-ÿ]+"
_NAME = rf"(?>{_PROPER}(?: {_PROPER}){{0,2}})"
_CLAUSE_ENDS = r"(?=\s*(?:$|[,.;!(—])| (?:-|and|here|from|speaking|calling)\b)"
_INTRODUCTION = regex.lazy(
    rf"(?i:(?:{_MY_NAME}|^name:){_TITLE})({_NAME})"
    rf"|(?i:(?:{_I_AM}){_TITLE})({_PROPER} {_NAME}|{_PROPER}{_CLAUSE_ENDS})"
    rf"|(?i:^(?:{_GREETING}(?:this is|it['’]s)|this is){_TITLE})({_NAME}){_CLAUSE_ENDS}"
)
# "I'm Irish" introduces nobody.
_DESCRIPTION = regex.lazy(
    r"\w{2,}(?:ish|ese|ing|ican)|\w{3,}(?:ist|tic|ied|ted|sed)|\w{4,}ian|Asian|Indian|Syrian|German|French|Dutch|Greek"
    r"|Swiss|Welsh|Czech|Thai|Korean|European|Arab|Pakistani|Black|White|Muslim|Catholic|Hindu|Sikh|Vegan|Deaf|Blind"
    r"|Gay|Type|Sorry|Fine|Good|Ok|Okay|Sure|Back|Ready|Done"
)
_RELATION = (
    r"(?:sister|brother|mother|father|mum|mom|dad|wife|husband|partner|son|daughter|child|aunt|uncle|cousin|niece"
    r"|nephew|grand\w+|\w*friend|colleague|co-?worker|boss|manager|assistant|neighbou?r|landlord|landlady|tenant"
    r"|doctor|lawyer|teacher|student|carer|client|customer|patient|employee)\b"
)
_THIRD_PERSON_BEFORE = regex.lazy(rf"\b(?:my|our) (?:\w+ )?{_RELATION}(?:['’]s name)?(?: is|,)? $|behalf of $", re.I)
_THIRD_PERSON_AFTER = regex.lazy(
    rf"(?:['’]s|,? \(?(?:is )?(?:my|our)) (?:\w+ )?{_RELATION}"
    r"| (?:said|says|told|asked|wrote|reported|mentioned|recommended|referred)\b",
    re.IGNORECASE,
)
_GREETED = regex.lazy(rf"^(?:{_GREETING}|(?:thanks|thank you|welcome(?: back)?)[\s,]*){_TITLE}", re.IGNORECASE)
_WHO_ARE_YOU = regex.lazy(r"\byour (?:\w+ ){0,2}(?:name|e-?mail|user ?id|identity|phone|account number)\b", re.I)
_AN_ID = regex.lazy(r'"[\w.@-]{5,80}"')
_ABOUT_THEM = regex.lazy(r"\b(?:she|her|he|his)\b|^(?:the )?(?:customer|patient|caller)\b", re.IGNORECASE)
_NUMBERED = regex.lazy(r"^(?:the )?(?:customer|patient|caller|user)[ #:]+[\w-]*\d", re.IGNORECASE)  # another, by id
_SOMEONE = regex.lazy(rf"\b{_PROPER}(?: {_PROPER}|['’]s)\b")


def around(snapshot: Snapshot, reach: Array, mentions: Array, matcher: Matcher) -> list["Conversation"]:
    """A conversation for each episode of the rows `mentions`."""
    episodes = snapshot.episodes()
    inside = np.flatnonzero(reach & arrays.among(episodes, episodes[mentions]))
    events, named = snapshot.events(inside), set(snapshot.columns.seq[mentions].tolist())
    return [
        Conversation([events[position] for position in sorted(positions.tolist())], named, matcher)
        for _, positions in arrays.groups(episodes[inside])
    ]


class Conversation:
    """The events of one episode, in order. `named` has the sequence numbers of those that name the subject."""

    def __init__(self, events: Sequence[Event], named: Set[int], matcher: Matcher, *, anothers: bool = False) -> None:
        self._events, self._named, self._matcher, self._is_anothers = events, named, matcher, anothers

    def as_anothers(self) -> "Conversation":
        """The same, under a user who is known not to be the subject."""
        return Conversation(self._events, self._named, self._matcher, anothers=True)

    @property
    def owner(self) -> Owner:
        return self._events[0].owner

    @property
    def key(self) -> tuple[Owner, str]:
        return self.owner, self._events[0].episode

    @property
    def mentions(self) -> list[Event]:
        return [event for event in self._events if event.seq in self._named]

    @property
    def is_subjects(self) -> bool:
        return bool(self._speakers)

    @cached_property
    def unnamed_turns(self) -> list[Event]:
        """The turns of a human whom the actor does not name. A log's line has no actor either, but gets no answer."""
        is_a_dialogue = bool(self.owner.user) or any(_role(event) in _ASSISTANT_ROLES for event in self._events)
        return [
            event
            for event in filter(_may_be_a_person, self._events)
            if _role(event) in _HUMAN_ROLES or (is_a_dialogue and not _is_a_name(_role(event)))
        ]

    def uncertain(self) -> list[Event]:
        """What is personal if the human is the subject, where nothing says whether they are."""
        turns = self.unnamed_turns
        if self.is_subjects or self._is_someone_elses or self._is_a_topic:
            return []
        if all(turn.seq in self._named for turn in turns):
            return []
        return [event for event in self._serving(set(map(_role, turns))) if event.seq not in self._named]

    def after_a_forename(self) -> Iterator[tuple[str, Event]]:
        """Turns in the subject's conversation that are left to another on one word, which may not be a name at all."""
        name = None
        for turn in self.unnamed_turns if self.is_subjects else ():
            name = next(self._other_names(turn), name)
            if name and " " not in name and turn.seq not in self._own_turns:
                yield name, turn

    def personal(self) -> list[Event]:
        """The events that do not name the subject, and still are theirs or about them."""
        by_seq = {event.seq: event for event in (*self._theirs, *self._after_mentions())}
        return [event for seq, event in by_seq.items() if seq not in self._named]

    def identifiers(self) -> Iterator[str]:
        """The addresses and numbers that the subject gave as their own, or that a record of theirs holds."""
        for position, event in enumerate(self._events):
            is_record = event.action and event.seq in self._named and self._theirs
            if is_record and len(held := contacts.identifiers(event.passage[:_READ])) == 1:
                # A number that comes back without their name may be a branch's.
                if "@" in held[0] or self._matcher.found_in(event.result or ""):
                    yield from held
            elif event.seq in self._own_turns:
                said = contacts.identifiers(_said(event))
                is_the_answer = len(said) == 1 and self._is_an_answer(position)
                yield from said if is_the_answer else _claimed(event, said)

    def identifiers_of_others(self) -> Iterator[str]:
        """The addresses and numbers that someone else gave as their own."""
        if self._is_anothers or self.has_another_speaker:
            for event in self._events:
                if _may_be_a_person(event) and event.seq not in self._own_turns:
                    yield from _claimed(event, contacts.identifiers(_said(event)))

    @cached_property
    def has_another_speaker(self) -> bool:
        return any(map(self._introduces_another, self._events))

    @cached_property
    def _is_someone_elses(self) -> bool:
        if self._is_anothers or self.has_another_speaker:
            return True
        said = [around for turn in self.unnamed_turns for around in self._matcher.surroundings(_said(turn))]
        return bool(said) and all(_is_third_person(before, after) for before, after in said)

    @property
    def _is_a_topic(self) -> bool:
        """As "peanuts" is: one word, which stands in lower case in sentences that have capitals. It is no speaker."""
        words = [name.text for name in self._matcher.names]
        if not all(word.isalpha() and word.islower() for word in words):
            return False
        texts = list(map(_said, self.mentions))
        return all(not text.islower() and any(word in text for word in words) for text in texts)

    @cached_property
    def introductions(self) -> list[Event]:
        """The turns in which the subject says who they are."""
        turns = (event for event in self._events if event.seq in self._named and _may_be_a_person(event))
        return [
            event
            for event in turns
            if any(map(self._matcher.begins, _claims(event))) and not self._introduces_another(event)
        ]

    @cached_property
    def _speakers(self) -> set[str]:
        """The actors under which the subject speaks."""
        mentions = [(position, event) for position, event in enumerate(self._events) if event.seq in self._named]
        turns = {event.actor for _, event in mentions if event.actor and not event.action}
        speakers = {actor.lower() for actor in turns if self._matcher.found_in(actor, Place.PERSON)}
        if not self._is_anothers:
            speakers |= set(map(_role, self.introductions))
        if not self._is_someone_elses and any(self._identifies_the_human(*mention) for mention in mentions):
            speakers |= _HUMAN_ROLES
        return speakers

    @cached_property
    def _theirs(self) -> list[Event]:
        return self._serving(self._speakers) if self._speakers else []

    def _serving(self, speakers: Set[str]) -> list[Event]:
        """The turns of some actors and, if nobody else takes part, the replies and calls."""
        roles = set(map(_role, self._events))
        is_private = roles <= speakers | _MACHINE_ROLES
        is_served = is_private and bool(roles & _ASSISTANT_ROLES or speakers & (_HUMAN_ROLES | {""}))
        served = []
        for event in self._while_they_speak():
            if _role(event) in ("system", "developer"):
                is_personal = contacts.holds_details(_said(event))  # or else every conversation has this prompt
            else:
                is_personal = _role(event) in speakers or is_served
            if is_personal:
                served.append(event)
        return served

    @cached_property
    def _own_turns(self) -> set[int]:
        return {event.seq for event in self._theirs if _role(event) in self._speakers and not event.action}

    def _while_they_speak(self) -> Iterator[Event]:
        """Several people may take turns as `user`. Each speaks from their introduction to the next one's."""
        theirs = {event.seq for event in self.introductions}
        others = {
            event.seq for event in self._events if _role(event) in self._speakers and self._introduces_another(event)
        }
        speaking = not others or min(theirs | others) in theirs
        for event in self._events:
            speaking = event.seq in theirs or (speaking and event.seq not in others)
            if speaking:
                yield event

    def _identifies_the_human(self, position: int, event: Event) -> bool:
        if _role(event) in _ASSISTANT_ROLES and not event.action:
            greeting = _GREETED.match(_said(event))
            return bool(greeting and self._matcher.begins(_said(event)[greeting.end() :]))
        if event.action:  # it may look them up by what they have just said of themselves
            if any(id in (event.args or "") for id in self._looked_up):
                return True
            earlier = self._events[max(position - _NEAR, 0) : position]
            claims = (claim for turn in earlier if _role(turn) in _HUMAN_ROLES for claim in _claims(turn))
            given = [words[:2] for words in map(terms.words, claims) if words]
            if any(set(words) <= set(terms.words(event.args or "")) for words in given):
                return True
        return bool(event.action or _role(event) in _HUMAN_ROLES) and self._is_an_answer(position)

    @cached_property
    def _looked_up(self) -> set[str]:
        """The ids that came back for the answer to the question who they are, as JSON."""
        results = ((position, event.result) for position, event in enumerate(self._events) if event.result)
        return {result for position, result in results if _AN_ID.fullmatch(result) and self._is_an_answer(position)}

    def _is_an_answer(self, position: int) -> bool:
        earlier = self._events[max(position - _NEAR, 0) : position]
        return any(_role(event) in _ASSISTANT_ROLES and _WHO_ARE_YOU.search(_said(event)) for event in earlier)

    def _introduces_another(self, event: Event) -> bool:
        return _may_be_a_person(event) and any(self._other_names(event))

    def _other_names(self, turn: Event) -> Iterator[str]:
        """The names under which the speaker introduces themselves. Annie may be Ann, and Kim may be Kimberly."""
        for name in map("".join, _INTRODUCTION.findall(_said(turn))):
            words = terms.words(name)
            is_a_nickname = len(words) == 1 and any(words[0][:3] == known.words[0][:3] for known in self._matcher.names)
            is_theirs = is_a_nickname or set(words) <= self._known_words or self._matcher.found_in(name, Place.PERSON)
            if not (is_theirs or all(map(_describes, name.split()))):
                yield name

    @cached_property
    def _known_words(self) -> set[str]:
        """The words of the subject's names, and of calls that name them: a customer's id comes with their name."""
        calls = (event.args or "" for event in self._events if event.action and event.seq in self._named)
        return {word for text in (*(name.text for name in self._matcher.names), *calls) for word in terms.words(text)}

    def _after_mentions(self) -> Iterator[Event]:
        """Notes and replies that go on about the subject, until someone else is named."""
        last_mention = -_NEAR - 1
        for position, event in enumerate(self._events):
            if event.seq in self._named:
                last_mention = position
            elif position - last_mention <= _NEAR:
                text = event.passage[:_READ]
                match = self._matcher.find(text)
                by_part = match is not None and match.doubt is Doubt.PART
                if self._names_another(text) or _NUMBERED.match(text):
                    last_mention = -_NEAR - 1
                elif _role(event) in _MACHINE_ROLES and (
                    by_part or contacts.holds_details(text) or _ABOUT_THEM.search(_said(event))
                ):
                    last_mention = position
                    yield event

    def _names_another(self, text: str) -> bool:
        names = _SOMEONE.findall(contacts.STREET.sub("", text))
        return any(terms.words(name.removesuffix("s"))[-1] not in self._stems for name in names)

    @cached_property
    def _stems(self) -> set[str]:
        return {word.removesuffix("s") for name in self._matcher.names for word in name.words}


def _role(event: Event) -> str:
    return (event.actor or "").lower()


def _said(event: Event) -> str:
    return (event.raw_text or "")[:_READ]


def _is_a_name(actor: str) -> bool:
    """Unlike `speaker_1`, or no actor at all."""
    return bool(actor) and not any(map(str.isdigit, actor))


def _describes(word: str) -> bool:
    return bool(_DESCRIPTION.fullmatch(word)) or not may_be_a_name(word)


def _is_third_person(before: str, after: str) -> bool:
    return bool(_THIRD_PERSON_BEFORE.search(before) or _THIRD_PERSON_AFTER.match(after))


def _may_be_a_person(event: Event) -> bool:
    return not event.action and (event.actor is None or _role(event) not in _MACHINE_ROLES)


def _claims(event: Event) -> list[str]:
    """What follows each "I am", "my email is" and the like."""
    text = _said(event)
    return [text[claim.end() : claim.end() + 200] for claim in _CLAIM.finditer(text)]


def _claimed(event: Event, identifiers: Sequence[str]) -> list[str]:
    """The identifiers that are claimed, alone or right after a name: "I'm Ann Lee, ann@example.com"."""
    claims = [re.sub(rf"^(?:{_PROPER} ?){{1,3}}[,(<] ?", "", claim) for claim in _claims(event)]
    return [identifier for identifier in identifiers if any(claim.startswith(identifier) for claim in claims)]
