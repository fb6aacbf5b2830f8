"""The items of each section of a briefing, the most useful first. None needs a sleep."""

import copy
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import zip_longest

import numpy as np

from deltacore_cli.core import display, references
from deltacore_cli.core.repositories import Repository
from deltacore_cli.core.times import iso
from deltacore_cli.core.view import View
from deltacore_cli.episodes import summaries
from deltacore_cli.episodes.failures import Failures
from deltacore_cli.episodes.habits import Habits, UsualCommand
from deltacore_cli.facts import current
from deltacore_cli.facts.speech import Speech
from deltacore_cli.inspection.briefing.digests import gist
from deltacore_cli.inspection.briefing.records import Command, CurrentFact, Instruction, RecentEpisode, RecurringError
from deltacore_cli.rules import instructions as standing_instructions
from deltacore_cli.rules import rulebook
from deltacore_cli.schemas import known_errors, sure_remedies
from store_format import arrays
from store_format.arrays import Array
from store_format.events import Event
from store_format.hashing import key

_RULE, _FACT, _EARLIER, _COMMAND, _ERROR, _TITLE, _ANSWER = 400, 240, 100, 120, 130, 110, 150  # characters
_EVIDENCE, _FILES, _WAYS = 3, 3, 2
_CALLS_READ, _FAILURES_READ, _TURNS_AT_WORK = 1000, 200, 300
_FEW_TASKS = 10
_PURPOSES = ("test", "lint", "build", "format", "other")


def instructions(view: View, repository: Repository | None) -> list[Instruction]:
    """Written rules, and then what was said. The operator sees every user's, but is bound by none of them."""
    readers = (None, view.scope.user)
    written = [
        Instruction(
            id=rule.id,
            origin=rule.origin,
            text=display.brief(rule.text, _RULE),
            ts=iso(rule.last_ts),
            evidence=[rule.id],
        )
        for rule in sorted(rulebook.written(view.notes("rule")).values(), key=rulebook.strength, reverse=True)
        if rule.status in rulebook.IN_FORCE and rule.user in readers
    ]
    said = [
        Instruction(
            id=instruction.id,
            origin="user",
            text=display.brief(instruction.text, _RULE),
            ts=iso(instruction.ts),
            evidence=instruction.evidence[:_EVIDENCE],
            count=instruction.count,
            repo=None if repository else instruction.repo,
        )
        for instruction in standing_instructions.standing(view, repository)
        if instruction.owner.user in readers
    ]
    return sorted(written + said, key=lambda instruction: not instruction.is_binding)


def facts(view: View, rows: Array, given: Iterable[Instruction]) -> list[CurrentFact]:
    """Those of the reader's user or, for a reader with none, of whoever speaks as no user.

    That is taken to be one person in a chat or a repository, but not where an agent works through others' requests.
    """
    columns = view.snapshot.at(rows)
    is_theirs = columns.user == np.uint64(key(view.scope.user))
    if view.scope.user is None:
        general = is_theirs & (columns.repo == 0)
        tasks = arrays.distinct(columns.episode[general & (columns.action != 0)])
        if len(tasks) > max(_FEW_TASKS, len(arrays.distinct(columns.episode[general])) / 2):
            is_theirs &= ~general
    # Few turns at work say anything of their speaker, so only the latest are worth reading.
    at_work = view.derived(Speech).turns(rows[is_theirs & (columns.repo != 0)])[-_TURNS_AT_WORK:]
    read = arrays.united(rows[is_theirs & (columns.repo == 0)], at_work)
    ordered = "\n".join(instruction.text for instruction in given)
    return [
        CurrentFact(
            text=display.brief(fact.text, _FACT),
            ts=fact.ts,
            evidence=fact.evidence[::-1][:_EVIDENCE],
            count=fact.count,
            earlier=display.brief(fact.history[0].text, _EARLIER) if fact.history else None,
            actor=None if fact.actor in ("user", fact.user) else fact.actor,
        )
        for fact in current.stated_in(view, read)
        if fact.text not in ordered and not fact.text.endswith("?")
    ]


def commands(view: View, rows: Array, *, labelled: bool) -> list[Command]:
    """One way to test, lint and build comes before any second way."""
    usual = Habits(view.snapshot, rows, _CALLS_READ).commands
    by_purpose = [[command for command in usual if command.purpose == purpose][:_WAYS] for purpose in _PURPOSES]
    others = [command for command in usual if command.purpose == "other"][_WAYS:]
    ranked = [*(command for rank in zip_longest(*by_purpose) for command in rank if command), *others]
    return [_command(view, command, labelled) for command in ranked]


def _command(view: View, command: UsualCommand, labelled: bool) -> Command:
    latest = _latest(view, command.rows)
    line = display.brief(command.line, _COMMAND)
    remarks = filter(None, ("for example" * command.varies, command.folder and f"in {command.folder}/"))
    return Command(
        text=f"{line}  # {remark}" if (remark := ", ".join(remarks)) else line,
        ts=iso(latest[0].ts),
        evidence=[event.id for event in latest],
        count=len(command.rows),
        repo=latest[0].repo if labelled else None,
        purpose=None if command.purpose == "other" else command.purpose,
        failures=command.failures,
    )


def errors(view: View, rows: Array, most: int, *, labelled: bool) -> Iterator[RecurringError]:
    """Those that were met in several episodes, and whose remedy is sure."""
    failures = Failures(view.snapshot, rows)
    for known in failures.recurring(limit=2 * most, latest=_FAILURES_READ):
        is_telling = known.episodes > 1 and not known_errors.explains_itself(known.error)
        if is_telling and (
            remedy := failures.summary(known.rows, partial(sure_remedies.of, known, failures), known.error)
        ):
            latest = _latest(view, known.rows)
            resolved = view.snapshot.ids(np.array([remedy.failure]))
            yield RecurringError(
                text=display.brief(failures.as_in(remedy.failure, known.error).message, _ERROR),
                ts=iso(latest[0].ts),
                evidence=list(dict.fromkeys([*resolved, *(event.id for event in latest)])),
                count=len(known.rows),
                repo=latest[0].repo if labelled else None,
                user=None if view.scope.user else latest[0].user,
                fix=remedy.summary,
            )


def episodes(view: View, allowed: Array, most: int, *, labelled: bool) -> Iterator[RecentEpisode]:
    """The newest in which something was asked and answered, or done."""
    for rows in summaries.newest(view, allowed, 2 * most):
        if episode := view.snapshot.summary(rows, partial(_episode, view, rows, labelled), labelled, view.scope.user):
            yield copy.deepcopy(episode)


def _episode(view: View, rows: Array, labelled: bool) -> RecentEpisode | None:
    episode = summaries.summarise(view, rows)
    if not ((episode.requests and episode.answer and len(rows) > 1) or view.columns.action[rows].any()):
        return None
    return RecentEpisode(
        id=episode.id,
        text=display.brief(episode.title, _TITLE),
        ts=episode.ended,
        evidence=episode.evidence,
        count=episode.events,
        repo=episode.repo if labelled else None,
        user=None if view.scope.user else episode.user,
        answer=episode.answer and _ending(view, rows, episode),
        files=episode.files[:_FILES],
        branch=episode.branch,
    )


def _ending(view: View, rows: Array, episode: summaries.EpisodeSummary) -> str:
    """A summary's answer has lost its lines, by which headings are told from sentences."""
    closing = references.rows_by_id(view.snapshot, view.scope.project, episode.evidence[-1:])
    (event,) = view.snapshot.partial_events(closing[arrays.among(closing, rows)][:1], ("raw_text", "action"))
    return gist(episode.answer or "" if event.action else event.text, _ANSWER)


def _latest(view: View, rows: Iterable[int]) -> list[Event]:
    newest_first = np.array(sorted(rows, reverse=True)[:_EVIDENCE])
    return view.snapshot.partial_events(newest_first, ("id", "ts", "repo", "user"))
