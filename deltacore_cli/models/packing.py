"""A model as one file that is used where it lies: its weights in eight bits, and its vocabulary.

Packing is exact arithmetic, so its result has a known checksum. A change here changes each `packed_sha256`.
"""

import mmap
from pathlib import Path

import numpy as np

from deltacore_cli.models import vocabulary
from store_format import arrays
from store_format.arrays import Array

WORDS = "embeddings.word_embeddings"

# A processor without VNNI adds products of bytes in pairs, in 16 bits, which weights of eight bits would overflow.
_LARGEST_WEIGHT, _LARGEST_BYTE = 63, 127
_ROWS_AT_ONCE = 4096


def pack(weights: Path, tokenizer: Path) -> bytes:
    packed = vocabulary.pack(tokenizer.read_bytes())
    for stored_name, tensor in (unpack(weights) if weights.suffix == ".safetensors" else {}).items():
        name = stored_name.removeprefix("bert.")
        layer = name.removesuffix(".weight")
        if layer == WORDS:
            packed[name], packed[f"{layer}.scale"] = _quantised(tensor, _LARGEST_BYTE)
        elif name.startswith("encoder.") and tensor.ndim == 2:
            codes, scales = _quantised(tensor, _LARGEST_WEIGHT)
            packed[name], packed[f"{layer}.scale"] = codes.T, scales
        else:
            packed[name] = tensor
    return arrays.encode(packed)


def unpack(path: Path) -> dict[str, Array]:
    with path.open("rb") as file:
        return arrays.decode(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def _quantised(matrix: Array, largest: int) -> tuple[Array, Array]:
    """Whole numbers, and for each row the scale that restores it."""
    peaks = np.maximum(matrix.max(axis=1), -matrix.min(axis=1))
    scales = np.maximum(peaks, np.float32(1e-12)) / np.float32(largest)
    codes = np.empty(matrix.shape, np.int8)
    for start in range(0, len(matrix), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        codes[rows] = np.rint(matrix[rows] / scales[rows, None])
    return codes, scales
