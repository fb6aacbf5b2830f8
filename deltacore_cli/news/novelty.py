"""How much a line of a kind that was never seen deserves to be read."""

import numpy as np

from deltacore_cli.intake import outcomes
from deltacore_cli.news.lines import Lines
from deltacore_cli.readers.logs import gist, headers
from deltacore_cli.trust import security
from store_format import arrays
from store_format.arrays import Array
from store_format.snapshot import Snapshot

# Each sign is from 0 to 1, and is worth this much.
_GRAVITY, _SURPRISE, _STRANGENESS, _OUTLIER, _RARITY = 3.0, 2.0, 3.0, 0.5, 1.0
_BY_LEVEL = {"fatal": 1.0, "error": 0.9, "warning": 0.4}
_SOUNDS_BAD = 0.5
_NEIGHBOURS = 50  # lines before and after
_MOST_KINDS = 2048  # that a line's vector is compared with; the latest


def scores(snapshot: Snapshot, lines: Lines, firsts: Array, new: Array, texts: list[str]) -> Array:
    """`firsts` are the positions of each label's first line, and `new` those of them that have the `texts`."""
    gravity = [_gravity(text, failed=failed) for text, failed in zip(texts, lines.failed[new].tolist(), strict=True)]
    counts = np.bincount(lines.labels)[lines.labels[new]]
    total: Array = (
        _GRAVITY * np.array(gravity)
        + _SURPRISE * _surprise(firsts, new, len(lines.rows))
        + _STRANGENESS * _strangeness(snapshot, lines.rows[new], lines.rows[firsts[-_MOST_KINDS:]])
        + _OUTLIER * security.are_outliers(snapshot, lines.rows[new])
        + _RARITY / counts
    )
    return total


def _gravity(text: str, *, failed: bool) -> float:
    """By its level, and by its words: syslog has no levels, and programs report trouble at any."""
    if gist.of_trace(text):
        return 1.0
    line = headers.split(text.partition("\n")[0])
    by_level = _BY_LEVEL.get(line.level or "", _BY_LEVEL["error"] if failed else 0)
    by_words = _SOUNDS_BAD if outcomes.sign(line.message, None) < 0 else 0
    return max(by_level, by_words) + min(by_level, by_words) * (1 - max(by_level, by_words))


def _surprise(firsts: Array, new: Array, length: int) -> Array:
    """A new line amid routine says more than one of the many that a boot, or the start of a log, brings at once."""
    start, stop = np.maximum(new - _NEIGHBOURS, 0), np.minimum(new + _NEIGHBOURS + 1, length)
    others = np.searchsorted(firsts, stop) - np.searchsorted(firsts, start)
    surprise: Array = np.log((stop - start) / others) / np.log(2 * _NEIGHBOURS + 1)
    return surprise


def _strangeness(snapshot: Snapshot, rows: Array, kinds: Array) -> Array:
    """How far each is from the nearest line of another kind; 0 without vectors."""
    distances = np.zeros(len(rows))
    own, others = (snapshot.vectors(snapshot.manifest.model, some) for some in (rows, kinds))
    if own is not None and others is not None:
        ours, theirs = arrays.run_starts(own.rows), arrays.run_starts(others.rows)
        cosines = own.floats()[ours] @ others.floats()[theirs].T
        cosines[rows[own.rows[ours]][:, None] == kinds[others.rows[theirs]]] = 0
        distances[own.rows[ours]] = np.clip(1 - cosines.max(axis=1), 0, 1)
    return distances
