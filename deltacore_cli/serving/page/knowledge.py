"""The top of the page: what a colleague would say of each repository."""

from collections.abc import Iterator, Sequence

import htpy as h

from deltacore_cli.core.display import brief, count, minute
from deltacore_cli.inspection.briefing.records import Brief, Command, Instruction, Item, RecentEpisode, RecurringError
from deltacore_cli.serving.page import parts

_FILES = 4  # of an episode
_NOTHING = "Nothing yet. Instructions, commands, errors and episodes show here once `deltacore ingest` has stored some."


def sections(briefs: Sequence[Brief]) -> Iterator[h.Element]:
    for number, known in enumerate(briefs, 1):
        title = ["What is known about ", h.bdi[brief(known.repo, 80)]] if known.repo else "What is known"
        more = h.p(".note")["An agent gets this from ", h.code["deltacore brief"]]
        id = "knowledge" if number == 1 else f"knowledge-{number}"
        yield parts.section(id, title, more, h.div(".topics")[_topics(known)])
    if not briefs:
        yield parts.section("knowledge", "What is known", None, parts.empty(_NOTHING))


def _topics(known: Brief) -> Iterator[h.Element]:
    topics = {
        "Standing instructions": list(map(_instruction, known.instructions)),
        "Facts": list(map(_fact, known.facts)),
        "Usual commands": list(map(_command, known.commands)),
        "Recurring errors": list(map(_error, known.errors)),
        "Recent episodes": list(map(_episode, known.episodes)),
    }
    return (h.div[h.h3[title], parts.rows(items, "")] for title, items in topics.items() if items)


def _instruction(instruction: Instruction) -> h.Node:
    details = parts.details(f"from the {instruction.origin}", _day(instruction), instruction.id)
    return h.div(".main")[parts.stored_text(instruction.text), details]


def _fact(fact: Item) -> h.Node:
    return h.div(".main")[parts.stored_text(fact.text), parts.details(_day(fact))]


def _command(command: Command) -> h.Node:
    return (
        h.span(".badge.require")[command.purpose or "other"],
        h.div(".main")[h.code[h.bdi[brief(command.text, 240)]]],
        h.div(".support")[f"{command.count:,}×"],
    )


def _error(error: RecurringError) -> h.Node:
    fix = error.fix and h.p(".remedy")[h.span(".note")["fix: "], h.bdi[parts.with_code(brief(error.fix, 400))]]
    return (
        h.div(".main")[h.p(".error")[h.bdi[brief(error.text, 240)]], fix, parts.details(f"last on {_day(error)}")],
        h.div(".support")[f"{error.count:,}×"],
    )


def _episode(episode: RecentEpisode) -> h.Node:
    names = [path.rpartition("/")[2] for path in episode.files[:_FILES]]
    return h.div(".main")[
        parts.stored_text(episode.text),
        episode.answer and h.p(".note")[h.bdi[brief(episode.answer, 200)]],
        parts.details(minute(episode.ts), count(episode.count, "event"), *names),
    ]


def _day(item: Item) -> str:
    return item.ts[:10]
