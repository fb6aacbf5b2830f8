"""A project's habits as lessons: how to build, test and lint it, in which order, and which files change together."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from deltacore_cli.core.display import code, count, listed
from deltacore_cli.episodes.cochanges import FileGroup
from deltacore_cli.episodes.habits import Habits, Succession, UsualCommand
from deltacore_cli.schemas import usual_ways
from deltacore_cli.schemas.lessons import Lesson
from deltacore_cli.schemas.worth import Tells

_HABITUAL = 0.75  # the share of times from which an order of commands is the way that things are done


def lessons(habits: Habits, *, composed: bool) -> Iterator[Lesson]:
    known_ways: Counter[str] = Counter()
    by_name = {}
    for command in habits.commands:
        by_name[command.name] = _of_command(command, known_ways[command.purpose])
        known_ways[command.purpose] += 1
    yield from by_name.values()
    yield from map(_of_files, habits.files)
    for succession in habits.successions if composed else ():
        yield _of_succession(succession, [by_name[succession.first.name], by_name[succession.second.name]])


def _of_command(command: UsualCommand, commoner_ways: int) -> Lesson:
    line = code(command.line) + (f" in {command.folder}/" if command.folder else "")
    how = f"a command like {line}" if command.varies else line
    to_do = usual_ways.task_of(command.purpose, command.name, varies=command.varies)
    is_alternative = commoner_ways and to_do == usual_ways.TASKS.get(command.purpose)
    if to_do is None:
        advice = f"It is usual here to run {how}"
    else:
        advice = f"Another way to {to_do} is {how}" if is_alternative else f"To {to_do}, use {how}"
    is_practice = to_do and not is_alternative
    return Lesson(
        form="command",
        subject=(command.name,),
        pattern=usual_ways.pattern(to_do) if to_do else "a usual command",
        decision=how,
        text=f"{advice} (run in {count(command.episodes, 'episode')})",
        tells=Tells.PRACTICE if is_practice else Tells.ROUTINE,
        rows=command.rows,
        episodes=command.episodes,
        support=len(command.rows),
        confidence=command.episodes / (command.episodes + 1),
    )


def _of_succession(succession: Succession, parts: Sequence[Lesson]) -> Lesson:
    commands = (succession.first, succession.second)
    first, second = (code(command.name) for command in commands)
    share = succession.times / succession.out_of
    return Lesson(
        form="sequence",
        subject=tuple(command.name for command in commands),
        pattern=f"{first}, then {second}",
        decision=second,
        text=f"{first} is usually followed by {second} ({succession.times:,} of {count(succession.out_of, 'time')})",
        tells=Tells.PRACTICE if share >= _HABITUAL else Tells.ROUTINE,
        rows=succession.rows,
        episodes=succession.episodes,
        support=succession.times,
        confidence=share,
        parts=parts,
    )


def _of_files(group: FileGroup) -> Lesson:
    first, *others = group.paths
    also = _beside(others, first)
    return Lesson(
        form="files",
        subject=tuple(sorted(group.paths[:2])),
        pattern=f"a change to {first}",
        decision=f"look at {also} too",
        text=(
            f"When {first} changes, {also} usually {'do' if others[1:] else 'does'} too "
            f"(in {group.episodes:,} of {count(group.out_of, 'episode')})"
        ),
        tells=Tells.ROUTINE if group.is_obvious else Tells.PRACTICE,
        rows=group.rows,
        episodes=group.episodes,
        support=group.episodes,
        confidence=(group.episodes + 1) / (group.out_of + 2),
    )


def _beside(paths: Sequence[str], first: str) -> str:
    """A file in the folder of the first goes by its name alone."""
    folder = PurePosixPath(first).parent
    return listed([path.name if path.parent == folder else str(path) for path in map(PurePosixPath, paths)])
