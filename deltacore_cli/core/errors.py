"""Failures and warnings above the store. Each message is one line that gives the cause and the next step."""

from collections.abc import Iterable

from store_format.errors import DamagedStoreError, DeltaCoreError, StoreError, UsageError

__all__ = [
    "ClusterError",
    "DamagedStoreError",
    "DeltaCoreError",
    "DeltaCoreWarning",
    "MissingExtraError",
    "ModelError",
    "NotFoundError",
    "StoreError",
    "UsageError",
    "did_you_mean",
    "quote",
]


class NotFoundError(DeltaCoreError, LookupError):
    """Nothing has that name. What lies outside the reader's scope gives the same error."""


class ModelError(DeltaCoreError):
    """A model cannot be fetched or loaded."""


class ClusterError(DeltaCoreError):
    """A scheduler or its workers cannot be used."""


class MissingExtraError(DeltaCoreError, ImportError):
    """An optional part is not installed."""


class DeltaCoreWarning(UserWarning):
    """The work was done, but less well than it could be."""


def quote(value: object) -> str:
    """A user's value, short and inert enough for a message."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:56]}...{text[-1]}"


def did_you_mean(name: str, known: Iterable[str], otherwise: str) -> str:
    """The end of a message about an unknown name: the known one that it may be a slip for, or else `otherwise`."""
    from difflib import get_close_matches

    close = get_close_matches(name.lower(), list(known), n=1, cutoff=0.7)
    return f"did you mean {close[0]}?" if close else otherwise
