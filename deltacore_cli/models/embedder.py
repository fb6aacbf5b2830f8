"""One model behind one small interface, whichever engine runs it."""

import time
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Protocol, TypeVar

import numpy as np

from deltacore_cli.core.errors import ModelError
from deltacore_cli.core.settings import Embedding
from deltacore_cli.models import hub, locations, specs
from deltacore_cli.models.chunks import Chunks, excerpt, normalise
from store_format.arrays import Array
from store_format.vectors import Vectors

_RETRY_SECONDS = 300
_QUERY_CHARACTERS = 10_000
_QUERIES_KEPT = 1024
_BLANK = 0.999  # a cosine with no text at all, of a text in which the model reads nothing

Result = TypeVar("Result")


class Engine(Protocol):
    def embed(self, texts: Sequence[str], max_chunks: int) -> Chunks: ...

    def embed_query(self, text: str) -> Array: ...


class Embedder:
    """Loads its model on first use. Its methods raise ModelError, and never make a vector up."""

    failures = 0  # of any in this process, which remembers each for a while

    def __init__(self, settings: Embedding) -> None:
        self.model = locations.identity(settings.model)
        self._settings = settings
        self._engine: Engine | None = None
        self.embed_query = lru_cache(_QUERIES_KEPT)(self._embed_query)
        self._failure = ""  # its message and not the error, whose traceback holds the texts
        self._retry_at = 0.0

    @staticmethod
    @cache
    def shared(settings: Embedding) -> "Embedder":
        return Embedder(settings)

    @staticmethod
    def forget_failures() -> None:
        """For a process that takes up another's command, which would have tried afresh."""
        if Embedder.failures:
            Embedder.failures = 0
            Embedder.shared.cache_clear()

    def __reduce__(self) -> tuple[Callable[[Embedding], "Embedder"], tuple[Embedding]]:
        """Sent to another process, it is that process's own."""
        return Embedder.shared, (self._settings,)

    def embed(self, texts: Sequence[str]) -> Vectors:
        """The vectors of at least one text, numbered by position."""
        limit = self._settings.max_chunks
        numbers = {text: number for number, text in enumerate(dict.fromkeys(texts))}
        chunks = self._run(lambda engine: engine.embed([excerpt(text, limit) for text in numbers], limit))
        vectors = Vectors.quantise(self._checked(chunks.vectors), chunks.text_numbers)
        return vectors.take(np.array([numbers[text] for text in texts]), np.arange(len(texts)))

    def _embed_query(self, text: str) -> Array:
        vector = self._checked(self._run(lambda engine: engine.embed_query(text[:_QUERY_CHARACTERS])))
        spec = specs.EMBEDDERS.get(self.model)
        if not (text and spec and spec.blurs_short_texts):
            return vector
        blank = self.embed_query("")
        likeness = vector @ blank
        return normalise(vector - likeness * blank) if likeness < _BLANK else vector

    def _checked(self, vectors: Array) -> Array:
        """A model of the user's choice has no checksum, but damage often shows as zeros or NaN."""
        if not (np.linalg.norm(vectors, axis=-1) > 0).all():
            raise ModelError(f"{self.model} gives vectors that are zero or not numbers; replace its files")
        return vectors

    def _run(self, work: Callable[[Engine], Result]) -> Result:
        # A stream must not wait on a dead network for every line.
        if self._failure and time.monotonic() < self._retry_at:
            raise ModelError(self._failure)
        try:
            self._engine = self._engine or load(self._settings)
            return work(self._engine)
        except ModelError as error:
            failure = error
        except Exception as error:  # noqa: BLE001 - ONNX Runtime and tokenizers raise plain Exceptions
            failure = ModelError(f"cannot run {self.model} ({hub.reason(error)}); check the model's files")
        self._failure, self._retry_at = str(failure), time.monotonic() + _RETRY_SECONDS
        Embedder.failures += 1
        raise failure


def load(settings: Embedding) -> Engine:
    if settings.engine == "auto" and (spec := locations.spec(settings.model)):
        from deltacore_cli.models.onnx_models import OnnxEngine

        return OnnxEngine(spec)
    from deltacore_cli.models.torch_models import SentenceTransformerEngine

    return SentenceTransformerEngine(settings.model)
