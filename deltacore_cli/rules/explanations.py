"""What the failures behind a rule said."""

from collections import Counter
from collections.abc import Sequence

from deltacore_cli.core import display
from deltacore_cli.episodes import errors
from deltacore_cli.rules.cases import LEAST_USERS
from store_format.events import Event
from store_format.snapshot import Snapshot

FIELDS = ("user", "episode", "sign", "raw_text", "action", "args", "outcome", "result")  # that it reads

_LONGEST = 120  # characters


def usual_error(snapshot: Snapshot, failures: Sequence[Event], *, across_users: bool) -> str | None:
    """The error that over half of their episodes met. A rule for all users quotes only what many of them saw."""
    episodes: dict[str, set[object]] = {}
    wordings: dict[str, Counter[str]] = {}
    users: dict[str, set[str | None]] = {}
    for failure in failures:
        for error in snapshot.text_reading(errors.of_event, failure._replace(user=None, episode=""))[:1]:
            episodes.setdefault(error.signature, set()).add((failure.user, failure.episode))
            wordings.setdefault(error.signature, Counter())[error.message] += 1
            users.setdefault(error.message, set()).add(failure.user)
    if not episodes:
        return None
    signature = max(episodes, key=lambda known: len(episodes[known]))
    if 2 * len(episodes[signature]) <= len({(failure.user, failure.episode) for failure in failures}):
        return None
    ((text, _),) = wordings[signature].most_common(1)
    is_private = across_users and None not in users[text] and len(users[text]) < LEAST_USERS
    return None if is_private else display.brief(text, _LONGEST)
