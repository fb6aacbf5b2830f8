"""What resolved an error before. It is read from the events when asked, so it needs no sleep and no model."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from deltacore_cli.core import regex
from deltacore_cli.core.errors import UsageError
from deltacore_cli.core.times import iso
from deltacore_cli.core.view import View
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.episodes import clones, credit, errors, signatures
from deltacore_cli.episodes.credit import Credits
from deltacore_cli.episodes.errors import Error
from deltacore_cli.episodes.failures import Failures
from deltacore_cli.episodes.records import Step
from deltacore_cli.episodes.remedies import Remedy
from deltacore_cli.recall import analogies
from deltacore_cli.recall.matches import Fix, Match
from store_format import arrays, index, terms
from store_format.arrays import Array

__all__ = ["Fix", "Match", "fix", "resolutions"]

_MOST_MATCHES = 5
_MOST_READ = 300  # different outputs, for one error
_MOST_SKIMMED = 20_000  # older ones, of which those that have its words side by side are read too
_MOST_READ_AFTER_SKIMMING = 2000
_SKIMMED_AT_ONCE = 500
_MANY = 20  # failures with one error; among more, the one that was resolved may not be tried
_ENOUGH = 100  # different outputs that have it
_MOST_ANALOGIES = 8
_READ_FOR_A_QUERY = 10
_TRIES_FOR_A_QUERY = 3
_COPIES_FOR_A_QUERY = 6
_BREAK = regex.lazy(r"[^\w ]")
_WORD = regex.lazy(r"[^\W_]++")


class _Sighting(NamedTuple):
    """The earlier failures that had an error, oldest first."""

    given: Error
    earlier: Error
    rows: list[int]
    is_partial: bool  # whether older ones were left unread


def fix(workspace: Workspace, output: str, repo: str | None, *, guess: bool = False) -> Fix:
    if not isinstance(output, str):
        raise UsageError("the error must be text; give the output of what failed")
    if not (given := errors.of_output(output)):
        return Fix(error=None, matches=[])
    view = workspace.view(narrow=True)
    readable = view.teaching
    if repo is not None:
        readable = readable & clones.repository(view, repo).rows(view.columns, general=True)
    search = _Search(view, readable, credit.of(view, workspace.settings.credit))
    sightings = filter(None, map(search.same_as, given))
    if "\n" not in output.strip():
        sightings = filter(None, [next(sightings, None) or search.quoting(given[0])])
    matches: dict[object, Match] = {}
    for sighting in sightings:
        match = search.match(sighting)
        # One change often mends several errors at once.
        matches.setdefault(tuple((step["id"], step["text"]) for step in match.steps) or match.id, match)
        if sum(bool(match.steps) for match in matches.values()) == _MOST_MATCHES:
            break
    resolved = {match.id for match in matches.values() if match.steps}
    kept = [match for match in matches.values() if match.steps or match.id not in resolved]
    return Fix(
        error=given[0].text,
        matches=sorted(kept, key=lambda match: not match.steps)[:_MOST_MATCHES],
        guess=search.guess(given[0]) if guess and not resolved else None,
    )


def resolutions(view: View, rows: Array, credits: Credits) -> dict[int, list[Step]]:
    """For each failure, the steps that resolved it. If none did, or they were judged badly, those of its like."""
    if not (failed := rows[view.columns.sign[rows] < 0].tolist()):
        return {}
    remedies = view.derived(_Resolutions).of(failed, credits)
    return {row: [step.copy() for step in remedy.steps] for row in failed if (remedy := remedies[row])}


class _Resolutions:
    """Those that queries of one view have asked for. They hold until its credits are assigned otherwise."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._credits: Credits | None = None
        self._remedies: dict[int, Remedy | None] = {}

    def of(self, failed: list[int], credits: Credits) -> dict[int, Remedy | None]:
        remedies = self._remedies if credits is self._credits else {}
        if unknown := [row for row in failed if row not in remedies]:
            search = _Search(self._view, self._view.teaching, credits)
            remedies |= {row: search.resolution(row) for row in unknown}
        self._credits, self._remedies = credits, remedies
        return remedies


class _Search:
    def __init__(self, view: View, readable: Array, credits: Credits) -> None:
        self._snapshot = view.snapshot
        self._failed = readable & (view.columns.sign.whole < 0)
        self._failures = Failures(view.snapshot, np.flatnonzero(readable), credits)
        self._analyse = terms.analyser()

    def same_as(self, error: Error) -> _Sighting | None:
        return self._sighting(error, self._holding(error.signature), error.is_same)

    def quoting(self, line: Error) -> _Sighting | None:
        """The latest error of which a line is a part. Any others of which it is a part are other errors."""
        text = line.diagnostic.message
        shortlist = self._holding(signatures.of_message(text))
        latest = self._sighting(line, shortlist, lambda error: error.is_quoted_by(text) and not error.contradicts(line))
        if latest is None:
            return None
        same = self._sighting(line, np.array(latest.rows), latest.earlier.is_same)
        return same and same._replace(is_partial=latest.is_partial)

    def match(self, sighting: _Sighting) -> Match:
        given, earlier, rows, _ = sighting
        remedy = self._remedy(sighting) or self._buried_remedy(sighting)
        row = remedy.failure if remedy else rows[-1]
        event = self._failures.move(row).event
        quoted = np.array(remedy.rows if remedy else [row])
        return Match(
            id=event.id,
            error=self._failures.as_in(row, earlier).text,
            given=given.text,
            count=len(rows),
            count_exceeded=sighting.is_partial,
            episodes=self._failures.count_episodes(rows),
            steps=[step.copy() for step in remedy.steps] if remedy else [],
            summary=remedy and remedy.summary,
            explanation=remedy and remedy.explanation,
            passed=bool(remedy and remedy.passed),
            attempt=self._failures.move(row).tried,
            ts=iso(event.ts),
            episode=event.episode,
            repo=event.repo,
            user=event.user,
            source=event.source,
            trust_score=round(float(self._snapshot.columns.trust[quoted].min()), 4),
            provenance=self._snapshot.ids(quoted),
        )

    def guess(self, error: Error) -> Match | None:
        """The latest error that differs from it in one name, and whose remedy was about that name."""
        shortlists = [self._holding(frame) for frame in analogies.frames(error)]
        rows = self._failures.in_time(arrays.united(*shortlists))[::-1] if shortlists else np.zeros(0, int)
        _, newest = np.unique(self._snapshot.columns.passage[rows], return_index=True)
        earlier = (other for row in rows[np.sort(newest)[:_MOST_READ]].tolist() for other in self._failures.errors(row))
        alike = {name: other for other in reversed(list(earlier)) if (name := analogies.other_name(error, other))}
        for name, other in islice(reversed(alike.items()), _MOST_ANALOGIES):
            sighting = self.same_as(other)
            if sighting and (remedy := self._remedy(sighting)) and analogies.carries_over(remedy, name):
                return replace(self.match(sighting), given=error.text)
        return None

    def resolution(self, row: int) -> Remedy | None:
        failures = self._failures
        remedy = failures.remedy(row)
        if remedy and failures.merit(remedy) >= 0:
            return remedy
        for other in self._remedies_of_its_like(row):
            if failures.merit(other) >= 0:
                return other
            remedy = remedy or other
        return remedy

    def _remedies_of_its_like(self, row: int) -> Iterator[Remedy]:
        """Of the failures of its user and repository that have its error or, if it names none, that say the same."""
        snapshot, one = self._snapshot, np.array([row])
        if error := next(iter(self._failures.errors(row)), None):
            rows = self._holding(error.signature)
            rows = rows[arrays.among(snapshot.columns.user[rows], np.append(snapshot.columns.user[one], np.uint64(0)))]
            rows = rows[snapshot.repositories(rows) == snapshot.repositories(one)]
            sighting = self._sighting(error, rows, error.is_same, skim=False)
            yield from filter(None, [sighting and self._remedy(sighting, tries=_TRIES_FOR_A_QUERY)])
        else:
            rows = np.flatnonzero(self._failed & snapshot.columns.passage.holds(snapshot.columns.passage.item(row)))
            rows = rows[(snapshot.statements(rows) == snapshot.statements(one)) & (rows != row)]
            yield from filter(None, map(self._failures.remedy, rows[::-1][:_COPIES_FOR_A_QUERY].tolist()))

    def _remedy(self, sighting: _Sighting, **limits: int) -> Remedy | None:
        given, earlier, rows, _ = sighting
        if given.is_typo and (given.files or given.diagnostic.source):
            rows = [row for row in rows if self._is_same_typo(given, self._failures.as_in(row, earlier))]
        return self._failures.best_remedy(rows, earlier, **limits) if rows else None

    def _buried_remedy(self, sighting: _Sighting) -> Remedy | None:
        """An error may have been resolved once, and left alone many times since."""
        if len(sighting.rows) <= _MANY:
            return None
        hopeful = self._failures.before_a_success(self._holding(sighting.earlier.signature))
        older = self._sighting(sighting.given, hopeful, sighting.earlier.is_same)
        return older and self._remedy(older)

    @staticmethod
    def _is_same_typo(given: Error, earlier: Error) -> bool:
        return (given.files, given.diagnostic.source) == (earlier.files, earlier.diagnostic.source)

    def _holding(self, signature: str) -> Array:
        """The failures that hold every word of a signature. Only these are decoded."""
        # A word of several parts is indexed whole only where it stands alone, but its parts always are.
        analysed = map(self._analyse, _WORD.findall(signature))
        wanted = list({term for parts in analysed for term in parts[: max(len(parts) - 1, 1)]})
        hits = self._snapshot.postings(index.term_keys(wanted))
        rows, counts = np.unique(hits.rows[self._failed[hits.rows]], return_counts=True)
        holding: Array = rows[counts == len(wanted)]
        return holding

    def _sighting(
        self, given: Error, shortlist: Array, is_wanted: Callable[[Error], bool], *, skim: bool = True
    ) -> _Sighting | None:
        """Failures that say the same are read once, the newest first."""
        rows = self._failures.in_time(shortlist)[::-1]
        passages = self._snapshot.columns.passage[rows]
        _, newest = np.unique(passages, return_index=True)
        confirmed: dict[int, Error] = {}
        newest.sort()
        most_read, most_skimmed = (_MOST_READ, _MOST_SKIMMED) if skim else (_READ_FOR_A_QUERY, 0)
        older = self._skimmed(given, rows, newest[most_read : most_read + most_skimmed])
        for position in chain(newest[:most_read].tolist(), islice(older, _MOST_READ_AFTER_SKIMMING)):
            if error := next(filter(is_wanted, self._failures.errors(int(rows[position]))), None):
                confirmed[position] = error
                if len(confirmed) == _ENOUGH:
                    break
        if not confirmed:
            return None
        earlier = next(iter(confirmed.values()))
        same = rows[arrays.among(passages, passages[list(confirmed)])][::-1]
        return _Sighting(
            given,
            given if given.is_same(earlier) else earlier,
            same.tolist(),
            len(confirmed) == _ENOUGH or len(newest) > most_read,
        )

    def _skimmed(self, error: Error, rows: Array, positions: Array) -> Iterator[int]:
        """The positions of the rows that have its longest phrase. That costs far less than reading their errors."""
        phrases = map(_WORD.findall, _BREAK.split(error.signature))
        words = max(phrases, key=len)
        phrase = re.compile(r"[\W_]++".join(words), re.IGNORECASE)
        for start in range(0, len(positions), _SKIMMED_AT_ONCE):
            some = positions[start : start + _SKIMMED_AT_ONCE]
            events = self._snapshot.partial_events(rows[some], ("result", "outcome", "raw_text"))
            for position, event in zip(some.tolist(), events, strict=True):
                if phrase.search(f"{event.result} {event.outcome} {event.raw_text}"):
                    yield position
