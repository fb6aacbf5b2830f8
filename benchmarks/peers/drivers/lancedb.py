from functools import cache

import lancedb
from lancedb.index import FTS
from sentence_transformers import SentenceTransformer

from . import MODEL


class Driver:
    """Vectors are passed in, so that all tables share one loaded model."""

    def __init__(self, folder):
        self.database, self.model = lancedb.connect(folder), SentenceTransformer(MODEL, device="cpu")
        self.table = cache(self.database.open_table)

    def add(self, scope, events):
        vectors = self.model.encode([event["raw_text"] for event in events])
        rows = [event | {"vector": vector} for event, vector in zip(events, vectors, strict=True)]
        self.database.create_table(scope, rows).create_index("raw_text", config=FTS())

    def search(self, scope, text):
        query = self.table(scope).search(query_type="hybrid").vector(self.model.encode(text)).text(text)
        return query.limit(10).to_arrow()["id"].to_pylist()
