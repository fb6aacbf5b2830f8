"""The chance that an action fails, by logistic regression over its conditions."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from deltacore_cli.rules import attempts
from deltacore_cli.rules.conditions import Condition
from store_format import arrays
from store_format.arrays import Array
from store_format.hashing import key, keys, paired

# The variance of each weight before any evidence. Some kinds of condition mean the same for every action.
_BIAS_VARIANCE, _HEAD_VARIANCE, _GENERAL_VARIANCE, _SPECIFIC_VARIANCE = 25.0, 2.0, 1.0, 0.4
_GENERAL_KINDS = (
    *("repeats", "last time", "follows failure", "used", "blamed", "source"),
    *("role", "new path", "long script"),
)
# What is true of most agents, as log odds. A model starts from these, which matters while it has few cases.
_PRESUMPTIONS = {
    Condition("role", "", attempts.LOOKS): -2.0,
    Condition("role", "", attempts.EDITS): -2.0,
    Condition("role", "", attempts.TIDIES): -0.5,
    Condition("role", "", attempts.TRIES): 0.5,
    Condition("role", "", attempts.TESTS): 1.0,
    Condition("repeats", "", "failed before a change"): 1.0,
    Condition("repeats", "", "failed"): 2.0,
    Condition("new path", "", "unseen"): 0.5,
    Condition("long script"): 0.5,
}
USUAL_LOGIT = -2.5  # of a command, where there is no model at all
_EARLIER_STEP = "earlier step"
_NEWTON_STEPS, _INNER_STEPS = 8, 12


RETRY = Condition("repeats", "", "failed")


class Design(NamedTuple):
    """A sparse matrix of cases by features: an entry for each feature of each case."""

    cases: Array
    features: Array
    variances: Array  # of the feature's weight, before any evidence


def keys_of(conditions: Sequence[Condition]) -> Array:
    """Three keys for each condition: its own, its family's of values, and that of its meaning for any action, or 0."""
    triples = [
        (key(condition.encoded()), key(condition.kind + condition.subject), key(_general(condition)))
        for condition in conditions
    ]
    return np.array(triples, np.uint64).reshape(-1, 3)


def _general(condition: Condition) -> str | None:
    kind, subject, value = condition
    if kind == "after":
        return _EARLIER_STEP
    if kind in ("equal", "overlap", "uneven"):
        return f"general {kind}"
    if kind in _GENERAL_KINDS:
        is_source_of_id = kind == "source" and subject.lower().endswith(("id", "ids"))
        return f"general {kind} {value} {is_source_of_id}"
    return None


def design(heads: Array, held_in: Array, condition_keys: Array) -> Design:
    """`heads` has a key for each case. `condition_keys` are from `keys_of`, and `held_in` gives the case of each."""
    # Dozens of commands come before any command, so a model would only learn its few episodes by heart from them.
    is_step = condition_keys[:, 2] == np.uint64(key(_EARLIER_STEP))
    kept = ~is_step | (heads[held_in] != np.uint64(key("")))
    held_in, (condition, family, general) = held_in[kept], condition_keys[kept].T
    is_general = (general != 0) & ~is_step[kept]
    specific = paired(condition, heads[held_in])
    # Where there are many values, as of an address, each one says little.
    families = arrays.numbered(paired(family, heads[held_in]))
    _, first_uses = np.unique(specific, return_index=True)
    variety = np.bincount(families[first_uses], minlength=len(families))[families]
    every_case = np.arange(len(heads))
    parts: list[tuple[Array, Array, Array | float]] = [
        (every_case, np.full(len(heads), key("bias"), np.uint64), _BIAS_VARIANCE),
        (every_case, paired(heads, np.full(len(heads), key("head"), np.uint64)), _HEAD_VARIANCE),
        (held_in, specific, _SPECIFIC_VARIANCE / np.maximum(variety / 2, 1)),
        (*_once(held_in[is_general], general[is_general]), _GENERAL_VARIANCE),
    ]
    columns = zip(*(np.broadcast_arrays(*part) for part in parts), strict=True)
    return Design(*map(np.concatenate, columns))


def features_of(head: str, conditions: Sequence[Condition]) -> Array:
    return design(keys([head]), np.zeros(len(conditions), np.int64), keys_of(conditions)).features


def failures_of(counted: Array) -> Array:
    """A model counts the cases of each action, of each command and of retries. These keys count those that failed."""
    return paired(counted, np.full(len(counted), key("failures"), np.uint64))


def presumed(features: Array) -> Array:
    """What each feature adds to the log odds, besides its weight in a model."""
    known, values = _presumptions()
    positions = arrays.locate(known, features)
    return np.where(positions >= 0, values[positions], 0.0)


@cache
def _presumptions() -> tuple[Array, Array]:
    known = keys_of(list(_PRESUMPTIONS))[:, 2]
    return np.sort(known), np.array(list(_PRESUMPTIONS.values()))[np.argsort(known)]


def fit(design: Design, failed: Array) -> tuple[Array, Array]:
    """The keys and weights that are most probable, by Newton's method. A feature seen once is left out."""
    known, columns, counts = np.unique(design.features, return_inverse=True, return_counts=True)
    precision = np.zeros(len(known))
    precision[columns] = 1 / design.variances
    useful = (counts > 1) | (precision < 1 / _GENERAL_VARIANCE)
    kept, renumbered = useful[columns], np.cumsum(useful) - 1
    rows, columns = design.cases[kept], renumbered[columns[kept]]
    known, precision = known[useful], precision[useful]
    offsets = np.bincount(design.cases, presumed(design.features), len(failed))

    def forward(vector: Array) -> Array:
        return np.bincount(rows, vector[columns], len(failed))

    def backward(vector: Array) -> Array:
        return np.bincount(columns, vector[rows], len(known))

    def hessian_times(curvature: Array, vector: Array) -> Array:
        product: Array = backward(curvature * forward(vector)) + precision * vector
        return product

    def loss(vector: Array) -> float:
        logits = offsets + forward(vector)
        return float((np.logaddexp(0, logits) - failed * logits).sum() + precision @ vector**2 / 2)

    solution = np.zeros(len(known))
    for _ in range(_NEWTON_STEPS):
        chances = chance(offsets + forward(solution))
        curvature = chances * (1 - chances)
        gradient = backward(chances - failed) + precision * solution
        step = _solve(partial(hessian_times, curvature), gradient, diagonal=backward(curvature) + precision)
        before = loss(solution)
        solution = next((tried for size in (1, 0.5, 0.1) if loss(tried := solution - size * step) < before), solution)
        if before - loss(solution) < 1e-3 * before:
            break
    return known, solution.astype(np.float32)


def chance(logits: Array) -> Array:
    chances: Array = np.exp(-np.logaddexp(0, -logits))
    return chances


def _solve(times: Callable[[Array], Array], wanted: Array, diagonal: Array) -> Array:
    """Conjugate gradients, for the x with `times(x) = wanted`."""
    x, residual = np.zeros(len(wanted)), wanted
    direction = residual / diagonal
    size = residual @ direction
    for _ in range(_INNER_STEPS):
        if size < 1e-12:
            break
        product = times(direction)
        stride = size / (direction @ product)
        x, residual = x + stride * direction, residual - stride * product
        size, last = residual @ (residual / diagonal), size
        direction = residual / diagonal + size / last * direction
    return x


def _once(cases: Array, features: Array) -> tuple[Array, Array]:
    order = np.lexsort((features, cases))
    first = order[arrays.run_starts(cases[order], features[order])]
    return cases[first], features[first]
