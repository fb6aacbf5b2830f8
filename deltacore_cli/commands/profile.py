from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

from deltacore_cli.commands import output
from deltacore_cli.commands.call import Call, argument, command
from deltacore_cli.core import display

if TYPE_CHECKING:
    from rich.text import Text

    from deltacore_cli.facts.records import Fact
    from deltacore_cli.inspection.profile import Profile, Trait

_SHOWN, _HISTORY = 20, 3


@command
def profile(
    call: Call, actor: Annotated[str | None, argument("The actor; the most active ones if absent.", "[ACTOR]")] = None
) -> None:
    """Summarise a person's current facts, preferences, topics and tools.

    \b
    Example:
      deltacore profile user
      deltacore profile --user ann
    """
    memory = call.open()
    profiles = memory.profiles() if actor is None else [memory.profile(actor)]
    call.answer_list(profiles, _draw, "No event has an actor or a user.")


def _draw(profiles: Sequence[Profile]) -> None:
    for profile in profiles:
        who = profile.actor if profile.user is None else f"{profile.actor} (user {profile.user})"
        events = display.count(profile.events, "event")
        output.say(f"{display.brief(who)}: {events}, {profile.first_seen[:10]} to {profile.last_seen[:10]}")
        if rows := list(_rows(profile)):
            output.table(["", "what", "times", "sure", "latest"], rows, wide=["what"])
        if max(len(profile.facts), len(profile.preferences)) > _SHOWN:
            output.say(f"Showing {_SHOWN} of each; --json gives more.")


def _rows(profile: Profile) -> Iterator[list[object]]:
    parts: dict[str, Sequence[Fact | Trait]] = {
        "facts": profile.facts,
        "preferences": profile.preferences,
        "topics": profile.topics,
        "tools": profile.tools,
    }
    for heading, items in parts.items():
        for number, item in enumerate(items[:_SHOWN]):
            yield [heading if number == 0 else "", _what(item), item.count, f"{item.confidence:.2f}", item.evidence[-1]]


def _what(item: Fact | Trait) -> Text:
    from deltacore_cli.facts.records import Fact

    what = display.brief(item.text)
    if not isinstance(item, Fact):
        return output.cell(what if item.success_rate is None else f"{what} ({item.success_rate:.0%} succeed)")
    history = (f"earlier ({said.ts[:10]}): {display.brief(said.text)}" for said in item.history[:_HISTORY])
    return output.lines(output.cell(f"{what} ({item.ts[:10]})"), *(output.cell(line, "dim") for line in history))
