from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from deltacore_cli.commands import output, timeline
from deltacore_cli.commands.call import Call, argument, command, flag, group, option
from deltacore_cli.core import abbreviations, display

if TYPE_CHECKING:
    from rich.text import Text

    from deltacore_cli.episodes.summaries import EpisodeSummary

episode = group(
    """List episodes, and read one.

    An episode is a session, a conversation or a task. Its title and summary are taken from its own words.

    \b
    Example:
      deltacore episode list --since yesterday
    """
)


@episode.command("list")
@command
def list_all(
    call: Call,
    since: Annotated[str | None, option("Only those active from this time on; also an age.", "TIME")] = None,
    until: Annotated[str | None, option("Only those active up to this time.", "TIME")] = None,
    repo: Annotated[str | None, option("Only in this repository: its name, or any path inside.", "REPO")] = None,
    k: Annotated[int, option("How many; 20 if absent.", "N", "-k", min=1)] = 20,
) -> None:
    """List episodes, newest first.

    \b
    Example:
      deltacore episode list --repo . -k 5
    """
    episodes = call.open().episode_list(since=since, until=until, repo=repo, k=k)
    call.answer_list(episodes, _draw, "There are no such episodes.")


@episode.command()
@command
def show(
    call: Call,
    id: Annotated[str, argument("The episode, or the beginning of its id.", "ID")],
    full: Annotated[bool, flag("--full", "Fold nothing.")] = False,
) -> None:
    """Show an episode's summary, and its events in order. As JSON, it is a line for each event.

    \b
    Example:
      deltacore episode show 3a782158
    """
    memory = call.open()
    events = memory.episode_show(id)
    if call.json:
        output.emit(events)
        return
    summed_up = memory.episode(id)
    output.draw(output.lines(output.cell(summed_up.id, "bold"), _particulars(summed_up)))
    output.fields(line.partition(": ")[::2] for line in summed_up.summary.splitlines())
    output.say("")
    timeline.draw(events, abbreviations.shortened(event["id"] for event in events), full=full)


def _draw(episodes: Sequence[EpisodeSummary]) -> None:
    ids = abbreviations.shortened(episode.id for episode in episodes)
    rows = (
        (
            output.lines(output.cell(display.minute(episode.ended)), output.cell(ids[episode.id], "dim")),
            output.lines(output.cell(episode.title), _particulars(episode)),
        )
        for episode in episodes
    )
    output.table(["ended (UTC), id", "episode"], rows, wide=["episode"])


def _particulars(episode: EpisodeSummary) -> Text:
    parts = [
        episode.user and f"user {display.brief(episode.user, 40)}",
        episode.repo and f"in {display.brief(episode.repo, 40)}",
        display.count(episode.events, "event"),
        episode.failures and f"{episode.failures:,} failed",
        episode.files and f"{display.count(len(episode.files), 'file')} changed",
        episode.reward is not None and f"reward {episode.reward:g}",
    ]
    return output.cell(", ".join(str(part) for part in parts if part), "dim")
