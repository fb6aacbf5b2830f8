from mempalace.palace import get_collection
from mempalace.searcher import search_memories

from . import details


class Driver:
    """Drawers go in as its miners put them, but one to a turn: `mine` would join turns, and `sweep` has no wings."""

    def __init__(self, folder):
        self.palace = folder

    def add(self, scope, events):
        get_collection(self.palace, create=True).upsert(
            ids=[f"{scope}/{event['id']}" for event in events],
            documents=[event["raw_text"] for event in events],
            metadatas=[
                details(event) | {"wing": scope, "room": "general", "source_file": event["episode"], "chunk_index": at}
                for at, event in enumerate(events)
            ],
        )

    def search(self, scope, text):
        hits = search_memories(text, self.palace, wing=scope, n_results=10, candidate_strategy="union")["results"]
        return [hit["drawer_id"].removeprefix(f"{scope}/") for hit in hits]
