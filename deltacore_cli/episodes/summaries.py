"""An episode as people browse it. Every word of its title and summary is the episode's own."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from deltacore_cli.core import display, regex, repositories
from deltacore_cli.core.results import Result
from deltacore_cli.core.times import iso
from deltacore_cli.core.view import View
from deltacore_cli.episodes import errors, exchanges
from deltacore_cli.episodes.exchanges import Exchanges
from deltacore_cli.readers import tools
from deltacore_cli.readers.tools import Effect
from store_format import arrays, terms
from store_format.arrays import Array
from store_format.events import Event

_SAID = ("id", "raw_text", "action", "args", "outcome", "episode", "project", "agent", "user", "repo", "branch")
_CALLED = ("action", "args", "repo_path")
_TITLE, _REQUEST, _ANSWER, _ERROR = 100, 160, 300, 120  # characters
_TELLING = 4  # terms; fewer only steer, as "yes, go ahead" does
_TURNS_READ, _CALLS_READ, _FAILURES_READ = 40, 2000, 50
_REQUESTS_SHOWN, _FILES_SHOWN, _ERRORS_SHOWN = 3, 4, 3
_CODE_BLOCK = regex.lazy(r"^[ \t]*+```.*?(?:^[ \t]*+```|\Z)", re.DOTALL | re.MULTILINE)
_MARKUP = regex.lazy(r"^[ \t]*+(?:#++ |\|.*+|---++$)|\*\*", re.MULTILINE)
_SENTENCE_END = regex.lazy(r"(?<!\d)[.!?](?= )|[。！？]")


class EpisodeSummary(Result, frozen=True, kw_only=True):
    id: str
    title: str
    summary: str
    started: str
    ended: str
    events: int
    failures: int
    files: list[str]  # that it changed: the most edited first, and those outside the repository last
    reward: float | None
    repo: str | None
    branch: str | None
    user: str | None
    requests: list[str]  # the first few that say what is wanted
    answer: str | None  # the last that says what was done
    errors: list[str]  # that it met
    evidence: list[str]  # the ids of those requests and that answer


def newest(view: View, allowed: Array, k: int) -> list[Array]:
    """The allowed rows of each of the `k` episodes that were active last."""
    rows = np.flatnonzero(allowed)
    latest_first = exchanges.in_time_order(view, rows)[::-1]
    labels = exchanges.episode_keys(view, latest_first)
    _, firsts = np.unique(labels, return_index=True)
    chosen = labels[np.sort(firsts)[:k]]
    wanted = arrays.among(labels, chosen)
    members = latest_first[wanted]
    by_label = {label: members[positions][::-1] for label, positions in arrays.groups(labels[wanted])}
    return [by_label[label] for label in chosen.tolist()]


def summarise(view: View, rows: Array) -> EpisodeSummary:
    """Of an episode's rows, or of a part of them, in order of time."""
    snapshot, columns = view.snapshot, view.snapshot.at(rows)
    asked = Exchanges.of(view, rows).opening
    requests = _telling(snapshot.partial_events(asked.rows[:_TURNS_READ], _SAID))[:_REQUESTS_SHOWN]
    answers = _telling(snapshot.partial_events(asked.answers[asked.answers != exchanges.NONE][-_TURNS_READ:], _SAID))
    first, last = snapshot.partial_events(rows[[0, -1]], _SAID)
    (owned,) = snapshot.partial_events(rows[[(columns.user != 0).argmax()]], _SAID)
    opening = requests or [first]
    closing = answers[-1:] or ([last] if not requests and len(rows) > 1 else [])

    wanted = [_opening(_told(event), _REQUEST) for event in opening]
    answer = _opening(_told(closing[0]), _ANSWER) if closing else None
    files = _changed_files(view, rows[(columns.action != 0) & (columns.sign >= 0)])
    met = _errors(view, rows[columns.sign < 0])
    return EpisodeSummary(
        id=first.episode,
        title=_opening(wanted[0], _TITLE),
        summary=_summary(wanted, answer, files, met),
        started=iso(int(columns.ts[0])),
        ended=iso(int(columns.ts[-1])),
        events=len(rows),
        failures=int(np.count_nonzero(columns.sign < 0)),
        files=files,
        reward=_reward(view, owned),
        repo=last.repo or first.repo,
        branch=last.branch or first.branch,
        user=owned.user,
        requests=wanted,
        answer=answer,
        errors=met,
        evidence=list(dict.fromkeys(event.id for event in (*opening, *closing))),
    )


def _telling(turns: Sequence[Event]) -> list[Event]:
    """Those that are about something, once each. If none is, all of them."""
    distinct = list({turn.text: turn for turn in turns}.values())
    return [turn for turn in distinct if len(terms.terms(turn.text[:_REQUEST])) >= _TELLING] or distinct


def _told(event: Event) -> str:
    return f"{event.text}: {event.outcome}" if event.outcome else event.text


def _opening(text: str, limit: int) -> str:
    """As prose on one line, cut at the end of a sentence if one ends late enough."""
    prose = _MARKUP.sub(" ", _CODE_BLOCK.sub(" ", text[: 20 * limit]))
    line = display.brief(prose if prose.strip() else text, limit)
    if len(line) < limit:
        return line
    if ends := [end.end() for end in _SENTENCE_END.finditer(line, limit // 2)]:
        return line[: ends[-1]]
    return f"{line[:space]}…" if (space := line.rfind(" ", limit // 2)) > 0 else line


def _changed_files(view: View, calls: Array) -> list[str]:
    edited = Counter(
        path for paths in view.snapshot.event_readings(_edited, calls[-_CALLS_READ:], _CALLED) for path in paths
    )
    return sorted((path for path, _ in edited.most_common()), key=repositories.is_path)


def _edited(call: Event) -> list[str]:
    return [_relative(edit.path, call.repo_path) for edit in tools.edits_of(call)]


def _relative(path: str, root: str | None) -> str:
    return path.removeprefix(f"{root}/") if root else path


def _errors(view: View, failures: Array) -> list[str]:
    """A read or an edit that missed is a slip of the agent's, and tells nothing of the work."""
    events = view.snapshot.partial_events(failures[-_FAILURES_READ:], errors.FIELDS)
    work = (event for event in events if tools.effect_of(event) in (Effect.ACTS, Effect.SAYS))
    causes = [error for event in work for error in errors.of_event(event)[:1]]
    texts = {error.signature: error.text for error in causes}
    commonest = Counter(error.signature for error in causes).most_common(_ERRORS_SHOWN)
    return [display.brief(texts[signature], _ERROR) for signature, _ in commonest]


def _reward(view: View, event: Event) -> float | None:
    rewards = view.derived(_rewards)
    return rewards.get((event.episode, event.user), rewards.get((event.episode, None)))


def _rewards(view: View) -> dict[tuple[str, str | None], float | None]:
    """The latest for each episode and user."""
    return {(note.target, note.user): note.value for note in view.notes("reward")}


def _summary(requests: Sequence[str], answer: str | None, files: Sequence[str], met: Sequence[str]) -> str:
    names = [path.rpartition("/")[2] for path in files[:_FILES_SHOWN]]
    more = [f"{len(files) - len(names)} more"] if len(files) > len(names) else []
    parts = {"Began": requests[:1], "Then": requests[1:], "Ended": [answer] if answer else []}
    lines = [_labelled(label, texts, " / ") for label, texts in parts.items()]
    lines += [_labelled("Changed", names + more, ", "), _labelled("Errors", met, "; ")]
    return "\n".join(filter(None, lines))


def _labelled(label: str, texts: Iterable[str], separator: str) -> str:
    joined = separator.join(texts)
    return joined and f"{label}: {joined}"
