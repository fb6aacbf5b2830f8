"""Memories by the beginnings of their ids. Only what the reader may see counts, also as a rival."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from deltacore_cli.core import abbreviations, references
from deltacore_cli.core.view import View
from deltacore_cli.rules import rulebook
from deltacore_cli.schemas.catalogue import Catalogue
from store_format import arrays

_RIVALS = 5000
_UNMISTAKABLE = 8  # characters, given and left out


def meant(view: View, id: str) -> str:
    """An event, schema or rule. The operator may also mean an event that is held."""
    if _is_whole(view, id):
        return id
    return abbreviations.meant(id, _all_ids(view))


def is_unmistakable(prefix: str, whole: str) -> bool:
    """Whether it is safe to destroy by. An id that was erased before must not stand for a longer one that is left."""
    return min(len(prefix), len(whole) - len(prefix)) >= _UNMISTAKABLE


def shortened(view: View, ids: Iterable[str]) -> dict[str, str]:
    """Ids that share a random part are those of one conversation, so only its events are rivals."""
    wanted = list(ids)
    if all(short == id for id, short in abbreviations.shortened(wanted).items()):
        return {id: id for id in wanted}
    episodes = view.columns.episode[references.rows_by_id(view.snapshot, view.scope.project, wanted)]
    rivals = np.flatnonzero(view.kept & view.columns.episode.test(partial(arrays.among, wanted=episodes)))
    return abbreviations.shortened(
        wanted, [event.id for event in view.snapshot.kept_events(rivals[-_RIVALS:], ("id",))]
    )


def _is_whole(view: View, id: str) -> bool:
    if view.in_scope[references.rows_by_id(view.snapshot, view.scope.project, [id])].any():
        return True
    return id.startswith("belief:") or bool(view.derived(Catalogue).find(id) or rulebook.find(view, id))


def _all_ids(view: View) -> Iterator[str]:
    yield from view.snapshot.ids(np.flatnonzero(view.in_scope if view.scope.is_operator else view.kept))
    yield from (entry.schema.id for entry in view.derived(Catalogue).entries(synthetic=True))
    yield from (rule.id for rule in rulebook.with_cautions(view))
