"""The upkeep of stored vectors: embedding what was deferred, changing model, and mending what has drifted.

Each step commits as it goes, so a sleep that is killed loses only its last batch.
"""

import numpy as np
from msgspec.structs import replace

from deltacore_cli.core.cluster.pool import Pool
from deltacore_cli.core.settings import Settings
from deltacore_cli.core.workspace import Show, Workspace
from deltacore_cli.episodes import gists
from deltacore_cli.intake import backlog
from deltacore_cli.models import templates
from deltacore_cli.models.embedder import Embedder
from deltacore_cli.models.reuse import embed
from store_format import arrays
from store_format.arrays import Array
from store_format.events import Event
from store_format.store import Store
from store_format.vectors import Vectors

_MOST_SAMPLED = 128  # of a segment; a mean needs no more
_SAME = 0.99  # the cosine of two vectors of one text


def fill(workspace: Workspace, embedder: Embedder, now: int, show: Show) -> int:
    """Give every event a vector of this model, make it the store's model, and return how many that took."""
    embedded = backlog.of_store(workspace, embedder, now, show)
    _adopt(workspace.store, embedder.model, now)
    return embedded


def mend(
    store: Store, embedder: Embedder, pool: Pool, settings: Settings, turn: int, now: int, show: Show
) -> tuple[float, int]:
    """Embed a sample of each segment again, and all of one that has drifted. Returns the worst drift, and how many."""
    samples, worst, mended = [], 0.0, 0
    for segment in store.snapshot().segments:
        size = min(int(np.ceil(settings.sleep.reembed_share * segment.ref.rows)), _MOST_SAMPLED)
        if size and (stored := segment.vectors(embedder.model)):
            rows = arrays.distinct(np.random.default_rng(turn).choice(stored.embedded, size))
            samples.append((segment, rows, stored.take(rows, rows)))
    for number, (segment, rows, old) in enumerate(samples):
        show("Checking vectors", number, len(samples))
        drift = _drift(list(segment.events(rows.tolist())), _first_chunks(old), embedder, pool)
        worst = max(worst, drift)
        if drift > settings.sleep.max_vector_drift:
            texts = gists.texts(list(segment.scan()), settings.embedding)
            vectors = embed(texts, embedder, pool, lambda _: backlog.give_way(store))
            backlog.commit(store, segment, embedder.model, vectors, now, {"drifted_events": segment.ref.rows})
            mended += 1
    return round(worst, 4), mended


def _drift(events: list[Event], stored: Array, embedder: Embedder, pool: Pool) -> float:
    """A stored vector may be of an event's gist, or else of its template or its whole passage, which costs more."""
    cosines = np.full(len(events), -1.0)
    for reading in (gists.of, templates.masked):
        if len(unlike := np.flatnonzero(cosines < _SAME)):
            again = _first_chunks(embed([reading(events[index]) for index in unlike], embedder, pool))
            cosines[unlike] = np.maximum(cosines[unlike], (stored[unlike] * again).sum(axis=1))
    return float(1 - cosines.mean())


def _first_chunks(vectors: Vectors) -> Array:
    first: Array = vectors.floats()[arrays.run_starts(vectors.rows)]
    return first


def _adopt(store: Store, model: str, now: int) -> None:
    """Search by this model from now on, and drop the vectors of any other."""
    with store.transaction(now) as change:
        mixed = [ref for ref in change.manifest.segments if any(side.model != model for side in ref.vectors)]
        if mixed or change.manifest.model not in (None, model):
            change.swap(
                {ref: replace(ref, vectors=tuple(side for side in ref.vectors if side.model == model)) for ref in mixed}
            )
            change.set(model=model)
            change.commit("change model", {"segments": len(mixed)})
