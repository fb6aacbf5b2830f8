"""Which of the things that were done before an error ended belong to it."""

from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from itertools import groupby, islice
from typing import NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.episodes import detours, diffs, particulars
from deltacore_cli.episodes.detours import Edited
from deltacore_cli.episodes.diffs import Hunk
from deltacore_cli.episodes.endings import Ending
from deltacore_cli.episodes.errors import Error
from deltacore_cli.episodes.moves import Move, code_names_of, names_in, names_of
from deltacore_cli.readers.shell import outcome, programs
from deltacore_cli.readers.shell.diagnostics.diagnostic import Kind
from deltacore_cli.readers.shell.script import Command
from deltacore_cli.readers.tools import Edit, Effect

_FEW = 3  # moves; among more, those with no tie to the error cannot be told from other work
_MOST_CALLS = 9
_MOST_CHANGES = 300
_PROSE = regex.lazy(r"(?<!requirements)\.(?:md|mdx|rst|txt|adoc)$|^(?:README|CHANGELOG|LICENSE)")
_TEST_AFFIX = regex.lazy(r"^test_|(?:_test|_spec|Tests?)$")
_WRITES_FILES = regex.lazy(r"\.write(?:lines|_text)?\(|writeFile|File\.write")


class Tie(IntEnum):
    """How closely a change is tied to an error."""

    NONE = 0
    FILE = 1  # it is in a file that the error points at
    NAME = 2  # it holds a name that the error gives
    LINE = 3  # it is at the line that the error quotes


class Change(NamedTuple):
    """A hunk of an edit, a command, or else all that a move did."""

    move: Move
    path: str | None = None
    hunk: Hunk | None = None
    command: Command | None = None
    base: Move | None = None  # the earlier write of the file, against which the hunk was found
    tie: Tie = Tie.NONE


class Deed(NamedTuple):
    """What one move did for a remedy."""

    move: Move
    edits: dict[str, list[Hunk]]  # by file
    runs: bool  # whether its script or call is told too, since it did more than these, or they cannot be read from it


EarlierWrite = Callable[[Move, str], tuple[Move, str] | None]  # the text of a file before a move wrote all of it


def select(ending: Ending, error: Error | None, earlier_write: EarlierWrite) -> list[Change] | None:
    """Empty if nothing was changed, and None if what was changed cannot be tied to the error."""
    changes = list(islice(_changes(ending, earlier_write), _MOST_CHANGES))
    if ending.failure.script is None:
        return _for_a_call(ending.failure, changes, error)
    if not changes:
        return None if any(move.work.edits for move in ending.between) else _settings(ending)
    idle = [*_probes(changes, ending.failure), *_detours(changes, error)]
    changes = [change for change in changes if change not in idle]
    if error is None:
        return _if_few(_loose(changes, ending))
    changes = _unclaimed(changes, error, ending.failure.errors)
    in_its_file = _if_few([change for change in changes if change.tie == Tie.FILE])
    if close := _closely_tied(changes):
        is_test = error.diagnostic.kind == Kind.TEST
        return [change for change in changes if change in close or (is_test and change in (in_its_file or ()))]
    loose = _if_few(_loose(changes, ending))
    # A finding is mostly mended where it points. A test or an exception may be mended anywhere.
    return in_its_file or loose if error.diagnostic.kind == Kind.FINDING or error.is_typo else loose or in_its_file


def deeds(ending: Ending, chosen: Sequence[Change]) -> list[Deed]:
    """In order, with the calls that prepared for them."""
    by_move = {move: Deed(move, {}, runs=True) for move in _preparations(ending, chosen)}
    marked = (_marked(change, chosen) for change in chosen)
    by_move |= {move: _deed(move, list(made)) for move, made in groupby(marked, lambda change: change.move)}
    return [by_move[move] for move in (*ending.between, ending.closing) if move in by_move]


def _marked(change: Change, chosen: Sequence[Change]) -> Change:
    of_its_file = [other.hunk for other in chosen if other.hunk and other.path == change.path]
    return change._replace(hunk=change.hunk and diffs.marked(change.hunk, of_its_file))


def _deed(move: Move, made: Sequence[Change]) -> Deed:
    paths = dict.fromkeys(change.path for change in made if change.path is not None)
    edits = {path: [change.hunk for change in made if change.path == path and change.hunk] for path in paths}
    is_unread = move.script is not None and not all(edits.values())
    return Deed(move, edits, runs=is_unread or any(change.path is None for change in made))


def _preparations(ending: Ending, chosen: Sequence[Change]) -> Iterator[Move]:
    """The calls, such as `cd web`, that decided where and how a later command of the remedy ran."""
    commands = {change.move for change in chosen if change.command}
    known = ending.failure.entered
    for move in ending.between:
        commands.discard(move)
        if not move.failed and any(move.entered - known - later.entered for later in commands):
            known = known | move.entered
            yield move


def _settings(ending: Ending) -> list[Change]:
    """The calls that did nothing but set a variable, a folder or an environment, which a shell then kept."""
    setting = (move for move in ending.between if move.only_sets and not move.failed)
    return [Change(move) for move in setting if not move.entered <= ending.failure.entered][-_FEW:]


def _for_a_call(failure: Move, changes: list[Change], error: Error | None) -> list[Change] | None:
    """The calls of a bot or a pipeline are few, and each may matter. Work on another entity does not."""
    tied = [change for change in changes if error and _tie(change, error)]
    if failure.is_slip:
        return [change for change in tied if change.command] or None
    if failure.effect == Effect.LOOKS and tied:
        return tied
    entity, action = failure.event.entity, failure.event.action
    others = (change for change in changes if not action or change.move.event.action != action)
    kept = [change for change in others if not entity or change.move.event.entity in (None, entity) or change in tied]
    is_coding = any(change.path or change.command for change in kept)
    return (tied or _if_few(kept)) if is_coding else kept[-_MOST_CALLS:]


def _changes(ending: Ending, earlier_write: EarlierWrite) -> Iterator[Change]:
    failed = [command.invocation for command in ending.failure.work.commands]
    for move in [*ending.between, ending.closing]:
        if move.is_remark or move.event.outcome == outcome.NOT_RUN:
            continue
        if move.script is not None or not move.failed:  # a script edits before it fails
            for edit in move.work.edits:
                yield from _of_edit(move, edit, earlier_write)
        if move is ending.closing:
            commands = move.work.commands[:-1]
        elif move.failed:
            continue
        elif move.script is None and move.effect in (Effect.ACTS, Effect.SAYS):
            yield Change(move)
            continue
        else:
            commands = move.work.commands
        new = (command for command in commands if command.invocation not in failed)
        yield from (Change(move, command=command) for command in new if not programs.keeps_books(command))


def _of_edit(move: Move, edit: Edit, earlier_write: EarlierWrite) -> Iterator[Change]:
    base, before = (earlier_write(move, edit.path) if edit.whole else None) or (None, edit.before)
    if not (before or edit.after):
        yield Change(move, edit.path)
    for hunk in diffs.hunks(before, edit.after):
        yield Change(move, edit.path, hunk, base=base)


def _probes(changes: Sequence[Change], failure: Move) -> list[Change]:
    """What only tells how things stand: tests, and scripts that were made up on the spot and write no file."""
    failed = {word for command in failure.work.commands for word in command.arguments}
    run = {word for change in changes if change.command for word in change.command.arguments[:1]} - failed
    editors = {change.path for change in changes if change.hunk and _WRITES_FILES.search(change.hunk.text)}
    scripts = {change.path for change in changes if change.path in run - editors and _is_written_whole(change)}

    def is_probe(command: Command) -> bool:
        if (code := programs.inline_code(command)) is not None:
            return not _WRITES_FILES.search(code)
        return programs.only_checks(command) or not scripts.isdisjoint(command.arguments[:1])

    return [change for change in changes if change.path in scripts or (change.command and is_probe(change.command))]


def _detours(changes: Sequence[Change], error: Error | None) -> list[Change]:
    edits = {Edited(change.move.row, change.path or "", change.hunk): change for change in changes if change.hunk}
    return [edits[edit] for edit in detours.among(list(edits), error)]


def _is_written_whole(change: Change) -> bool:
    return any(edit.whole and edit.path == change.path for edit in change.move.work.edits)


def _unclaimed(changes: Sequence[Change], error: Error, errors: Sequence[Error]) -> list[Change]:
    """The changes with their ties, but for those that are tied closer to another finding of the same output."""
    is_finding = error.diagnostic.kind == Kind.FINDING
    rivals = [other for other in errors if is_finding and other.signature != error.signature]
    tied = (change._replace(tie=_tie(change, error)) for change in changes)
    return [change for change in tied if all(_tie(change, rival) <= change.tie for rival in rivals)]


def _closely_tied(changes: Sequence[Change]) -> list[Change]:
    """Those that are, with the rest of their edits. A change that is made in many places is given once."""
    close = [change for change in changes if change.tie >= Tie.NAME]
    first_made = {change.hunk.gist if change.hunk else change.move: change.move for change in reversed(close)}
    moves = sorted(set(first_made.values()), key=lambda move: move.row)[:_FEW]
    close = [change for change in close if change.move in moves]
    edits = {(change.move, change.path) for change in close if change.path is not None}
    return [change for change in changes if (change.move, change.path) in edits or change in close]


def _loose(changes: Sequence[Change], ending: Ending) -> list[Change]:
    """Those that may have helped although nothing shows it. After a new request, they are more likely for that."""
    if any(move.is_request for move in ending.between):
        return []
    return [change for change in changes if not _PROSE.search(particulars.file_name(change.path or ""))]


def _if_few(changes: list[Change]) -> list[Change] | None:
    return changes if 0 < len({change.move for change in changes}) <= _FEW else None


def _tie(change: Change, error: Error) -> Tie:
    if change.path is None:
        command = change.command
        said = " ".join([command.program, *command.arguments]) if command else change.move.event.text
        return Tie.NAME if names_in(said) & names_of(error) else Tie.NONE
    hunk, file = change.hunk, particulars.file_name(change.path)
    is_its_file = bool(file) and (_subject(file) in map(_subject, error.files) or file in error.text)
    if hunk and is_its_file and _is_at(hunk, error.diagnostic.source):
        return Tie.LINE
    may_be_elsewhere = not (error.diagnostic.rule or error.is_typo or _PROSE.search(file))
    if hunk and (is_its_file or may_be_elsewhere) and names_in(hunk.text) & code_names_of(error):
        return Tie.NAME
    return Tie.FILE if is_its_file else Tie.NONE


def _is_at(hunk: Hunk, source: str) -> bool:
    """A line such as `return nil` is in many places, so it counts only where it is what was changed."""
    if names_in(source):
        return source in map(str.strip, (*hunk.removed, *hunk.around))
    return source in map(str.strip, hunk.removed[:1])


def _subject(file: str) -> str:
    """What a file and its tests have in common."""
    return _TEST_AFFIX.sub("", file.partition(".")[0]) or file
