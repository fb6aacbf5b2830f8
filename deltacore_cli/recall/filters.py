"""The rows that a query's filters let through. They apply before any ranking, so k matches give k results."""

from collections.abc import Iterable

import numpy as np

from deltacore_cli.beliefs import beliefs
from deltacore_cli.core.view import View
from deltacore_cli.episodes import credit
from deltacore_cli.recall.context import QueryContext
from store_format import arrays, index
from store_format.arrays import Array
from store_format.hashing import entity_key


def by_label(context: QueryContext) -> Array:
    """By what events are, and when. Schemas and beliefs pass these through their events."""
    view, query, period = context.view, context.query, context.period
    snapshot, mask = view.snapshot, view.visible.copy()
    if query.action is not None:
        mask &= view.columns.action.names(query.action)
    if query.actor is not None:
        mask &= view.columns.actor.holds(index.actor_key(query.actor))
    if query.source is not None:
        mask &= view.columns.source.names(query.source)
    if query.episode is not None:
        mask &= view.columns.episode.names(query.episode)
    if query.entity is not None:
        mask &= _about(view, query.entity)
    if context.repository is not None:
        mask &= context.repository.rows(view.columns, general=query.include_general)
    if period.since is not None:
        mask &= view.columns.ts.whole >= period.since
    if period.until is not None:
        mask &= view.columns.ts.whole <= period.until
    if query.outcome:
        mask &= snapshot.columns.sign.whole == (1 if query.outcome == "success" else -1)
    if query.from_agent:
        mask &= np.any([view.columns.agent.names(agent) for agent in query.from_agent], axis=0)
    for tag in query.tag:
        mask &= _tagged(view, [tag])
    if query.any_tag:
        mask &= _tagged(view, query.any_tag)
    return mask


def by_quality(context: QueryContext, labelled: Array) -> Array:
    """Those of the labelled events that are sure, useful and fresh enough."""
    view, query, settings, mask = context.view, context.query, context.settings, labelled.copy()
    if query.min_confidence is not None:
        mask &= ~(view.columns.confidence.whole < np.float32(query.min_confidence))  # absent counts as 1
    if query.min_utility is not None:
        rows = np.flatnonzero(mask)
        utility = credit.utility(view.snapshot, context.credits, rows, context.now, settings.credit)
        mask[rows] = utility.round(6) >= query.min_utility
    if query.exclude_stale:
        rows = np.flatnonzero(mask)
        believed, _ = beliefs.confidence_in(view, rows, context.now, settings.beliefs)
        mask[rows[believed < settings.beliefs.stale_below]] = False
    return mask


def _tagged(view: View, tags: Iterable[str]) -> Array:
    """For each row, whether it has any of the tags."""
    mask = np.zeros(len(view.snapshot), bool)
    mask[view.snapshot.postings(index.term_keys(map(index.tag_term, tags))).rows] = True
    return mask


def _about(view: View, entity: str) -> Array:
    observed = view.derived(beliefs.Observations)
    names = np.fromiter(map(entity_key, observed.names(entity)), np.uint64)
    mask = arrays.among(view.columns.entity.whole, names)
    mask[observed.rows[arrays.among(observed.entities, np.array([observed.key(entity)], np.uint64))]] = True
    return mask
