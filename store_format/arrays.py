"""Named arrays in one file, in the safetensors layout.

The safetensors library copies what it reads; an index must be searched where it lies.
"""

import json
import math
import mmap
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Record = TypeVar("Record", bound=NamedTuple)  # whose fields are arrays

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
_FEW, _MANY = 4, 10_000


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


def start_of(view: Array, content: bytes | mmap.mmap) -> int:
    """Where in `content` one of its decoded arrays begins."""
    address: int = view.__array_interface__["data"][0] - np.frombuffer(content, np.uint8).__array_interface__["data"][0]
    return address


def record(kind: type[Record], stored: Mapping[str, Array], prefix: str = "") -> Record:
    """A record of the stored arrays that are named for its fields."""
    return kind._make(stored[prefix + field] for field in kind._fields)


def named(columns: NamedTuple, prefix: str = "") -> dict[str, Array]:
    """The inverse of `record`."""
    return {prefix + field: column for field, column in columns._asdict().items()}


def take(columns: Record, positions: Array) -> Record:
    return columns._make(column[positions] for column in columns)


def concatenated(records: Sequence[Record]) -> Record:
    return records[0]._make(map(np.concatenate, zip(*records, strict=True)))


def repeated(value: Array, count: int) -> Array:
    """An array of one value, as `count` of it. It is read-only, and takes no room."""
    return np.ndarray((count,), value.dtype, value.tobytes(), strides=(0,))


def bounds(lists: Iterable[Sized]) -> Array:
    """Where each list starts when they are laid end to end, and then where the last stops."""
    return np.cumsum([0, *map(len, lists)])


class Texts(NamedTuple):
    """Strings as two arrays."""

    bytes: Array
    bounds: Array

    @classmethod
    def of(cls, values: Iterable[str]) -> "Texts":
        encoded = [value.encode() for value in values]
        return cls(np.frombuffer(b"".join(encoded), np.uint8), bounds(encoded))

    def text(self, position: int) -> str:
        return self.bytes[self.bounds.item(position) : self.bounds.item(position + 1)].tobytes().decode()


def texts(name: str, values: Iterable[str]) -> dict[str, Array]:
    """Strings as named arrays, for `text_at`."""
    return named(Texts.of(values), f"{name}_")


def text_at(stored: Mapping[str, Array], name: str, position: int) -> str:
    return record(Texts, stored, f"{name}_").text(position)


def spans(starts: Array, stops: Array) -> Array:
    """The concatenation of `range(start, stop)` for each pair."""
    starts = starts.astype(np.int64)
    lengths = stops.astype(np.int64) - starts
    positions: Array = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
    return positions


def run_starts(*columns: Array) -> Array:
    """Where each run begins that is equal in every column."""
    return np.flatnonzero(changes(*columns))


def run_numbers(*columns: Array) -> Array:
    """For each position, the number of its run."""
    numbers: Array = np.cumsum(changes(*columns)) - 1
    return numbers


def run_ends(*columns: Array) -> Array:
    """The last position of each run."""
    return np.flatnonzero(np.roll(changes(*columns), -1))


def changes(*columns: Array) -> Array:
    """For each position, whether a run begins there."""
    first = np.zeros(len(columns[0]), bool)
    first[:1] = True
    for values in columns:
        first[1:] |= values[1:] != values[:-1]
    return first


def groups(labels: Array) -> Iterator[tuple[int, Array]]:
    """Each distinct label, with its positions in order."""
    order = np.argsort(labels, kind="stable")
    starts = run_starts(labels[order])
    return zip(labels[order[starts]].tolist(), np.split(order, starts[1:]), strict=False)


def numbered(values: Array) -> Array:
    """Each value's rank among the distinct values."""
    return np.searchsorted(distinct(values), values)


def numbering(values: Array) -> tuple[Array, Array]:
    """The `distinct` values, and `numbered`. It is quick where they come nearly in order."""
    order = np.argsort(values, kind="stable")
    in_order, numbers = values[order], np.empty(len(values), np.int64)
    is_first = changes(in_order)
    numbers[order] = np.cumsum(is_first) - 1
    return in_order[is_first], numbers


def among(values: Array, wanted: Array) -> Array:
    """As `np.isin`, which would import `numpy.ma`."""
    if values.size > _MANY and 0 < len(wanted) <= _FEW:
        is_any: Array = values == wanted[0]
        for value in wanted[1:]:
            is_any |= values == value
        return is_any
    if values.dtype == wanted.dtype == np.uint64 and values.size > max(_MANY, 2 * len(wanted)):
        # Keys are hashes, so a table of their low bits spares nearly every search.
        low_bits = np.uint32((1 << min(max(len(wanted).bit_length() + 4, 16), 24)) - 1)
        likely = np.zeros(low_bits + 1, bool)
        likely[wanted.astype(np.uint32) & low_bits] = True
        mask: Array = likely[values.astype(np.uint32) & low_bits]
        mask[mask] = locate(np.sort(wanted), values[mask]) >= 0
        return mask
    return locate(np.sort(wanted), values) >= 0


def distinct(values: Array) -> Array:
    """The sorted distinct values. A bare `np.unique` would import `numpy.ma`, which a query cannot afford."""
    ordered = np.sort(values, axis=None)
    unique: Array = ordered[run_starts(ordered)]
    return unique


def united(*parts: Array) -> Array:
    """The sorted distinct values of all."""
    return distinct(np.concatenate(parts))


def locate(haystack: Array, needles: Array) -> Array:
    """The position of each needle in a sorted array, or -1."""
    if not len(haystack):
        return np.full(np.shape(needles), -1)
    positions = haystack.searchsorted(needles)
    return np.where(haystack.take(positions, mode="clip") == needles, positions, -1)


def spread(values: Array, count: int) -> Array:
    """An even sample of at most `count`."""
    return values[:: max(math.ceil(len(values) / count), 1)]
