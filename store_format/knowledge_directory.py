"""Where each user's records lie in a knowledge index, and an index of one user's and the shared ones."""

from typing import NamedTuple

import numpy as np

from store_format import arrays
from store_format.arrays import Array, Record, Texts
from store_format.knowledge_index import Held, KnowledgeIndex
from store_format.postings import Hits

# Copying pays if it is of few records, or of a small share of them.
_FEW, _SMALL_SHARE = 512, 1 / 8


class _Runs(NamedTuple):
    """Records lie together by owner, so a column of users is short as runs of equal keys."""

    users: Array
    bounds: Array

    @classmethod
    def of(cls, users: Array) -> "_Runs":
        starts = arrays.run_starts(users)
        return cls(users[starts], np.append(starts, len(users)))

    def places(self, user: int) -> Array:
        """Of this user's records and of the shared ones."""
        runs = np.flatnonzero((self.users == np.uint64(user)) | (self.users == 0))
        return arrays.spans(self.bounds[runs], self.bounds[runs + 1])


class _Narrowed(KnowledgeIndex, frozen=True, eq=False, kw_only=True):
    """Postings cannot be cut by owner in less time than it takes to search them."""

    whole: KnowledgeIndex
    places: Array  # of its schemas, in the whole

    def postings(self, terms: Array) -> Hits:
        hits = self.whole.postings(terms)
        places = arrays.locate(self.places, hits.rows)
        return arrays.take(hits._replace(rows=places), places >= 0)


class Directory:
    """It refers to no file, so it may outlive its snapshot."""

    def __init__(self, index: KnowledgeIndex) -> None:
        owners = (index.schema_owners, index.concept_owners, index.rule_owners, index.model_owners)
        self._runs = [_Runs.of(kind.user) for kind in owners]

    def narrowed(self, whole: KnowledgeIndex, user: int) -> KnowledgeIndex:
        """`whole` is the index that this was made from. Links and edges never lead from one owner to another."""
        schemas, concepts, rules, models = wanted = [runs.places(user) for runs in self._runs]
        count, total = sum(map(len, wanted)), sum(int(runs.bounds[-1]) for runs in self._runs)
        if count == total or count > max(_FEW, _SMALL_SHARE * total):
            return whole
        columns, membership = arrays.take(whole.schemas, schemas), _lists(whole.membership, schemas)
        links, edges = arrays.locate(schemas, whole.links), _lists(whole.edges, concepts)
        return _Narrowed(
            whole=whole,
            places=schemas,
            schemas=columns,
            schema_owners=whole.schema_owners.take(schemas),
            schema_json=_texts(whole.schema_json, schemas),
            membership=membership,
            held=Held.of(columns, membership),
            links=links[(links >= 0).all(axis=1)],
            blocks=[],
            centroids=whole.centroids.take(schemas, np.arange(len(schemas))),
            model_key=whole.model_key,
            concepts=arrays.take(whole.concepts, concepts),
            concept_owners=whole.concept_owners.take(concepts),
            edges=edges._replace(to=np.searchsorted(concepts, edges.to)),
            rule_owners=whole.rule_owners.take(rules),
            rule_json=_texts(whole.rule_json, rules),
            model_owners=whole.model_owners.take(models),
            model_columns=arrays.take(whole.model_columns, models),
            weights=_lists(whole.weights, models),
            case_counts=_lists(whole.case_counts, models),
            inputs=whole.inputs,
        )


def _lists(columns: Record, places: Array) -> Record:
    """For columns that hold a list for each record. The first says where each list starts."""
    bounds, *values = columns
    starts, stops = bounds[places], bounds[places + 1]
    entries = arrays.spans(starts, stops)
    return columns._make([np.append(0, np.cumsum(stops - starts)), *(column[entries] for column in values)])


def _texts(texts: Texts, places: Array) -> Texts:
    starts, stops = texts.bounds[places], texts.bounds[places + 1]
    return Texts(texts.bytes[arrays.spans(starts, stops)], np.append(0, np.cumsum(stops - starts)))
