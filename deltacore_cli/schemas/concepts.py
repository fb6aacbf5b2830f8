"""The graph of concepts: entities, actions and key terms, linked where they occur together."""

from collections import defaultdict

import numpy as np

from deltacore_cli.core.times import DAY
from deltacore_cli.episodes.owner_events import OwnerEvents
from deltacore_cli.schemas.features import Features
from store_format import arrays
from store_format.arrays import Array
from store_format.knowledge import Concept

_EVENTS_READ = 20_000  # the latest
_MEMORY = 30 * DAY  # of the scope's own time, so that an idle store forgets nothing
_LEAST_USES = 3
_EVERYWHERE = 0.6  # a term in more than this share of events tells nothing
_NEIGHBOURS = 8
_WEAKEST_LINK = 0.15


def concepts(owned: OwnerEvents, features: Features) -> list[Concept]:
    entries, times = features.concepts[owned.rows[-_EVENTS_READ:]], owned.columns.ts[-_EVENTS_READ:]
    events, columns = np.nonzero(entries >= 0)
    terms, numbers = np.unique(features.concept_terms[entries[events, columns]], return_inverse=True)
    if not len(terms):
        return []
    age = (times.max() - times) / _MEMORY
    weights = 0.25 + 0.75 * np.exp(-age)
    uses, weight = np.bincount(numbers), np.bincount(numbers, weights[events])
    is_new = age[events] <= 1
    if owned.owner.user is not None:  # with thousands of users, each one's passing words would be most of the store
        is_new &= (columns == 0) & (owned.columns.entity[-_EVENTS_READ:][events] != 0)
    recent = np.bincount(numbers, is_new) > 0
    # An entity or an action stands in the first columns, so the leftmost use gives a concept its kind.
    by_column = np.lexsort((events, columns, numbers))
    named = entries[events, columns][by_column[arrays.run_starts(numbers[by_column])]]

    everywhere = uses > max(_EVERYWHERE * len(times), _LEAST_USES)
    alive = np.flatnonzero(((uses >= _LEAST_USES) | recent) & ~everywhere)
    kept = np.sort(alive[np.argsort(-weight[alive], kind="stable")[: owned.settings.sleep.max_concepts]])
    places = np.full(entries.shape, -1)
    places[events, columns] = arrays.locate(kept, numbers)
    neighbours = _neighbours(places, weights, weight[kept])
    pathways = _pathways(neighbours)
    kinds_and_names = map(features.concept, named[kept])
    return [
        Concept(
            name=name,
            **owned.owner._asdict(),
            kind=kind,
            term=int(terms[number]),
            uses=int(uses[number]),
            pathway=pathways[place],
            neighbours=[int(terms[kept[other]]) for other in neighbours[place]],
            strengths=list(neighbours[place].values()),
        )
        for place, (number, (kind, name)) in enumerate(zip(kept, kinds_and_names, strict=True))
    ]


def _neighbours(places: Array, event_weights: Array, totals: Array) -> list[dict[int, float]]:
    """The strongest links of each concept. A link's strength is the cosine of the two concepts' uses."""
    left, right = (places[:, columns] for columns in np.triu_indices(places.shape[1], 1))
    events, pairs = np.nonzero((left >= 0) & (right >= 0))
    left, right = left[events, pairs], right[events, pairs]
    links, which = np.unique(np.minimum(left, right) * len(totals) + np.maximum(left, right), return_inverse=True)
    low, high = np.divmod(links, max(len(totals), 1))
    strengths = (np.bincount(which, event_weights[events]) / np.sqrt(totals[low] * totals[high])).round(4)
    strong = strengths >= _WEAKEST_LINK
    tails, heads = np.append(low[strong], high[strong]), np.append(high[strong], low[strong])
    strengths = np.tile(strengths[strong], 2)
    strongest: list[dict[int, float]] = [{} for _ in totals]
    for tail, outgoing in arrays.groups(tails):
        best = outgoing[np.lexsort((heads[outgoing], -strengths[outgoing]))[:_NEIGHBOURS]]
        strongest[tail] = dict(zip(heads[best].tolist(), strengths[best].tolist(), strict=True))
    return strongest


def _pathways(neighbours: list[dict[int, float]]) -> list[int]:
    """Clusters, by label propagation: each concept in turn takes the label that its links weigh most for."""
    labels = list(range(len(neighbours)))
    for _ in range(5):
        for place, links in enumerate(neighbours):
            votes: defaultdict[int, float] = defaultdict(float)
            for other, strength in links.items():
                votes[labels[other]] += strength
            labels[place] = max(votes, key=votes.__getitem__, default=labels[place])
    return labels
