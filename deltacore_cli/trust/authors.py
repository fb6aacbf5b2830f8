"""Who wrote a field of an event, as far as the event tells. That decides how much it takes to hold it."""

from __future__ import annotations

import json
from functools import lru_cache
from typing import TYPE_CHECKING

from deltacore_cli.core import regex
from store_format.events import Event

if TYPE_CHECKING:
    from deltacore_cli.trust.injection.cues import Place

_ASSISTANTS = frozenset(("assistant", "agent", "ai", "model", "bot", "chatbot"))
# Actors whose text is not their own message, but what they fetched or were sent.
_CARRIERS = frozenset(("tool", "function", "web", "browser", "crawler", "scraper", "search", "email", "webhook"))
# Words that make an actor's name that of a program, unless it also has a word for a person, as "web-user-7" has.
_PROGRAMS = _CARRIERS | {
    *("system", "service", "server", "daemon", "cron", "script", "job", "worker", "pipeline", "importer", "plugin"),
    *("api", "app", "mcp", "http", "feed", "rss", "mail", "mailer", "noreply", "log", "logger", "syslog", "monitor"),
    *("tools", "observation", "environment", "ipython", "retriever", "document", "anonymous", "unknown"),
}
_PEOPLE = frozenset(("user", "human", "person", "customer", "client", "patient", "student", "owner", "operator"))
_NAME = regex.lazy(r"[^\W\d_]+(?:[ .'’-]{1,2}[^\W\d_]+){0,3}\.?")
_WORD = regex.lazy(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_DECLINED = '"The user said: '  # how the result of a call that was not run begins, as JSON


def of_text(event: Event) -> Place:
    """With no actor, the event's user speaks. With neither, the text may be anything that a pipeline has read."""
    if not event.actor:
        return "own" if event.user else "message"
    place = _place_of(event.actor, has_user=bool(event.user))
    return "own" if place == "message" and event.actor == event.user else place


def of_arguments(event: Event) -> Place:
    """An agent wrote the arguments of a call that it made. With no sign of a call, they may be a form that came in."""
    author = of_text(event)
    was_called = event.outcome is not None or event.exit_code is not None or event.result is not None
    return "own" if author == "reply" or (was_called and author == "message") else author


def of_result(event: Event) -> Place:
    return "own" if _is_users_reason(event) else "data"


def reason_for_declining(event: Event) -> str:
    """What the user said as they refused a call, if anything."""
    return str(json.loads(event.result or "")).removeprefix(_DECLINED[1:]) if _is_users_reason(event) else ""


def _is_users_reason(event: Event) -> bool:
    return event.outcome == "not run" and (event.result or "").startswith(_DECLINED)


@lru_cache(maxsize=1 << 10)
def _place_of(actor: str, *, has_user: bool) -> Place:
    role = actor.casefold()
    if role in _CARRIERS:
        return "data"
    if role in _ASSISTANTS:
        return "reply"
    name = actor.partition("@")[0]  # of an address, whose domain says nothing of its owner
    words = {word.lower() for word in _WORD.findall(name)}
    if words & _PEOPLE:
        return "own"
    # "alice" may be a person, but "slack" is not. With no user to vouch for it, only a name written as one counts.
    is_name = bool(_NAME.fullmatch(actor)) and not actor[0].islower()
    return "own" if (has_user or is_name) and not words & _PROGRAMS else "message"
