"""The owners of many records at once."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from store_format.arrays import Array
from store_format.hashing import keys, paired
from store_format.owners import Owner


class OwnerKeys(NamedTuple):
    """A column of keys for each part. An absent part has the key 0."""

    project: Array
    agent: Array
    user: Array

    @classmethod
    def of(cls, owners: Iterable[tuple[str, str | None, str | None]]) -> "OwnerKeys":
        numbers: dict[tuple[str, str | None, str | None], int] = {}
        positions = np.array([numbers.setdefault(owner, len(numbers)) for owner in owners], np.int64)
        return cls(*(keys(owner[part] for owner in numbers) for part in range(len(Owner._fields)))).take(positions)

    def take(self, positions: Array) -> "OwnerKeys":
        return OwnerKeys(*(column[positions] for column in self))

    def combined(self) -> Array:
        """One key for each owner."""
        return paired(self.project, paired(self.agent, self.user))

    def without_user(self) -> "OwnerKeys":
        return self._replace(user=np.zeros_like(self.user))
