"""The rows that a query's filters let through. They apply before any ranking, so k matches give k results."""

import numpy as np

from deltacore_cli.recall.query import Query
from deltacore_cli.view import View
from store_format import index
from store_format.arrays import Array


def allowed(view: View, query: Query) -> Array:
    snapshot, mask = view.snapshot, view.visible.copy()
    for column in ("entity", "action", "episode"):
        if (name := getattr(query, column)) is not None:
            mask &= view.named(column, name)
    if query.since is not None:
        mask &= snapshot.column("ts") >= query.since
    if query.until is not None:
        mask &= snapshot.column("ts") <= query.until
    if query.outcome:
        mask &= snapshot.column("sign") == (1 if query.outcome == "success" else -1)
    if query.from_agent:
        mask &= np.any([view.named("agent", agent) for agent in query.from_agent], axis=0)
    if query.min_confidence is not None:
        mask &= ~(snapshot.column("confidence") < np.float32(query.min_confidence))  # absent counts as 1
    for tag in query.tag:
        tagged = np.zeros_like(mask)
        tagged[snapshot.postings(index.term_keys([index.tag_term(tag)]))[1]] = True
        mask &= tagged
    return mask
