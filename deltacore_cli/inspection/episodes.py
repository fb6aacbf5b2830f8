"""Browsing episodes: their list, the events of one, and an event among its neighbours."""

import numpy as np

from deltacore_cli.core import documents
from deltacore_cli.core.documents import Document
from deltacore_cli.core.errors import NotFoundError, UsageError, quote
from deltacore_cli.core.view import View
from deltacore_cli.episodes import clones, exchanges, names, summaries
from deltacore_cli.episodes.summaries import EpisodeSummary
from store_format.arrays import Array


def listed(view: View, since: int | None, until: int | None, repo: str | None, k: int) -> list[EpisodeSummary]:
    """Those with an event in the period and the repository, each summed up whole."""
    if k < 1:
        raise UsageError(f"k must be a whole number from 1 up, not {quote(k)}")
    if since is not None and until is not None and since > until:
        raise UsageError("since is later than until; swap them")
    allowed = view.visible.copy()
    if since is not None:
        allowed &= view.columns.ts.whole >= since
    if until is not None:
        allowed &= view.columns.ts.whole <= until
    if repo is not None:
        allowed &= clones.repository(view, repo).rows(view.columns, general=False)
    latest = np.array([rows[-1] for rows in summaries.newest(view, allowed, k)], np.int64)
    episodes = list(exchanges.episodes_holding(view, latest))
    episodes.sort(key=lambda rows: (view.columns.ts.item(rows[-1]), rows[-1]), reverse=True)
    return [summaries.summarise(view, rows) for rows in episodes]


def summary(view: View, name: str) -> EpisodeSummary:
    return summaries.summarise(view, _rows(view, name))


def events(view: View, name: str) -> list[Document]:
    return _documents(view, _rows(view, name))


def neighbours(view: View, id: str, count: int) -> list[Document]:
    """The event itself, and up to `count` of its episode on each side."""
    if count < 0:
        raise UsageError(f"around must be a whole number from 0 up, not {quote(count)}")
    row = view.row(id)
    (rows,) = exchanges.episodes_holding(view, np.array([row]))
    place = int(np.flatnonzero(rows == row)[0])
    return _documents(view, rows[max(place - count, 0) : place + count + 1])


def _rows(view: View, name: str) -> Array:
    name = names.meant(view, name)
    if not len(rows := np.flatnonzero(view.visible & view.columns.episode.names(name))):
        raise NotFoundError(f"there is no episode {quote(name)} here; `deltacore episode list` lists them")
    if len(np.unique(exchanges.episode_keys(view, rows))) > 1:
        raise UsageError(f"several users have an episode {quote(name)}; say whose with --user")
    return exchanges.in_time_order(view, rows)


def _documents(view: View, rows: Array) -> list[Document]:
    return [documents.from_event(event) for event in view.snapshot.events(rows)]
