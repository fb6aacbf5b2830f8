"""Named arrays in one file, in the safetensors layout.

The safetensors library copies what it reads; an index must be searched where it lies.
"""

import json
import math
import mmap
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_TYPES = {
    "F32": "<f4",
    "F64": "<f8",
    "I8": "|i1",
    "I32": "<i4",
    "I64": "<i8",
    "U8": "|u1",
    "U16": "<u2",
    "U32": "<u4",
    "U64": "<u8",
}
_NAMES = {dtype: name for name, dtype in _TYPES.items()}


def encode(arrays: Mapping[str, Array]) -> bytes:
    header, buffers, offset = {}, [], 0
    # The layout allows no gaps, so the widest types go first to keep every array aligned.
    for name, array in sorted(arrays.items(), key=lambda item: (-item[1].itemsize, item[0])):
        header[name] = {
            "dtype": _NAMES[array.dtype.str],
            "shape": array.shape,
            "data_offsets": (offset, offset + array.nbytes),
        }
        buffers.append(array.tobytes())
        offset += array.nbytes
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    return b"".join([len(text).to_bytes(8, "little"), text, *buffers])


def decode(content: bytes | mmap.mmap) -> dict[str, Array]:
    """Views into `content`. Raises ValueError if it is not such a file."""
    start = 8 + int.from_bytes(content[:8], "little")
    try:
        return {
            name: np.frombuffer(
                content, _TYPES[entry["dtype"]], math.prod(entry["shape"]), start + entry["data_offsets"][0]
            ).reshape(entry["shape"])
            for name, entry in json.loads(content[8:start]).items()
            if name != "__metadata__"
        }
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError("malformed header") from error


def spans(starts: Array, stops: Array) -> Array:
    """The concatenation of `range(start, stop)` for each pair."""
    starts = starts.astype(np.int64)
    lengths = stops.astype(np.int64) - starts
    positions: Array = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
    return positions


def run_starts(values: Array) -> Array:
    """Where each run of equal values begins."""
    first = np.ones(len(values), bool)
    first[1:] = values[1:] != values[:-1]
    return np.flatnonzero(first)


def distinct(values: Array) -> Array:
    """The sorted distinct values. A bare `np.unique` would import `numpy.ma`, which a query cannot afford."""
    ordered = np.sort(values, axis=None)
    unique: Array = ordered[run_starts(ordered)]
    return unique


def locate(haystack: Array, needles: Array) -> Array:
    """The position of each needle in a sorted array, or -1."""
    if not len(haystack):
        return np.full(np.shape(needles), -1)
    at = np.minimum(np.searchsorted(haystack, needles), len(haystack) - 1)
    return np.where(haystack[at] == needles, at, -1)
