"""Whether a query is answered, and which of its results are only padding."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from deltacore_cli.core.view import View
from deltacore_cli.facts import doubting
from deltacore_cli.facts.speech import Speech
from deltacore_cli.recall import similarity
from deltacore_cli.recall.context import QueryContext
from deltacore_cli.recall.updates import Revision
from store_format import arrays
from store_format.arrays import Array

_PADDING = 0.4  # of the best match
_SAME_MATTER = 0.35  # the cosine of two statements


class Verdict(NamedTuple):
    match: float
    is_answered: bool
    least_match: float  # under it, a result is padding
    best_score: float  # of the memory that matches best; none that is ranked above it is padding

    @classmethod
    def of(cls, context: QueryContext, judged: list[tuple[float, float]]) -> "Verdict":
        """From the matches and scores of the best memories. All that a filter by label keeps was asked for."""
        match, score = max(judged, default=(0.0, math.inf))
        least = 0 if context.query.by_label else context.settings.recall.min_match
        return cls(match, bool(judged) and match >= least, _PADDING * match if least else 0, score)

    def is_padding(self, match: float, score: float, factors: Mapping[str, float]) -> bool:
        """What a cause ties to a match need share nothing with the question."""
        is_tied = factors.get("causal", 0) > 1
        return not (self.is_answered and (match >= self.least_match or score > self.best_score - 1e-4 or is_tied))


def put_beside(rows: Array, answers: set[int], revisions: Mapping[int, Revision]) -> Array:
    """An update need share nothing with the question, if what it updates is an answer."""
    is_beside = [not answers.isdisjoint(revisions.get(row, Revision()).anchors) for row in rows.tolist()]
    beside: Array = rows[np.array(is_beside, bool)]
    return beside


def sequels(view: View, rows: Array, answer: int, revisions: Mapping[int, Revision]) -> Array:
    """Those of the rows in which the answer's speaker came back to its matter. Any may be an update without a link."""
    columns, first = view.snapshot.at(rows), view.snapshot.at(np.array([answer]))
    is_later = (columns.ts > first.ts) | ((columns.ts == first.ts) & (rows > answer))
    by_speaker = (columns.actor == first.actor) & (columns.user == first.user) & (columns.action == 0)
    later = rows[is_later & by_speaker & (first.action == 0)]
    later = later[[not _only_updates(view, row, revisions) for row in later.tolist()]]
    said = view.snapshot.vectors(view.snapshot.manifest.model, np.array([answer]))
    vector = said.floats()[0] if said and len(said.rows) else None
    is_alike = similarity.cosines(view.snapshot, vector, later) >= _SAME_MATTER
    kept: Array = later[is_alike | arrays.among(later, np.array(_loose_changes(view, later, answer, revisions), int))]
    return kept


def _only_updates(view: View, row: int, revisions: Mapping[int, Revision]) -> bool:
    """Whether all that a turn says is a sure update. Then its links say where it is needed."""
    return bool(revisions.get(row, Revision()).history) and any(
        said.is_whole_turn for said in view.derived(Speech).said([row])
    )


def _loose_changes(view: View, later: Array, answer: int, revisions: Mapping[int, Revision]) -> list[int]:
    """Those that tell of a change to another name, and not of what. If the answer has no update, one may be it."""
    speech, noted = view.derived(Speech), revisions.get(answer, Revision())
    facts = [said.statement for said in speech.said(speech.turns(np.array([answer])).tolist()) if said.is_whole_turn]
    if not facts or noted.updated_by or noted.history:
        return []
    return [
        said.row
        for said in speech.said(speech.turns(later).tolist())
        if said.is_whole_turn and doubting.names_another(facts[0], said.statement)
    ]
