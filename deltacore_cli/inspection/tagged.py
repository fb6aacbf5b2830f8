"""The events that bear a tag, found through the index."""

from collections.abc import Iterator

import numpy as np

from deltacore_cli import documents
from deltacore_cli.documents import Document
from deltacore_cli.view import View
from store_format import index


def tagged(view: View, tag: str) -> Iterator[Document]:
    """In order of arrival. Unlike a query, it folds no equal texts and counts as no use."""
    rows = np.sort(view.snapshot.postings(index.term_keys([index.tag_term(tag)]))[1])
    for segment, _, local in view.snapshot.split(rows[view.visible[rows]]):
        # The index knows a tag by a short hash.
        yield from (
            documents.from_event(event) for event in segment.events(local.tolist()) if tag in (event.tags or ())
        )
