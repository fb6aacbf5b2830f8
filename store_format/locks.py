"""The store's two locks. The kernel releases them when their holder dies, so none is ever stale."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from store_format.files import open_private

COMMIT = "commit.lock"
MAINTENANCE = "maintenance.lock"  # taken before the commit lock, never after


@contextmanager
def hold(path: Path, *, wait: bool = True) -> Iterator[bool]:
    """Hold a lock against other processes and threads. Yields False if it is taken and `wait` is off."""
    with open_private(path) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            held = True
        except BlockingIOError:
            held = False
        yield held
