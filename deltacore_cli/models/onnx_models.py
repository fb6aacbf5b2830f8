"""The embedder and the reranker of a spec. A text's result depends on that text alone."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeVar

import numpy as np

from deltacore_cli.core import threads
from deltacore_cli.models import cache
from deltacore_cli.models.bert import ExportedBert, PackedBert
from deltacore_cli.models.chunks import Chunks, normalise, windows
from deltacore_cli.models.specs import Local, Spec
from deltacore_cli.models.vocabulary import Vocabulary
from store_format.arrays import Array

Input = TypeVar("Input")

_RECENT = 8  # vectors that are kept, as the hook stores the prompt that it has just asked about


class OnnxEngine:
    def __init__(self, spec: Spec) -> None:
        packed, files = cache.packed(spec.files), spec.files
        exported = files.weights if isinstance(files, Local) and files.weights.suffix == ".onnx" else None
        self._bert = ExportedBert(exported) if exported else PackedBert(packed, spec)
        self._vocabulary, self._spec = Vocabulary(packed), spec
        self._vector = lru_cache(_RECENT)(self._run)

    def embed(self, texts: Sequence[str], max_chunks: int) -> Chunks:
        prefix, *tokenised = self._vocabulary.tokens([self._spec.passage_prefix.strip(), *texts])
        sequences, text_numbers = [], []
        for number, tokens in enumerate(tokenised):
            for start, stop in windows(len(tokens), self._spec.window - len(prefix) - 2, max_chunks):
                sequences.append((*prefix, *tokens[start:stop]))
                text_numbers.append(number)
        return Chunks(_on_every_core(self._vector, sequences), np.array(text_numbers))

    def embed_query(self, text: str) -> Array:
        [tokens] = self._vocabulary.tokens([self._spec.query_prefix + text])
        return self._vector(tuple(tokens[: self._spec.window - 2]))

    def _run(self, tokens: tuple[int, ...]) -> Array:
        sequence = [self._vocabulary.opening, *tokens, self._vocabulary.closing]
        states = self._bert.states(sequence, [0] * len(sequence))
        return normalise(states.mean(axis=0) if self._spec.pooling == "mean" else states[0])


class OnnxReranker:
    def __init__(self, spec: Spec) -> None:
        self._weights = cache.packed(spec.files)
        self._bert, self._vocabulary = PackedBert(self._weights, spec), Vocabulary(self._weights)
        self._room = spec.window - 3

    def scores(self, query: str, passages: Sequence[str]) -> Array:
        asked, *answers = self._vocabulary.tokens([query, *passages])
        return _on_every_core(lambda answer: self._score(asked, answer), answers).astype(np.float64)

    def _score(self, asked: list[int], answer: list[int]) -> Array:
        # Of a pair that is too long, the longer part is cut first.
        asked = asked[: max(self._room - len(answer), self._room // 2)]
        first = [self._vocabulary.opening, *asked, self._vocabulary.closing]
        second = [*answer[: self._room - len(asked)], self._vocabulary.closing]
        state = self._bert.states(first + second, [0] * len(first) + [1] * len(second))[0]
        score: Array = self._linear("classifier", np.tanh(self._linear("pooler.dense", state)))[0]
        return score

    def _linear(self, name: str, values: Array) -> Array:
        result: Array = np.einsum("ij,j->i", self._weights[f"{name}.weight"], values) + self._weights[f"{name}.bias"]
        return result


def _on_every_core(run: Callable[[Input], Array], inputs: Sequence[Input]) -> Array:
    if len(inputs) < 2:
        return np.array([run(given) for given in inputs])
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(threads.cores()) as pool:
        return np.array(list(pool.map(run, inputs)))
