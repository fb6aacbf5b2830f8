from functools import cache

import chromadb
from chromadb.utils.embedding_functions import ONNXMiniLM_L6_V2

from . import details


class Driver:
    def __init__(self, folder):
        client = chromadb.PersistentClient(folder)
        embedder = ONNXMiniLM_L6_V2()  # the default wraps this class, but loads the model again at every call
        self.collection = cache(lambda scope: client.get_or_create_collection(scope, embedding_function=embedder))

    def add(self, scope, events):
        self.collection(scope).add(
            ids=[event["id"] for event in events],
            documents=[event["raw_text"] for event in events],
            metadatas=[details(event) for event in events],
        )

    def search(self, scope, text):
        return self.collection(scope).query(query_texts=[text], n_results=10)["ids"][0]
