"""What every stage works with: the store, its settings, the scope and the clock."""

import time
import warnings
from collections.abc import Callable
from copy import copy
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from deltacore_cli.core import releasing, settings
from deltacore_cli.core.cluster.pool import Local, Pool
from deltacore_cli.core.errors import DeltaCoreWarning, UsageError
from deltacore_cli.core.scope import Scope
from deltacore_cli.core.settings import Settings, Value
from deltacore_cli.core.times import Calendar
from deltacore_cli.core.view import View, part_for
from store_format import settings_file
from store_format.snapshot import Snapshot
from store_format.store import Store

Show = Callable[[str, int, int | None], None]  # what is being done, how much of it is, and of how much

_parsed_settings = lru_cache(maxsize=8)(settings.parse)


class _Views(NamedTuple):
    snapshot: Snapshot
    by_reader: WeakKeyDictionary["Workspace", View]
    narrow_by_reader: WeakKeyDictionary["Workspace", View]


class _OpenStore:
    """A store, and the last view of each workspace that shares it. No idle one keeps an older snapshot open."""

    def __init__(self, root: Path) -> None:
        self.store = Store(root)
        self._views: _Views | None = None

    def views(self) -> _Views:
        snapshot, views = self.store.snapshot(), self._views
        if views is None or views.snapshot is not snapshot:
            views = self._views = _Views(snapshot, WeakKeyDictionary(), WeakKeyDictionary())
        return views

    def release_erased(self) -> bool:
        """Called from another thread. A call in progress keeps what it has, until it returns."""
        views = self._views
        outdated = views is not None and self.store.precedes_erasure(views.snapshot)
        if outdated:
            self._views = None
        return self.store.release_erased() or outdated


_kept_open: dict[Path, _OpenStore] = {}


def keep_open(root: Path) -> None:
    """From now on this process's workspaces share the store's open files, and what has been decoded of them."""
    _kept_open[root] = _OpenStore(root)
    releasing.watch(_kept_open[root])


class Workspace:
    def __init__(self, root: Path, scope: Scope, now: object, on_warning: Callable[[str], None] | None) -> None:
        self.root = root
        self.scope = scope
        self._now = now
        self._on_warning = on_warning
        self.warned: set[str] = set()
        self._opened: _OpenStore | None = None
        self.pool: Pool = Local()

    @property
    def store(self) -> Store:
        return self._open().store

    def _open(self) -> _OpenStore:
        """On first use, so that a store with a damaged manifest can still be checked."""
        if self._opened is None:
            self._opened = _kept_open.get(self.root) or _OpenStore(self.root)
        releasing.watch(self._opened)
        return self._opened

    @property
    def settings(self) -> Settings:
        return _parsed_settings(settings_file.read(self.root), self.root)

    def configure(self, key: str, value: Value) -> Value:
        Settings().changed({key: value})  # the caller's mistake is a usage error; the file's is not
        with self.store.transaction(0) as change:
            content = settings_file.read(self.root)
            changed = settings.parse(content, self.root, {key: value})
            if changed.consensus.enabled and not changed.consensus.agents:
                raise UsageError("consensus needs voters; set consensus.roster first")
            change.now = read_clock(self._now, changed.calendar)
            change.commit("config", {})
            settings_file.write(self.root, settings_file.with_value(content, key, changed.get(key)))
        return changed.get(key)

    def within(self, scope: Scope) -> "Workspace":
        """The same store, for another reader."""
        self._open()
        other = copy(self)
        other.scope = scope
        return other

    def now(self) -> int:
        return read_clock(self._now, Calendar() if self._now is None else self.settings.calendar)

    def view(
        self, as_of: int | None = None, *, superseded: bool = False, tainted: bool = False, narrow: bool = False
    ) -> View:
        """The store as it is now, within the scope.

        The snapshot of a `narrow` one may have no other user's records, and so numbers its rows in its own way.
        """
        snapshot, whole_views, narrow_views = self._open().views()
        narrow &= not self.scope.is_operator
        views = narrow_views if narrow else whole_views
        view = views.get(self)
        if view is None or (view.as_of, view.superseded, view.tainted) != (as_of, superseded, tainted):
            seen = part_for(snapshot, self.scope) if narrow else snapshot
            view = views[self] = View(seen, self.scope, as_of, superseded=superseded, tainted=tainted)
            if snapshot.knowledge_damage:
                self.warn(
                    "the index of knowledge is lost or damaged, so only events are recalled; run `deltacore sleep`"
                )
            for segment in snapshot.segments:
                if segment.index and segment.index_damage:
                    self.warn(
                        "an index is lost or damaged, which slows every command; run `deltacore audit check --repair`"
                    )
        return view

    def warn(self, message: str) -> None:
        """Say a thing once."""
        if message not in self.warned:
            self.warned.add(message)
            if self._on_warning:
                self._on_warning(message)
            else:
                warnings.warn(message, DeltaCoreWarning, stacklevel=2)


def read_clock(now: object, calendar: Calendar) -> int:
    """The time that `now` gives: a fixed one, a function's, or the system's."""
    if now is None:
        return time.time_ns() // 1000
    try:
        return calendar.parse(now() if callable(now) else now)
    except ValueError as error:
        raise UsageError(f"now: {error}") from None
