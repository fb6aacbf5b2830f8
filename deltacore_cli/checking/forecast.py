"""What the models of the last sleep say of an action."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deltacore_cli.core.repositories import Repository
from deltacore_cli.core.view import View
from deltacore_cli.rules import risk
from deltacore_cli.rules.conditions import Condition
from store_format import arrays
from store_format.arrays import Array
from store_format.hashing import keys


class Prediction(NamedTuple):
    risk: float
    cases: float  # of this action, that the models were fitted to


class Record(NamedTuple):
    failures: int
    cases: int


class Models:
    """Those that a reader has, in one repository or in all."""

    def __init__(self, view: View, repository: Repository | None) -> None:
        self._index = view.knowledge_index
        owners = self._index.model_owners
        usable = view.owns(owners) & (len(view.tainting_rules) == 0)
        if repository:
            wanted = view.derived(repository_keys, repository)
            usable &= np.array([key in wanted for key in self._index.model_columns.repo_key.tolist()], bool)
        shared = usable & (owners.user == 0)
        # The shared models have learned from all users, so the operator needs no user's own beside them.
        self._places = np.flatnonzero(shared if view.scope.is_operator and shared.any() else usable).tolist()

    def predict(self, head: str, facts: Sequence[Condition]) -> Prediction:
        features, counts = risk.features_of(head, facts), self._counts(keys([head]))
        presumed = risk.presumed(features).sum()
        if not any(counts):
            return Prediction(float(risk.chance(presumed + risk.USUAL_LOGIT)), cases=0.0)
        logits = np.array([_total(*self._index.weights.of_model(place), features) for place in self._places])
        return Prediction(float(np.average(risk.chance(presumed + logits), weights=counts)), sum(counts))

    def record_of(self, condition: Condition) -> Record:
        """Of a command, or of retries."""
        counted = keys([condition.encoded()])
        return Record(int(sum(self._counts(risk.failures_of(counted)))), int(sum(self._counts(counted))))

    def _counts(self, wanted: Array) -> list[float]:
        return [_total(*self._index.case_counts.of_model(place), wanted) for place in self._places]


def repository_keys(view: View, repository: Repository) -> set[int]:
    return repository.keys(view.snapshot)


def _total(known: Array, values: Array, wanted: Array) -> float:
    positions = arrays.locate(known, wanted)
    return float(values[positions[positions >= 0]].sum())
