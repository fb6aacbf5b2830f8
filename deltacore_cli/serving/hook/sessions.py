"""What a session's model has in its context. A hook is a process of its own, so this is kept in files.

It is no memory, and so is not in the store: the files are named by hashes, and hold only a time or more hashes.
"""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path

from deltacore_cli.readers.transcripts.steps import fingerprint

_KEPT = 90 * 24 * 3600  # seconds


class Told:
    """The ids of what the hook has told a session. If they cannot be kept, the worst is that it repeats itself."""

    def __init__(self, session: str | None, *context: object) -> None:
        self._path = None if session is None else _path("told", session, *context)

    def __contains__(self, id: object) -> bool:
        return fingerprint(id) in self._hashes

    def add(self, ids: Iterable[str]) -> None:
        vars(self).pop("_hashes", None)
        if self._path and (lines := "".join(f"{fingerprint(id)}\n" for id in ids)):
            with suppress(OSError):
                self._path.parent.mkdir(parents=True, exist_ok=True)
                with self._path.open("a") as file:
                    file.write(lines)

    def clear(self) -> None:
        vars(self).pop("_hashes", None)
        if self._path:
            with suppress(OSError):
                self._path.unlink(missing_ok=True)
                _remove_old(self._path.parent)

    @cached_property
    def _hashes(self) -> set[str]:
        with suppress(OSError, ValueError):
            if self._path:
                return set(self._path.read_text().split())
        return set()


def note_compaction(session: str, through: str) -> None:
    """`through` is the time of the session's newest event."""
    path = _path("compactions", session)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(through)
    _remove_old(path.parent)


def last_compaction(session: str) -> float | None:
    try:
        return datetime.fromisoformat(_path("compactions", session).read_text()).timestamp()
    except (OSError, ValueError):
        return None


def _path(kind: str, *name: object) -> Path:
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    return Path(state, "deltacore", kind, fingerprint(*name))


def _remove_old(folder: Path) -> None:
    for path in folder.iterdir():
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - _KEPT:
                path.unlink()
