"""A segment's vectors for one model: int8 codes, a scale for each, and the event that each belongs to."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct

from store_format import arrays
from store_format.arrays import Array
from store_format.files import RecordFile

_BLOCK = 1024


class Vectors(Struct, frozen=True):
    """A long event has several chunks, and one not yet embedded has none. `rows` is sorted."""

    codes: Array
    scales: Array
    rows: Array

    @classmethod
    def quantise(cls, vectors: Array, rows: Array) -> "Vectors":
        peaks = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12)
        codes = np.rint(vectors * (127 / peaks))
        # The scale restores unit length, so that a dot product is a cosine.
        scales = 1 / np.maximum(np.linalg.norm(codes, axis=1), 1)
        return cls(codes.astype(np.int8), scales.astype(np.float32), rows.astype(np.int32))

    @classmethod
    def combine(cls, parts: Sequence["Vectors"]) -> "Vectors":
        """One set from several whose rows share a numbering and do not overlap."""
        rows = np.concatenate([part.rows for part in parts])
        order = slice(None) if (rows[1:] >= rows[:-1]).all() else np.argsort(rows, kind="stable")
        return cls(
            np.concatenate([part.codes for part in parts])[order],
            np.concatenate([part.scales for part in parts])[order],
            rows[order],
        )

    @property
    def embedded(self) -> Array:
        """The rows that have vectors."""
        rows: Array = self.rows[arrays.run_starts(self.rows)]
        return rows

    def take(self, rows: Array, renumbered: Array) -> "Vectors":
        """The chunks of `rows`, each under the matching number of `renumbered`."""
        rows = rows.astype(np.int32)
        starts, stops = np.searchsorted(self.rows, rows), np.searchsorted(self.rows, rows, side="right")
        chunks = arrays.spans(starts, stops)
        owners = np.repeat(renumbered, stops - starts).astype(np.int32)
        return Vectors(self._codes_at(chunks), self.scales[chunks], owners)

    def _codes_at(self, chunks: Array) -> Array:
        return self.codes.take(chunks, axis=0)

    def shifted(self, offset: int) -> "Vectors":
        return Vectors(self.codes, self.scales, self.rows + np.int32(offset))

    def floats(self) -> Array:
        vectors: Array = self.codes * self.scales[:, None]
        return vectors

    def cosines(self, query: Array) -> Array:
        """One for each chunk."""
        # einsum sums each row in the same order wherever it lies, so scores do not depend on the segments.
        cosines: Array = np.einsum("ij,j->i", self.codes.astype(np.float32), query) * self.scales
        return cosines

    def encode(self) -> bytes:
        centre = sum(block.sum(axis=0) for block in self._blocks()) / np.float32(len(self.rows))
        radii, signs = [], []
        for block in self._blocks():
            block -= centre
            radii.append(np.linalg.norm(block, axis=1))
            signs.append(_sign_words(block))
        sketch = {"centre": np.asarray(centre), "radii": np.concatenate(radii), "signs": np.concatenate(signs).T}
        return arrays.encode({"codes": self.codes, "scales": self.scales, "rows": self.rows, **sketch})

    def _blocks(self) -> Iterator[Array]:
        """The floats, a few at a time: all at once they take four times the room of the codes."""
        for start in range(0, len(self.rows), _BLOCK):
            yield self.codes[start : start + _BLOCK] * self.scales[start : start + _BLOCK, None]


class StoredVectors(Vectors, frozen=True):
    """Vectors with a sketch, an eighth of their size, for a first pass: each one's offset from their mean."""

    centre: Array
    radii: Array
    signs: Array  # one row for each 64 dimensions
    file: RecordFile
    codes_start: int  # in the file

    def _codes_at(self, chunks: Array) -> Array:
        width = self.codes.shape[1]
        read = self.file.records((self.codes_start + width * chunks).tolist(), width)
        return self.codes.take(chunks, axis=0) if read is None else np.frombuffer(read, np.int8).reshape(-1, width)

    def estimates(self, query: Array) -> Array:
        """A rough cosine for each chunk. The share of signs that differ measures the angle to its offset."""
        differing = np.zeros(len(self.rows), np.uint16)
        for stored, word in zip(self.signs, _sign_words(query[None])[0], strict=True):
            differing += np.bitwise_count(stored ^ word)
        estimates: Array = query @ self.centre + self.radii * np.cos(differing * np.float32(np.pi / len(query)))
        return estimates


def _sign_words(vectors: Array) -> Array:
    bits = np.zeros((len(vectors), -(-vectors.shape[1] // 64) * 64), bool)
    bits[:, : vectors.shape[1]] = vectors > 0
    return np.packbits(bits, axis=1).view(np.uint64)
