"""The 64-bit keys by which indexes refer to text."""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np

from store_format.arrays import Array


def key(text: str | None) -> int:
    """The key of a text. Absent text has the key 0."""
    if text is None:
        return 0
    return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest(), "little")


def id_key(project: str, id: str) -> int:
    """Ids are unique within a project. Project names hold no NUL, so the pair is unambiguous."""
    return key(f"id\0{project}\0{id}")


def keys(texts: Iterable[str | None]) -> Array:
    return np.fromiter(map(key, texts), np.uint64)


def entity_key(name: str | None) -> int:
    """Entities, and their states, are known in any case."""
    return key(name and name.casefold())


def paired(first: Array, second: Array) -> Array:
    """One key for each pair of keys. With an absent second, it is the first."""
    keys: Array = first ^ (second >> 1)  # shifted, so that neither order nor equality loses anything
    return keys
