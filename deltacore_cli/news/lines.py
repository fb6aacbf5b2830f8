"""The events that news is about, each with its pattern: lines that nobody said, and failures of plain calls."""

from typing import NamedTuple

import numpy as np

from deltacore_cli.core.view import View
from deltacore_cli.deriving import owners, segment_features
from deltacore_cli.readers import markdown
from deltacore_cli.schemas import features, grouping, templates
from deltacore_cli.schemas.features import Features
from deltacore_cli.schemas.roles import Role
from store_format import arrays, index
from store_format.arrays import Array
from store_format.hashing import paired
from store_format.snapshot import Snapshot

_MOST_COMPARED = 4096  # templates of one owner and length; the latest
_RARE = 3  # lines of one kind


class Period(NamedTuple):
    """Two masks over some rows."""

    within: Array
    backlog: Array  # older, but they have only just arrived, so the rare ones among them are still news


def among(view: View) -> Array:
    """Their rows. A user's text is that user's word, and is no log; nor is a note."""
    columns = view.columns
    is_line = (columns.actor.whole == 0) & (columns.action.whole == 0) & (columns.user.whole == 0)
    is_line[view.snapshot.postings(index.term_keys([index.tag_term(markdown.TAG)])).rows] = False
    is_failed_call = (columns.action.whole != 0) & (columns.sign.whole < 0)
    return np.flatnonzero((is_line | is_failed_call) & view.teaching)


class Lines:
    """In order of time. Two have one label if they differ only in names and numbers, and both failed or neither."""

    def __init__(self, snapshot: Snapshot, rows: Array, period: Period) -> None:
        self._snapshot = snapshot
        self._features, keys, errors, roles = _read(snapshot, rows)
        order = np.flatnonzero((roles == Role.PLAIN) & (keys != 0))
        order = order[np.argsort(snapshot.columns.ts[rows[order]], kind="stable")]
        self.rows, self._keys, self._errors = rows[order], keys[order], errors[order]
        self.within, backlog = period.within[order], period.backlog[order]
        self.times, self.failed = snapshot.columns.ts[self.rows], snapshot.columns.sign[self.rows] < 0
        self.labels = arrays.numbered(paired(self._leaders(self.within | backlog), self._errors) + self.failed)
        self.recent = self.within | (backlog & (np.bincount(self.labels)[self.labels] <= _RARE))

    def pattern(self, positions: Array) -> str:
        """What these lines of one label have in common."""
        shown = [templates.merged(map(self._features.template, arrays.distinct(self._keys[positions]).tolist()))]
        if error := int(self._errors[positions[0]]):
            shown.append(self._features.template(error))
        return ": ".join(map(templates.shown, shown))

    def _leaders(self, recent: Array) -> Array:
        """For each line, one of the templates that differ from its own only where names stand."""
        keys, first, inverse = np.unique(self._keys, return_index=True, return_inverse=True)
        actions = self._snapshot.columns.action[self.rows[first]]
        lengths = self._features.lengths(keys).astype(np.uint64)
        kinds = paired(self._snapshot.owners(self.rows[first]).combined(), actions) + lengths
        wanted = np.flatnonzero(arrays.among(kinds, arrays.distinct(kinds[inverse[recent]])))
        leaders = keys.copy()
        for _, positions in arrays.groups(kinds[wanted]):
            numbers = wanted[positions][np.argsort(first[wanted[positions]])][-_MOST_COMPARED:]
            if len(numbers) > 1 and lengths[numbers[0]]:
                shapes = [
                    tuple(token.masked for token in self._features.template(key)) for key in keys[numbers].tolist()
                ]
                for members in grouping.variants(shapes, acted=bool(actions[numbers[0]])):
                    leaders[numbers[members]] = keys[numbers[min(members)]]
        of_lines: Array = leaders[inverse]
        return of_lines


def unread(snapshot: Snapshot, rows: Array) -> int:
    """How many of them no sleep has read, so that their texts must be."""
    return sum(len(local) for segment, _, local in snapshot.split(rows) if segment.ref.features is None)


def _read(snapshot: Snapshot, rows: Array) -> tuple[Features, Array, Array, Array]:
    """The templates, and for each row the keys of its own and of its error's, and its role."""
    teaching, offsets = owners.teaching(snapshot), dict(zip(snapshot.segments, snapshot.offsets, strict=False))
    parts, places, start = [], np.zeros(len(rows), np.int64), 0
    for segment, positions, local in snapshot.split(rows):
        part, everyone = segment.features(), np.arange(segment.ref.rows)
        if not (part and segment_features.can_cut(part, everyone, teaching[everyone + offsets[segment]])):
            part = features.extract(list(segment.events(local.tolist())), np.ones(len(local), bool))
            local = np.arange(len(local))
        parts.append(part)
        places[positions] = start + local
        start += len(features.teaching_in(part))
    read = Features(parts)
    return read, read.templates[places], read.errors[places], read.roles[places]
