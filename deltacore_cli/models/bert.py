"""BERT on ONNX Runtime, one sequence at a time.

Activations are quantised by the range of all that is run together, so in a batch each vector would depend on the rest.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from deltacore_cli.models.hub import quieten_libraries
from deltacore_cli.models.onnx_graph import Graph
from deltacore_cli.models.packing import WORDS
from deltacore_cli.models.specs import Spec
from store_format.arrays import Array


class PackedBert:
    """Its graph is made as it loads. Words are looked up outside it, so that only their pages of the file are read."""

    def __init__(self, weights: Mapping[str, Array], spec: Spec) -> None:
        self._weights = weights
        encoder = _Encoder(weights, spec)
        self._session = _session(encoder.encode(), encoder.graph.external)

    def states(self, tokens: Sequence[int], segments: Sequence[int]) -> Array:
        """The last layer's state of each token; of the first alone, if that is all that the spec pools."""
        weights, ids = self._weights, np.array(tokens)
        embedded = weights[f"{WORDS}.weight"][ids] * weights[f"{WORDS}.scale"][ids, None]
        embedded += weights["embeddings.position_embeddings.weight"][: len(ids)]
        embedded += weights["embeddings.token_type_embeddings.weight"][np.array(segments)]
        states: Array = self._session.run(None, {"embedded": embedded[None]})[0][0]
        return states


class ExportedBert:
    """A ready graph, in a folder of the user's that has no other weights."""

    def __init__(self, path: Path) -> None:
        self._session = _session(str(path), {})

    def states(self, tokens: Sequence[int], segments: Sequence[int]) -> Array:
        known = {"input_ids": tokens, "attention_mask": [1] * len(tokens), "token_type_ids": segments}
        feeds = {wanted.name: np.array([known[wanted.name]], np.int64) for wanted in self._session.get_inputs()}
        states: Array = self._session.run(None, feeds)[0][0]
        return states


class _Encoder:
    def __init__(self, weights: Mapping[str, Array], spec: Spec) -> None:
        self.graph = Graph()
        self._weights, self._spec = weights, spec

    def encode(self) -> bytes:
        layers = sum(name.endswith("intermediate.dense.bias") for name in self._weights)
        states = self._normalised("embeddings", self.graph.input("embedded"))
        for number in range(layers):
            only_first = number == layers - 1 and self._spec.pooling != "mean"
            wanted = self.graph.apply("Gather", states, np.array([0]), axis=1) if only_first else states
            states = self._layer(f"encoder.layer.{number}", wanted, states)
        return self.graph.encode(states)

    def _layer(self, name: str, wanted: str, context: str) -> str:
        """The next states of the wanted tokens, which attend to all of the context."""
        query = self._linear(f"{name}.attention.self.query", wanted)
        key = self._linear(f"{name}.attention.self.key", context)
        value = self._linear(f"{name}.attention.self.value", context)
        attended = self.graph.apply("com.microsoft.MultiHeadAttention", query, key, value, num_heads=self._spec.heads)
        states = self._added(f"{name}.attention.output", attended, wanted)
        expanded = self.graph.apply("com.microsoft.Gelu", self._linear(f"{name}.intermediate.dense", states))
        return self._added(f"{name}.output", expanded, states)

    def _added(self, name: str, change: str, states: str) -> str:
        # The fused SkipLayerNormalization makes the whole model a third slower than these two operators do.
        return self._normalised(name, self.graph.apply("Add", self._linear(f"{name}.dense", change), states))

    def _linear(self, name: str, values: str) -> str:
        codes, scales, bias = (self._weights[f"{name}.{part}"] for part in ("weight", "scale", "bias"))
        return self.graph.apply("com.microsoft.DynamicQuantizeMatMul", values, codes, scales, "", bias)

    def _normalised(self, name: str, values: str) -> str:
        gain, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return self.graph.apply("LayerNormalization", values, gain, bias, epsilon=self._spec.epsilon)


def _session(graph: bytes | str, constants: Mapping[str, Array]) -> Any:
    quieten_libraries()
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a sequence for each core beats several cores for each sequence
    options.log_severity_level = 3
    if constants:  # they are read where they lie, so the caller keeps them for as long as the session
        buffers = [constant.reshape(-1).view(np.uint8) for constant in constants.values()]
        options.add_external_initializers_from_files_in_memory(list(constants), buffers, list(map(len, buffers)))
        options.add_session_config_entry("session.use_external_initializer_file_buffers_directly", "1")
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # it is fused as made
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
