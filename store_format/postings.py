"""Postings: for each term, the texts that hold it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from store_format import arrays
from store_format.arrays import Array

_FEW_ROWS = 256  # which are quicker to look up than a term's entries are to read


class Hits(NamedTuple):
    """An entry for each term that was searched for, in each text that holds it."""

    which: Array  # the position of the term in the search
    rows: Array
    counts: Array


class Postings(NamedTuple):
    """Entries sorted by term and then by row, with each term stored once."""

    terms: Array
    term_starts: Array
    term_rows: Array
    term_counts: Array

    @classmethod
    def of(cls, terms: Array, rows: Array, counts: Array) -> "Postings":
        """From entries that are in that order already."""
        starts = arrays.run_starts(terms)
        bounds = np.append(starts, len(terms)).astype(np.uint32)
        return cls(terms[starts], bounds, rows.astype(np.uint16), counts.astype(np.uint8))

    @classmethod
    def joined(cls, parts: Sequence["Postings"], offsets: Array) -> "Postings":
        """One set from several, whose rows start at `offsets`."""
        terms = np.concatenate([part.terms for part in parts])
        rows = np.concatenate([part.term_rows + offset for part, offset in zip(parts, offsets, strict=False)])
        counts = np.concatenate([part.term_counts for part in parts])
        lengths = np.concatenate([np.diff(part.term_starts) for part in parts])
        stops, order = np.cumsum(lengths), np.argsort(terms, kind="stable")
        entries = arrays.spans((stops - lengths)[order], stops[order])
        return cls.of(np.repeat(terms[order], lengths[order]), rows[entries], counts[entries])

    def entry_terms(self) -> Array:
        """The term of each entry."""
        return np.repeat(self.terms, np.diff(self.term_starts))

    def search(self, terms: Array) -> Hits:
        places = arrays.locate(self.terms, terms)
        if not len(which := (places >= 0).nonzero()[0]):  # as in most of the small segments that a hook writes
            return Hits(which, self.term_rows[:0], self.term_counts[:0])
        starts, stops = self.term_starts[places[which]], self.term_starts[places[which] + 1]
        entries = arrays.spans(starts, stops)
        return Hits(np.repeat(which, stops - starts), self.term_rows[entries], self.term_counts[entries])

    def search_among(self, terms: Array, rows: Array) -> Hits:
        """As `search`, but only in some sorted rows, and with their positions for rows."""
        if len(rows) > _FEW_ROWS:
            hits = self.search(terms)
            positions = arrays.locate(rows, hits.rows)
            return arrays.take(hits._replace(rows=positions), positions >= 0)
        places, wanted = arrays.locate(self.terms, terms), rows.astype(np.uint16)
        held = (places >= 0).nonzero()[0]
        starts, stops = self.term_starts[places[held]], self.term_starts[places[held] + 1]
        # A line for each term: the entry at which each row is, or would be.
        entries = np.empty((len(held), len(rows)), np.int64)
        for line, (start, stop) in enumerate(zip(starts.tolist(), stops.tolist(), strict=True)):
            entries[line] = self.term_rows[start:stop].searchsorted(wanted)
        entries += starts[:, None]
        lines, positions = (
            (entries < stops[:, None]) & (self.term_rows.take(entries, mode="clip") == wanted)
        ).nonzero()
        return Hits(held[lines], positions, self.term_counts[entries[lines, positions]])


def search_all(parts: Iterable[Postings], offsets: Iterable[int], terms: Array) -> Hits:
    """Search several sets of postings, whose rows start at `offsets`."""
    rows, counts = [np.zeros(0, np.uint16)], [np.zeros(0, np.uint8)]
    runs = [(0, 0, 0)]  # of the entries of one term in one part: its position, the part's offset, and how many
    for part, offset in zip(parts, offsets, strict=False):
        places = arrays.locate(part.terms, terms)
        (held,) = (places >= 0).nonzero()
        for position, place in zip(held.tolist(), places[held].tolist(), strict=True):
            start, stop = part.term_starts.item(place), part.term_starts.item(place + 1)
            rows.append(part.term_rows[start:stop])
            counts.append(part.term_counts[start:stop])
            runs.append((position, offset, stop - start))
    positions, run_offsets, lengths = np.array(runs, np.int64).T
    all_rows = np.repeat(run_offsets, lengths)
    all_rows += np.concatenate(rows)
    return Hits(np.repeat(positions, lengths), all_rows, np.concatenate(counts, dtype=np.int64))
