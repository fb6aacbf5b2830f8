"""Keyed hashes of what was erased, so that a replayed log does not bring it back."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import blake2b
from pathlib import Path

import numpy as np

from store_format import arrays, files
from store_format.arrays import Array
from store_format.files import FileRef


@dataclass(frozen=True)
class Tombstones:
    """The secret is the store's own, so the hashes of two stores cannot be compared."""

    secret: Array = field(default_factory=lambda: np.frombuffer(os.urandom(32), np.uint8))
    hashes: Array = field(default_factory=lambda: np.zeros(0, np.uint64))

    def __len__(self) -> int:
        return len(self.hashes)

    def __contains__(self, identity: str) -> bool:
        wanted = np.uint64(self._hash(identity))
        at = self.hashes.searchsorted(wanted)
        return bool(at < len(self.hashes) and self.hashes[at] == wanted)

    def adding(self, identities: Iterable[str]) -> "Tombstones":
        more = np.fromiter(map(self._hash, identities), np.uint64)
        return Tombstones(self.secret, arrays.distinct(np.append(self.hashes, more)))

    def write(self, root: Path) -> FileRef:
        return files.write_new(root, "journal", ".tombstones", arrays.encode(vars(self)))

    def _hash(self, identity: str) -> int:
        return int.from_bytes(blake2b(identity.encode(), key=self.secret.tobytes(), digest_size=8).digest(), "little")
