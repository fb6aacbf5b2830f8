"""Models that run on sentence-transformers: any embedding model or reranker, on any device."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from deltacore_cli.core import extras, threads
from deltacore_cli.core.errors import ModelError
from deltacore_cli.models import hub, locations, specs
from deltacore_cli.models.chunks import Chunks, normalise, windows
from store_format.arrays import Array


class SentenceTransformerEngine:
    def __init__(self, model: str) -> None:
        self._model = _load("SentenceTransformer", model)
        if spec := specs.EMBEDDERS.get(locations.identity(model)):  # the same vectors, whichever engine makes them
            self._model.prompts |= {"query": spec.query_prefix, "document": spec.passage_prefix}

    def embed(self, texts: Sequence[str], max_chunks: int) -> Chunks:
        pieces = [(number, piece) for number, text in enumerate(texts) for piece in self._pieces(text, max_chunks)]
        vectors = self._model.encode_document([piece for _, piece in pieces], show_progress_bar=False)
        return Chunks(normalise(vectors), np.array([number for number, _ in pieces]))

    def embed_query(self, text: str) -> Array:
        return normalise(self._model.encode_query(text, show_progress_bar=False))

    def _pieces(self, text: str, limit: int) -> list[str]:
        size = (self._model.max_seq_length or len(text) + 2) - 2
        if len(text) <= size:
            return [text]
        encoding = self._model.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        offsets = encoding["offset_mapping"]
        if len(offsets) <= size:
            return [text]
        return [text[offsets[start][0] : offsets[stop - 1][1]] for start, stop in windows(len(offsets), size, limit)]


class TorchReranker:
    def __init__(self, model: str) -> None:
        self._model = _load("CrossEncoder", model)

    def scores(self, query: str, passages: Sequence[str]) -> Array:
        pairs = [(query, passage) for passage in passages]
        return np.asarray(self._model.predict(pairs, show_progress_bar=False), np.float64)


def _load(kind: str, model: str) -> Any:
    hub.quieten_libraries()
    had_torch = "torch" in sys.modules
    try:
        import sentence_transformers
    except ImportError as error:
        raise ModelError(extras.advice("models", model)) from error
    if not had_torch:  # PyTorch counts the host's cores, whatever the quota; a program's own is left as it is
        torch = sys.modules["torch"]
        torch.set_num_threads(min(torch.get_num_threads(), threads.cores()))
    load = getattr(sentence_transformers, kind)
    name = str(Path(model).expanduser()) if locations.is_folder(model) else locations.identity(model)
    revision = None
    if files := specs.published(name):
        hub.fetch(files.weights)
        revision = files.weights.revision
    try:
        try:
            return load(name, revision=revision, local_files_only=True)
        except (OSError, ValueError):
            return load(name, revision=revision)
    except Exception as error:  # three libraries and the network can each fail in their own way
        raise ModelError(f"cannot load {model} ({hub.reason(error)}); check its name and the network") from error
