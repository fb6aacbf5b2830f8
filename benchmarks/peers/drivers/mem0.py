from mem0 import Memory

from . import MODEL, details


class Driver:
    def __init__(self, folder):
        vectors = {"path": f"{folder}/qdrant", "on_disk": True, "embedding_model_dims": 384}
        self.memory = Memory.from_config(
            {
                "embedder": {"provider": "huggingface", "config": {"model": MODEL}},
                "vector_store": {"provider": "qdrant", "config": vectors},
                "history_db_path": f"{folder}/history.db",
                "llm": {"provider": "openai", "config": {"api_key": "unused"}},  # built, but never called
            }
        )

    def add(self, scope, events):
        # Given a list, `add` also embeds and writes each message alone, and all would share one id.
        for event in events:
            metadata = details(event) | {"turn": event["id"]}
            self.memory.add(event["raw_text"], user_id=scope, metadata=metadata, infer=False)

    def search(self, scope, text):
        hits = self.memory.search(text, filters={"user_id": scope}, top_k=10)["results"]
        return [hit["metadata"]["turn"] for hit in hits]
