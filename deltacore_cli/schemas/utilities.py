"""How useful schemas are, from the columns of a knowledge index. None is decoded."""

from typing import NamedTuple

import numpy as np

from deltacore_cli.core.fading import faded
from deltacore_cli.core.settings import Credit
from deltacore_cli.core.view import View
from deltacore_cli.episodes import credit
from store_format import arrays
from store_format.arrays import Array
from store_format.hashing import key, keys
from store_format.knowledge_index import KnowledgeIndex, SchemaColumns

SAMPLE = 1000  # of a schema's latest events, by which its merit is judged

_GIVEN = {"prior": 0.3, "operator": 0.7, "synthetic": 0.0}  # by origin; a learned schema earns its own


class Rewards(NamedTuple):
    """For each of some schemas."""

    merits: Array
    times: Array  # of its latest reward
    is_settled: Array  # not if one of its latest events is hidden, so that earlier ones count, or if a reward names it


def of(schemas: SchemaColumns, merits: Array, rewarded_at: Array, now: int, settings: Credit) -> Array:
    earned = 0.8 - 0.3 / np.sqrt(np.maximum(schemas.support + 2.0 * schemas.uses, 1))
    origins = [schemas.origin == np.uint64(key(origin)) for origin in _GIVEN]
    values = (np.select(origins, list(_GIVEN.values()), earned) + 0.4 * merits).clip(0, 1)
    fading = faded(values, np.maximum(schemas.touched_at, rewarded_at), now, settings.fade_per_hour)
    return np.where(np.any(origins, axis=0), values, fading)


def rewards(view: View, index: KnowledgeIndex, places: Array, settings: Credit) -> Rewards:
    credits, count = credit.of(view, settings), len(places)
    merits, times = np.zeros(count), np.zeros(count, np.int64)
    if not (len(credits.rows) or credits.used):
        return Rewards(merits, times, np.ones(count, bool))
    stops = index.membership.starts[places + 1].astype(np.int64)
    starts = np.maximum(index.membership.starts[places], stops - SAMPLE)
    members, holders = index.membership.seqs[arrays.spans(starts, stops)], np.repeat(np.arange(count), stops - starts)

    # By sequence number, so that no member has to be searched for.
    is_visible = np.zeros(view.snapshot.manifest.next_seq, bool)
    credited = np.zeros(len(is_visible), np.int32)  # one more than its position among the credits
    is_visible[view.columns.seq.whole] = view.visible
    credited[view.columns.seq[credits.rows]] = np.arange(1, len(credits.rows) + 1)
    is_settled = ~arrays.among(index.schemas.id[places], keys(credits.used))
    is_settled[holders[~is_visible[members]]] = False

    (rewarded,) = credited[members].nonzero()
    positions, holders = credited[members[rewarded]] - 1, holders[rewarded]
    merits = np.bincount(holders, credits.merits[positions], count) / np.bincount(holders, minlength=count).clip(1)
    np.maximum.at(times, holders, credits.times[positions])
    return Rewards(merits, times, is_settled)
